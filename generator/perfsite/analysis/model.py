"""Assembles a model's document."""

from perfsite import schema
from perfsite.analysis import nodes, rollups
from perfsite.domain import Model


def analyze(model: Model) -> schema.Model:
    graph = model.graph
    described = nodes.describe(graph)
    sizes = [tensor.size for tensor in graph.constants]
    return schema.Model(
        nodes=[node for node in described if node.parent is None],
        subgraph_nodes=[node for node in described if node.parent is not None],
        edges=graph.edges,
        inputs=nodes.tensors(graph.inputs),
        outputs=nodes.tensors(graph.outputs),
        constants=nodes.tensors(graph.constants),
        opsets=model.opsets,
        parameters=sum(tensor.elements or 0 for tensor in graph.constants),
        parameter_bytes=None if None in sizes else sum(filter(None, sizes)),
        rollups=rollups.roll_up(described),
        facts=model.facts,
    )
