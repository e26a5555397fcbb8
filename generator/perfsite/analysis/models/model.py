"""Assembles a model's document."""

from perfsite import schema
from perfsite.analysis import nodes
from perfsite.analysis.models import macs
from perfsite.analysis.rules.lint import lint
from perfsite.domain import RawModel
from perfsite.schema import rollups


def analyze(model: RawModel) -> schema.Model:
    graph, wiring = model.graph, model.wiring
    described = nodes.describe(graph)
    stored = {tensor.name: tensor.size for tensor in graph.constants}
    for index, (node, source) in enumerate(zip(described, graph.nodes, strict=True)):
        node.macs = macs.count_node(source, {})
        node.parameter_bytes = sum(stored.get(tensor.name) or 0 for tensor in wiring.inputs(index))
        if not node.module and index in wiring.constant and wiring.after[index]:
            # Exporters leave constants unscoped.
            node.module = described[wiring.after[index][0]].module
    sizes = [tensor.size for tensor in graph.constants]
    doc = schema.Model(
        nodes=[node for node in described if node.parent is None],
        subgraph_nodes=[node for node in described if node.parent is not None],
        edges=graph.edges,
        inputs=nodes.tensors(graph.inputs),
        outputs=nodes.tensors(graph.outputs),
        constants=nodes.tensors(graph.constants),
        opsets=model.opsets,
        saved_by_runtime=model.saved_by_runtime,
        parameters=sum(tensor.elements or 0 for tensor in graph.constants),
        parameter_bytes=None if None in sizes else sum(filter(None, sizes)),
        rollups=rollups.roll_up(described),
        facts=model.facts,
        findings=list(lint(wiring, [node.id for node in described])),
    )
    doc.add_up_macs()
    return doc
