"""Describes a graph's nodes in the schema: ids, modules, classes and precisions."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from os.path import commonprefix

from perfsite import schema
from perfsite.analysis import op_classes
from perfsite.domain import Graph, Node, Operands, Tensor

_PRECISIONS = {"float": "fp32", "float16": "fp16", "bfloat16": "bf16", "double": "fp64"}
_DOTTED = re.compile(r"[A-Za-z_]\w*(\.\w+){2,}")
_DEEPEST_MODULE = 24


def describe(graph: Graph, operands: Mapping[int, Operands] | None = None) -> list[schema.Node]:
    names = _names(graph.nodes)
    described: list[schema.Node] = []
    for index, (node, name, identity) in enumerate(
        zip(graph.nodes, names, _ids(graph, names), strict=True)
    ):
        own = (operands or {}).get(index, node.operands)
        parent = None if node.parent is None else described[node.parent]
        described.append(
            schema.Node(
                id=identity,
                name=name,
                op=node.op,
                op_class=op_classes.classify(node),
                module=_module(node, parent),
                parent=parent.id if parent else None,
                provider=node.provider,
                dtype=precision(node.dtype or _working_type(node, own)),
                inputs=tensors(own.inputs),
                outputs=tensors(own.outputs),
                activation_bytes=own.activation_bytes,
                parameter_bytes=own.parameter_bytes,
                output_bytes=own.output_bytes,
                attributes=node.attributes,
                source_nodes=list(node.source_nodes),
                source_rule=node.source_rule,
            )
        )
    return described


def tensors(items: Iterable[Tensor]) -> list[schema.Tensor]:
    return [
        schema.Tensor(
            name=t.name,
            dtype=t.dtype,
            shape=None if t.shape is None else list(t.shape),
            layout=t.layout,
        )
        for t in items
    ]


def precision(dtype: str | None) -> str | None:
    if dtype and (narrow := re.match(r"float([48])e", dtype)):
        return f"fp{narrow[1]}"
    return _PRECISIONS.get(dtype or "", dtype)


def _working_type(node: Node, operands: Operands) -> str | None:
    """The first floating-point operand's type. A compiled subgraph's operands say nothing."""
    types = [t.dtype for t in (*operands.inputs, *operands.outputs) if t.dtype]
    if node.opaque or not types:
        return None
    if types[0] in ("int8", "uint8"):
        return types[0]
    return next((dtype for dtype in types if "float" in dtype or dtype == "double"), types[0])


def _names(nodes: list[Node]) -> list[str]:
    """An unnamed node is called after its type and its turn among such nodes."""
    turns = Counter[str]()
    names = []
    for node in nodes:
        op = node.op or "node"
        turns[op] += not node.name
        names.append(node.name or f"{op}#{turns[op]}")
    return names


def _ids(graph: Graph, names: list[str]) -> list[str]:
    """The name; if that repeats, the enclosing node's id before it, then a number after it."""
    counts = Counter(names)
    taken = {name for name, count in counts.items() if count == 1}
    turns = Counter[str]()
    ids: list[str] = []
    for node, name in zip(graph.nodes, names, strict=True):
        identity = name
        if counts[name] > 1:
            identity = base = name if node.parent is None else f"{ids[node.parent]}>{name}"
            while identity in taken:
                turns[base] += 1
                identity = f"{base}#{turns[base] + 1}"
            taken.add(identity)
        ids.append(identity)
    return ids


def _module(node: Node, parent: schema.Node | None) -> list[str]:
    """The name scope that the node's source nodes share; failing that, the commonest one."""
    names = node.source_nodes or (() if node.opaque else (node.name,))
    scopes = [scope for scope in map(_scope, names) if scope]
    if scopes:
        shared = commonprefix(scopes)
        return list(shared or Counter(scopes).most_common(1)[0][0])[:_DEEPEST_MODULE]
    if parent:
        return [*parent.module, parent.name.rstrip("/").rpartition("/")[2]][:_DEEPEST_MODULE]
    return []


def _scope(name: str) -> tuple[str, ...]:
    """/encoder/layer.0/MatMul and encoder.layer.0.MatMul both give (encoder, layer.0)."""
    if " " in name:
        return ()
    if "/" in name:
        return tuple(filter(None, name.split("/")))[:-1]
    return tuple(re.split(r"\.(?!\d+(?:\.|$))", name))[:-1] if _DOTTED.fullmatch(name) else ()
