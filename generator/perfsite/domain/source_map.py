"""Which nodes of a model each runtime node came from."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from perfsite.domain.model import Model

# kept: it runs alone. fused: with others. folded: computed from constants or shapes beforehand.
Fate: TypeAlias = Literal["kept", "fused", "folded", "removed", "unknown"]


@dataclass(slots=True)
class SourceMap:
    model: Model
    sources: list[list[int]]  # per runtime node, indexes into the model's nodes
    named: list[int | None]  # per runtime node, the source node that its own name points to
    fates: list[Fate]  # per source node
    with_optimized: bool
