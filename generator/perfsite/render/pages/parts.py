"""What the recording page and the model page have in common."""

from perfsite.render import charts, module_tree, node_views
from perfsite.render.node_views import Detail, Nodes, Subsets
from perfsite.render.view import Column, Page, Row, table
from perfsite.schema import Model, Recording


def add_nodes(
    page: Page,
    doc: Recording | Model,
    nodes: Nodes,
    details: list[Detail],
    subsets: Subsets | None = None,
) -> None:
    flagged = {f"finding:{f.rule}": (f.title, f.nodes) for f in doc.findings}
    rollups = node_views.rollup_tables(nodes, doc.rollups)
    breakdown = module_tree.breakdown(nodes.items, nodes.time_label, nodes.noun)
    page.tables |= rollups
    if nodes.items:
        page.tables["nodes"] = node_views.node_table(nodes)
    ends = [("Input", t) for t in doc.inputs] + [("Output", t) for t in doc.outputs]
    if ends:
        columns = [
            Column("Tensor", "name"),
            Column("Role", "text"),
            Column("Type and shape", "code"),
        ]
        rows = [Row([tensor.name, role, str(tensor)]) for role, tensor in ends]
        page.tables["ends"] = table("Inputs and outputs", columns, rows, page=10)
    page.data |= {
        "nodes": details,
        "edges": doc.edges,
        "selections": node_views.selections(nodes, doc.rollups, flagged | (subsets or {})),
        "breakdown": breakdown,
    }
    page.context |= {
        "doc": doc,
        "noun": nodes.noun,
        "rollups": list(rollups),
        "breakdown": breakdown,
        "class_legend": charts.class_legend(node.op_class for node in nodes.items),
        "findings": [finding for finding in doc.findings if finding.kind == "speed"],
        "caveats": [finding for finding in doc.findings if finding.kind == "caveat"],
    }
