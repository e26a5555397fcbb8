"""The page of all that is compared with one baseline, and the table of comparisons."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from perfsite.rendering import words
from perfsite.rendering.charts import correlation, totals
from perfsite.rendering.sections import footprint, headline
from perfsite.rendering.view import Page, Sheet, Table
from perfsite.schema.benchmark import Benchmark, Outline
from perfsite.schema.comparison import WORST_FIRST, Comparison
from perfsite.schema.latency import Latency
from perfsite.schema.relations import Outcome
from perfsite.schema.units import shortened

MOST_TARGETS = 5
_MOST_COLUMNS = 8

Timed: TypeAlias = tuple[str, Latency, str | None]  # a label, a time and a link


def prepare(
    outcomes: Sequence[Outcome], paths: Mapping[str, str]
) -> tuple[dict[str, Table], list[Timed]]:
    """Gives the page's tables, and the latencies to draw. `paths` leads from an id to its page.

    Charts load Altair, and so wait for the page's own task.
    """
    benchmarks = [outcomes[0].baseline, *(outcome.candidate for outcome in outcomes)]
    listed, shown = members(outcomes, paths), benchmarks[:_MOST_COLUMNS]
    labels, links = _distinct([u.title for u in benchmarks], 60), (row.href for row in listed.rows)
    timed = list(zip(labels, (u.latency for u in benchmarks), links, strict=True))
    if is_race(outcomes):
        order = sorted(range(len(benchmarks)), key=lambda at: benchmarks[at].latency.us or 0)
        listed.rows = [listed.rows[at] for at in order]
    # A trace knows its modules by class alone, so beside one, the others go by that too.
    by_class = any(u.outline.is_eager for own in shown for u in (own, *own.parts.values()))
    modules = [_fold_classes(own.outline) if by_class else own.outline.by_module for own in shown]
    tabs = {"by-module": _columns("Module", shown, modules)}
    if not any(own.outline.is_request for own in shown):
        tabs["by-class"] = _columns("Class", shown, [own.outline.by_class for own in shown])
    return {"members": listed} | {name: own for name, own in tabs.items() if own.rows[1:]}, timed


def is_race(outcomes: Sequence[Outcome]) -> bool:
    """Whether several took turns with their baseline, so that they can be ranked."""
    return len(outcomes) > 1 and all(_find_main(own).evidence == "rounds" for own in outcomes)


def _fold_classes(outline: Outline) -> dict[str, float]:
    found: dict[str, float] = defaultdict(float)
    for key, time_us in outline.modules.items():
        found[re.sub(r"\.\d+", "", key)] += time_us
    return found


def page(baseline: str, is_ranked: bool, latencies: list[Timed], *docs: Comparison) -> Page:
    result = Page("family.html", f"Against {baseline}")
    result.variables.update(
        is_ranked=is_ranked, count=len(latencies) - 1, shown=len(latencies[:_MOST_COLUMNS])
    )
    result.add("latency", totals.latencies(latencies))
    correlation.add(result, docs, None)
    return result


def members(outcomes: Sequence[Outcome], paths: Mapping[str, str]) -> Table:
    """The baseline, which leads to its own page, then each candidate, which leads to its comparison."""
    baseline, sheet = outcomes[0].baseline, Sheet()
    every = [baseline, *(outcome.candidate for outcome in outcomes)]
    repeated = any(len(benchmark.entries) > 1 for benchmark in every)
    places = {(benchmark.outline.runtime, benchmark.outline.device) for benchmark in every}
    shows_place = len(places) > 1 or len(outcomes) == 1

    for own, outcome in zip(every, [outcomes[0], *outcomes], strict=True):
        doc, outline, latency = _find_main(outcome), own.outline, own.latency
        is_baseline = not sheet.rows
        side = doc.baseline if is_baseline else doc.candidate
        sheet.start_row(paths[own.id if is_baseline else outcome.entry.id])
        sheet.add("Benchmark", "path", own.title)
        sheet.add("Verdict", "status", "baseline" if is_baseline else doc.verdict)
        sheet.add("Latency", "time", latency.us)
        profiler = "on" if latency.is_profiled else None
        sheet.add("Profiler", "text", profiler, "In the runs behind the latency", minor="last")
        # The change stands only where it follows from the two latencies that this table shows.
        follows = (doc.baseline.latency_us, side.latency_us) == (baseline.latency.us, latency.us)
        change = doc.latency_change if follows and not is_baseline else None
        sheet.add("Against baseline", "change", change, "Of the measured latency")
        sheet.add("Interval", "text", doc.span if change is not None else None, minor="last")
        outputs = None if is_baseline else words.tell_outputs(outcome.summary.outputs)
        sheet.add("Outputs", "text", outputs, minor="last")
        footprint.add_cells(sheet, outline.footprint, is_brief=True)
        nodes_us = side.nodes_us if outline.nodes_us else None  # a total over a capture is none
        sheet.add("Sum of nodes", "time", nodes_us, "Not a latency", minor=True)
        runs_on = " · ".join(filter(None, (outline.runtime, outline.device)))
        sheet.add("Runs on", "text", runs_on if shows_place else None, minor=True)
        sheet.add("Precision", "text", outline.precision, "That holds the most time", minor=True)
        sheet.add("Processes", "count", len(own.entries) if repeated else None, minor=True)
        sheet.add("Time by class", "stack", headline.stack(outline.by_class), minor=True)
        # A pair's own page shows its caveats.
        caveats = outcome.summary.caveats if outcomes[1:] and not is_baseline else []
        sheet.add("Caveat", "text", " ".join(caveats), minor=True)
    return sheet.finish("Side by side")


def _find_main(outcome: Outcome) -> Comparison:
    """The comparison of the scenario whose latency is the candidate's."""
    main = next(iter(outcome.candidate.latencies))
    return max(outcome.summary.parts, key=lambda part: part.scenario == main)


def _columns(label: str, benchmarks: Sequence[Benchmark], times: list[dict[str, float]]) -> Table:
    """`times` has each benchmark's, by class or by module."""
    longest = {key: max(own.get(key, 0) for own in times) for found in times for key in found}
    names = _distinct([benchmark.title for benchmark in benchmarks], 22)
    sheet, is_class = Sheet(), label == "Class"
    for key in sorted(longest, key=lambda key: (-longest[key], key)):
        sheet.start_row(cls=key if is_class else None)
        sheet.add(label, "name", words.op_class(key) if is_class else key or "(no module)")
        for at, benchmark in enumerate(benchmarks):
            sheet.add(names[at], "time", times[at].get(key), benchmark.title, minor=at > 1)
    return sheet.finish(label, page=15)


def _distinct(titles: list[str], most: int) -> list[str]:
    """The first part of their paths that tells them all apart, else all that they do not share."""
    parts = [title.split("/") for title in titles]
    common = set(parts[0]).intersection(*parts[1:])
    rests = ["/".join(part for part in own if part not in common) or own[-1] for own in parts]
    telling = (names for names in zip(*parts, strict=False) if len(set(names)) == len(titles))
    return [shortened(name, most) for name in next(telling, rests)]


def _name_time(doc: Comparison) -> str:
    """Which time a comparison's change is of, where that is not simply the latency."""
    notes = [doc.scenario] if doc.scenarios[1:] else []
    return ", ".join([*notes, "profiled"] if doc.candidate.profiled else notes)


def listing(outcomes: Sequence[Outcome], paths: Mapping[str, str]) -> Table:
    """For the overview: what changed comes first."""
    order, sheet = ("regressed", "improved", *WORST_FIRST[1:3]), Sheet()
    for outcome in sorted(outcomes, key=lambda own: order.index(own.summary.verdict)):
        doc, baseline = outcome.summary, outcome.baseline
        sheet.start_row(paths[outcome.entry.id], search=doc.reason)
        sheet.add("Candidate", "path", outcome.candidate.title)
        sheet.add("Verdict", "status", doc.verdict)
        sheet.add("Change", "change", doc.latency_change, "Of the latency, as measured")
        sheet.add("Outputs", "text", words.tell_outputs(doc.outputs) or "not checked", minor="last")
        sheet.add("Of", "text", _name_time(doc), minor=True)
        href = paths.get(f"family:{baseline.id}", paths[baseline.id])
        sheet.add("Baseline", "links", [(baseline.title, href, "")], minor="last")
    return sheet.finish("Comparisons", page=10)
