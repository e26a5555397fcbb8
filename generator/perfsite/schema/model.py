"""One ONNX graph, and counts of a model's ops that another tool made."""

from functools import lru_cache

from msgspec import Struct

from perfsite.schema.common import PRODUCT_CLASSES, Finding, Node, Rollup, Tensor
from perfsite.schema.document import Document


class Model(Struct, kw_only=True):
    nodes: list[Node]  # the top graph
    subgraph_nodes: list[Node] = []  # of branches, loop bodies and function calls
    edges: list[tuple[int, int]] = []  # indexes into nodes followed by subgraph_nodes
    inputs: list[Tensor] = []
    outputs: list[Tensor] = []
    constants: list[Tensor] = []
    opsets: dict[str, int] = {}
    saved_by_runtime: bool = False  # an optimised graph, or one that a runtime preprocessed
    parameters: int | None = None
    parameter_bytes: int | None = None
    macs: int | None = None  # null unless every product's are known
    known_macs: int = 0
    macs_covered: float | None = None  # the share of the products that are in known_macs
    rollups: dict[str, list[Rollup]] = {}
    facts: dict[str, str] = {}
    findings: list[Finding] = []

    @property
    def every_node(self) -> list[Node]:
        return [*self.nodes, *self.subgraph_nodes]

    def add_up_macs(self) -> None:
        """How often a branch or a loop's body runs is unknown, so its products are not covered."""
        once: set[str | None] = {None}
        products = []
        for node in self.every_node:
            if node.op_class == "function" and node.parent in once:
                once.add(node.id)
            if node.op_class in PRODUCT_CLASSES:
                products.append(node.macs if node.parent in once else None)
            elif node.op_class == "other" and "Domain" in node.attributes:  # it may hold any work
                products.append(None)
        known = [macs for macs in products if macs is not None]
        self.known_macs = sum(known)
        self.macs_covered = round(len(known) / len(products), 4) if products else None
        self.macs = self.known_macs if len(known) == len(products) else None


@lru_cache(maxsize=2)  # a comparison has two
def decode_model(document: Document) -> Model:
    """Equal documents give one object, which nobody may change."""
    return document.decode(Model)


class OpCount(Struct, kw_only=True):
    name: str | None  # of a node; null in a summary by op
    op: str
    count: int
    time_us: float | None = None


class OpCounts(Struct, kw_only=True):
    rows: list[OpCount]
