"""What a group's nodes do differently in the candidate, as far as the files say.

A cause is true of the group as a whole. It never holds one node against another that merely
happens to be the slowest of its side.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os.path import commonprefix

from perfsite.relate.groups import likeness
from perfsite.schema import Node
from perfsite.schema.builds import KeptNode
from perfsite.schema.units import shortened, significant

_NAME_LENGTH = 48


@dataclass(frozen=True, slots=True)
class Deed:
    """What one node does, be it of a recording or of a history."""

    op: str
    is_product: bool
    aspects: Mapping[str, str]
    calls: float | None

    @classmethod
    def of(cls, node: Node) -> "Deed":
        return cls(node.kind or "?", likeness.is_product(node), list_aspects(node), node.calls)

    @classmethod
    def of_kept(cls, node: KeptNode) -> "Deed":
        count = node.aspects.get("calls") or node.aspects.get("nodes")
        calls = float(count.replace(",", "")) if count else None
        return cls(node.op or "?", likeness.is_product(node), node.aspects, calls)


def describe_work(nodes: Sequence[Node]) -> Counter[object]:
    """All that the files say about what these nodes do. One that ran only in warm-up does nothing."""
    return Counter(
        (
            None if node.inputs else _identify(node),
            node.op,
            node.provider,
            node.dtype,
            node.layer and node.layer.tactic,
            round(node.calls or 1, 1),
            node.parameter_bytes if node.layer else None,
            *map(str, (*node.inputs, *node.outputs)),
        )
        for node in nodes
        if node.calls != 0
    )


def _identify(node: Node) -> str:
    """A number in a kernel's name says what it does, and one that an exporter gave does not."""
    return likeness.strip_numbers(node.name) if node.source_nodes else node.name


def find_core(nodes: Sequence[Node]) -> Node:
    """The product among them, or else the slowest."""
    return max(nodes, key=lambda n: (likeness.is_product(n), n.device_us or n.time_us or 0))


def find(before: Sequence[Deed], after: Sequence[Deed]) -> str | None:
    """The difference that is likeliest to explain a change of time, in a few words."""
    if not before or not after:
        return "new" if after else "gone"
    cores = _list_counterparts(before, after)
    if found := _compare("provider", *cores) or _compare("precision", *cores):
        return found
    old, new = ([deed.op for deed in side] for side in (before, after))
    if set(old) != set(new):
        return _contrast(old, new)
    # Shapes and tactics change with what is fused, so they are a cause only among the same ops.
    for aspect in ("input", "output", "tactic") if Counter(old) == Counter(new) else ():
        if found := _compare(aspect, *cores):
            return f"{aspect} {found}"
    if any(deed.calls is None for deed in (*before, *after)):
        return None
    one, other = (round(sum(deed.calls or 0 for deed in side), 1) for side in (before, after))
    return f"calls {one:,g} → {other:,g}" if significant(one) != significant(other) else None


def list_aspects(node: Node) -> dict[str, str]:
    """What is known of its work."""
    found = {
        "provider": node.provider,
        "precision": node.dtype,
        "input": node.inputs[0].dims if node.inputs else None,
        "output": node.outputs[0].dims if node.outputs else None,
        "tactic": node.layer.tactic if node.layer else None,
        "calls": significant(round(node.calls, 1)) if node.calls else None,
    }
    return {name: value for name, value in found.items() if value}


def _list_counterparts(
    before: Sequence[Deed], after: Sequence[Deed]
) -> tuple[Sequence[Deed], Sequence[Deed]]:
    """Those that stand for each other: the products, two single nodes, or the ops in common."""
    one, other = ([deed for deed in side if deed.is_product] for side in (before, after))
    if one and other:
        return one, other
    if len(before) == len(after) == 1:
        return before, after
    shared = {deed.op for deed in before} & {deed.op for deed in after}
    one, other = ([deed for deed in side if deed.op in shared] for side in (before, after))
    return one, other


def _compare(aspect: str, before: Sequence[Deed], after: Sequence[Deed]) -> str | None:
    """All its values on each side, if they are all known and differ."""
    old, new = ([deed.aspects.get(aspect, "") for deed in side] for side in (before, after))
    return _contrast(old, new) if all((*old, *new)) and set(old) != set(new) else None


def _contrast(old: list[str], new: list[str]) -> str:
    """Both sides' names, with what differs in sight: two long ones lose the words that start both."""
    if len({*old}) == len({*new}) == 1 and max(len(old[0]), len(new[0])) > _NAME_LENGTH:
        start = len(re.sub(r"[^\W_]*$", "", commonprefix([old[0], new[0]])))
        old, new = (["…" * bool(start) + side[0][start:]] for side in (old, new))
    return f"{_join(old, new)} → {_join(new, old)}"


def _join(names: list[str], others: list[str]) -> str:
    names = list(dict.fromkeys(names))
    if len(whole := " + ".join(names)) <= _NAME_LENGTH:
        return whole
    first = shortened(min(names, key=others.__contains__), _NAME_LENGTH)
    return f"{first} and {len(names) - 1:,} more" if names[1:] else first
