"""Adds up nodes by op, class, provider, precision, shape, module and line of code."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from perfsite.schema.common import Node, Rollup, find_heaviest, group_by

# What is added up of a node, read once for all roll-ups. `_row` names them.
_Figures: TypeAlias = tuple[float | None, float | None, float | None, int, str, int]


def _shape(node: Node) -> str | None:
    shapes = " ".join([str(tensor) for tensor in node.inputs if tensor.shape is not None])
    return f"{node.kind} {shapes}" if shapes else None


KEYS: dict[str, Callable[[Node], str | None]] = {
    "op": lambda node: node.op,
    "type": lambda node: node.layer.family if node.layer else None,
    "layer_type": lambda node: node.layer.type if node.layer else None,
    "tactic": lambda node: node.layer.tactic if node.layer else None,
    "stream": lambda node: (
        None if not node.layer or node.layer.stream is None else str(node.layer.stream)
    ),
    "origin": lambda node: node.layer.origin if node.layer else None,
    "class": lambda node: node.op_class,
    "provider": lambda node: node.provider,
    "dtype": lambda node: node.dtype,
    "shape": _shape,
    "module": lambda node: "/".join(node.module) or None,
    "block": lambda node: "/".join(node.block) or None,
    "module_class": lambda node: node.module_class,
    "location": lambda node: node.location,
}


def roll_up(nodes: list[Node]) -> dict[str, list[Rollup]]:
    """Every node is in one row of each roll-up. A key that no node has gives no roll-up."""
    keys = {name: list(map(key, nodes)) for name, key in KEYS.items()}
    figures = [(n.calls, n.time_us, n.device_us, n.total_macs, n.op_class, n.weight) for n in nodes]
    return {name: _by(figures, own) for name, own in keys.items() if any(own)}


def _by(figures: list[_Figures], keys: list[str | None]) -> list[Rollup]:
    groups = group_by(range(len(keys)), keys.__getitem__)
    rows = [_row(name, members, [figures[i] for i in members]) for name, members in groups.items()]
    return sorted(rows, key=lambda row: (-(row.time_us or 0), -row.nodes, row.key or ""))


def _row(key: str | None, members: list[int], figures: list[_Figures]) -> Rollup:
    calls, time_us, device_us, macs, classes, weights = zip(*figures, strict=True)
    return Rollup(
        key=key,
        nodes=len(members),
        op_class=find_heaviest(classes, weights),
        calls=_total(calls),
        time_us=_total(time_us),
        device_us=_total(device_us),
        macs=sum(macs) or None,
        members=members,
    )


def _total(values: Sequence[float | None]) -> float | None:
    return None if values.count(None) == len(values) else round(sum(filter(None, values), 0.0), 3)
