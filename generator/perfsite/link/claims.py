"""Which runtime nodes have claimed which source nodes so far, and the rules that go by names."""

from perfsite.domain import TENSOR, Graph, RawNode
from perfsite.domain.wiring import REFORMING, Wiring

NO_OPS = ("Identity", "Dropout")
MOVES = (*REFORMING, "Gather")  # with no source, such a node is one that the runtime inserted


class Claims:
    def __init__(self, runtime: Graph, source: Wiring) -> None:
        self.runtime = runtime.nodes
        self.source = source
        self.sources: list[set[int]] = [set() for _ in runtime.nodes]
        self.owners: dict[int, list[int]] = {}
        self.named: list[int | None] = [None] * len(runtime.nodes)
        self.rules: list[list[str]] = [[] for _ in runtime.nodes]

    def add(self, node: int, source: int, rule: str) -> None:
        if source not in self.sources[node]:
            self.sources[node].add(source)
            self.owners.setdefault(source, []).append(node)
            if rule not in self.rules[node]:
                self.rules[node].append(rule)

    def is_open(self, source: int) -> bool:
        """Unclaimed, and doing work on the data. Constants and shapes tie nothing together."""
        wiring = self.source
        idle = source in wiring.foldable or source not in wiring.live
        return source not in self.owners and not idle and not wiring.nodes[source].is_call

    def list_open(self) -> list[int]:
        return list(filter(self.is_open, range(len(self.source.nodes))))


def by_name(claims: Claims) -> None:
    known = claims.source.by_alias
    for index, node in enumerate(claims.runtime):
        # A node has one name with several readings, or else it lists several names.
        listed = [(name, TENSOR + name) for name in node.source_nodes]
        for aliases in [node.aliases] if node.aliases else listed:
            alias = next((alias for alias in aliases if alias in known), None)
            for source in _in_scope(claims, node, known[alias]) if alias else ():
                rule = _rule(node, alias or "", claims.source.nodes[source])
                if node.aliases or source not in claims.source.constant:
                    claims.add(index, source, rule)
                if node.aliases and claims.named[index] is None:
                    claims.named[index] = source


def _in_scope(claims: Claims, node: RawNode, candidates: list[int]) -> list[int]:
    """Names repeat between graphs. Both branches of an If can even have the same node."""
    if len(candidates) == 1:
        return candidates
    nodes = claims.source.nodes
    holder = None if node.parent is None else claims.named[node.parent]

    def scope(index: int) -> int | None:
        parent = nodes[index].parent
        return scope(parent) if parent is not None and nodes[parent].is_call else parent

    near = [index for index in candidates if scope(index) == holder]
    alike = [index for index in near if nodes[index].op == node.op] or near
    if holder is not None:
        return alike
    # Calls of one function share their body's names, and run in order.
    return [index for index in alike if index not in claims.owners][:1] or alike[:1]


def _rule(node: RawNode, alias: str, source: RawNode) -> str:
    if node.source_rule == "metadata":
        return "metadata"
    if alias.startswith(TENSOR):
        return "tensor"
    if not source.name:
        return "index"
    return "exact" if alias == node.name else "affix" if node.aliases else "layer-name"
