"""Findings about a compiled engine's layers. They go by types, tensors and edges, not by names."""

import math
from collections import defaultdict

from perfsite.analysis.rules import gains
from perfsite.analysis.rules.gains import Gain
from perfsite.analysis.rules.registry import Findings, Rules
from perfsite.analysis.rules.stake import WORTH_FIXING, Stake, find, hide, list_explained, weigh
from perfsite.domain.wiring import neighbours, reach
from perfsite.schema import PRODUCT_CLASSES, Finding, Layer, Measurement, Node, Tensor
from perfsite.schema.units import duration, plural
from perfsite.schema.work import list_work

_FLOATS = ("float", "float16", "bfloat16")
_NARROW = ("int8", "uint8", "int4", "float8e4m3fn", "float4e2m1")
_IMAGE_CHANNELS = 4
_SLIGHT = 0.005  # of the time, for a fault that an engine need not have at all
_PASSED_THROUGH = ("movement", "elementwise", "convert")  # between a softmax and its products
_SHAPE_FAMILIES = (
    "Shape",
    "Shuffle",
    "Cast",
    "cast",
    "reshape",
    "Cast (kgen)",
    "Data movement (kgen)",
)
_NO_LAYER = Layer()
_RESIDUAL = """\
from modelopt.torch.quantization.nn import TensorQuantizer

self.residual_quantizer = TensorQuantizer()  # in each block's __init__
out += self.residual_quantizer(identity)  # in its forward; then calibrate and export again"""

RULES = Rules()


@RULES.add
def int8_float_output(doc: Measurement) -> Findings:
    """The engine's own outputs have to be floats, so they do not count."""
    final = {tensor.name for tensor in doc.outputs}

    def test(node: Node) -> bool:
        wide = any(t.dtype in _FLOATS and t.name not in final for t in node.outputs)
        return node.op_class == "conv" and node.dtype == "int8" and wide and _places(node) > 1

    if not (found := find(doc, test)):
        return
    ids = _follow_floats(doc, found.nodes)
    copies = weigh(doc, lambda node: node.id in ids and _layer(node).family == "Reformat")
    gain = Gain(copies.time_us or 0, "The reformats after them go.")
    if doc.peaks and found.time_us:
        spared = sum(map(_count_spare_bytes, found.nodes)) / doc.peaks.bandwidth_gbs / 1e3
        gain = Gain(
            gain.us + min(spared, found.time_us / 2),
            "The reformats after them go, and they move fewer bytes, at the peak bandwidth.",
        )
    after = f" {copies.count} then convert them again." if len(copies.nodes) > 1 else ""
    ids = {node.id for node in (*found.nodes, *copies.nodes)}
    yield weigh(doc, lambda node: node.id in ids).finding(
        f"Int8 convolutions write floats: {found.count}",
        f"That is two to four times the bytes.{after}",
        "Put Q/DQ on what follows them too, such as residual additions and pooling.",
        gain=gain,
        snippet=_RESIDUAL,
    )


@RULES.add
def no_tensor_cores(doc: Measurement) -> Findings:
    def test(node: Node) -> bool:
        return _is_narrow_convolution(node) and _layer(node).tensor_cores is False

    if found := find(doc, test):
        title = f"Reduced-precision convolution without tensor cores: {found.count}"
        advice = "Make the channel counts multiples of 8, or of 16 for int8, or run it in fp16."
        yield _match_best(found, title, advice)


@RULES.add
def gemm_no_tensor_cores(doc: Measurement) -> Findings:
    found = find(doc, lambda n: n.op_class == "matmul" and _layer(n).tensor_cores is False, 0.05)
    if not found:
        return
    title = f"Matrix products without tensor cores: {found.count}"
    if "gemv" in (_layer(found.nodes[0]).tactic or ""):
        detail = (
            "The slowest multiplies a matrix by one vector, which is bound by reading the weights."
        )
        yield found.finding(title, detail, "Use a larger batch, or smaller or quantised weights.")
    else:
        advice = "Allow fp16 or TF32, and make the dimensions multiples of 8."
        yield _match_best(found, title, advice)


@RULES.add
def unaligned_channels(doc: Measurement) -> Findings:
    """An image's few channels and a classifier's class count are not the model author's choice."""

    def test(node: Node) -> bool:
        step = 16 if node.dtype in ("int8", "fp8") else 4 if node.dtype == "tf32" else 8
        counts = (_channels(side[0]) for side in (node.inputs, node.outputs) if side)
        padded = (count > _IMAGE_CHANNELS and count % step for count in counts)
        return _is_narrow_convolution(node) and any(padded) and _places(node) > 1

    if found := find(doc, test, _SLIGHT, or_untimed=True):
        advice = "Use multiples of 8 for fp16 and of 16 for int8; the padding is computed anyway."
        yield _match_best(found, f"Channel counts need padding: {found.count}", advice)


@RULES.add
def unfused_qdq(doc: Measurement) -> Findings:
    if found := find(doc, _only_quantises, _SLIGHT, or_untimed=True):
        yield found.removal(
            f"Quantisation runs on its own: {found.count}",
            "Each is a pass over a tensor that could be part of a neighbouring layer.",
            "Give both sides of each a Q/DQ pair, and feed the engine int8 if the first one is costly.",
        )


@RULES.add
def type_changing_reformat(doc: Measurement) -> Findings:
    def test(node: Node) -> bool:
        copies = _layer(node).family in ("Reformat", "Slice", "Cast (kgen)")
        return copies and _changes_type(node) and not _only_quantises(node)

    if found := find(doc, test, _SLIGHT, or_untimed=True):
        pairs = dict.fromkeys(f"{n.inputs[0].dtype} to {n.outputs[0].dtype}" for n in found.nodes)
        detail = f"From {', '.join(list(pairs)[:3])}."
        advice = "Keep neighbours in one precision, and set --inputIOFormats and --outputIOFormats."
        yield found.removal(f"Copies that change the type: {found.count}", detail, advice)


@RULES.add
def reformat_overhead(doc: Measurement) -> Findings:
    if found := find(doc, lambda node: _layer(node).family == "Reformat", WORTH_FIXING):
        rows = doc.rollups.get("origin", [])
        origins = ", ".join(f"{row.key} {duration(row.time_us)}" for row in rows if row.key)
        detail = f"By origin: {origins}." if origins else ""
        advice = "Look in the graph for where precision or layout changes, and remove the cause."
        yield found.removal(f"Reformats: {found.count}", detail, advice)


@RULES.add
def shape_cast_layers(doc: Measurement) -> Findings:
    advice = (
        "Remove transposes and casts from the export, and fold shape arithmetic with static shapes."
    )
    if found := find(doc, lambda node: _layer(node).family in _SHAPE_FAMILIES, WORTH_FIXING):
        yield found.removal(f"Layers that only reshape or cast: {found.count}", "", advice)


@RULES.add
def kgen_heavy(doc: Measurement) -> Findings:
    def test(node: Node) -> bool:
        return (node.op or "").startswith("KGEN") and node.op_class not in ("attention", "matmul")

    if found := find(doc, test, least=0.25):
        kinds = [
            f"{row.key.removesuffix(' (kgen)')} {duration(row.time_us)}"
            for row in doc.rollups.get("type", [])
            if row.key and row.key.endswith("(kgen)") and row.op_class != "attention"
        ]
        yield found.finding(
            f"Generated kernels: {found.count}",
            f"{', '.join(kinds[:3])}.",
            "They are bound by memory, so shrink or remove the tensors that the slowest ones touch.",
            "info",
        )


@RULES.add
def unfused_attention(doc: Measurement) -> Findings:
    """A softmax that a product of two activations feeds, and whose result is multiplied again."""
    before, after = neighbours(doc.edges)

    def products(start: int, links: dict[int, list[int]]) -> set[int]:
        near, found = {start}, set()
        for _ in range(3):
            near = {other for index in near for other in links[index]}
            found |= {index for index in near if doc.nodes[index].op_class == "matmul"}
            near = {index for index in near if doc.nodes[index].op_class in _PASSED_THROUGH}
        return found

    blocks = []
    for index, node in enumerate(doc.nodes):
        if _layer(node).family in ("Softmax", "Softmax (kgen)"):
            scores = {i for i in products(index, before) if _activations(doc.nodes[i]) >= 2}
            if scores and (mixes := products(index, after)):
                blocks.append({index, *scores, *mixes})
    if not blocks:
        return
    ids = {doc.nodes[index].id for block in blocks for index in block}
    fused = sum(node.op_class == "attention" for node in doc.nodes)
    between = weigh(doc, lambda node: node.id in ids and node.op_class != "matmul")
    yield weigh(doc, lambda node: node.id in ids).finding(
        f"{len(blocks):,} of {plural(len(blocks) + fused, 'attention block')} not fused",
        "Two MatMuls and a Softmax run apart, so the scores go through memory.",
        "Build in fp16 or bf16, with a head size and a mask that fused attention supports.",
        gain=Gain(between.time_us or 0, "The softmax layers go, and the MatMuls take as long."),
    )


@RULES.add
def unfused_qkv(doc: Measurement) -> Findings:
    """Three products of one input, with results of one shape."""
    siblings: dict[tuple[str | None, str, int], list[str]] = defaultdict(list)
    for node in doc.nodes:
        if node.op_class == "matmul" and node.outputs and _activations(node) == 1:
            key = node.inputs[0].name, str(node.outputs[0]), _layer(node).profile
            siblings[key].append(node.id)
    ids = {identity for group in siblings.values() if len(group) == 3 for identity in group}
    if found := find(doc, lambda node: node.id in ids, _SLIGHT, or_untimed=True):
        yield found.finding(
            f"Separate query, key and value MatMuls in {plural(len(ids) // 3, 'block')}",
            "Each reads the same input again.",
            "Join the three weights into one matrix in the model, with one Q/DQ scale for the input.",
        )


def _match_best(found: Stake, title: str, advice: str) -> Finding:
    """A finding about slow products. It gains what no earlier finding explains."""
    rest = {node.id for node in found.nodes} - list_explained(found.doc)
    products = [own for own in list_work(found.doc) if own.item.macs]
    slow = [own for own in products if own.nodes[0].id in rest]
    finding = found.finding(title, "", advice, gain=gains.match_best(slow, products))
    return finding if rest else hide(finding)


def _follow_floats(doc: Measurement, writers: list[Node]) -> set[str]:
    """Their ids, and those of the layers that their floats pass through, up to the next product."""
    after, ids = neighbours(doc.edges)[1], {node.id for node in writers}

    def step(at: int) -> list[int]:
        if not any(tensor.dtype in _FLOATS for tensor in doc.nodes[at].outputs):
            return []
        return [other for other in after[at] if doc.nodes[other].op_class not in PRODUCT_CLASSES]

    starts = (at for at, node in enumerate(doc.nodes) if node.id in ids)
    return {doc.nodes[at].id for at in reach(starts, step)}


def _count_spare_bytes(node: Node) -> int:
    """Those that it would not write in int8."""
    return (node.output_bytes or 0) * (3 if node.outputs[0].dtype == "float" else 2) // 4


def _layer(node: Node) -> Layer:
    return node.layer or _NO_LAYER


def _channels(tensor: Tensor) -> int:
    """How many an image has, or 0 if that is unknown."""
    count = tensor.shape[1] if tensor.shape and len(tensor.shape) >= 4 else None
    return count if isinstance(count, int) else 0


def _places(node: Node) -> int:
    """Places in the output's image. A dynamic dimension counts as large."""
    dims = (node.outputs[0].shape or [])[2:] if node.outputs else []
    return math.prod(dim if isinstance(dim, int) else 4096 for dim in dims)


def _is_narrow_convolution(node: Node) -> bool:
    """In less than fp32, and not depthwise, so that tensor cores could run it."""
    if node.op_class != "conv" or node.dtype in ("fp32", None):
        return False
    channels = _channels(node.inputs[0]) if node.inputs else 0
    grouped = channels > 1 and node.attributes.get("Groups") == str(channels)
    return not grouped and "depthwise" not in f"{_layer(node).type} {_layer(node).tactic}".lower()


def _changes_type(node: Node) -> bool:
    types = [side[0].dtype for side in (node.inputs, node.outputs) if side]
    return len(types) == 2 and None not in types and types[0] != types[1]


def _only_quantises(node: Node) -> bool:
    layer = _layer(node)
    if layer.family == "Quantize (kgen)":
        return True
    rescales = (layer.family == "Scale" or layer.origin == "QDQ") and _changes_type(node)
    return rescales and (node.inputs[0].dtype in _NARROW) != (node.outputs[0].dtype in _NARROW)


def _activations(node: Node) -> int:
    return sum(not tensor.constant for tensor in node.inputs)
