"""Findings about how an engine was measured, and how to lower its precision."""

import re

from msgspec.structs import replace

from perfsite.analysis.rules.caveats import note, note_missing, warn
from perfsite.analysis.rules.gains import Gain
from perfsite.analysis.rules.precision import Lowering, make_rules
from perfsite.analysis.rules.registry import Findings, Rules
from perfsite.analysis.rules.stake import Stake, weigh
from perfsite.runtimes.tensorrt import layer_rules
from perfsite.runtimes.tensorrt.engine import DLA_WAIT
from perfsite.schema import Measurement
from perfsite.schema.units import duration, percent, plural, shortened
from perfsite.schema.work import sum_time

_HALF = """\
python -m modelopt.onnx.autocast --onnx_path model.onnx --output_path fp16.onnx
trtexec --onnx=fp16.onnx --stronglyTyped"""

_QUANTISE = """\
python -m modelopt.onnx.quantization --onnx_path model.onnx --quantize_mode int8 \\
  --calibration_data_path samples.npy --output_path int8.onnx
trtexec --onnx=int8.onnx --stronglyTyped"""

_PRECISION_RULES = make_rules(
    Lowering(
        ("fp32", "tf32"),
        "fp16",
        lambda *_: True,
        "Build the engine in fp16. Up to TensorRT 10, --fp16 does that too.",
        _HALF,
    ),
    Lowering(
        ("fp16", "bf16"),
        "int8",
        lambda _, item: item.op_class != "attention",
        "Quantise them to int8 with NVIDIA's Model Optimizer.",
        _QUANTISE,
    ),
)
RULES = Rules()
_COPIED = {"h2d": "inputs", "d2h": "outputs"}


@RULES.add
def enqueue_bound(doc: Measurement) -> Findings:
    """Not with the profiler on, which makes enqueuing wait for the GPU."""
    enqueue, latency = doc.phases_us.get("enqueue"), doc.latency_us
    if not enqueue or not latency or enqueue.median <= 0.8 * latency.median or doc.latency_profiled:
        return
    advice, gain, snippet = "Use a larger batch.", None, ""
    if _can_add(doc, "CUDA graph"):
        advice = "Use a CUDA graph (--useCudaGraph), or a larger batch."
        snippet = "trtexec --loadEngine=model.engine --useCudaGraph"
        if doc.is_timed and not doc.is_total:
            idle_us = latency.median - sum_time(doc)
            gain = Gain(idle_us, "The latency falls to the sum of the layers.")
    yield Stake(doc, [], enqueue.median).finding(
        "The CPU barely keeps the GPU fed",
        f"Enqueuing takes {duration(enqueue.median)} against {duration(latency.median)} of compute.",
        advice,
        gain=gain,
        snippet=snippet,
    )


@RULES.add
def transfer_bound(doc: Measurement) -> Findings:
    compute = doc.latency_us.median if doc.latency_us else 0
    copies = {_COPIED[name]: us.median for name, us in doc.phases_us.items() if name in _COPIED}
    if slow := {copied: us for copied, us in copies.items() if 0 < compute <= us}:
        yield Stake(doc, [], round(sum(slow.values()), 3)).finding(
            f"Copying the {' and '.join(slow)} takes longer than computing",
            f"Compute takes {duration(compute)}.",
            "Use narrower input and output types, or keep the data on the GPU.",
        )


@RULES.add
def unstable_compute(doc: Measurement) -> Findings:
    latency = doc.latency_us
    if latency and latency.std and latency.mean and latency.std > 0.025 * latency.mean:
        finding = note(
            "GPU compute time is unsteady",
            f"It varies by {duration(latency.std)}, {percent(latency.std / latency.mean)} of the mean.",
            f"Lock the GPU's clocks{', or add --useSpinWait' if _can_add(doc, 'Spin-wait') else ''}.",
        )
        yield replace(finding, time_us=latency.std)


@RULES.add
def missing_files(doc: Measurement) -> Findings:
    missing, apart = {}, " --separateProfileRun" if _can_add(doc) else ""
    if not doc.inspected:
        missing["layer types or graph"] = (
            "--exportLayerInfo=layers.json --profilingVerbosity=detailed"
        )
    if not doc.is_timed:
        missing["layer times"] = f"--exportProfile=profile.json{apart}"
    if not doc.latency_us:
        missing["latency"] = "--exportTimes=times.json" + (apart if doc.is_timed else "")
    yield from note_missing(doc, missing, "Add {} to trtexec.")


@RULES.add
def names_only(doc: Measurement) -> Findings:
    if doc.inspected and not any(node.layer and node.layer.type for node in doc.nodes):
        yield note(
            "The layer info has names only",
            "There are no types, tensors or precisions, and so no graph.",
            "Build the engine with --profilingVerbosity=detailed.",
        )


@RULES.add
def profiled_latency(doc: Measurement) -> Findings:
    if doc.latency_profiled:
        yield warn(
            "Latency was measured with the layer profiler on",
            "It synchronises after every layer, so the latency is too high.",
            "Add --separateProfileRun.",
        )


@RULES.add
def summed_times(doc: Measurement) -> Findings:
    if doc.is_total:
        yield warn(
            "Layer times are totals over an unknown number of runs",
            "Torch-TensorRT adds up every run since profiling began. The shares hold.",
            "Divide by the number of runs, or profile the engine with trtexec.",
        )


@RULES.add
def several_profiles(doc: Measurement) -> Findings:
    profiles = {node.layer.profile for node in doc.nodes if node.layer}
    if len(profiles) > 1:
        title = f"The engine has {plural(len(profiles), 'optimisation profile')}"
        detail = "Each has its own layers, and only the one that ran has times."
        yield note(title, detail, "Choose which runs with --useProfile.")


@RULES.add
def dynamic_shapes(doc: Measurement) -> Findings:
    dynamic = sum(any(None in (t.shape or ()) for t in (*n.inputs, *n.outputs)) for n in doc.nodes)
    if dynamic and doc.inspected:
        title = f"Dynamic dimensions in {plural(dynamic, 'layer')}"
        advice = "Build with fixed shapes to get them."
        yield note(title, "Their bytes and MACs are unknown.", advice)


@RULES.add
def several_engines(doc: Measurement) -> Findings:
    if doc.partition:
        yield Stake(doc, []).finding(
            "The model is split into several engines",
            "Other parts run before this one. The time between them is in no file here.",
            "Compile with require_full_compilation=True to see which ops break the graph.",
        )


@RULES.add
def dla_wait(doc: Measurement) -> Findings:
    found = weigh(doc, lambda node: node.layer and node.layer.family == DLA_WAIT)
    if found.time_us:
        finding = warn(
            "The DLA's run time shows in the copy after it",
            f"The {duration(found.time_us)} of {shortened(found.nodes[0].name)} is mostly waiting, "
            "not copying.",
            "Trace it with Nsight Systems to time the DLA itself.",
        )
        yield replace(finding, nodes=[node.id for node in found.nodes])


RULES |= layer_rules.RULES | _PRECISION_RULES


def _can_add(doc: Measurement, fact: str | None = None) -> bool:
    """Whether a flag of trtexec would change anything. From version 11 these are its defaults."""
    major = re.match(r"\d{1,4}", doc.facts.get("TensorRT", ""))
    return not (major and int(major[0]) >= 11) and doc.facts.get(fact or "") != "Enabled"
