"""A model as its user exported it, or as a runtime saved it, and its tie to a recording."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from perfsite.domain.faults import Gap
from perfsite.domain.graph import Graph, Operand
from perfsite.domain.wiring import Wiring
from perfsite.schema import OpCount

Shapes: TypeAlias = Mapping[str, tuple[int, ...]]
# kept: it runs alone. fused: with others. folded: computed from constants or shapes beforehand.
Fate: TypeAlias = Literal["kept", "fused", "folded", "removed", "unknown"]


@dataclass(eq=False)
class RawModel:
    """Many recordings may be tied to one, so nothing changes it once it is read."""

    graph: Graph  # nodes of subgraphs and functions follow those of the top graph
    opsets: dict[str, int]
    facts: dict[str, str]
    saved_by_runtime: bool
    infer: Callable[[Shapes], dict[str, Operand]]  # every tensor's type, given some shapes

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring(self.graph)


@dataclass(slots=True)
class SourceMap:
    """Which nodes of a model each runtime node came from."""

    model: RawModel
    sources: list[list[int]]  # per runtime node, indexes into the model's nodes
    named: list[int | None]  # per runtime node, the source node that its own name points to
    fates: list[Fate]  # per source node
    with_optimized: bool


@dataclass(slots=True)
class RawCounts:
    """Executions that another tool has counted."""

    rows: list[OpCount]
    gaps: list[Gap]
