"""Findings that only ONNX Runtime's profiles can have."""

from perfsite.analysis.rules.caveats import note, warn
from perfsite.analysis.rules.gains import Gain
from perfsite.analysis.rules.precision import Lowering, make_rules
from perfsite.analysis.rules.registry import Findings
from perfsite.analysis.rules.stake import WORTH_FIXING, Stake, find
from perfsite.runtimes.onnxruntime import recipes
from perfsite.schema import Measurement, Node, Operator
from perfsite.schema.clock import find_tick_us
from perfsite.schema.units import duration, plural

_BINDING = """\
binding = session.io_binding()
for name, array in inputs.items():
    binding.bind_ortvalue_input(name, onnxruntime.OrtValue.ortvalue_from_numpy(array, "cuda"))
for output in session.get_outputs():
    binding.bind_output(output.name, "cuda")
session.run_with_iobinding(binding)"""

# What dynamic quantisation converts, as it is called in a profile. It turns a Gemm into a MatMul first.
_DYNAMIC_OPS = ("MatMul", "FusedMatMul", "Gemm", "FusedGemm", "GemmFastGelu", "LSTM")


def _is_on_cpu(item: Node | Operator) -> bool:
    return isinstance(item, Node) and item.provider == "CPU"


def _has_weight_on_cpu(_: Measurement, item: Node | Operator) -> bool:
    """Dynamic quantisation leaves a product of two activations."""
    if not (isinstance(item, Node) and _is_on_cpu(item) and item.op in _DYNAMIC_OPS):
        return False
    return bool(item.parameter_bytes) or len(item.inputs) == 1 or item.op == "LSTM"


_TUNE = "perfsite tune MODEL.onnx -o tuned finds the nodes that bear it."
RULES = make_rules(
    Lowering(
        ("fp32",),
        "int8",
        _has_weight_on_cpu,
        f"Quantise their weights to int8, which needs no calibration. {_TUNE}",
        recipes.write_snippet(recipes.PREPARE, recipes.INT8),
    ),
    Lowering(
        ("fp32",),
        "int8",
        lambda _, item: _is_on_cpu(item) and item.op_class == "conv",
        f"Quantise them to int8. Convolutions need static quantisation, with calibration. {_TUNE}",
        recipes.write_snippet(recipes.PREPARE, recipes.INT8_STATIC),
    ),
    Lowering(
        ("fp32",),
        "fp16",
        lambda _, item: not _is_on_cpu(item),
        "Convert the model to fp16.",
        recipes.write_snippet(recipes.HALF),
    ),
)


@RULES.add
def coarse_clock(doc: Measurement) -> Findings:
    tick = find_tick_us(doc.samples.node_us) if doc.samples else 0
    if tick > 1:
        yield warn(
            f"The clock ticks every {duration(tick)}",
            "Host times of short nodes are rounded to that, many of them to zero.",
            "Serve the page cross-origin isolated for a finer clock.",
        )


@RULES.add
def graph_replay(doc: Measurement) -> Findings:
    if replayed := doc.iterations.replayed:
        yield warn(
            f"No node events in {plural(replayed, 'iteration')}",
            "That is how the replay of a captured graph looks. Latency includes those iterations; "
            "node times come from the others and can be much larger.",
            "Turn graph capture off to see where a steady iteration's time goes.",
        )


@RULES.add
def no_latency(doc: Measurement) -> Findings:
    if doc.iterations.series and not doc.latency_us:
        yield note(
            "The file has no end-to-end latency",
            "It holds node times without run events. Iterations are inferred from the nodes repeating.",
            "Keep the profile's model_run events to get latency.",
        )


@RULES.add
def copy_overhead(doc: Measurement) -> Findings:
    time_us = doc.unowned_copy_us or 0
    if doc.latency_us and time_us > WORTH_FIXING * doc.latency_us.median:
        yield Stake(doc, [], time_us).finding(
            "Inputs and outputs are copied in every iteration",
            "These copies run on the device outside any node.",
            "Keep the tensors on the device with I/O binding, or pin the host memory.",
            gain=Gain(time_us, "All their time goes."),
            snippet=_BINDING,
        )


@RULES.add
def cast_op(doc: Measurement) -> Findings:
    if casts := find(doc, lambda node: node.op == "Cast", least=0.01):
        is_forced = any(node.provider == "CPU" and node.inserted for node in casts.nodes)
        advice = "The CPU has few fp16 kernels, so the runtime converts. Run the fp32 model."
        title = f"Types are converted in {casts.count}"
        yield casts.removal(title, "", advice if is_forced else "")


@RULES.add
def aten_op(doc: Measurement) -> Findings:
    if calls := find(doc, lambda node: node.op == "ATen"):
        yield calls.finding(f"PyTorch's ATen is called in {calls.count}", severity="warning")


@RULES.add
def python_op(doc: Measurement) -> Findings:
    if calls := find(doc, lambda node: node.op in ("PythonOp", "PythonOpGrad")):
        yield calls.finding(f"Python is called in {calls.count}", severity="warning")


@RULES.add
def outside_nodes(doc: Measurement) -> Findings:
    """The profiler itself costs about 12 µs a call, so only the excess over that is reported."""
    if not doc.budget or not doc.latency_us or doc.node_clock != "host":
        return
    profiler_us = 12 * sum(node.calls or 0 for node in doc.nodes)
    excess = doc.budget.unowned_us - profiler_us
    if excess > max(0.15 * doc.latency_us.median, 100):
        yield Stake(doc, [], round(excess, 3)).finding(
            "Much of an iteration passes outside any node",
            f"{duration(doc.budget.unowned_us)} has no owner, and the profiler explains only about "
            f"{duration(profiler_us)} of it.",
            "Check input and output copies, and other work competing for the cores.",
        )
