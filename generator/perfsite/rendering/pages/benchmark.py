"""The page of a benchmark, whatever its runtime. A section appears when its data exists."""

from collections import defaultdict

from msgspec.structs import replace

from perfsite.rendering import words
from perfsite.rendering.charts import iterations, roofline, timeline, totals
from perfsite.rendering.sections import (
    footprint,
    generation,
    headline,
    launched,
    ledger,
    parts,
    processes,
    trace,
)
from perfsite.rendering.sections.node_views import Nodes
from perfsite.rendering.view import Fact, Figure, NodePanel, Page, Sheet, Table
from perfsite.schema import PRODUCT_CLASSES, Measurement, work
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.comparison import OVERHEAD
from perfsite.schema.latency import Latency
from perfsite.schema.measurement import MOST_SHOWN
from perfsite.schema.units import duration, percent

_SPARK_POINTS = 60
_PERCENTILES = {
    "min": "Fastest", "median": "Median", "mean": "Mean",
    "p90": "p90", "p95": "p95", "p99": "p99", "max": "Slowest",
}  # fmt: skip
_PHASES = {
    "compute": "GPU compute",
    "h2d": "Copying inputs to the GPU",
    "d2h": "Copying outputs to the host",
    "host": "Compute and copies together",
    "enqueue": "Enqueuing, on the CPU",
}


def page(
    benchmark: Benchmark,
    doc: Measurement,
    source_href: str | None = None,
    twin_href: str | None = None,
) -> Page:
    """The view of one scenario. `twin_href` leads to a trace's engine, or to an engine's trace."""
    outside = list(trace.show_outside(doc))
    if doc.traits.has_graph and doc.trace:  # on the host, its operators are its nodes
        doc = replace(doc, trace=None)
    nodes = Nodes(doc)
    result = Page("recording.html", benchmark.title, scenario=doc.scenario, panel=_make_panel(doc))
    result.variables.update(
        providers=words.providers(doc) or _hardware(doc),
        figures=[
            *_add_distance(doc, _list_figures(benchmark, doc)),
            *outside,
            *footprint.list_figures(doc.footprint),
        ],
        switch=[(key, words.link_scenario(key)) for key in list(benchmark.latencies)[:MOST_SHOWN]],
        percentiles=_list_percentiles(doc),
        counted=_counted(doc),
        products=sum(bool(node.macs) or node.op_class in PRODUCT_CLASSES for node in doc.nodes),
        coverage=work.measure_coverage(doc),
        overhead=OVERHEAD,
        why_none=_tell_why_none(doc),
        has_model=bool(doc.source and source_href),
    )
    result.add("roofline", roofline.chart(doc))
    result.add("ops", totals.by_op(doc, nodes))
    bars = len(result.charts["ops"].rows) if "ops" in result.charts else 0
    result.variables["slowest"], result.variables["slowest_by_chart"] = headline.slowest(doc, bars)
    trace.add(result, doc)
    _add_timing(result, doc)
    if doc.processes[1:] and doc.latency.us:
        processes.add(result, benchmark, doc)
    if doc.scenarios[1:]:
        result.tables["shapes"] = _list_scenarios(benchmark, doc)
    if doc.generation:
        generation.add(result, doc, doc.generation)
    result.add("kernels", _kernels(result, doc))
    if doc.source and source_href and doc.traits.has_graph:
        ledger.add(result, doc, doc.source, source_href)
    if not doc.traits.has_graph:
        launched.add_operators(result, doc, twin_href)
    elif twin_href:
        launched.link_kernels(result, doc, twin_href)
    parts.add_nodes(result, doc, nodes)
    return result


def _add_timing(result: Page, doc: Measurement) -> None:
    if doc.phases_us:
        result.tables["phases"] = _phases(doc)
    if len(doc.iterations.series) > (3 if doc.nodes and doc.trace else 1):
        result.charts["series"] = iterations.latency_series(doc)
    if doc.iterations.histogram:
        result.charts["histogram"] = iterations.latency_histogram(doc)
    if doc.step and len(doc.step.lane) > 1 and _adds_to_capture(doc):
        result.charts["timeline"] = timeline.spans(doc, doc.step)
    if doc.step:
        result.add("memory", timeline.memory(doc, doc.step))


def _list_figures(benchmark: Benchmark, doc: Measurement) -> list[Figure]:
    """A generating model leads with its tokens, whose time is the latency of decoding."""
    tokens = list(generation.figures(doc.generation, benchmark.latencies)) if doc.generation else []
    if doc.trace:
        return [*trace.figures(doc, doc.trace), *tokens[-1:]]
    if doc.generation and doc.reads_prompts:
        return [headline.show_latency("Middle prompt", doc.latency), *tokens]
    return tokens or list(headline.figures(doc))


def _add_distance(doc: Measurement, figures: list[Figure]) -> list[Figure]:
    """It follows the figures of speed, and stands before those of size."""
    if not (distance := work.measure_distance(doc)):
        return figures
    detail = (
        f"{duration(distance.time_us)} against {duration(distance.limit_us)}, "
        f"in {percent(distance.covered)} of the time"
    )
    far = Figure("Distance from the limit", f"{distance.time_us / distance.limit_us:,.1f}×", detail)
    return [*figures[:3], far, *figures[3:]]


def _tell_why_none(doc: Measurement) -> str:
    """Why there is no advice, for a page that has none."""
    if not doc.is_timed:
        return (
            f"These files have no time for each {doc.noun}, so there is nothing to weigh a fix by."
        )
    if doc.has_only_launch_times:
        return "These times are those of launching GPU work, so they do not show what is slow."
    said = "No known pattern takes enough of the time to be worth fixing."
    if (precision := str(doc.labels.get("precision"))) in ("int8", "uint8", "int4", "fp8", "fp4"):
        said += f" Most of its matrix products and convolutions already run in {precision}."
    if distance := work.measure_distance(doc):
        times = distance.time_us / distance.limit_us
        said += f" The work whose size is known takes {times:,.1f} times the least that this device allows."
    if not doc.source and doc.traits.has_graph and not doc.operators:
        said += " With its ONNX file among the inputs, the model's graph would be checked too."
    return said


def _hardware(doc: Measurement) -> list[str]:
    names = dict.fromkeys(filter(None, (doc.gpu, *(d.name for d in doc.devices))))
    world = f" of {doc.world_size}" if doc.world_size else ""
    if doc.rank is None or doc.world_size == 1:
        return list(names)
    return [*names, f"rank {doc.rank}{world}"]


def _adds_to_capture(doc: Measurement) -> bool:
    """One step deserves a chart of its own, unless it is all that the capture holds."""
    return not doc.trace or (doc.iterations.count or 0) > 1


def _list_percentiles(doc: Measurement) -> list[tuple[str, float]]:
    """Empty where the table of phases or of steps tells as much, or there is only one time."""
    latency, is_told = doc.latency, doc.phases_us or (doc.trace and not doc.iterations.histogram)
    if is_told or latency.find("count") == 1 or latency.find("min") is None:
        return []
    # The latency of a range of shapes stands in the median's place, and is a mean.
    names = [name for name in _PERCENTILES if name != "median" or not doc.is_range]
    return [(_PERCENTILES[name], us) for name in names if (us := latency.find(name))]


def _phases(doc: Measurement) -> Table:
    """Copies that were turned off take no time, and host latency is then just the compute time."""
    copies = any(doc.phases_us[name].max for name in ("h2d", "d2h") if name in doc.phases_us)
    phases, sheet = {"compute": doc.latency_us, **doc.phases_us}, Sheet()
    for name, phase in _PHASES.items():
        stats = phases.get(name)
        if stats and stats.max != 0 and (name != "host" or copies or "h2d" not in phases):
            sheet.start_row()
            sheet.add("Phase", "path", phase)
            for field in ("median", "min", "mean", "p90", "p95", "p99", "max"):
                minor = field not in ("median", "p99")
                sheet.add(_PERCENTILES[field], "time", getattr(stats, field), minor=minor)
    return sheet.finish("Phases")


def _counted(doc: Measurement) -> float:
    """The share of the time that is on the FLOP/s chart."""
    counted = sum(point.work.time_us for point in roofline.list_points(doc))
    return counted and counted / work.sum_time(doc)


def _list_scenarios(benchmark: Benchmark, doc: Measurement) -> Table:
    sheet = Sheet()
    for own in doc.scenarios:
        latency = benchmark.latencies.get(own.key, Latency())
        by_class: dict[str, float] = defaultdict(float)
        for node, time_us in zip(doc.nodes, own.node_us, strict=True):
            by_class[node.op_class] += time_us or 0
        sheet.start_row()
        sheet.add("Inputs that vary" if doc.is_by_shape else "Scenario", "name", own.key)
        sheet.add("Iterations", "count", own.count)
        sheet.add("Steady", "count", own.steady, minor=True)
        sheet.add("Latency", "time", latency.us)
        sheet.add("Profiler", "text", "on" if latency.is_profiled else "off", minor=True)
        sheet.add("Fastest", "time", latency.find("min"), minor=True)
        sheet.add("Slowest", "time", latency.find("max"), minor=True)
        sheet.add("Sum of nodes", "time", sum(by_class.values()) or None, minor=True)
        sheet.add("Time by class", "stack", headline.stack(by_class), minor=True)
    return sheet.finish("By input shape" if doc.is_by_shape else "By scenario", page=10)


def _kernels(result: Page, doc: Measurement) -> Table:
    whole, sheet = sum(kernel.time_us for kernel in doc.kernels) or 1, Sheet()
    for number, kernel in enumerate(doc.kernels):
        href = result.link_subset(f"kernel:{number}", f"Kernel: {kernel.name}", kernel.nodes)
        sheet.start_row(href if kernel.nodes else None)
        sheet.add("Kernel", "name", kernel.name)
        sheet.add("Kind", "text", kernel.kind, minor=True)
        sheet.add("Launches", "count", kernel.calls, "Per iteration", minor=True)
        sheet.add("GPU time", "time", kernel.time_us, "Median per iteration")
        sheet.add("Share", "share", kernel.time_us / whole, minor=True)
    return sheet.finish("Kernels", "GPU time", page=10)


def _make_panel(doc: Measurement) -> NodePanel:
    panel = NodePanel()
    if doc.scenarios[1:]:
        heading = f"Time by {'input shape' if doc.is_by_shape else 'scenario'}"
        panel.facts += [Fact(heading, own.key, "time", own.node_us) for own in doc.scenarios]
    kernels: dict[str, list[str]] = defaultdict(list)
    for kernel in doc.kernels:
        for identity in kernel.nodes:
            kernels[identity].append(kernel.name)
    panel.facts.append(Fact("Launches", "", "lines", [kernels.get(n.id) for n in doc.nodes]))
    if doc.samples and (count := len(doc.samples.iterations)) > 2:
        panel.samples = [row[:: -(-count // _SPARK_POINTS)] for row in doc.samples.node_us]
    return panel
