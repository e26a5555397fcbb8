"""The page of an ONNX model, with the time of one of its benchmarks drawn on it."""

import math
from collections import Counter
from collections.abc import Iterator

from perfsite.rendering import words
from perfsite.rendering.charts import totals
from perfsite.rendering.sections import node_views, parts
from perfsite.rendering.view import Fact, Figure, NodeLinks, Page
from perfsite.schema import PRODUCT_CLASSES, Measurement, Model, Node, SourceTie
from perfsite.schema.units import amount, duration, percent, plural, size

_CARRIED = ("model-mismatch", "launch-time-only", "summed-times")  # they hold of its times too


def page(title: str, doc: Model, drawn: Measurement | None = None, href: str = "") -> Page:
    """`drawn` is the measurement whose time is on it, and `href` leads to that one's page."""
    source = drawn.source if drawn else None
    nodes = node_views.Nodes(doc)
    result = Page("model.html", title)
    result.add("ops", totals.by_op(doc, nodes))
    result.variables.update(
        figures=list(_figures(doc, nodes.time_us, source)),
        parameters=_count_parameters(doc).most_common(),
        measured=source and {"href": href, "has_ledger": drawn and drawn.traits.has_graph},
    )
    caveats = []
    if drawn and source:
        _add_fates(result, nodes.items, source)
        result.panel.links.append(_link_runners(len(nodes.items), drawn.nodes, href))
        caveats = [finding for finding in drawn.findings if finding.rule in _CARRIED]
    parts.add_nodes(result, doc, nodes, caveats)
    return result


def _figures(doc: Model, time_us: float, source: SourceTie | None) -> Iterator[Figure]:
    inner = f"and {len(doc.subgraph_nodes):,} in subgraphs" if doc.subgraph_nodes else None
    yield Figure(
        "Nodes", f"{len(doc.nodes):,}", inner or plural(len(doc.rollups.get("op", [])), "op type")
    )
    yield Figure("Parameters", amount(doc.parameters), size(doc.parameter_bytes))
    products = sum(node.op_class in PRODUCT_CLASSES for node in doc.every_node)
    if doc.macs is not None and products:
        is_fixed = all(isinstance(dim, int) for tensor in doc.inputs for dim in tensor.shape or ())
        detail = f"in {plural(products, 'MatMul or Conv node')}"
        if source and not is_fixed:
            detail = "at the recorded shapes"
        yield Figure("MACs", amount(doc.macs), detail)
    elif products:
        value = f"≥ {amount(doc.known_macs)}" if doc.known_macs else "Unknown"
        detail = f"known for {percent(doc.macs_covered)} of the nodes that may multiply"
        yield Figure("MACs", value, detail)
    if source and source.untied_share is not None:
        detail = f"{percent(source.untied_share)} could not be tied"
        yield Figure("Time on these nodes", duration(time_us), detail)


def _count_parameters(doc: Model) -> Counter[str]:
    """By their type."""
    counts = Counter[str]()
    for tensor in doc.constants:
        dims = (dim for dim in tensor.shape or () if isinstance(dim, int))
        counts[tensor.dtype or "unknown"] += math.prod(dims)
    return counts


def _add_fates(result: Page, nodes: list[Node], source: SourceTie) -> None:
    """Says what became of each node, and lists those that are gone by op."""
    told = [words.FATES[fate] for fate in source.fates]
    result.panel.facts.append(Fact("In this recording", "", "text", told))
    for node, fate in zip(nodes, source.fates, strict=True):
        label = f"{fate.capitalize()}: {node.op}"
        result.subsets.setdefault(f"{fate}:{node.op}", (label, []))[1].append(node.id)


def _link_runners(count: int, runners: list[Node], href: str) -> NodeLinks:
    """Leads from each of the model's nodes to those that ran it."""
    links = NodeLinks(href, ["Ran as"] * count, [[] for _ in range(count)])
    for runner in runners:
        for index in runner.sources:
            links.ids[index].append(runner.id)
            if runner.sources[1:]:
                links.headings[index] = "Fused into"
    return links
