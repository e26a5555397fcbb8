"""What a model or an engine is made of."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field

from msgspec import Struct

from perfsite.domain.fusion import Fusion
from perfsite.schema import Layer
from perfsite.schema.common import write_type

TENSOR = "\0"  # before an alias that is the name of a tensor, not of a node
_UNNUMBERED_BITS = {"float": 32, "double": 64, "bool": 8}


def is_float(dtype: str) -> bool:
    return "float" in dtype or dtype == "double"


# A model has tens of thousands of these three, and a Struct is ten times quicker to make.
class Operand(Struct, frozen=True, gc=False):
    """A value that a node reads or writes. Whatever the file does not say is None."""

    name: str | None = None
    dtype: str | None = None  # ONNX's name in lower case: float, float16, int64
    shape: tuple[int | str | None, ...] | None = None
    layout: str | None = None
    stored_bytes: int | None = None  # where the type and shape do not give them

    @property
    def dims(self) -> tuple[int, ...] | None:
        """The shape, if every dimension is a number."""
        dims = tuple(dim for dim in self.shape or () if isinstance(dim, int) and dim >= 0)
        return dims if self.shape is not None and len(dims) == len(self.shape) else None

    @property
    def elements(self) -> int | None:
        return None if (dims := self.dims) is None else math.prod(dims)

    @property
    def size(self) -> int | None:
        """In bytes."""
        if self.stored_bytes is not None:
            return self.stored_bytes
        width = re.search(r"\d+", self.dtype or "")
        bits = int(width[0]) if width else _UNNUMBERED_BITS.get(self.dtype or "")
        return None if bits is None or (count := self.elements) is None else (count * bits + 7) // 8

    def admits(self, dims: tuple[int, ...]) -> bool:
        """Whether it could have this shape."""
        if self.shape is None:
            return True
        pairs = zip(self.shape, dims, strict=False)
        return len(self.shape) == len(dims) and all(a == b for a, b in pairs if isinstance(a, int))

    def __str__(self) -> str:
        return write_type(self.dtype, self.shape)


class Operands(Struct, frozen=True, gc=False):
    """The tensors of one execution of a node, and their sizes."""

    inputs: tuple[Operand, ...] = ()
    outputs: tuple[Operand, ...] = ()
    activation_bytes: int | None = None
    parameter_bytes: int | None = None
    output_bytes: int | None = None
    macs: int | None = None  # where they differ between executions


@dataclass(frozen=True, slots=True)
class CodePlace:
    """Where a node stands in the code that the model was written in."""

    module: tuple[str, ...] = ()
    # The class of the whole model and of each module down to it. Siblings of one class have their
    # turns: (Bert, Layer.2, Linear.1).
    classes: tuple[str, ...] = ()
    location: str | None = None  # file.py:216, with no folder


class RawNode(Struct, gc=False):
    """What a runtime executes, or one node of a model."""

    name: str  # empty when the file gives none
    op: str | None
    provider: str | None = None
    # What it computes in and what it does, where the reader knows more than operands and op say.
    dtype: str | None = None
    op_class: str | None = None
    operands: Operands = Operands()
    parent: int | None = None  # the If, Loop or Scan that encloses it; always an earlier index
    opaque: bool = False  # a compiled subgraph whose inside the file does not show
    source_nodes: tuple[str, ...] = ()
    source_rule: str | None = None  # how source_nodes were found
    place: CodePlace | None = None  # where its framework says, which beats any guess from its name
    scope_hints: tuple[str, ...] = ()  # names that place it in a module, if it has no source
    aliases: tuple[str, ...] = ()  # names that tie a runtime node and a source node, best first
    inserted: bool = False  # the runtime added it, so it has no source
    is_call: bool = False  # of a function, whose body it encloses
    is_result: bool = False  # it writes an output of its own graph
    fusion: Fusion | None = None  # what a node of its op can hold
    layer: Layer | None = None
    macs: int | None = None
    attributes: dict[str, str] = {}


@dataclass(slots=True)
class Graph:
    """Nodes in file or execution order. Edges are index pairs, empty when the file has none."""

    nodes: list[RawNode] = field(default_factory=list)
    edges: list[tuple[int, int]] = field(default_factory=list)
    inputs: list[Operand] = field(default_factory=list)
    outputs: list[Operand] = field(default_factory=list)
    constants: list[Operand] = field(default_factory=list)

    def names(self) -> list[str]:
        """An unnamed node is called after its type and its turn among such nodes."""
        turns = Counter[str]()
        names = [node.name for node in self.nodes]
        for index in (index for index, name in enumerate(names) if not name):
            op = self.nodes[index].op or "node"
            turns[op] += 1
            names[index] = f"{op}#{turns[op]}"
        return names
