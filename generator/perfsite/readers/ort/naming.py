"""What ONNX Runtime's names say about a node."""

import re

from perfsite.domain import Node
from perfsite.readers.ort.events import SUFFIX, NodeKey

_PARTITION = re.compile(
    r"(TRTKernel_|MGXKernel_|DmlFusedNode|(Mkldnn|Dnnl)CustomOp|OpenVINO-EP-subgraph|EPContext$)"
    r"|.*_\d{10,}(_\d+)*$"
)
_INSERTED = ("ReorderInput", "ReorderOutput", "MemcpyToHost", "MemcpyFromHost")
_AFFIX = re.compile(
    r"^fused "
    r"|(_token_\d+|_quant|_FusedMatMulAndScale|(_output_\d+)?(_bn|_mul)?_nchwc"
    r"|/\w+(Fusion|Transformer)/|/\w+Fusion)$"
)
_INTEGER_OPS = re.compile(
    r"QLinear|QGemm|QAttention|QOrdered|(MatMul|Conv)Integer|DynamicQuantize(MatMul|LSTM)"
)


def describe(key: NodeKey) -> Node:
    name = key.event.removesuffix(SUFFIX)
    node = Node(name=name, op=key.op or None, provider=provider_name(key.provider))
    if key.position is not None:
        node.attributes["Node index"] = str(key.position)
    if _is_partition(name, key):
        node.attributes["Generated op type"] = key.op or ""
        node.op = f"{node.provider or 'Compiled'} partition"
        node.opaque = True
    elif key.op not in _INSERTED and (source := source_name(name)) not in ("", key.op):
        # A fusion that is named after its own type, such as BiasGelu_token_3, names no source.
        node.source_nodes, node.source_rule = (source,), "name"
    if _INTEGER_OPS.match(key.op or ""):
        node.dtype = "int8"
    return node


def provider_name(provider: str | None) -> str | None:
    return provider.removesuffix("ExecutionProvider") or provider if provider else None


def source_name(name: str) -> str:
    """The name without what the optimiser added to it. Affixes stack."""
    for _ in range(16):
        name, changes = _AFFIX.subn("", name)
        if not changes:
            break
    return name


def _is_partition(name: str, key: NodeKey) -> bool:
    """ORT names a fused node <provider>_<generated op type>_<n>."""
    op = key.op or ""
    return bool(_PARTITION.match(op)) or name.startswith(f"{key.provider}_{op}_")
