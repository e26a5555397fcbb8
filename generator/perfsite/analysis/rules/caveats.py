"""Findings about what a recording's figures can and cannot tell."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal

from perfsite.analysis.rules.registry import ON_GRAPH, ON_KERNELS, Findings
from perfsite.domain import Capture
from perfsite.domain.providers import queues_work
from perfsite.schema import Finding, Measurement, cost, has_device_times
from perfsite.schema.common import group_by
from perfsite.schema.outputs import ROUNDING
from perfsite.schema.units import duration, fine_percent, percent, plural, shortened
from perfsite.schema.work import sum_time

_GAP_TITLES = {
    "truncated": "The file is cut off",
    "damaged-events": "Some events are unreadable",
    "overwritten": "The file was written over a longer one",
    "event-cap": "The profiler's event limit was reached",
    "missing-dispatches": "Some GPU times are missing",
    "no-iterations": "No inference was recorded",
    "impossible-times": "Some GPU events have impossible times",
    "unnamed-kernels": "Some kernels have no name",
    "run-failed": "The run failed",
    "layer-mismatch": "The profile and the layer info do not match",
}
_UNTIED = 0.05  # of the time; enough to change which node looks slowest
_UNSTABLE_SPREAD = 0.15
_MOST_LISTED = 3  # inputs in a title, and shapes of each, so that it stays one line
_NAME_CHARS = 30


def _make_caveat(
    severity: Literal["info", "warning"], title: str, detail: str = "", advice: str = ""
) -> Finding:
    """With no advice, it gets its runtime's."""
    return Finding(
        rule="", kind="caveat", severity=severity, title=title, detail=detail, advice=advice
    )


note = partial(_make_caveat, "info")
warn = partial(_make_caveat, "warning")


def note_missing(doc: Measurement, missing: dict[str, str], advice: str) -> Findings:
    """`missing` has the flag for each thing that no file gives, and `advice` has {} for them."""
    if missing:
        yield note(
            f"These files give no {', no '.join(missing)}",
            "The sum of layers is not a latency." if doc.is_timed and not doc.latency_us else "",
            advice.format(" ".join(dict.fromkeys(missing.values()))),
        )


def describe_capture(capture: Capture) -> Iterator[tuple[str, Finding]]:
    """What a file says of itself, each with its rule's id."""
    for rule, gaps in group_by(capture.gaps, lambda gap: gap.rule).items():
        title = _GAP_TITLES.get(rule, "Something is missing from the file")
        causes = dict.fromkeys(gap.cause for gap in gaps)
        remedies = dict.fromkeys(gap.remedy for gap in gaps)
        yield rule, warn(title, " ".join(causes), " ".join(remedies))
    if capture.made_up:
        yield "made-up-inputs", _describe_made_up(capture)


def _describe_made_up(capture: Capture) -> Finding:
    inputs = [
        f"{shortened(name, _NAME_CHARS)} ({_list_briefly([_show_shape(own) for own in shapes])})"
        for name, shapes in capture.made_up.items()
    ]
    batch = ", with the batch taken as 1" if capture.is_batch_assumed else ""
    return note(
        f"The model ran on made-up values for {_list_briefly(inputs)}{batch}",
        "If its work depends on the values, real ones may take another time.",
        "Give real values with --input" + (", and the batch with --shape." if batch else "."),
    )


def _show_shape(dims: tuple[int, ...]) -> str:
    return shortened("×".join(map(str, dims)), _NAME_CHARS) or "scalar"


def _list_briefly(items: Sequence[str]) -> str:
    if len(items) > _MOST_LISTED:
        items = [*items[:_MOST_LISTED], f"{len(items) - _MOST_LISTED:,} more"]
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


@ON_GRAPH.add
def launch_time_only(doc: Measurement) -> Findings:
    if doc.has_only_launch_times:
        providers = sorted({n.provider or "" for n in doc.nodes if queues_work(n.provider)})
        yield warn(
            f"{doc.noun.capitalize()} times are launch times, not GPU times",
            f"No device event is tied to any {' or '.join(providers)} {doc.noun}. It can return before "
            "the GPU is done, and the wait lands on a later one.",
        )


@ON_GRAPH.add
def failed_iteration(doc: Measurement) -> Findings:
    if failed := doc.iterations.failed:
        yield warn(
            f"{failed:,} of {plural(doc.iterations.count or 0, 'iteration')} failed",
            "An iteration that stops before the last node is left out of every figure.",
            "Look for the error in the application's log.",
        )


@ON_GRAPH.add
def mixed_input_shapes(doc: Measurement) -> Findings:
    if (shapes := doc.iterations.distinct_shapes or 0) < 2 or doc.generation:
        return
    detail = f"These figures are for {doc.scenario}"
    if not doc.is_range:
        yield note(f"{shapes:,} input shapes are kept apart", f"{detail}.")
        return
    if doc.samples and (held := sorted(set(doc.samples.shapes))):
        ends = dict.fromkeys(shortened(own.text) for own in (held[0], held[-1]))
        detail += f": {' to '.join(ends)}"
    ranges = plural(len(doc.scenarios), "range")
    yield note(f"{shapes:,} input shapes are folded into {ranges} of size", f"{detail}.")


@ON_GRAPH.add
def concurrent_runs(doc: Measurement) -> Findings:
    guessed = "" if doc.budget else " Nodes on worker threads are assigned to iterations by order."
    if overlapping := doc.iterations.concurrent:
        threads = plural(doc.iterations.threads or 0, "thread")
        yield warn(
            f"{plural(overlapping, 'iteration')} overlap, on {threads}",
            f"They compete for the machine, so these are times under load.{guessed}",
            "Record from one thread to measure the model alone.",
        )


@ON_GRAPH.add
@ON_KERNELS.add
def single_sample(doc: Measurement) -> Findings:
    if doc.node_iterations == 1 and not doc.iterations.replayed:
        title = f"{doc.noun.capitalize()} times rest on one {doc.traits.iteration}"
        detail = "The spread is unknown."
        if doc.iterations.count == 1 and doc.node_clock != "device":
            detail = "It may include one-time setup, and the spread is unknown."
        yield warn(title, detail) if doc.traits.has_graph else note(title, detail)


@ON_GRAPH.add
def unstable_latency(doc: Measurement) -> Findings:
    """A device's clock is steadier, so its runtime has a stricter rule."""
    latency = doc.latency_us
    if not latency or latency.p25 is None or latency.p75 is None or doc.traits.clock == "device":
        return
    is_one_shape = doc.is_by_shape and not doc.is_range
    shapes_differ = (doc.iterations.distinct_shapes or 0) > 1 and not is_one_shape
    has_cause = shapes_differ or doc.iterations.concurrent
    if latency.p75 - latency.p25 > _UNSTABLE_SPREAD * latency.median and not has_cause:
        yield note(
            "Latency is unsteady",
            f"The middle half of the iterations runs from {duration(latency.p25)} to "
            f"{duration(latency.p75)}.",
            "Do not trust a small difference.",
        )


@ON_GRAPH.add
def model_mismatch(doc: Measurement) -> Findings:
    if not (source := doc.source) or not (source.conflicts or source.missing):
        return
    if source.conflicts:
        detail = f"The size of {shortened(source.conflicts[0])} differs, so no MACs are given."
    else:
        example = shortened(source.missing[0])
        detail = f"Many of its MatMul and Conv nodes never ran, such as {example}."
    advice = "Put the model that really ran beside the recording."
    yield warn("The model's names match, but it may be another variant", detail, advice)


@ON_GRAPH.add
def untied_time(doc: Measurement) -> Findings:
    on_device, whole = has_device_times(doc.nodes), sum_time(doc)
    launched = sum(kernel.time_us for kernel in doc.kernels if kernel.kind == "kernel")
    orphans = sum(k.time_us for k in doc.kernels if k.kind == "kernel" and not k.nodes)
    loose = sum(cost(n, on_device) for n in doc.nodes if not n.sources and not n.inserted)
    if orphans > _UNTIED * launched:
        title = f"{percent(orphans / launched)} of the GPU time is tied to no node"
        yield warn(title, "The nodes' GPU times leave it out; the kernels have it.")
    elif doc.source and loose > _UNTIED * whole:
        title = f"{percent(loose / whole)} of the time is tied to no source node"
        yield note(title, "The model's page leaves it out.")


@ON_KERNELS.add
def inferred_steps(doc: Measurement) -> Findings:
    if doc.trace and doc.trace.steps_inferred:
        yield note(
            f"{plural(doc.iterations.count or 0, 'step')} were inferred",
            "No range marks them. Like kernels repeat, and the host waits for the GPU in between.",
            "Put a range around each step to be sure.",
        )


@ON_GRAPH.add
@ON_KERNELS.add
def non_finite_outputs(doc: Measurement) -> Findings:
    if found := [own for own in (doc.sketches.outputs if doc.sketches else ()) if own.non_finite]:
        worst = max(found, key=lambda own: own.non_finite / own.count)
        yield warn(
            f"NaN or infinity in {_list_briefly([shortened(own.name) for own in found])}",
            f"{worst.non_finite:,} of the {worst.count:,} values of {shortened(worst.name)} are not finite.",
            "Record it --against a model that is right, to find the node at which they begin.",
        )


@ON_GRAPH.add
@ON_KERNELS.add
def unsteady_outputs(doc: Measurement) -> Findings:
    if doc.sketches and doc.sketches.outputs:
        worst = max(doc.sketches.outputs, key=lambda own: own.own_error)
        if worst.own_error > ROUNDING[doc.sketches.precision]:
            yield note(
                f"Its outputs differ from run to run, by {fine_percent(worst.own_error)}",
                f"That is for {shortened(worst.name)}, on the same inputs. No smaller error can be seen.",
                "Turn off its sampling, noise or dropout to compare its outputs.",
            )


@ON_GRAPH.add
def failed_requests(doc: Measurement) -> Findings:
    if doc.serving and doc.serving.failed:
        yield warn(
            f"{doc.serving.failed:,} of {plural(doc.serving.requests or 0, 'request')} failed",
            "The times are of the others, which had less load to share the server with.",
            "Look for the cause in the server's log.",
        )
