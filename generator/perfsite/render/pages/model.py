"""The page of an ONNX model."""

from perfsite.render import charts, node_views
from perfsite.render.pages import parts
from perfsite.render.view import Figure, Page
from perfsite.schema import Model
from perfsite.schema.units import amount, plural, size


def page(title: str, doc: Model) -> Page:
    nodes = node_views.Nodes([*doc.nodes, *doc.subgraph_nodes])
    inner = f"and {len(doc.subgraph_nodes):,} in subgraphs" if doc.subgraph_nodes else ""
    opsets = ", ".join(f"{domain} {number}" for domain, number in doc.opsets.items())
    figures = [
        Figure("Nodes", f"{len(doc.nodes):,}", inner),
        Figure("Op types", f"{len(doc.rollups.get('op', [])):,}"),
        Figure(
            "Parameters", amount(doc.parameters), f"in {plural(len(doc.constants), 'initializer')}"
        ),
        Figure("Weights", size(doc.parameter_bytes)),
    ]
    facts = doc.facts | ({"Opsets": opsets} if opsets else {})
    result = Page("model.html", title, {"figures": figures, "facts": facts})
    if "op" in doc.rollups:
        result.charts["ops"] = charts.count_by_op(doc, "node")
    parts.add_nodes(result, doc, nodes, node_views.details(nodes))
    return result
