"""Gates, comparisons and histories in a few lines, as plain text or as Markdown."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import StringIO
from typing import Literal

from rich.console import Console
from rich.table import Table
from rich.text import Text

from perfsite.rendering import words
from perfsite.rendering.sections import changes, footprint, outputs
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.common import group_by
from perfsite.schema.comparison import REAL, WORST_FIRST, Comparison, Comparisons
from perfsite.schema.gates import GateReport
from perfsite.schema.history import Change, History
from perfsite.schema.measurement import PHASES
from perfsite.schema.units import (
    change,
    duration,
    list_names,
    plural,
    shortened,
    signed,
    tell_latency,
    visible,
)

_NO_WRAPPING = 100_000  # columns
_GROUPS = 10
_DETAILED = 10  # comparisons; GitHub refuses a comment of over 65,536 characters
_LISTED = 100
_PROBLEMS, _LINE = 30, 600  # how many are listed, and the characters of each
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!]|[@#:](?=\w|//)|(?<=www)\.")


@dataclass(frozen=True, slots=True)
class Passage:
    kind: Literal["heading", "text", "item", "table"]
    text: str = ""
    rows: tuple[list[str], ...] = ()  # the header first
    numeric: Container[int] = ()  # columns


def tell_gates(report: GateReport) -> Iterator[Passage]:
    """The result that the exit status gives, and what led to it."""
    notes = report.list_texts("note")
    if report.result is None:
        yield from [Passage("heading", "Notes"), *_list(notes)] if notes else ()
        return
    yield Passage("heading", report.result.capitalize())
    yield from _list(report.failed)
    yield from _list([f"Not compared: {t}" if report.failed else t for t in report.unchecked])
    yield from _list([] if report.failed else report.list_texts("passed"))
    yield from _list(notes)
    if report.consequence:
        yield Passage("text", report.consequence)


def tell_comparisons(report: Comparison | Comparisons, title: str) -> Iterator[Passage]:
    """`title` names the two sides, if they are one pair."""
    if isinstance(report, Comparison):
        yield from _one(report, title)
    elif report.comparisons:
        yield from _several(report)


def tell_history(history: History | None, report: GateReport) -> Iterator[Passage]:
    """The open regressions. That there are none is said only if all was compared, and passed."""
    if history is None:
        return
    found = history.list_open()
    if not found and report.result in (None, "passed"):
        yield Passage("heading", f"No open regression in {plural(len(history.builds), 'build')}")
    for series, own in found[:_DETAILED]:
        yield Passage("heading", f"{shortened(series.title)} is {shortened(own.headline, _LINE)}")
        yield from _list(_list_facts(own))
    if found[_DETAILED:]:
        yield Passage("text", f"And {plural(len(found) - _DETAILED, 'more open regression')}.")


def _list_facts(item: Change) -> Iterator[str]:
    yield f"Where: {item.place}"
    if item.interval:
        yield f"Interval: {' to '.join(map(change, item.interval))}"
    yield f"Last good build: {item.after}"
    yield from (f"What changed: {cause}" for cause in item.causes)
    if not item.confirmed:
        yield "Not confirmed: too few builds have followed to rule out a noisy night"


def tell_benchmarks(benchmarks: Sequence[Benchmark], most: int = _LISTED) -> Iterator[Passage]:
    """A table of the timed benchmarks, each with its first finding."""
    rows = []
    for own in (own for own in benchmarks if own.latency.us):
        first = "".join(shortened(finding.title, 60) for finding in own.outline.findings[:1])
        if gain_us := first and own.outline.findings[0].gain_us:
            first += f" (gains {duration(gain_us)})"
        latency = tell_latency(own.latency.us, own.latency.is_profiled)
        rows.append([shortened(own.title, 50), latency, first])
    if rows:
        yield _make_table(["Benchmark"], ["Latency"], ["First finding"], rows[:most])
    if rows[most:]:
        yield Passage("text", f"And {plural(len(rows) - most, 'more benchmark')}.")


def tell_made_up(benchmarks: Sequence[Benchmark]) -> Iterator[Passage]:
    """Which benchmarks ran on values that perfsite record made up."""
    by_text = group_by(benchmarks, lambda own: own.outline.made_up)
    titles = {text: [own.title for own in members] for text, members in by_text.items() if text}
    if titles:
        yield Passage("heading", "Made-up inputs")
        yield from _list([f"{list_names(own, 3)}: {text}." for text, own in titles.items()])


def _list(texts: Iterable[str]) -> Iterator[Passage]:
    lines = list(texts)
    yield from (Passage("item", shortened(line, _LINE)) for line in lines[:_PROBLEMS])
    if lines[_PROBLEMS:]:
        yield Passage("item", f"And {len(lines) - _PROBLEMS:,} more.")


def _several(report: Comparisons) -> Iterator[Passage]:
    docs = sorted(report.comparisons, key=lambda doc: WORST_FIRST.index(doc.verdict))
    yield Passage("heading", f"{report.verdict.capitalize()}: {report.reason.rstrip('.')}")
    rows = [
        [
            shortened(doc.candidate.title, 60) + f", {part.scenario}" * bool(doc.scenarios[1:]),
            part.verdict,
            *(tell_latency(s.latency_us, s.profiled) for s in (part.baseline, part.candidate)),
            change(part.latency_change),
            words.tell_outputs(doc.outputs) or "not checked",
            part.span,
        ]
        for doc in docs
        for part in doc.parts
    ]
    figures = ["Baseline", "Candidate", "Change"]
    yield _make_table(["Benchmark", "Verdict"], figures, ["Outputs", "Interval"], rows[:_LISTED])
    if rows[_LISTED:]:
        yield Passage("text", f"And {plural(len(rows) - _LISTED, 'more comparison')}.")
    if report.added:
        yield Passage("item", f"Added: {list_names(report.added)}")
    shown = sorted(filter(_is_news, docs), key=lambda doc: not doc.is_broken) if docs[1:] else docs
    for doc in shown[:_DETAILED]:
        title = f"{shortened(doc.candidate.title)} against {shortened(doc.baseline.title)}"
        yield from _one(doc, title)


def _is_news(doc: Comparison) -> bool:
    return doc.verdict != "unchanged" or (doc.outputs is not None and doc.outputs.verdict != "same")


def _one(whole: Comparison, title: str) -> Iterator[Passage]:
    """Each scenario's verdict and measured change; and of the worst few, the reason and the groups."""
    parts = whole.parts
    for doc in parts[:_GROUPS]:
        verdict = doc.verdict.capitalize() + ", but broken" * doc.is_broken
        line = doc.first_line if doc is whole else doc.headline
        yield Passage("heading", f"{verdict}: {title}: {shortened(line, _LINE)}")
        if doc is whole or len(parts) <= len(PHASES):
            yield Passage("text", f"{doc.reason} {doc.advice}".strip())
            yield from _list(_tell_fitness(doc)) if doc is whole else ()
            caveats = (own for own in doc.caveats if doc is whole or own not in whole.caveats)
            yield from (Passage("item", shortened(caveat, 300)) for caveat in caveats)
            yield from _tell_groups(doc)


def _tell_fitness(doc: Comparison) -> Iterator[str]:
    """The details of its outputs, and its memory and start."""
    if doc.outputs and doc.outputs.first_node:
        yield f"The outputs begin to differ at {doc.outputs.first_place}."
    if doc.outputs_gap and doc.candidate.footprint.load_us:  # others have no outputs to miss
        yield doc.outputs_gap
    of_outputs = list(outputs.list_figures(doc.outputs)) if doc.outputs else []
    costs = list(footprint.list_changes(doc.baseline.footprint, doc.candidate.footprint))
    for figures in filter(None, (of_outputs, costs)):
        yield "; ".join(f"{own.label}: {own.value} ({own.detail})" for own in figures) + "."


def _tell_groups(doc: Comparison) -> Iterator[Passage]:
    """The groups that changed most, with the rows that make them add up to the latency."""
    if doc.step and doc.of_kernels:
        yield Passage("item", f"Aligned step: {doc.step.headline}")
    leading = doc.leading(_GROUPS)
    shown = [group for group in leading if group.verdict in REAL]
    shown = shown or (leading if doc.verdict != "unchanged" else [])
    if not shown:
        return
    rows = []
    for group in shown:
        before, after, *differences = changes.list_cells(doc, [group])
        names = shortened(group.title, 80), shortened(group.op, 24)
        times = duration(before), duration(after), *map(signed, differences)
        rows.append([*names, *times, group.verdict, group.cause or ""])
    for name, before, after in changes.list_totals(doc, shown):
        times = duration(before), duration(after), signed(after - before)
        rows.append([name, "", *times, "", "", ""])
    figures = ["Baseline", "Candidate", "Difference", "After drift"]
    yield _make_table(["Group", "Op"], figures, ["Verdict", "Cause"], rows)
    if drift := changes.describe_drift(doc):
        yield Passage("text", drift)


def _make_table(
    lead: list[str], figures: list[str], rest: list[str], rows: list[list[str]]
) -> Passage:
    """The first three name the columns, of which the last is left out if it is empty."""
    header, numeric = [*lead, *figures, *rest], range(len(lead), len(lead) + len(figures))
    width = len(header) if any(row[-1] for row in rows) else len(header) - 1
    return Passage("table", rows=tuple(row[:width] for row in (header, *rows)), numeric=numeric)


def text(items: Iterable[Passage]) -> Iterator[str]:
    for number, passage in enumerate(items):
        if passage.kind in ("heading", "table") and number:
            yield ""
        if passage.kind != "table":
            yield f"  {passage.text}" if passage.kind == "item" else passage.text
        else:
            yield from align(passage.rows, passage.numeric)


def align(rows: Sequence[Sequence[str]], numeric: Container[int]) -> list[str]:
    """A table as lines of plain text."""
    grid = Table.grid(padding=(0, 2))
    for at in range(len(rows[0])):
        grid.add_column(justify="right" if at in numeric else "left", no_wrap=True)
    for row in rows:
        grid.add_row(*(Text(visible(cell)) for cell in row))
    Console(file=(drawn := StringIO()), width=_NO_WRAPPING, color_system=None).print(grid)
    return [line.rstrip() for line in drawn.getvalue().splitlines()]


def markdown(items: Iterable[Passage]) -> Iterator[str]:
    last = None
    for passage in items:
        if last and not (last == passage.kind == "item"):
            yield ""
        last = passage.kind
        if passage.kind != "table":
            mark = {"heading": "### ", "item": "- ", "text": ""}[passage.kind]
            yield mark + _escaped(passage.text)
            continue
        header, *rows = (f"| {' | '.join(map(_escaped, row))} |" for row in passage.rows)
        rule = ("--:" if at in passage.numeric else "---" for at in range(len(passage.rows[0])))
        yield from (header, f"|{'|'.join(rule)}|", *rows)


def _escaped(plain: str) -> str:
    """Names stay text: no markup, and a word joiner keeps GitHub from making links and mentions."""

    def inert(match: re.Match[str]) -> str:
        if match[0] in "@#:.":
            return f"{match[0]}&#8288;"
        return {"<": "&lt;", ">": "&gt;", "&": "&amp;"}.get(match[0], f"\\{match[0]}")

    line = _MARKUP.sub(inert, " ".join(visible(plain).split()))
    return re.sub(r"^([#+=-]+ |\d+[.)] |::)", r"&#8288;\1", line)
