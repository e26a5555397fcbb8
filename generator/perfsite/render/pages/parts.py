"""What the recording page and the model page have in common."""

import msgspec

from perfsite.render import charts, module_tree, node_views, words
from perfsite.render.graph import views
from perfsite.render.node_views import Detail, Nodes, Subsets
from perfsite.render.pages.headline import SHOWN_FINDINGS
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
    page.details = details
    if nodes.items:
        page.tables["nodes"] = node_views.node_table(nodes)
    ends = [("Input", t) for t in doc.inputs] + [("Output", t) for t in doc.outputs]
    ends += [("Constant", t) for t in doc.constants]
    if ends:
        columns = [
            Column("Tensor", "name"),
            Column("Role", "text"),
            Column("Type and shape", "code"),
        ]
        rows = [Row([tensor.name, role, str(tensor)]) for role, tensor in ends]
        page.tables["ends"] = table("Inputs, outputs and constants", columns, rows, page=10)
    graph = None
    if doc.edges or (doc.inputs and any(node.inputs for node in nodes.items)):
        drawing = views.draw(
            views.Source(nodes.items, doc.edges, doc.inputs, doc.outputs, nodes.noun)
        )
        graph = msgspec.structs.asdict(drawing) | {
            "classes": words.CLASSES,
            "precisions": words.PRECISIONS,
        }
    page.data |= {
        "graph": graph,
        "nodes": [
            {"id": n.id, "cls": n.op_class} | ({"name": n.name} if n.name != n.id else {})
            for n in nodes.items
        ],
        "edges": doc.edges,
        "selections": node_views.selections(nodes, doc.rollups, flagged | (subsets or {})),
        "breakdown": breakdown,
    }
    page.context |= {
        "doc": doc,
        "graph": graph is not None,
        "noun": nodes.noun,
        "rollups": list(rollups),
        "breakdown": breakdown,
        "class_legend": charts.class_legend(node.op_class for node in nodes.items),
        "findings": [finding for finding in doc.findings if finding.kind == "speed"],
        "shown_findings": SHOWN_FINDINGS,
        "caveats": [finding for finding in doc.findings if finding.kind == "caveat"],
    }
