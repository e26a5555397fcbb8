"""All that a graph's layout depends on. Benchmarks that differ in times or shapes share it."""

from collections.abc import Sequence
from typing import NamedTuple

from perfsite.schema import Node, Tensor

_NOTED_BYTES = 64  # a box names weights from this size on, as graph-labels.js does


class Joint(NamedTuple):
    """One node."""

    module: tuple[str, ...]
    parent: int | None  # the If, Loop, Scan or call that holds it
    has_weights: bool  # they take a line of its box
    reads: tuple[str | None, ...]  # the names of its tensors
    writes: tuple[str | None, ...]


class Skeleton(NamedTuple):
    joints: tuple[Joint, ...]
    edges: tuple[tuple[int, int], ...]
    inputs: frozenset[str | None]
    outputs: frozenset[str | None]
    noun: str


def extract(
    nodes: Sequence[Node],
    edges: Sequence[tuple[int, int]],
    inputs: Sequence[Tensor] = (),
    outputs: Sequence[Tensor] = (),
    noun: str = "node",
) -> Skeleton:
    places: dict[str | None, int] = {node.id: index for index, node in enumerate(nodes)}
    joints = tuple(
        Joint(
            tuple(node.module),
            places.get(node.parent),
            _has_weights(node),
            tuple([tensor.name for tensor in node.inputs]),
            tuple([tensor.name for tensor in node.outputs]),
        )
        for node in nodes
    )
    read, written = (frozenset(tensor.name for tensor in own) for own in (inputs, outputs))
    return Skeleton(joints, tuple(edges), read, written, noun)


def _has_weights(node: Node) -> bool:
    return (node.parameter_bytes or 0) >= _NOTED_BYTES or any(t.constant for t in node.inputs)
