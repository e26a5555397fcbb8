"""The correlation view: targets' launches on the axis of a reference's."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import cycle, groupby
from statistics import median
from typing import Any

from perfsite.rendering import charts, words
from perfsite.rendering.charts import specs
from perfsite.rendering.sections import changes
from perfsite.rendering.view import Chart, Page, Sheet, Table
from perfsite.schema import Block
from perfsite.schema.classes import CLASSES
from perfsite.schema.common import group_by
from perfsite.schema.comparison import Comparison, Group, Launches
from perfsite.schema.units import duration, fitting_unit, shortened

# A launch's state in the charts is a place in this list: a word, and a colour.
STATES = {
    "exact": ("same name", "match-exact"),
    "short": ("same short name", "match-short"),
    "class": ("same class", "match-class"),
    "source": ("same source nodes", "match-short"),
    "inserted": ("inserted", "bad"),
    "missing": ("missing", "text"),
}
_CODES = {state: code for code, state in enumerate(STATES)}
_COLORS = ("series-2", "series-3", "series-4", "class-communication", "class-control")
_MARGIN = 72
_MOST_ROWS = 20_000
_SHARES = {"class": "Class", "operator": "Operator", "module": "Module", "annotation": "Range"}


class AlignedSteps:
    """A comparison's aligned steps. Its `states` and `places` are those of each aligned pair."""

    def __init__(self, doc: Comparison, color: str) -> None:
        assert doc.step and doc.baseline.launches and doc.candidate.launches
        self.doc, self.difference, self.color = doc, doc.step, color
        self.reference, self.launches = doc.baseline.launches, doc.candidate.launches
        self.title = doc.candidate.title
        self.states: list[str] = [
            match or ("inserted" if i is None else "missing")
            for (i, _), match in zip(doc.alignment, doc.matches, strict=True)
        ]
        self.places = _place(doc.alignment)
        found = Counter(self.states)
        self.counts = " · ".join(f"{found[s]:,} {STATES[s][0]}" for s in STATES if found[s])
        # Each side's nodes, by id, with their groups.
        self.owners = (
            {node: group for group in doc.groups for node in group.baseline.nodes},
            {node: group for group in doc.groups for node in group.candidate.nodes},
        )
        self.tables: list[str] = []  # their names on the page


def add(page: Page, docs: Sequence[Comparison], ends: tuple[str, str] | None) -> None:
    """All the comparisons have one baseline. `ends` name the two sides in tables; None leaves those out."""
    docs = [doc for doc in docs if doc.step and doc.baseline.launches and doc.candidate.launches]
    targets = [AlignedSteps(doc, color) for doc, color in zip(docs, cycle(_COLORS))]
    page.variables["targets"] = targets
    for number, target in enumerate(targets):
        if ends and target.states:
            found = {f"pairs-{number}": _pairs(target, ends)}
            for kind in target.difference.shares:
                found[f"{kind}-{number}"] = _shares(target, kind, ends)
            page.tables |= found
            target.tables = list(found)
    if any(target.reference.item and target.launches.item for target in targets):
        _add_charts(page, docs[0].baseline.title, targets[0].reference, targets)


def step_waterfall(doc: Comparison, ends: tuple[str, str]) -> Chart | None:
    has_launches = all(s.launches and s.launches.item for s in (doc.baseline, doc.candidate))
    if not (doc.step and has_launches and (parts := doc.step.parts())):
        return None
    by_class = group_by(doc.groups, lambda group: CLASSES.get(group.op_class, "Other"))
    steps: changes.Steps = [
        (name, time, changes.shade(by_class.get(name, []), time), None) for name, time in parts[:8]
    ]
    if parts[8:]:
        steps.append((f"{len(parts) - 8} more", sum(time for _, time in parts[8:]), "idle", None))
    return changes.waterfall(
        "Where the time went",
        "First start to last end",
        ends,
        doc.step.baseline_us,
        steps,
        doc,
    )


def _place(alignment: Sequence[tuple[int | None, int | None]]) -> list[float]:
    """The reference's n-th launch is at n. Inserted ones share the room up to the next, never on it."""
    found: list[float] = []
    for inserted, run in groupby(alignment, key=lambda pair: pair[0] is None):
        pairs, last = list(run), found[-1] if found else 0
        if inserted:
            found += [round(last + (at + 1) / (len(pairs) + 1), 6) for at in range(len(pairs))]
        else:
            found += [(i or 0) + 1 for i, _ in pairs]
    return found


def _series(side: Launches, label: str, color: str) -> dict[str, Any]:
    return {
        "names": [shortened(item.id, 110) for item in side.items],
        "item": side.item,
        "start": side.start_us,
        "duration": side.duration_us,
        "scopes": {kind: _number(kind, side.list_keys(kind)) for kind in ("class", *side.scopes)},
        "label": label,
        "color": color,
    }


def _number(kind: str, keys: list[str | None]) -> tuple[list[str], list[int]]:
    """The distinct names, and each launch's place among them."""
    places = {key: at for at, key in enumerate(dict.fromkeys(keys))}
    return [_name_share(kind, key) for key in places], [places[key] for key in keys]


def _name_share(kind: str, key: str | None) -> str:
    return words.op_class(key or "") if kind == "class" else key or "(none)"


def _add_charts(page: Page, title: str, reference: Launches, targets: list[AlignedSteps]) -> None:
    page.variables["timelines"] = [
        (title, "series-1", reference.step),
        *((own.title, own.color, own.launches.step) for own in targets),
    ]
    page.data["correlation"] = {
        "states": list(STATES.values()),
        "reference": _series(reference, title, "series-1"),
        "targets": [
            _series(own.launches, own.title, own.color)
            | {"x": own.places, "state": [_CODES[state] for state in own.states]}
            for own in targets
        ],
    }
    used = {state for own in targets for state in own.states}
    legend = [(color, word.capitalize()) for s, (word, color) in STATES.items() if s in used]
    spec = specs.spans(None, _MARGIN) | {"height": 18 * len(targets)}
    live = {"kind": "matches", "factor": 1}
    page.charts["matches"] = Chart("How each launch matched", spec, [], legend, live)

    def add_chart(name: str, label: str, largest: float, x_axis: str | None = None) -> None:
        unit, factor = fitting_unit(largest)
        spec = specs.along(f"{label} ({unit})", x_axis, _MARGIN, name == "difference")
        page.charts[name] = Chart(label, spec, [], [], {"kind": name, "factor": factor})

    sides, steps = [reference, *(t.launches for t in targets)], [t.difference for t in targets]
    add_chart("duration", "Duration", max(max(side.duration_us, default=0) for side in sides))
    add_chart("end", "End time", max(max(step.baseline_us, step.candidate_us) for step in steps))
    gap = max(abs(s.candidate_us - s.baseline_us) for step in steps for s in step.shares["class"])
    x_axis = f"{reference.noun.capitalize()}s of the reference, in launch order"
    add_chart("difference", "Cumulative difference", gap, x_axis)
    if reference.block:
        page.charts["folded"] = _fold(title, reference, reference.block, targets)


def _fold(title: str, reference: Launches, block: Block, targets: list[AlignedSteps]) -> Chart:
    """Draws each launch's median over the block's repeats, so that a step reads as one layer."""
    lines = [(title, "series-1", dict(enumerate(reference.duration_us)))]
    for own in targets:
        pairs = [(i, j) for i, j in own.doc.alignment if i is not None and j is not None]
        lines.append((own.title, own.color, {i: own.launches.duration_us[j] for i, j in pairs}))
    rows = []
    for number, (side, shade, times) in enumerate(lines):
        for offset in range(block.launches):
            spans = [times[at] for at in block.list_places(offset) if at in times]
            if not spans:
                continue
            first = block.start + offset
            name = shortened(reference.items[reference.item[first]].id, 110)
            spread = f"{duration(min(spans))} to {duration(max(spans))} over {len(spans)} repeats"
            tip = [name, f"{side}: {duration(median(spans))}", spread]
            row = charts.dot(offset + 1, median(spans), shade, tip, 24)
            rows.append(row | {"series": str(number), "link": words.link(at=str(first + 1))})
    label = f"Folded into one layer: {block.launches:,} launches, {block.repeats:,} times"
    axes = "Launches of the layer, in order", "Median duration"
    return charts.draw_curves(label, *axes, rows, [(shade, side) for side, shade, _ in lines])


def _pairs(target: AlignedSteps, ends: tuple[str, str]) -> Table:
    """Launches of the same two kernels are one row, which leads to the one that differs most."""
    doc, one, other = target.doc, target.reference, target.launches
    # How many there are, their time on each side, and the largest difference with its place.
    found: dict[tuple[int | None, int | None, str], list[float]] = {}
    for (i, j), state, x in zip(doc.alignment, target.states, target.places, strict=True):
        before = 0 if i is None else one.duration_us[i]
        after = 0 if j is None else other.duration_us[j]
        key = (None if i is None else one.item[i], None if j is None else other.item[j], state)
        sums = found.setdefault(key, [0, 0, 0, -1, 0])
        sums[:3] = sums[0] + 1, sums[1] + before, sums[2] + after
        sums[3:] = max(sums[3:], [abs(after - before), x])
    rows = list(found.items())  # in launch order, so that pages can share the names
    if rows[_MOST_ROWS:]:
        rows.sort(key=lambda item: -abs(item[1][2] - item[1][1]))
    noun, sheet = one.noun.capitalize(), Sheet()
    for (i, j, state), (count, before, after, _, x) in rows[:_MOST_ROWS]:
        own, theirs = None if i is None else one.items[i], None if j is None else other.items[j]
        lead = own or theirs
        assert lead
        group = target.owners[0 if own else 1].get(lead.id)
        real = group is not None and changes.is_real([group], after - before)
        search = words.op_class(lead.op_class)
        sheet.start_row(words.link(at=f"{x:.9g}"), lead.op_class, search=search, real=real)
        sheet.add(noun, "name", lead.id, f"In the {ends[0].lower()}, if it is there")
        renamed = theirs.id if theirs and theirs.id != lead.id else ""
        sheet.add("Matched with", "text", renamed, "If it has another name", minor=True)
        sheet.add("Match", "text", STATES[state][0].capitalize(), minor=True)
        sheet.add("Launches", "count", count, minor=True)
        sheet.add(ends[0], "time", round(before, 3) if own else None, minor=True)
        sheet.add(ends[1], "time", round(after, 3) if theirs else None, minor=True)
        sheet.add("Difference", "delta", round(after - before, 3))
    cut = f" (the {_MOST_ROWS:,} that differ most)" if rows[_MOST_ROWS:] else ""
    return sheet.finish(f"{noun}s{cut}", "Difference", page=15)


def _shares(target: AlignedSteps, kind: str, ends: tuple[str, str]) -> Table:
    behind: dict[str | None, dict[str, Group]] = defaultdict(dict)  # each row's groups, by id
    for side, owners in zip((target.reference, target.launches), target.owners, strict=True):
        for key, at in set(zip(side.list_keys(kind), side.item, strict=True)):
            if group := owners.get(side.items[at].id):
                behind[key][group.id] = group
    sheet = Sheet()
    for share in target.difference.shares[kind]:
        name, cls = _name_share(kind, share.key), share.key if kind == "class" else None
        difference = round(share.candidate_us - share.baseline_us, 3)
        real = changes.is_real(behind[share.key].values(), difference)
        sheet.start_row(words.link(of=f"{kind}: {name}"), cls, real=real)
        sheet.add(_SHARES[kind], "name", name)
        sheet.add("Matched", "count", share.matched, minor=True)
        sheet.add("Inserted", "count", share.inserted, minor=True)
        sheet.add("Missing", "count", share.missing, minor=True)
        sheet.add(ends[0], "time", share.baseline_us)
        sheet.add(ends[1], "time", share.candidate_us, minor=True)
        sheet.add("Difference", "delta", difference)
    return sheet.finish(_SHARES[kind], page=15)
