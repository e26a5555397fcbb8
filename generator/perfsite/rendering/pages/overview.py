"""The front page: what needs attention, the largest gains, and then each model with its benchmarks."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest

from perfsite.rendering import charts
from perfsite.rendering.pages import family, trend
from perfsite.rendering.sections import by_model, headline
from perfsite.rendering.sections.cards import Card
from perfsite.rendering.view import Chart, Datum, Page, Sheet, Table
from perfsite.schema import Finding, Index
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.common import group_by
from perfsite.schema.gates import GateReport
from perfsite.schema.history import History
from perfsite.schema.measurement import WHOLE
from perfsite.schema.relations import Relations
from perfsite.schema.units import tell_latency

_MOST_GAINS, _MOST_DRAWN = 5, 15


def page(
    title: str,
    index: Index,
    cards: list[Card],
    relations: Relations,
    paths: Mapping[str, str],
    gates: GateReport,
    latencies: Chart | None,
) -> Page:
    """`paths` leads from an id to its page."""
    result = Page("overview.html", title)
    recordings = {card.entry.id: card for card in cards if not card.is_model}
    models = {card.entry.id: card for card in cards if card.is_model}
    listed = by_model.tabulate(relations, recordings, models, paths)
    result.add("recordings", listed)
    run = {name for entry in index.recordings for name in (entry.model, entry.optimized)}
    unrun = [card for identity, card in models.items() if identity not in run]
    result.add("models", _list_models(unrun))
    result.add("comparisons", family.listing(relations.outcomes, paths))
    regressions = []
    if history := relations.history:
        shown = {cell[-1] for row in listed.rows for cell in row.cells if isinstance(cell, tuple)}
        result.add("trends", _list_trends(history, shown))
        regressions = [
            trend.tell(change, history.builds, series.page, series.title)
            for series, change in history.list_open()
        ]
    regressed = [
        own
        for own in relations.outcomes
        if own.summary.verdict == "regressed" or own.summary.is_broken
    ]
    regressed.sort(
        key=lambda own: (
            not own.summary.is_broken,
            own.candidate.id in relations.unasked,
            -(own.summary.latency_change or 0),
        )
    )
    asked = (own for own in relations.outcomes if own.candidate.id not in relations.unasked)
    unjudged = [] if gates.compares else [own for own in asked if own.summary.obstacle]
    result.add("gains", _list_gains(relations.inside, recordings))
    result.add("latencies", latencies)
    result.variables.update(
        index=index,
        counts=[sum(not e.external for e in part) for part in (index.benchmarks, index.models)],
        verdicts=Counter(outcome.summary.verdict for outcome in relations.outcomes),
        relations=relations,
        gates=gates,
        races=list(_list_races(relations, paths)),
        unjudged=[(outcome, paths[outcome.entry.id]) for outcome in unjudged],
        regressions=regressions,  # that are open in the history
        regressed=[(outcome, paths[outcome.entry.id]) for outcome in regressed],
        statuses=Counter(item.status for item in index.inputs),
        class_legend=charts.class_legend(name for card in unrun for name in card.classes),
    )
    return result


def _list_races(
    relations: Relations, paths: Mapping[str, str]
) -> Iterator[tuple[Benchmark, int, str]]:
    """The winner of each, how many ran, and its page."""
    for name, outcomes in group_by(relations.outcomes, lambda own: own.baseline.id).items():
        if family.is_race(outcomes):
            every = [outcomes[0].baseline, *(own.candidate for own in outcomes)]
            yield (
                min(every, key=lambda own: own.latency.us or 0),
                len(every),
                paths[f"family:{name}"],
            )


def _list_gains(benchmarks: Sequence[Benchmark], cards: Mapping[str, Card]) -> Table:
    """The findings that would win the largest share of their benchmark's time. One folder gives each once."""
    best: dict[tuple[str, str], tuple[float, Benchmark, Finding]] = {}
    for own in benchmarks:
        whole_us = own.latency.explained_us or own.outline.nodes_us
        for finding in own.outline.findings[:1] if whole_us and own.id in cards else ():
            key, share = (
                (own.id.partition("/")[0], finding.rule),
                (finding.gain_us or 0) / (whole_us or 1),
            )
            if share > best.get(key, (0,))[0]:
                best[key] = min(share, 1), own, finding
    sheet = Sheet()
    for share, own, finding in sorted(best.values(), key=lambda item: -item[0])[:_MOST_GAINS]:
        sheet.start_row(cards[own.id].href, search=cards[own.id].search)
        sheet.add("Benchmark", "path", own.title)
        sheet.add(
            "Finding", "links", [(finding.title, f"{cards[own.id].href}#{finding.anchor}", "")]
        )
        sheet.add("To gain", "time", finding.gain_us, "An estimate, in profiled time", minor="last")
        sheet.add("Of its time", "share", round(share, 4))
    return sheet.finish("The largest gains to be had", "Of its time")


def list_latencies(benchmarks: Sequence[Benchmark], paths: Mapping[str, str]) -> list[Datum]:
    """A bar for each, in the order of their names, so that a model's variants stand together."""
    rows = []
    for own in benchmarks:
        if us := own.latency.us:
            text = tell_latency(us, own.latency.is_profiled)
            if (scenario := next(iter(own.latencies))) != WHOLE:
                text += f", {scenario}"
            rows.append(charts.bar(own.title, 0, us, text, "accent", paths[own.id]))
    return rows


def draw_latencies(rows: list[Datum]) -> Chart | None:
    """Draws the benchmarks' latencies as bars: none for a single one, and of many the slowest."""
    if len(rows) < 2:
        return None
    slowest = nlargest(_MOST_DRAWN, range(len(rows)), key=lambda at: rows[at]["high"])
    label = f"Latency of the {_MOST_DRAWN} slowest" if len(rows) > _MOST_DRAWN else "Latency"
    return charts.draw_bars(label, "Latency", [rows[at] for at in sorted(slowest)], [])


def _list_models(cards: Sequence[Card]) -> Table:
    sheet = Sheet()
    for card in cards:
        sheet.start_row(card.href, search=card.search)
        sheet.add("Model", "path", card.entry.title or card.entry.id)
        sheet.add("Nodes", "count", card.nodes)
        sheet.add("Parameters", "count", card.parameters, minor=True)
        sheet.add("Weights", "bytes", card.parameter_bytes)
        sheet.add("MACs", "amount", card.macs, minor=True)
        sheet.add("Nodes by class", "stack", headline.stack(card.classes), minor=True)
        sheet.add("Best finding", "links", card.findings, minor="last")
        files = len(card.entry.sources) if card.entry.sources[1:] else None
        sheet.add("Files", "count", files, "Identical files are one model", minor=True)
    return sheet.finish("Models with no recording", page=50)


def _list_trends(history: History, shown: set[str]) -> Table:
    """Those whose pages are not `shown`: other scenarios, and benchmarks that are gone."""
    sheet = Sheet()
    for series in history.series:
        if series.page not in shown:
            sheet.start_row(series.page)
            sheet.add("Benchmark", "path", series.title)
            sheet.add("Last build", "text", history.builds[series.builds[-1]].id)
            sheet.add("Trend", "spark", trend.sketch(series, history))
    return sheet.finish("Other trends")
