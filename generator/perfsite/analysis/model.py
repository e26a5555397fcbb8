"""Assembles a model's document."""

import math
import re

from perfsite import schema
from perfsite.analysis import nodes, rollups
from perfsite.domain import Model, Tensor

_UNNUMBERED_BITS = {"float": 32, "double": 64, "bool": 8}


def analyze(model: Model) -> schema.Model:
    graph = model.graph
    described = nodes.describe(graph)
    sizes = [tensor_bytes(tensor) for tensor in graph.constants]
    return schema.Model(
        nodes=[node for node in described if node.parent is None],
        subgraph_nodes=[node for node in described if node.parent is not None],
        edges=graph.edges,
        inputs=nodes.tensors(graph.inputs),
        outputs=nodes.tensors(graph.outputs),
        constants=nodes.tensors(graph.constants),
        opsets=model.opsets,
        parameters=sum(elements(tensor) or 0 for tensor in graph.constants),
        parameter_bytes=None if None in sizes else sum(filter(None, sizes)),
        rollups=rollups.roll_up(described),
        facts=model.facts,
    )


def elements(tensor: Tensor) -> int | None:
    dims = [dim for dim in tensor.shape or () if isinstance(dim, int) and dim >= 0]
    return math.prod(dims) if tensor.shape is not None and len(dims) == len(tensor.shape) else None


def tensor_bytes(tensor: Tensor) -> int | None:
    width = re.search(r"\d+", tensor.dtype or "")
    bits = int(width[0]) if width else _UNNUMBERED_BITS.get(tensor.dtype or "")
    count = elements(tensor)
    return None if bits is None or count is None else (count * bits + 7) // 8
