"""Reads the graph of an ONNX model. External data is never opened."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from perfsite.domain import Graph, InputError, Model, Node, Operands, Tensor
from perfsite.readers import limits, onnx_wire
from perfsite.readers.source import Source

if TYPE_CHECKING:
    from onnx import AttributeProto, GraphProto, NodeProto, TensorProto, ValueInfoProto

_ATTRIBUTE_CHARS = 200


def read(source: Source) -> Model:
    import onnx
    from google.protobuf.message import DecodeError

    with source.open() as stream:
        data = onnx_wire.without_weights(stream)
    try:
        proto = onnx.ModelProto.FromString(data)
    except DecodeError as error:
        raise onnx_wire.damaged() from error
    if not proto.graph.node and not proto.graph.output:
        raise InputError("The ONNX model has an empty graph. Export it again.")
    facts = {
        "Producer": f"{_text(proto.producer_name)} {_text(proto.producer_version)}".strip(),
        "Graph name": _text(proto.graph.name),
        "IR version": str(proto.ir_version),
    }
    return Model(
        graph=_flatten(proto.graph),
        opsets={_text(opset.domain) or "ai.onnx": opset.version for opset in proto.opset_import},
        facts={name: value for name, value in facts.items() if value},
    )


def _flatten(top: "GraphProto") -> Graph:
    """All nodes, the top graph's first. A subgraph can read what its enclosing graphs define."""
    graph = Graph()
    pending: list[tuple[GraphProto, int | None, dict[str, Tensor], dict[str, int]]]
    pending = [(top, None, {}, {})]
    for proto, parent, outer_tensors, outer_writers in pending:
        constants = list(_initializers(proto))
        declared = [_declared(info) for info in (*proto.value_info, *proto.input, *proto.output)]
        tensors = outer_tensors | {t.name or "": t for t in (*declared, *constants)}
        first = len(graph.nodes)
        limits.check_nodes(first + len(proto.node))
        writers = outer_writers | {
            _text(name): first + i
            for i, node in enumerate(proto.node)
            for name in node.output
            if name
        }
        graph.constants += constants
        for index, node in enumerate(proto.node, first):
            graph.nodes.append(_node(node, parent, tensors))
            sources = dict.fromkeys(writers.get(_text(name)) for name in node.input)
            graph.edges += [(s, index) for s in sources if s is not None and s != index]
            pending += [(body, index, tensors, writers) for body in _subgraphs(node)]
    stored = {tensor.name for tensor in _initializers(top)}
    graph.inputs = [t for t in map(_declared, top.input) if t.name not in stored]
    graph.outputs = [_declared(info) for info in top.output]
    return graph


def _subgraphs(node: "NodeProto") -> Iterator["GraphProto"]:
    for attribute in node.attribute:
        if attribute.HasField("g"):
            yield attribute.g
        yield from attribute.graphs


def _node(proto: "NodeProto", parent: int | None, tensors: dict[str, Tensor]) -> Node:
    inputs, outputs = (
        tuple(tensors.get(name) or Tensor(name) for name in map(_text, side) if name)
        for side in (proto.input, proto.output)
    )
    attributes = {_text(a.name): _attribute(a)[:_ATTRIBUTE_CHARS] for a in proto.attribute}
    if proto.domain:
        attributes["Domain"] = _text(proto.domain)
    return Node(
        name=_text(proto.name),
        op=_text(proto.op_type),
        operands=Operands(inputs, outputs),
        parent=parent,
        attributes=attributes,
    )


def _attribute(proto: "AttributeProto") -> str:
    if proto.HasField("t"):
        return str(_stored(proto.t))
    if proto.HasField("g"):
        return f"subgraph of {len(proto.g.node)} nodes"
    if proto.HasField("f") or proto.floats:
        return ", ".join(f"{value:.6g}" for value in proto.floats[:32] or [proto.f])
    if proto.HasField("i") or proto.ints:
        return ", ".join(map(str, proto.ints[:32] or [proto.i]))
    return ", ".join(map(_text, proto.strings[:32] or [proto.s]))


def _initializers(proto: "GraphProto") -> Iterator[Tensor]:
    yield from map(_stored, proto.initializer)
    yield from (_stored(sparse.values) for sparse in proto.sparse_initializer)


def _stored(proto: "TensorProto") -> Tensor:
    return Tensor(_text(proto.name), _dtype(proto.data_type), tuple(proto.dims))


def _declared(proto: "ValueInfoProto") -> Tensor:
    tensor = proto.type.tensor_type
    shape = tuple(
        dim.dim_value
        if dim.HasField("dim_value") and dim.dim_value >= 0
        else _text(dim.dim_param) or None
        for dim in tensor.shape.dim
    )
    return Tensor(
        _text(proto.name), _dtype(tensor.elem_type), shape if tensor.HasField("shape") else None
    )


def _dtype(code: int) -> str | None:
    from onnx import TensorProto

    known = code and code in TensorProto.DataType.values()
    return TensorProto.DataType.Name(code).lower() if known else None


def _text(value: str | bytes) -> str:
    """Protobuf hands back bytes for a string that is not UTF-8."""
    return value if isinstance(value, str) else value.decode(errors="replace")
