"""A recording's one step, launch by launch, whichever profiler took it."""

from collections.abc import Hashable, Mapping
from itertools import accumulate
from typing import TypeAlias

from perfsite.relate.compare import alignment
from perfsite.relate.compare.alignment import Tokens
from perfsite.schema import Measurement, Node, Step
from perfsite.schema.comparison import Item, Launches, Match, Scopes

# For each side, by a node's id. Nodes of one place may pair.
Places: TypeAlias = tuple[Mapping[str, Hashable], Mapping[str, Hashable]]

_BY_NAME: tuple[Match, ...] = ("exact", "short", "class")
_BY_GROUP: tuple[Match, ...] = ("exact", "source", "source")


def has_kernels(doc: Measurement) -> bool:
    return not doc.traits.has_graph or bool(doc.kernels)


def kernel_nodes(doc: Measurement) -> list[Node]:
    """The device work of any recording, with a node for each distinct kernel."""
    if not doc.traits.has_graph:
        return doc.nodes
    shorts = [kernel.short_name or kernel.name for kernel in doc.kernels]
    return [
        Node(
            id=short if shorts.count(short) == 1 else kernel.name,
            name=kernel.name,
            op=short,
            op_class=kernel.op_class,
            time_us=kernel.time_us,
            calls=kernel.calls,
        )
        for kernel, short in zip(doc.kernels, shorts, strict=True)
    ]


def of_kernels(doc: Measurement) -> Launches | None:
    """None for a summary, which has no order. A trace with no GPU work gives an empty step."""
    step, items = doc.step, list(map(_item, kernel_nodes(doc)))
    if step is None:
        return None if items else Launches(step="no GPU work", noun="kernel")
    if doc.traits.has_graph:
        found = _rows(step, f"iteration {step.iteration + 1}", "kernel", items, step.kernel)
        found.placed = step.device_clock != "none"
        launching = [node for node, k in zip(step.node, step.kernel, strict=True) if k is not None]
        ops = [node.op for node in doc.nodes]
        found.scopes["operator"] = Scopes(names=ops, of_launch=launching)
        return found
    averaged = doc.trace and doc.trace.averaged
    where = f" on GPU {step.device}" if len(doc.devices) > 1 else ""
    name = step.label or ("the mean of its runs" if averaged else "the whole capture")
    found = _rows(step, name + where, "kernel", items, step.node)
    found.block = doc.block
    found.scopes = {
        kind: Scopes(names=[item.name for item in doc.trace.launchers[kind]], of_launch=places)
        for kind, places in step.launchers.items()
        if doc.trace
    }
    return found


def of_nodes(doc: Measurement) -> Launches | None:
    """A call that encloses others is left out, since theirs is its time."""
    items = list(map(_item, doc.nodes))
    if (step := doc.step) and doc.node_clock != "device":
        holders = {node.parent for node in doc.nodes}
        called = [
            None if node is None or kernel is not None or doc.nodes[node].id in holders else node
            for node, kernel in zip(step.node, step.kernel, strict=True)
        ]
        return _rows(step, f"iteration {step.iteration + 1}", doc.noun, items, called)
    timed = [index for index, node in enumerate(doc.nodes) if node.time_us is not None]
    durations = [doc.nodes[index].time_us or 0 for index in timed]
    starts = [round(start, 3) for start in accumulate(durations, initial=0.0)][:-1]
    found = Launches(
        step="the average of its runs",
        noun=doc.noun,
        items=items,
        item=timed,
        start_us=starts,
        duration_us=durations,
        placed=False,
    )
    return found if timed else None


def _item(node: Node) -> Item:
    return Item(id=node.id, name=node.name, short_name=node.op or node.name, op_class=node.op_class)


def _rows(step: Step, name: str, noun: str, items: list[Item], item: list[int | None]) -> Launches:
    rows = [(row, at) for row, at in enumerate(item) if at is not None]
    origin = min((step.start_us[row] for row, _ in rows), default=0)
    return Launches(
        step=name,
        noun=noun,
        items=items,
        item=[at for _, at in rows],
        start_us=[round(step.start_us[row] - origin, 3) for row, _ in rows],
        duration_us=[step.span_us[row] for row, _ in rows],
        omitted=step.omitted,
    )


def tokens(one: Launches, other: Launches, places: Places | None = None) -> tuple[Tokens, Tokens]:
    """Numbers the launches by what makes them alike: their places, or else their names and classes."""
    sides = zip((one, other), places or (None, None), strict=True)
    keys = ([_list_keys(item, own) for item in side.items] for side, own in sides)
    a, b = alignment.tokens(*keys)
    return a[:, one.item], b[:, other.item]


def _list_keys(item: Item, places: Mapping[str, Hashable] | None) -> alignment.Key:
    if places is not None:
        place = places.get(item.id)
        return (item.name, place), None if place is None else (place, item.op_class), place
    return item.name, (item.short_name,), None if item.op_class == "other" else (0, item.op_class)


def align(
    one: Launches, other: Launches, places: Places | None = None
) -> tuple[list[tuple[int | None, int | None]], list[Match | None]]:
    """Gives the pairs in order, and for each what its two launches share."""
    rows = alignment.align(*tokens(one, other, places))
    kinds = _BY_GROUP if places else _BY_NAME
    matches = [None if level is None else kinds[level] for *_, level in rows]
    return [(i, j) for i, j, _ in rows], matches
