"""What ONNX Runtime's names say about a node."""

import re
from functools import lru_cache

from perfsite.domain import TENSOR, RawNode
from perfsite.runtimes.onnxruntime import fusions
from perfsite.runtimes.onnxruntime.events import SUFFIX, NodeKey

_PARTITION = re.compile(
    r"(TRTKernel_|MGXKernel_|DmlFusedNode|(Mkldnn|Dnnl)CustomOp|OpenVINO-EP-subgraph|EPContext$)"
    r"|.*_\d{10,}(_\d+)*$"
)
_INSERTED = ("ReorderInput", "ReorderOutput", "MemcpyToHost", "MemcpyFromHost")
_INSERTED_CAST = "InsertedPrecisionFreeCast_"  # around a node with no fp16 kernel
_AFFIX = re.compile(
    r"^fused |_token_\d+(?=_)|(_token_\d+|_quant|_FusedMatMulAndScale|/\w+(Fusion|Transformer)/|/\w+Fusion)$"
)
_AFTER_A_TENSOR = re.compile(r"(_bn|_mul)?_nchwc$")
_INTEGER_OPS = re.compile(
    r"QLinear|QGemm|QAttention|QOrdered|(MatMul|Conv)Integer|DynamicQuantize(MatMul|LSTM)"
)


@lru_cache(maxsize=1 << 14)
def describe(key: NodeKey) -> RawNode:
    """Recordings of one model share the result, so a caller changes only a copy."""
    name = key.event.removesuffix(SUFFIX)
    node = RawNode(name=name, op=key.op or None, provider=provider_name(key.provider))
    if key.position is not None:
        node.attributes["Node index"] = str(key.position)
    if _is_partition(name, key):
        node.attributes["Generated op type"] = key.op or ""
        node.op = f"{node.provider or 'Compiled'} partition"
        node.opaque = True
    elif key.op in _INSERTED or name.startswith(_INSERTED_CAST):
        node.inserted = True
    elif readings := aliases(name, key.op):
        node.aliases = readings
        if (source := source_name(name)) != key.op:
            node.source_nodes, node.source_rule = (source,), "name"
    node.fusion = fusions.find(node.op)
    if _INTEGER_OPS.match(key.op or ""):
        node.dtype = "int8"
    elif key.op in ("MatMulNBits", "MatMulBnb4", "QMoE"):  # as a rule; its model can say otherwise
        node.dtype = "int4"
    return node


def provider_name(provider: str | None) -> str | None:
    return provider.removesuffix("ExecutionProvider") or provider if provider else None


def aliases(name: str, op: str | None) -> tuple[str, ...]:
    """The name, then what is left as each of the optimiser's affixes comes off.

    A fusion that is named after its own type, such as BiasGelu_token_3, names no source.
    """
    found = [name] if name else []
    while len(found) < 16 and (shorter := _AFFIX.sub("", name, count=1)) != name:
        found.append(name := shorter)
    if _AFTER_A_TENSOR.search(name):
        found.append(TENSOR + _AFTER_A_TENSOR.sub("", name))
    return () if not name or (name == op and len(found) > 1) else tuple(found)


def source_name(name: str) -> str:
    """A guess without the model. PyTorch names a tensor after the node that writes it."""
    last = (aliases(name, None) or (name,))[-1]
    if not last.startswith(TENSOR):
        return last
    return re.sub(r"_output_\d+$", "", last.removeprefix(TENSOR))


def _is_partition(name: str, key: NodeKey) -> bool:
    """ORT names a fused node <provider>_<generated op type>_<n>."""
    op = key.op or ""
    return bool(_PARTITION.match(op)) or name.startswith(f"{key.provider}_{op}_")
