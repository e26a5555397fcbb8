"""What a model or an engine is made of."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Tensor:
    """A value that a node reads or writes. Whatever the file does not say is None."""

    name: str | None = None
    dtype: str | None = None  # ONNX's name in lower case: float, float16, int64
    shape: tuple[int | str | None, ...] | None = None
    layout: str | None = None

    def __str__(self) -> str:
        dims = ",".join("?" if dim is None else str(dim) for dim in self.shape or ())
        return (self.dtype or "") + ("" if self.shape is None else f"[{dims}]")


@dataclass(frozen=True, slots=True)
class Operands:
    """The tensors of one execution of a node, and their sizes."""

    inputs: tuple[Tensor, ...] = ()
    outputs: tuple[Tensor, ...] = ()
    activation_bytes: int | None = None
    parameter_bytes: int | None = None
    output_bytes: int | None = None


@dataclass(slots=True)
class Node:
    """What a runtime executes, or one node of a model."""

    name: str  # empty when the file gives none
    op: str | None
    provider: str | None = None
    dtype: str | None = (
        None  # the type it computes in, where the reader knows more than operands say
    )
    operands: Operands = Operands()
    parent: int | None = None  # the If, Loop or Scan that encloses it; always an earlier index
    opaque: bool = False  # a compiled subgraph whose inside the file does not show
    source_nodes: tuple[str, ...] = ()
    source_rule: str | None = None  # how source_nodes were found
    attributes: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Graph:
    """Nodes in file or execution order. Edges are index pairs, empty when the file has none."""

    nodes: list[Node] = field(default_factory=list)
    edges: list[tuple[int, int]] = field(default_factory=list)
    inputs: list[Tensor] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)
    constants: list[Tensor] = field(default_factory=list)
