"""Findings that only OpenVINO's recordings can have."""

from perfsite.analysis.rules.caveats import note, note_missing, warn
from perfsite.analysis.rules.precision import Lowering, make_rules
from perfsite.analysis.rules.registry import Findings
from perfsite.analysis.rules.stake import WORTH_FIXING, find
from perfsite.runtimes.openvino.counters import CUT
from perfsite.runtimes.openvino.report import FIRST_RUN, REQUESTS, SHAPES, STATISTIC
from perfsite.schema import PRODUCT_CLASSES, Measurement, Node
from perfsite.schema.units import duration, percent, plural

_QUANTISE = """\
import nncf, onnx

data = nncf.Dataset(samples)  # your own real inputs, each a dict of arrays
onnx.save(nncf.quantize(onnx.load("model.onnx"), data), "int8.onnx")"""

RULES = make_rules(
    Lowering(
        ("fp32", "fp16", "bf16"),
        "int8",
        lambda _, item: item.op_class != "attention",
        "Quantise the original float model to int8 with NNCF.",
        _QUANTISE,
    ),
)
_COLD_SHARE = 0.05  # of the latency; enough to change which layer looks slowest


@RULES.add
def reference_kernels(doc: Measurement) -> Findings:
    """Layers that only move data have little to gain from another kernel."""

    def test(node: Node) -> bool:
        tactic = node.layer.tactic if node.layer else None
        return (tactic or "").startswith("ref") and node.op_class not in ("movement", "convert")

    if found := find(doc, test, WORTH_FIXING):
        kinds = ", ".join(list(dict.fromkeys(node.op or "" for node in found.nodes))[:3])
        yield found.finding(
            f"No optimised kernel for {found.count}",
            f"{kinds}: each runs its plain reference code.",
            "Try static shapes, another precision or another op, or a newer OpenVINO.",
        )


@RULES.add
def inserted_conversions(doc: Measurement) -> Findings:
    if found := find(doc, lambda n: n.inserted and n.op in ("Reorder", "Convert"), WORTH_FIXING):
        yield found.removal(
            f"Layouts and types are converted in {found.count}",
            "The runtime added them between layers that want different ones.",
            "Look in the graph for the layer that breaks the chain. If the model is dynamically "
            "quantised, run the float model instead.",
        )


@RULES.add
def lowered_precision(doc: Measurement) -> Findings:
    if found := find(doc, lambda node: node.op_class in PRODUCT_CLASSES and node.dtype == "bf16"):
        yield note(
            f"MatMul or Conv in bf16: {found.count}",
            "OpenVINO lowers a model to that by itself where the processor has it, "
            "which changes the results.",
            "Check the accuracy. benchmark_app -infer_precision f32 turns it off.",
        )


@RULES.add
def parallel_requests(doc: Measurement) -> Findings:
    if (requests := doc.facts.get(REQUESTS, "1")) != "1":
        yield note(
            f"{requests} requests ran at once",
            "These are times under load, and the latency is not 1 / throughput.",
            "Use -hint latency to measure one request alone.",
        )


@RULES.add
def shapes_in_turn(doc: Measurement) -> Findings:
    if count := doc.facts.get(SHAPES):
        yield warn(
            f"{count} input shapes took turns",
            "The latency and the layers' times are of that mixture, and of no one shape.",
            "Run benchmark_app once for each -data_shape.",
        )


@RULES.add
def mean_latency(doc: Measurement) -> Findings:
    if STATISTIC in doc.facts and doc.latency_us:
        yield note(
            "The latency is the mean",
            "These files give no median. One stall raises a mean.",
            "Run a current benchmark_app without -latency_percentile.",
        )


@RULES.add
def cold_run(doc: Measurement) -> Findings:
    """benchmark_app leaves its first inference out of the latency, but not out of the counters."""
    if not (doc.is_timed and doc.latency_us and doc.iterations.count):
        return
    first_us, usual_us = 1000 * float(doc.facts.get(FIRST_RUN, 0)), doc.latency_us.median
    added_us = (first_us - usual_us) / (doc.iterations.count + 1)
    if usual_us and added_us > _COLD_SHARE * usual_us:
        yield warn(
            "Layer times include a slow first inference",
            f"It took {duration(first_us)}, which adds up to {duration(added_us)} to their sum, "
            f"{percent(added_us / usual_us)} of the latency.",
            "Raise -niter, or use perfsite record --runtime openvino, which leaves it out.",
        )


@RULES.add
def cut_names(doc: Measurement) -> Findings:
    if count := sum(node.name.endswith(CUT) for node in doc.nodes):
        yield warn(
            f"The console cut the names of {plural(count, 'layer')}",
            "They cannot be tied to the model, or compared by name.",
            "Add -report_type detailed_counters to benchmark_app.",
        )


@RULES.add
def missing_reports(doc: Measurement) -> Findings:
    missing = {}
    if not doc.inspected:
        missing["graph"] = "-exec_graph_path exec_graph.xml"
    if not doc.is_timed:
        missing["layer times"] = "-report_type detailed_counters"
    if not doc.latency_us:
        missing["latency"] = "-report_type detailed_counters"
    yield from note_missing(doc, missing, "Run benchmark_app with {}, and keep all its files.")
