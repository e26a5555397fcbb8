"""Ties every runtime node to the source nodes it came from. docs/method.md lists the rules."""

from dataclasses import replace

from msgspec import structs

from perfsite.domain import Capture, Fate, RawModel, SourceMap
from perfsite.link import absorption, regions
from perfsite.link.claims import MOVES, NO_OPS, Claims, by_name


def tie(capture: Capture, model: RawModel, optimized: RawModel | None) -> Capture:
    claims = Claims(capture.graph, model.wiring)
    by_name(claims)
    edges = capture.graph.edges
    if optimized:
        twins = regions.counterparts(claims, optimized.graph)
        regions.by_region(claims, optimized.graph, twins)
        edges = edges or regions.carry_edges(optimized.graph, twins)
    absorption.back_to_core(claims)
    absorption.by_siblings(claims)
    absorption.by_order(claims)
    absorption.by_neighbours(claims)

    names = model.graph.names()
    sources = [sorted(own) for own in claims.sources]
    nodes = [
        structs.replace(
            node,
            source_nodes=tuple(names[i] for i in own),
            source_rule="+".join(rules) or None,
            inserted=not own and (node.inserted or node.op in MOVES),
        )
        for node, own, rules in zip(capture.graph.nodes, sources, claims.rules, strict=True)
    ]
    complete = all(own or node.inserted for node, own in zip(nodes, sources, strict=True))
    fates = [_fate(claims, source, complete) for source in range(len(names))]
    return replace(
        capture,
        graph=replace(capture.graph, nodes=nodes, edges=edges),
        source=SourceMap(model, sources, claims.named, fates, optimized is not None),
    )


def _fate(claims: Claims, source: int, complete: bool) -> Fate:
    """A node that nothing claims is gone only if every runtime node is accounted for."""
    wiring = claims.source
    if owners := claims.owners.get(source):
        alone = all(len(claims.sources[owner]) == 1 for owner in owners)
        return "kept" if alone else "fused"
    if source in wiring.foldable:
        return "folded"
    node = wiring.nodes[source]
    if node.is_call or node.op in NO_OPS or source not in wiring.live:
        return "removed"
    in_a_branch = node.parent is not None and not wiring.nodes[node.parent].is_call
    return "removed" if complete and not in_a_branch else "unknown"
