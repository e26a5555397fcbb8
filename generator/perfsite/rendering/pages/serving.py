"""The page of a serving benchmark: its throughput, its times with their tails, and its requests."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from perfsite.rendering import charts
from perfsite.rendering.charts import specs
from perfsite.rendering.sections import headline
from perfsite.rendering.view import Chart, Figure, Page, Sheet, Table
from perfsite.schema import Measurement
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.latency import Latency
from perfsite.schema.serving import (
    EACH_TOKEN,
    FIRST_TOKEN,
    THROUGHPUT,
    THROUGHPUT_TOKENS,
    Served,
    Serving,
)
from perfsite.schema.units import duration, percent, plural, significant

_BINS = 30
_LABELS = {FIRST_TOKEN: "Time to first token", EACH_TOKEN: "Time for each token"}
_TIMES = {"first_token_us": "First token", "token_us": "Each token", "request_us": "Whole request"}
_STATISTICS = {"median": "Median", "mean": "Mean", "p90": "p90", "p95": "p95", "p99": "p99"}


def page(benchmark: Benchmark, doc: Measurement) -> Page:
    """`doc` is its main measurement."""
    assert doc.serving
    result = Page("serving.html", benchmark.title)
    runs = [own.serving for own in doc.processes if own.serving]
    load = (name for name in doc.labels if name not in ("runtime", "device"))
    result.variables.update(
        doc=doc,
        figures=list(_list_figures(benchmark, doc.serving, runs)),
        caveats=[own for own in doc.findings if own.kind == "caveat"],
        load=", ".join(f"{name}: {doc.labels[name]}" for name in load),
    )
    result.add("times", _list_times(runs))
    if served := doc.serving.served:
        each = list(filter(None, served.token_us))
        result.add("first-tokens", _draw_histogram(_LABELS[FIRST_TOKEN], served.first_token_us))
        result.add("tokens", _draw_histogram(_LABELS[EACH_TOKEN], each))
        result.add("by-prompt", _draw_by_prompt(served))
    return result


def _list_figures(benchmark: Benchmark, own: Serving, runs: Sequence[Serving]) -> Iterator[Figure]:
    """Each is over all its runs, as comparisons and budgets take it."""
    if time_us := benchmark.latencies.get(THROUGHPUT, Latency()).us:
        rate = THROUGHPUT_TOKENS * 1e6 / time_us
        yield Figure("Tokens a second", significant(rate), "generated, over all requests")
    elif own.tokens_per_second:
        yield Figure("Tokens a second", significant(own.tokens_per_second), "generated")
    elif read := own.prompt_tokens_per_second:
        yield Figure("Prompt tokens a second", significant(read), "none is generated")
    elif own.requests_per_second:
        yield Figure("Requests a second", significant(own.requests_per_second))
    for key, latency in benchmark.latencies.items():
        if key in _LABELS:
            tail = latency.find("p99")
            detail = f"median; p99 {duration(tail)}" if tail else "median"
            yield Figure(_LABELS[key], duration(latency.us), detail)
        elif key != THROUGHPUT:
            yield headline.show_latency("Latency", latency, "repetition")
    if own.requests_per_second is None and own.token_us:
        yield Figure(_LABELS[EACH_TOKEN], duration(own.token_us.median))
    if own.requests is not None:
        failed, sent = sum(run.failed or 0 for run in runs), sum(run.requests or 0 for run in runs)
        share = f", or {percent(failed / (sent or 1))}" if failed else ""
        yield Figure("Failed requests", f"{failed:,}", f"of {sent:,}{share}")
    elif own.requests_per_second is not None:
        yield Figure("Failed requests", "Unknown", f"{own.completed or 0:,} succeeded")


def _list_times(runs: Sequence[Serving]) -> Table:
    sheet = Sheet()
    for field, name in _TIMES.items():
        if (latency := Latency([stats for own in runs if (stats := getattr(own, field))])).us:
            sheet.start_row()
            sheet.add("Time", "name", name)
            for key, label in _STATISTICS.items():
                sheet.add(label, "time", latency.find(key), minor=key not in ("median", "p99"))
    return sheet.finish("Times")


def _draw_histogram(what: str, times: Sequence[float]) -> Chart | None:
    if not times[1:]:
        return None
    counts, edges = np.histogram(times, min(_BINS, len(times) // 2 + 1))
    rows = []
    for (low, high), count in zip(pairwise(edges.tolist()), counts.tolist(), strict=True):
        tip = [f"{duration(low)} to {duration(high)}", plural(count, "request")]
        rows.append({"low": low, "high": high, "count": count, "tip": tip})
    unit = charts.scale_times(rows, "low", "high")
    return Chart(what, specs.histogram(f"{what} ({unit})", "Requests"), rows)


def _draw_by_prompt(served: Served) -> Chart:
    rows, what = [], _LABELS[FIRST_TOKEN]
    for tokens, time_us in zip(served.prompt_tokens, served.first_token_us, strict=True):
        tip = [plural(tokens, "prompt token"), duration(time_us)]
        rows.append(charts.dot(tokens, time_us, "accent", tip, 20))
    label = f"{what} by prompt length"
    return charts.draw_curves(label, "Prompt tokens", what, rows, [], joined=False)
