"""One ONNX graph."""

from msgspec import Struct

from perfsite.schema.common import Finding, Node, Rollup, Tensor


class Model(Struct, kw_only=True):
    nodes: list[Node]  # the top graph
    subgraph_nodes: list[Node] = []
    edges: list[tuple[int, int]] = []  # indexes into nodes followed by subgraph_nodes
    inputs: list[Tensor] = []
    outputs: list[Tensor] = []
    constants: list[Tensor] = []
    opsets: dict[str, int] = {}
    parameters: int | None = None
    parameter_bytes: int | None = None
    macs: int | None = None
    rollups: dict[str, list[Rollup]] = {}
    facts: dict[str, str] = {}
    findings: list[Finding] = []
