"""ONNX's protobuf messages as plain values."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

import onnx
from google.protobuf.message import DecodeError
from msgspec.structs import replace
from onnx import GraphProto, NodeProto, TensorProto

from perfsite.domain import Operand
from perfsite.files.source import Source
from perfsite.runtimes.onnx import wire

_ATTRIBUTE_CHARS = 200
_DTYPES = {code: name.lower() for name, code in TensorProto.DataType.items() if code}
# The inputs in which an op takes several weights to a byte.
_PACKED_INPUTS = {
    "MatMulNBits": (1,),
    "MatMulBnb4": (1,),
    "QMoE": (2, 5, 8),
    "GatherBlockQuantized": (0,),
}
_FP4_SCHEMES = (b"fp4", b"nvfp4", b"wfp4afp8")  # of QMoE's quant_type

dtype = _DTYPES.get  # the name of a type's code


def parse(source: Source) -> onnx.ModelProto:
    """Reads a model without its large tensors' values."""
    with source.open() as stream, suppress(DecodeError):
        return onnx.ModelProto.FromString(wire.without_weights(stream))
    raise wire.damaged()


def text(value: str | bytes) -> str:
    """Protobuf hands back bytes for a string that is not UTF-8."""
    return value if isinstance(value, str) else value.decode(errors="replace")


def subgraphs(node: NodeProto) -> Iterator[GraphProto]:
    for item in node.attribute:
        if item.HasField("g"):
            yield item.g
        yield from item.graphs


def all_graphs(top: GraphProto) -> Iterator[GraphProto]:
    yield top
    for node in top.node:
        for body in subgraphs(node):
            yield from all_graphs(body)


def replace_nodes(graph: GraphProto, nodes: Iterable[NodeProto]) -> None:
    """The new nodes may be among the old, so they are copied first."""
    copy = GraphProto(node=list(nodes))
    del graph.node[:]
    graph.node.extend(copy.node)


def attributes(node: NodeProto) -> dict[str, str]:
    found = {text(item.name): _attribute(item)[:_ATTRIBUTE_CHARS] for item in node.attribute}
    return found | ({"Domain": text(node.domain)} if node.domain else {})


def _attribute(proto: onnx.AttributeProto) -> str:
    if proto.HasField("t"):
        return str(stored(proto.t))
    if proto.HasField("g"):
        return f"subgraph of {len(proto.g.node)} nodes"
    if proto.HasField("f") or proto.floats:
        return ", ".join(f"{value:.6g}" for value in proto.floats[:32] or [proto.f])
    if proto.HasField("i") or proto.ints:
        return ", ".join(map(str, proto.ints[:32] or [proto.i]))
    return ", ".join(map(text, proto.strings[:32] or [proto.s]))


def initializers(proto: GraphProto) -> Iterator[Operand]:
    yield from map(stored, proto.initializer)
    yield from map(_sparse, proto.sparse_initializer)


def list_weights(proto: GraphProto) -> Iterator[Operand]:
    """Initializers, and the Constant nodes that hold more than a number, a shape or a mask.

    One that is packed has the type and shape that it stands for.
    """
    packed = {
        text(node.input[slot]): (node, place)
        for node in proto.node
        for place, slot in enumerate(_PACKED_INPUTS.get(node.op_type, ()))
        if slot < len(node.input)
    }
    for tensor in (*initializers(proto), *_list_held(proto)):
        yield _unpack(tensor, *packed[tensor.name]) if tensor.name in packed else tensor


def _list_held(proto: GraphProto) -> Iterator[Operand]:
    for node in proto.node:
        for item in node.attribute if node.op_type == "Constant" and node.output else ():
            if item.HasField("t") or item.HasField("sparse_tensor"):
                tensor = stored(item.t) if item.HasField("t") else _sparse(item.sparse_tensor)
                if tensor.dtype not in ("int64", "bool") and (tensor.elements or 0) > 1:
                    yield replace(tensor, name=text(node.output[0]))


def _unpack(tensor: Operand, reader: NodeProto, place: int) -> Operand:
    """Unless the reader states the shape, the last axis is the packed one."""
    numbers, bits = read_numbers(reader), _count_bits(reader, place)
    if reader.op_type.startswith("MatMul"):
        shape: tuple[int, ...] = numbers.get("N", 0), numbers.get("K", 0)
    elif tensor.dtype == "uint8" and tensor.dims and bits > 0:
        shape = (*tensor.dims[:-1], tensor.dims[-1] * 8 // bits)
    else:
        return tensor
    if not all(shape):
        return tensor
    return Operand(tensor.name, packed_type(reader, place), shape, stored_bytes=tensor.size)


def packed_type(node: NodeProto, place: int = 0) -> str | None:
    """The type of the weights of an op that packs them. `place` counts its packed inputs."""
    if node.op_type not in _PACKED_INPUTS:
        return None
    scheme = next((item.s for item in node.attribute if item.name == "quant_type"), b"")
    if scheme == b"fp8":
        return "float8e4m3fn"
    return "float4e2m1" if scheme in _FP4_SCHEMES else f"int{_count_bits(node, place)}"


def _count_bits(node: NodeProto, place: int) -> int:
    numbers = read_numbers(node)
    names = f"fc{place + 1}_expert_weight_bits", "expert_weight_bits", "bits"
    return next((numbers[name] for name in names if name in numbers), 4)


def read_numbers(node: NodeProto) -> dict[str, int]:
    """A node's attributes as whole numbers; one of another type is 0."""
    return {text(item.name): item.i for item in node.attribute}


def stored(proto: TensorProto) -> Operand:
    size = sum(map(len, proto.string_data)) if proto.data_type == TensorProto.STRING else None
    return Operand(text(proto.name), dtype(proto.data_type), tuple(proto.dims), stored_bytes=size)


def _sparse(proto: onnx.SparseTensorProto) -> Operand:
    values, indices = stored(proto.values), stored(proto.indices)
    return replace(
        values, shape=tuple(proto.dims), stored_bytes=(values.size or 0) + (indices.size or 0)
    )


def declared(proto: onnx.ValueInfoProto) -> Operand:
    return Operand(text(proto.name), *_read_type(proto.type.SerializeToString()))


@lru_cache(
    maxsize=4096
)  # thousands of tensors have a few dozen types, and messages are slow to read
def _read_type(message: bytes) -> tuple[str | None, tuple[int | str | None, ...] | None]:
    tensor = onnx.TypeProto.FromString(message).tensor_type
    shape = tuple(map(_read_dim, tensor.shape.dim)) if tensor.HasField("shape") else None
    return dtype(tensor.elem_type), shape


def _read_dim(dim: onnx.TensorShapeProto.Dimension) -> int | str | None:
    """Inference names the dimensions it cannot work out unk__N."""
    if dim.HasField("dim_value") and dim.dim_value >= 0:
        return dim.dim_value
    name = text(dim.dim_param)
    return name if name and not name.startswith("unk__") else None
