"""Describes a call of an operator from its recorded inputs: class, precision, MACs and bytes."""

import re
from collections.abc import Sequence, Set
from contextlib import suppress
from functools import lru_cache
from itertools import zip_longest
from typing import Annotated, TypeAlias

import msgspec
from msgspec.structs import replace

from perfsite.domain import Operand, Operands, RawNode
from perfsite.runtimes import rows as gpu_rows
from perfsite.runtimes.pytorch import work
from perfsite.runtimes.pytorch.formulas import Argument
from perfsite.schema import PRODUCT_CLASSES

BETWEEN_LISTS = b"\0"  # of a call's dims, types, strides and values, since no JSON holds it
_Size: TypeAlias = Annotated[int, msgspec.Meta(ge=0, lt=2**40)]

# Other operators are wrappers around these.
_OWN = ("aten::", "quantized::", "mkl::", "mkldnn::", "onednn::", "triton_tem_")
_ON_BLOCKED_TENSORS = re.compile(r"mkl|onednn")  # which have no strides, though they are dense
_QUANTIZES_INPUT = re.compile(r"quantized::\w+_dynamic")  # so it takes floats, and computes in int8
_TYPES = {
    "float": "float", "double": "double", "c10::Half": "float16", "c10::BFloat16": "bfloat16",
    "long int": "int64", "long": "int64", "long long": "int64", "__int64": "int64", "int": "int32",
    "short int": "int16", "signed char": "int8", "unsigned char": "uint8", "bool": "bool",
    "c10::qint8": "int8", "c10::quint8": "uint8", "c10::Float8_e4m3fn": "float8e4m3fn",
    "c10::Float8_e4m3fnuz": "float8e4m3fnuz", "c10::Float8_e5m2": "float8e5m2",
    "c10::Float8_e5m2fnuz": "float8e5m2fnuz",
}  # fmt: skip
# What gives a GPU away: its number in c10::DeviceType, and the operators that only it has.
_GPUS = {
    "MPS": (13, r"^aten::(\w*_)?mps(_|$)"),
    "ROCm": (None, r"^aten::miopen_"),
    "CUDA": (
        1,
        r"^aten::_?cudnn_(conv|batch_norm|rnn$)|^aten::_(flash|efficient)_attention_forward",
    ),
}
# The first match wins. Patterns are searched in the name without its namespace and outer _.
_CLASSES = (
    ("matmul", r"^triton_tem_(?!.*flex_).*mm_"),
    ("other", r"triton_\w*fused|cpp_fused"),  # Inductor names a kernel after its neighbours too
    ("attention", r"attention|attn"),
    ("conv", r"conv(?!ert)"),
    ("other", r"backward"),
    ("matmul", r"^(add|badd)?b?mm(_activation)?$|_mm(_|$)|^(add)?mv$|^v?dot$|matmul|^einsum$"),
    ("matmul", r"linear(_relu)?(_dynamic(_fp16)?|_pointwise)?$"),
    ("matmul", r"^(quantized_)?(lstm|gru|rnn_tanh|rnn_relu)$|^(cudnn|miopen|mkldnn)_rnn(_layer)?$"),
    ("norm", r"(layer|batch|group|rms)_norm|softmax$"),
    ("convert", r"^(to|to_copy|type_as)$|quantize(?!d)"),
    ("reduce", r"^(sum|mean|amax|amin|var|std|argmax|argmin|all|any|cumsum|topk|sort)$|pool"),
    ("elementwise", f"^({'|'.join(work.ELEMENTWISE)})$"),
    (
        "movement",
        r"^(copy|clone|contiguous|cat|stack|t|transpose|permute|view|reshape|expand|slice|select"
        r"|(un)?squeeze|flatten|split|chunk|repeat|embedding|index|index_select|gather|pad)$",
    ),
)


@lru_cache(maxsize=4096)
def _classify(name: str) -> str:
    return next((kind for kind, pattern in _CLASSES if re.search(pattern, _shorten(name))), "other")


def _shorten(name: str) -> str:
    return name.rpartition("::")[2].strip("_")


@lru_cache(maxsize=4096)
def has_work(name: str) -> bool:
    """Whether its inputs are worth keeping."""
    if _classify(name) in ("movement", "other"):
        return _shorten(name) == "copy" or not name.startswith("aten::")
    return True


def find_provider(described: Sequence[RawNode], allocators: Set[object]) -> str:
    """What ran the operators of a trace that has no GPU events. Most operators do not tell."""
    names = {node.name for node in described}
    for provider, (number, pattern) in _GPUS.items():
        if (number and number in allocators) or any(re.search(pattern, name) for name in names):
            return provider
    return "CPU"


def describe(call: gpu_rows.Call) -> RawNode:
    name, node = call[0], gpu_rows.describe_by_name(call)
    node.op_class, node.is_call = _classify(name), not name.startswith(_OWN)
    if len(call) == 1:
        return node
    with suppress(IndexError, ValueError, RecursionError):  # an input is damaged
        dims, types, strides, values = (
            msgspec.json.decode(own or b"[]", type=list) for own in call[1].split(BETWEEN_LISTS)
        )
        arguments = [
            Argument(_make_tensors(shape, kind, steps, types[0]), str(value or ""))
            for shape, kind, steps, value in zip_longest(dims, types, strides, values)
        ]
        node.operands = Operands(work.list_tensors(arguments))
        if not node.is_call and (_ON_BLOCKED_TENSORS.search(name) or _is_dense(dims, strides)):
            found = work.measure(name.rpartition("::")[2], node.op_class, arguments)
            node.operands = found or node.operands
        node.dtype = _find_precision(node)
    return node


def _find_precision(node: RawNode) -> str | None:
    """That of its largest input. A product unpacks its weight to the type of its first."""
    if not (inputs := node.operands.inputs):
        return None
    if _QUANTIZES_INPUT.fullmatch(node.name):
        return "int8"
    if node.op_class in PRODUCT_CLASSES and not node.is_call:
        return inputs[0].dtype
    return max(inputs, key=lambda tensor: tensor.elements or 0).dtype


def _is_dense(dims: list[object], strides: list[object]) -> bool:
    """A sparse tensor has a shape but no strides, and the file does not say how full it is."""
    return not any(shape and steps == [] for shape, steps in zip(dims, strides, strict=False))


def _make_tensors(
    dims: object, kind: object, strides: object, first: object
) -> tuple[Operand, ...]:
    """The tensors of one argument. A list names no type, so it gets that of the `first` argument."""
    if kind == "TensorList" and isinstance(dims, list):
        found = [_make_tensor(own, first, None) for own in dims]
    else:
        found = [_make_tensor(dims, kind, strides)]
    return tuple(filter(None, found))


def _make_tensor(dims: object, kind: object, strides: object) -> Operand | None:
    """None for a number. A dimension that is only broadcast takes no memory."""
    if not isinstance(kind, str) or kind not in _TYPES or not dims:
        return None
    shape = msgspec.convert(dims, tuple[_Size, ...])
    tensor = Operand(dtype=_TYPES[kind], shape=shape)
    if isinstance(strides, list) and len(strides) == len(shape) and 0 in strides:
        stored = tuple(size for size, stride in zip(shape, strides, strict=True) if stride)
        return replace(tensor, stored_bytes=replace(tensor, shape=stored).size)
    return tensor
