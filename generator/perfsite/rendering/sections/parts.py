"""What the recording page and the model page have in common."""

from collections.abc import Mapping, Sequence

from perfsite.rendering import charts, words
from perfsite.rendering.graph import skeleton, views
from perfsite.rendering.sections import node_views, trace
from perfsite.rendering.sections.headline import SHOWN_FINDINGS
from perfsite.rendering.sections.node_views import Nodes
from perfsite.rendering.view import Page, Sheet
from perfsite.schema import Finding, Measurement, Model, Node, Rollup, Tensor, worth_reading
from perfsite.schema.classes import CLASSES


def add_nodes(
    page: Page, doc: Measurement | Model, nodes: Nodes, caveats: Sequence[Finding] = ()
) -> None:
    """`caveats` are shown beside the document's own."""
    page.subsets |= {f"finding:{f.rule}": (f.title, f.nodes) for f in doc.findings}
    node_views.add_rollups(page, nodes, doc.rollups)
    if isinstance(doc, Measurement) and doc.trace:
        trace.add_launchers(page, nodes, doc.trace)
    page.data["breakdown"] = _plan_breakdown(doc, nodes)
    op = "Op" if nodes.traits.has_graph else "Short name"
    page.panel.words = {"time": nodes.time_label, "per": nodes.per, "op": op}
    page.add("nodes", node_views.node_table(nodes))
    ends, roles = Sheet(), {"Input": doc.inputs, "Output": doc.outputs, "Constant": doc.constants}
    for role, tensors in roles.items():
        for tensor in tensors:
            ends.start_row()
            ends.add("Tensor", "name", tensor.name)
            ends.add("Role", "text", role)
            ends.add("Type and shape", "code", str(tensor))
    page.add("ends", ends.finish("Inputs, outputs and constants", page=10))
    if doc.edges or (doc.inputs and any(t.name for node in nodes.items for t in node.inputs)):
        add_graph(page, nodes.items, doc.edges, doc.inputs, doc.outputs, nodes.noun)
    add_node_data(page, nodes.items, doc.edges, doc.rollups)
    page.variables.update(
        doc=doc,
        noun=nodes.noun,
        has_graph=nodes.traits.has_graph,
        timed=bool(nodes.time_us),
        class_legend=charts.class_legend(node.op_class for node in nodes.items),
        findings=worth_reading(doc.findings),
        # The findings are ranked by what they would gain, and not by their nodes' time.
        by_gain=isinstance(doc, Measurement) and any(f.gain_us for f in doc.findings),
        shown_findings=SHOWN_FINDINGS,
        caveats=[*caveats, *(f for f in doc.findings if f.kind == "caveat")],
    )


def _plan_breakdown(doc: Measurement | Model, nodes: Nodes) -> dict[str, object] | None:
    """None unless there are two modules. A kernel has none, so the modules that launch it stand in."""
    launchers, modules = None, {"/".join(node.module) for node in nodes.items}
    if isinstance(doc, Measurement) and doc.trace:
        launchers = doc.trace.launchers.get("module", [])
        modules = {own.name or "" for own in launchers}
    if len(modules - {""}) < 2:
        return None
    return {"launchers": launchers, "time": nodes.time_label, "noun": nodes.noun}


def add_graph(
    page: Page,
    nodes: list[Node],
    edges: list[tuple[int, int]],
    inputs: Sequence[Tensor],
    outputs: Sequence[Tensor],
    noun: str,
    **colors: Sequence[float | None],
) -> None:
    """`colors` are what else a node can be coloured by: `changes` of time, and `errors`."""
    page.data["graph"] = {
        "views": views.encode(skeleton.extract(nodes, edges, inputs, outputs, noun)),
        "ends": {"input": inputs, "output": outputs},
        "noun": noun,
        "precisions": words.PRECISIONS,
        **colors,
    }


def add_node_data(
    page: Page, nodes: list[Node], edges: list[tuple[int, int]], rollups: Mapping[str, list[Rollup]]
) -> None:
    """Adds what the graph, the panel and the table of nodes share, once all subsets are known."""
    page.data |= {
        "nodes": nodes,
        "edges": edges,
        "panel": page.panel,
        "classes": CLASSES,
        "selections": node_views.list_selections(page, nodes, rollups),
    }
