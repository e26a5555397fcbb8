"""Findings. A new one is a function listed here and a text in content/rules/<id>.md."""

from perfsite import schema
from perfsite.analysis.rules import caveats, engine, gpu, measurement, speed
from perfsite.domain import Capture

_RECORDING_RULES = (
    caveats.failed_iteration,
    caveats.mixed_input_shapes,
    caveats.concurrent_runs,
    caveats.launch_time_only,
    caveats.coarse_clock,
    caveats.model_mismatch,
    caveats.graph_replay,
    caveats.no_latency,
    caveats.single_sample,
    caveats.unstable_latency,
    speed.hot_spot,
    speed.hot_op,
    speed.hot_module,
    speed.unquantised_products,
    speed.opaque_subgraph,
    speed.cpu_fallback,
    speed.memcpy_op,
    speed.copy_overhead,
    speed.layout_overhead,
    speed.cast_op,
    speed.aten_op,
    speed.python_op,
    speed.tiny_nodes,
    speed.outside_nodes,
)
_ENGINE_RULES = (
    measurement.summed_times,
    measurement.profiled_latency,
    measurement.names_only,
    measurement.missing_files,
    measurement.several_profiles,
    measurement.dynamic_shapes,
    measurement.unstable_compute,
    measurement.enqueue_bound,
    measurement.transfer_bound,
    measurement.several_engines,
    engine.int8_float_output,
    engine.unfused_qdq,
    engine.type_changing_reformat,
    engine.reformat_overhead,
    engine.no_tensor_cores,
    engine.gemm_no_tensor_cores,
    engine.unaligned_channels,
    engine.shape_cast_layers,
    engine.kgen_heavy,
    engine.unfused_attention,
    engine.unfused_qkv,
)
_KERNEL_RULES = (
    gpu.no_gpu_events,
    gpu.no_steps,
    gpu.work_before_capture,
    gpu.outside_steps,
    gpu.mixed_steps,
    caveats.single_sample,
    gpu.gpu_idle,
    gpu.exposed_communication,
    gpu.exposed_copies,
    gpu.opaque_graph,
    gpu.unfused_kernels,
    speed.hot_spot,
    speed.tiny_nodes,
)
_GENERAL = ("hot-op", "reformat-overhead")  # redundant if another finding has the very same nodes
_RULES = {
    "calls": _RECORDING_RULES,
    "layers": (*_RECORDING_RULES, *_ENGINE_RULES),
    "kernels": _KERNEL_RULES,
}


def for_recording(doc: schema.Recording, capture: Capture) -> list[schema.Finding]:
    """By time at stake. Those with none follow, warnings first."""
    findings = [caveats.from_gap(gap) for gap in {g.rule: g for g in capture.gaps}.values()]
    findings += filter(None, (rule(doc) for rule in _RULES[doc.profiler]))
    nodes = {finding.rule: set(finding.nodes) for finding in findings}
    findings = [f for f in findings if f.rule != "hot-op" or nodes[f.rule] != nodes.get("hot-spot")]
    for finding in (f for f in findings if f.rule in _GENERAL):
        finding.redundant |= any(
            own == nodes[finding.rule] for rule, own in nodes.items() if rule not in _GENERAL
        )
    return sorted(
        findings, key=lambda f: (f.time_us is None, -(f.time_us or 0), f.severity != "warning")
    )
