"""A comparison's main figures, its waterfall, and its changes added up in several ways."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from os.path import commonprefix
from typing import Any

from perfsite.render import charts, specs, words
from perfsite.render.view import Chart, Column, Figure, Row, Table, table
from perfsite.schema import block_of
from perfsite.schema.comparison import Comparison, Group
from perfsite.schema.units import change, duration, fitting_unit, plural, shortened, signed

_STEPS = 8
_BARS = 10


def block(group: Group) -> str:
    return "/".join(block_of(group.module))


def _precisions(group: Group) -> str:
    sides = (side.precisions[0] for side in (group.baseline, group.candidate) if side.precisions)
    return " → ".join(dict.fromkeys(sides))


KEYS: dict[str, tuple[str, Callable[[Group], str]]] = {
    "op": ("Op", lambda group: group.op),
    "block": ("Module, repeats folded", block),
    "module": ("Module", lambda group: "/".join(group.module)),
    "precision": ("Precision", _precisions),
    "class": ("Class", lambda group: words.op_class(group.op_class)),
}


def change_label(doc: Comparison) -> str:
    return "Difference" if doc.drift is None else "After drift"


def figures(doc: Comparison) -> Iterator[Figure]:
    one, other = doc.baseline, doc.candidate
    if doc.change is not None and doc.change != doc.latency_change:
        yield Figure(
            "Change",
            change(doc.change),
            "drift and noise taken out" if doc.drift is not None else "beyond the spread",
        )
    if doc.latency_change is not None:
        what = "Step on the GPU" if doc.noun == "kernel" else "Measured latency"
        yield Figure(what, change(doc.latency_change), _between(one.latency_us, other.latency_us))
    if one.unprofiled_latency_us and other.unprofiled_latency_us:
        times = one.unprofiled_latency_us, other.unprofiled_latency_us
        yield Figure("With profiling off", change(times[1] / times[0] - 1), _between(*times))
    if doc.drift is not None:
        repeated = min(len(one.recordings), len(other.recordings)) > 1
        yield Figure(
            "Common change" if repeated else "Machine drift",
            change(doc.drift),
            f"in {doc.noun}s that do the same work",
        )
    if one.nodes_us and other.nodes_us:
        ratio = other.nodes_us / one.nodes_us - 1
        yield Figure(f"Sum of {doc.noun}s", change(ratio), _between(one.nodes_us, other.nodes_us))
    if len(one.recordings) + len(other.recordings) > 2:
        yield Figure("Processes", f"{len(one.recordings)} and {len(other.recordings)}", "")


def _between(before: float | None, after: float | None) -> str:
    return f"{duration(before)} → {duration(after)}"


def waterfall(
    label: str,
    what: str,
    ends: tuple[str, str],
    start: float,
    steps: list[tuple[str, float, str, str | None]],
) -> Chart:
    """Each step is a label, a time, a colour (empty: by its sign) and a link."""
    levels = [start]
    for _, time_us, _, _ in steps:
        levels.append(levels[-1] + time_us)
    unit, factor = fitting_unit(max(levels))

    def row(
        name: str, low: float, high: float, text: str, shade: str, link: str | None
    ) -> dict[str, Any]:
        return {
            "label": shortened(name, 48), "low": low / factor, "high": high / factor, "text": text,
            "color": charts.color(shade), "tip": [name, text], "link": link,
        }  # fmt: skip

    rows = [row(ends[0], start, start, duration(start), "text", None)]
    for (name, time_us, shade, link), level in zip(steps, levels, strict=False):
        low, high = sorted((level, level + time_us))
        rows.append(row(name, low, high, signed(time_us), shade or _shade(time_us), link))
    rows.append(row(ends[1], levels[-1], levels[-1], duration(levels[-1]), "text", None))
    spec = specs.ranges(f"{what} ({unit})", False) | {"height": 24 * len(rows)}
    return Chart(label, spec, charts.apart(rows))


def _shade(time_us: float) -> str:
    return "slower" if time_us > 0 else "faster"


def groups_waterfall(doc: Comparison) -> tuple[Chart, dict[str, tuple[str, list[str]]]]:
    """Repeats of a module are one step. Also gives the groups behind each."""
    pools: dict[tuple[str, str, bool], list[Group]] = defaultdict(list)
    quiet = []
    for group in doc.groups:
        real = group.verdict in ("regressed", "improved")
        if real or not group.same_work or doc.drift is None:
            pools[block(group), group.op, real].append(group)
        else:
            quiet.append(group)
    ranked = sorted(pools.items(), key=lambda item: -abs(_sum(item[1])))
    names = _without_common_scope([_pool_name(groups) for _, groups in ranked[:_STEPS]])
    named = [
        (name, groups, "" if real or doc.drift is None else "idle")
        for name, ((*_, real), groups) in zip(names, ranked, strict=False)
    ]
    rest = [group for _, groups in ranked[_STEPS:] for group in groups]
    named += [
        (plural(len(rest), "other group"), rest, ""),
        (f"Noise in {plural(len(quiet), 'group')}", quiet, "idle"),
    ]
    subsets, steps = {}, []
    for number, (name, groups, shade) in enumerate(item for item in named if _sum(item[1])):
        subsets[f"step:{number}"] = (name, [group.id for group in groups])
        steps.append((name, _sum(groups), shade, words.link(show=f"step:{number}")))
    start, end = doc.baseline.nodes_us or 0, doc.candidate.nodes_us or 0
    chart_steps: list[tuple[str, float, str, str | None]] = [*steps]
    if doc.drift is not None and abs(left := end - start - _sum(doc.groups)) > 1e-6 * start:
        chart_steps.append(("Common to all", left, "idle", None))
    chart = waterfall(
        "From baseline to candidate",
        f"Sum of {doc.noun}s",
        ("Baseline", "Candidate"),
        start,
        chart_steps,
    )
    chart.legend = [("slower", "Slower"), ("faster", "Faster")] + [
        ("idle", "Not shown to be real")
    ] * (doc.drift is not None)
    return chart, subsets


def _pool_name(groups: list[Group]) -> str:
    first = groups[0]
    if len(groups) == 1:
        return first.id
    return f"{'/'.join(filter(None, (block(first), first.op)))} ×{len(groups)}"


def _without_common_scope(names: list[str]) -> list[str]:
    """A narrow chart shows only the ends of a label, so those must tell it from the others."""
    paths = [name.split("/") for name in names]
    scope = commonprefix([path[:-2] for path in paths]) if names[1:] else []
    return ["/".join(path[len(scope) :]) for path in paths]


def _sum(groups: list[Group]) -> float:
    return round(sum(group.change_us or 0 for group in groups), 3)


def pooled(doc: Comparison, name: str) -> dict[str, list[Group]]:
    """Largest change first."""
    pools: dict[str, list[Group]] = defaultdict(list)
    for group in doc.groups:
        pools[KEYS[name][1](group) or "(none)"].append(group)
    return dict(sorted(pools.items(), key=lambda item: -abs(_sum(item[1]))))


def bars(doc: Comparison, name: str) -> Chart | None:
    times = [(key, _sum(groups)) for key, groups in pooled(doc, name).items() if _sum(groups)][
        :_BARS
    ]
    if not times:
        return None
    unit, factor = fitting_unit(times[0][1])
    rows = [
        {
            "label": shortened(key, 48), "low": min(time, 0) / factor, "high": max(time, 0) / factor,
            "text": signed(time), "color": charts.color(_shade(time)), "tip": [key, signed(time)],
            "link": words.link(show=f"{name}:{key}"),
        }
        for key, time in times
    ]  # fmt: skip
    spec = specs.ranges(f"{change_label(doc)} ({unit})", True) | {"height": 24 * len(rows)}
    return Chart(f"Change by {'module' if name == 'block' else name}", spec, charts.apart(rows))


def rollup(doc: Comparison, name: str) -> Table:
    columns = [
        Column(KEYS[name][0], "name"),
        Column("Groups", "count", minor=True),
        Column("Baseline", "time"),
        Column("Candidate", "time", minor=True),
        Column(change_label(doc), "delta"),
        Column("Change", "change", minor=True),
    ]
    rows = []
    for key, groups in pooled(doc, name).items():
        before, after = (
            round(sum(known), 3) if (known := [t for t in times if t is not None]) else None
            for times in ([g.baseline_us for g in groups], [g.candidate_us for g in groups])
        )
        cells = [
            key,
            len(groups),
            before,
            after,
            _sum(groups),
            _sum(groups) / before if before else None,
        ]
        rows.append(
            Row(
                cells,
                words.link(show=f"{name}:{key}"),
                groups[0].op_class if name in ("op", "class") else None,
            )
        )
    return table(KEYS[name][0], columns, rows, page=10)
