"""A comparison's main figures, its waterfall, and its changes added up in several ways."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from os.path import commonprefix
from typing import TypeAlias

from perfsite.rendering import charts, words
from perfsite.rendering.view import Chart, Datum, Figure, Page, Sheet
from perfsite.schema import block_of
from perfsite.schema.common import group_by
from perfsite.schema.comparison import REAL, Comparison, Group
from perfsite.schema.units import change, duration, factor, plural, signed

Steps: TypeAlias = list[tuple[str, float, str, str | None]]  # a label, a time, a colour and a link

_STEPS = 8
_BARS = 10
_ROUNDING_US = 0.5  # of some hundred times with three decimals
_SHADES = {"slower": "Slower", "faster": "Faster", "idle": "Not shown to be real"}


def block(group: Group) -> str:
    return "/".join(block_of(group.module))


def _precisions(group: Group) -> str:
    sides = (side.precisions[0] for side in (group.baseline, group.candidate) if side.precisions)
    return " → ".join(dict.fromkeys(sides))


_KEYS: dict[str, tuple[str, Callable[[Group], str]]] = {
    "op": ("Op", lambda group: group.op),
    "block": ("Module, repeats folded", block),
    "module": ("Module", lambda group: "/".join(group.module)),
    "precision": ("Precision", _precisions),
    "class": ("Class", lambda group: words.op_class(group.op_class)),
}


def change_label(doc: Comparison) -> str:
    return "Difference" if doc.drift is None else "After drift"


def is_real(groups: Iterable[Group], time_us: float) -> bool:
    """Whether most of a difference comes from groups that are shown to have changed that way."""
    real_us = sum(group.change_us or 0 for group in groups if group.verdict in REAL)
    return real_us * time_us > 0 and 2 * abs(real_us) > abs(time_us)


def shade(groups: Iterable[Group], time_us: float) -> str:
    return _by_sign(time_us) if is_real(groups, time_us) else "idle"


def _by_sign(time_us: float) -> str:
    return "slower" if time_us > 0 else "faster"


def figures(doc: Comparison) -> Iterator[Figure]:
    """The figures behind the headline. Each change is of the two times that stand with it."""
    one, other = doc.baseline, doc.candidate
    if doc.latency_change is not None:
        what = ("Step on the GPU" if doc.of_kernels else "Latency") + ", profiled" * other.profiled
        yield Figure(what, change(doc.latency_change), _between(one.latency_us, other.latency_us))
    if doc.interval:
        yield Figure("Interval", doc.span, f"99.5%, from {doc.sample}")
    if one.cpu_us and other.cpu_us:
        times = _between(one.cpu_us, other.cpu_us)
        yield Figure("CPU time", change(other.cpu_us / one.cpu_us - 1), times)


def describe_drift(doc: Comparison) -> str:
    """Says what the changes after drift are, since they are not the measured ones."""
    if doc.drift is None:
        return ""
    return (
        f"The {doc.noun}s that do the same work on both sides moved by {change(doc.drift)}. "
        "That may be the machine, so figures marked “after drift” have it taken out."
    )


def list_totals(doc: Comparison, shown: Sequence[Group]) -> list[tuple[str, float, float]]:
    """The rows that make a table of groups add up, and then its total: a name and two times each."""
    one, other = doc.baseline, doc.candidate
    rest = (
        (one.nodes_us or 0) - sum(group.baseline_us or 0 for group in shown),
        (other.nodes_us or 0) - sum(group.candidate_us or 0 for group in shown),
    )
    rows = []
    if max(rest) > _ROUNDING_US:
        rows.append(("Other groups" if shown else f"In the {doc.noun}s", *rest))
    if doc.latency_change is None:
        return [*rows, (f"Sum of {doc.noun}s", one.nodes_us or 0, other.nodes_us or 0)]
    total = "Latency" + ", profiled" * other.profiled
    return [*rows, *doc.list_remainders(), (total, one.latency_us or 0, other.latency_us or 0)]


def describe_noise(doc: Comparison) -> str:
    """Where the noise comes from, if that is a bound and so not measured."""
    if doc.evidence != "bound" or doc.noise is None:
        return ""
    return (
        f"Noise was not measured: identical runs are assumed to differ by a factor of "
        f"{factor(doc.noise)} at most. Repeats measure it, and noise in perfsite.toml sets it."
    )


def _is_common_change_real(doc: Comparison) -> bool:
    """What all nodes share is no drift if the latency is shown to have moved with it."""
    return (
        doc.decided_by == "latency"
        and doc.evidence != "bound"
        and (doc.drift or 0) * (doc.change or 0) > 0
        and 2 * abs(doc.drift or 0) > abs(doc.change or 0)
    )


def _between(before: float | None, after: float | None) -> str:
    return f"{duration(before)} → {duration(after)}"


def waterfall(
    label: str, what: str, ends: tuple[str, str], level: float, steps: Steps, doc: Comparison
) -> Chart:
    """Draws the steps that lead from one end, whose time is `level`, to the other, and then their sum.

    The sum has the verdict's colour, since a change can be real though no single step is shown to be.
    """
    start = level
    rows = [charts.bar(ends[0], level, level, duration(level), "text", None)]
    for name, time_us, color, link in steps:
        rows.append(charts.bar(name, level, level + time_us, signed(time_us), color, link))
        level += time_us
    # Changed groups do not show that the whole change is real.
    is_real = doc.decided_by == "latency" and (doc.verdict == "regressed") == (level > start)
    whole = _by_sign(level - start) if is_real else "idle"
    rows.append(charts.bar("The whole change", start, level, signed(level - start), whole, None))
    rows.append(charts.bar(ends[1], level, level, duration(level), "text", None))
    return _draw(label, what, rows)


def _draw(label: str, what: str, rows: list[Datum]) -> Chart:
    used = {row["color"] for row in rows}
    legend = [(color, text) for color, text in _SHADES.items() if charts.color(color) in used]
    return charts.draw_bars(label, what, rows, legend)


def groups_waterfall(page: Page, doc: Comparison) -> Chart:
    """Repeats of a module are one step, which leads to its groups."""
    pools: dict[tuple[str, str, str], list[Group]] = defaultdict(list)
    quiet = []
    for group in doc.groups:
        way = group.verdict if group.verdict in REAL else ""
        if way or not group.same_work or doc.drift is None:
            pools[block(group), group.op, way].append(group)
        else:
            quiet.append(group)
    ranked = sorted(pools.values(), key=lambda groups: -abs(_sum(groups)))
    names = _without_common_scope([_pool_name(groups) for groups in ranked[:_STEPS]])
    rest = [group for groups in ranked[_STEPS:] for group in groups]
    named = [
        *zip(names, ranked, strict=False),
        (plural(len(rest), "other group"), rest),
        (f"Noise in {plural(len(quiet), 'group')}", quiet),
    ]
    steps: Steps = []
    for number, (name, groups) in enumerate(item for item in named if _sum(item[1])):
        link = page.link_subset(f"step:{number}", name, [group.id for group in groups])
        steps.append((name, _sum(groups), shade(groups, _sum(groups)), link))
    start, end = doc.baseline.nodes_us or 0, doc.candidate.nodes_us or 0
    if doc.drift is not None and abs(left := end - start - _sum(doc.groups)) > 1e-6 * start:
        if _is_common_change_real(doc) and left * doc.drift > 0:
            steps.append(("Common to all", left, _by_sign(left), None))
        else:
            steps.append(("Drift and stalls", left, "idle", None))
    steps += [(name, new - old, "idle", None) for name, old, new in doc.list_remainders()]
    what, start, _ = list_totals(doc, [])[-1]
    ends = "Baseline", "Candidate"
    return waterfall("From baseline to candidate", what, ends, start, steps, doc)


def _pool_name(groups: list[Group]) -> str:
    first = groups[0]
    if len(groups) == 1:
        return first.title
    return f"{'/'.join(filter(None, (block(first), first.op)))} ×{len(groups)}"


def _without_common_scope(names: list[str]) -> list[str]:
    """A narrow chart shows only the ends of a label, so those must tell it from the others."""
    paths = [name.split("/") for name in names]
    scopes = [path[:-2] for path in paths if path[2:]]  # a group by kind is in no module
    depth = len(commonprefix(scopes)) if scopes[1:] else 0
    return ["/".join(path[depth:] if path[2:] else path) for path in paths]


def _sum(groups: Sequence[Group]) -> float:
    return round(sum(group.change_us or 0 for group in groups), 3)


def add_rollups(page: Page, doc: Comparison) -> None:
    """Adds a table for each key that tells groups apart, and a chart of the one by op."""
    pooled = {name: _pool(doc, key) for name, (_, key) in _KEYS.items()}
    if len(pooled["block"]) >= len(pooled["module"]):  # nothing repeats
        del pooled["block"]
    for name, pools in pooled.items():
        if len(pools) < 2:
            continue
        label, sheet = _KEYS[name][0], Sheet()
        for key, groups in pools.items():
            href = page.link_subset(f"{name}:{key}", f"{label}: {key}", [g.id for g in groups])
            cls = groups[0].op_class if name in ("op", "class") else None
            sheet.start_row(href, cls, real=is_real(groups, _sum(groups)))
            sheet.add(label, "name", key)
            sheet.add("Groups", "count", len(groups), minor=True)
            add_cells(sheet, doc, groups)
        page.add(f"by-{name}", sheet.finish(label, page=10))
        if name == "op":
            page.add("by", _draw_ops(doc, pools))


def _pool(doc: Comparison, key: Callable[[Group], str]) -> dict[str, list[Group]]:
    """Largest change first."""
    pools = group_by(doc.groups, lambda group: key(group) or "(none)")
    return dict(sorted(pools.items(), key=lambda item: -abs(_sum(item[1]))))


def _draw_ops(doc: Comparison, pools: dict[str, list[Group]]) -> Chart | None:
    rows = []
    for op in [op for op in pools if _sum(pools[op])][:_BARS]:
        time, link = _sum(pools[op]), words.link(show=f"op:{op}")
        rows.append(charts.bar(op, 0, time, signed(time), shade(pools[op], time), link))
    return _draw("Change by op", change_label(doc), rows) if rows else None


def add_cells(sheet: Sheet, doc: Comparison, groups: Sequence[Group]) -> None:
    """Adds what `list_cells` gives."""
    before, after, difference, after_drift = list_cells(doc, groups)
    sheet.add("Baseline", "time", before, minor=True)
    sheet.add("Candidate", "time", after, minor=True)
    sheet.add("Difference", "delta", difference)
    sheet.add("After drift", "delta", after_drift, describe_drift(doc), minor="last")


def list_cells(doc: Comparison, groups: Sequence[Group]) -> list[float | None]:
    """Some groups' time on each side, the difference of the two, and that after drift."""
    before, after = (
        round(sum(known), 3) if (known := [t for t in times if t is not None]) else None
        for times in ([g.baseline_us for g in groups], [g.candidate_us for g in groups])
    )
    is_timed = doc.baseline.nodes_us is not None and doc.candidate.nodes_us is not None
    difference = round((after or 0) - (before or 0), 3) if is_timed else None
    return [before, after, difference, None if doc.drift is None else _sum(groups)]
