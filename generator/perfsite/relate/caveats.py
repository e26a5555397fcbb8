"""What makes two recordings hard, or impossible, to compare."""

from collections.abc import Iterator

import numpy as np

from perfsite.schema import Recording
from perfsite.schema.comparison import Comparison, Group
from perfsite.schema.units import percent

_LEAST_MATCHED = 0.8


def other_device(doc: Comparison) -> bool:
    """A bare provider's name says less than a device's, so only the CPU tells it from one."""
    one, other = doc.baseline.device, doc.candidate.device
    if doc.baseline.runtime != doc.candidate.runtime and doc.noun != "kernel":
        return True
    return bool(one and other and one != other and "CPU" not in (one, other))


def listed(doc: Comparison, docs: tuple[Recording, Recording]) -> Iterator[str]:
    one, other = doc.baseline, doc.candidate
    providers = [{node.provider for node in side.nodes} - {None} for side in docs]
    named = one.device and other.device and one.device != other.device
    if named and (other_device(doc) or providers[0] != providers[1]):
        yield f"They ran on different devices: {one.device} against {other.device}."
    if one.inputs and other.inputs:
        if sorted(one.inputs.split(", ")) != sorted(other.inputs.split(", ")):
            yield f"The input shapes differ: {one.inputs} against {other.inputs}."
    elif shapes := _other_shapes(docs):
        yield f"The input shapes seem to differ: {shapes}."
    if docs[0].latency_us and docs[1].latency_us and len({side.profiler for side in docs}) > 1:
        yield "The two profilers measure latency differently; each recording's page says how."
    for name, side, own in zip(("Baseline", "Candidate"), (one, other), docs, strict=True):
        rules = (
            "launch-time-only",
            "truncated",
            "event-cap",
            "mixed-input-shapes",
            "mixed-steps",
            "concurrent-runs",
            "graph-replay",
        )
        yield from (f"{name}: {f.title}." for f in own.findings if f.rule in rules)
        if side.launches and side.launches.omitted:
            yield f"{name}: The step's last {side.launches.omitted:,} launches are not aligned."
    for key in ("ONNX Runtime", "Threads", "Graph optimisation"):
        if (
            len(values := [side.facts[key] for side in docs if key in side.facts])
            == len(set(values))
            == 2
        ):
            yield f"{key}: {values[0]} against {values[1]}."
    # A runtime or a quantiser adds copies and conversions to what is still one model.
    working = [group for group in doc.groups if group.op_class not in ("movement", "convert")]
    if doc.noun != "kernel" and 0 < (share := _matched(working)) < _LEAST_MATCHED:
        yield (
            f"Only {percent(share)} of one side's computing has a counterpart. "
            "If they are one model, add its ONNX file to tie more."
        )


def _other_shapes(docs: tuple[Recording, Recording]) -> str | None:
    """With no model, the first node that both have shows what came in."""
    theirs = {node.id: node for node in docs[1].nodes}
    for node in docs[0].nodes:
        twin = theirs.get(node.id)
        if twin and twin.op == node.op and len(node.inputs) == len(twin.inputs):
            if not any(len(tensor.shape or ()) > 1 for tensor in node.inputs):
                continue
            one, other = (", ".join(t.dims or "?" for t in side.inputs) for side in (node, twin))
            return f"{node.name} reads {one} against {other}" if one != other else None
    return None


def _matched(groups: list[Group]) -> float:
    """The smaller of the two sides' shares of time in groups that both have."""
    times = np.array([[g.baseline_us or 0, g.candidate_us or 0] for g in groups]).reshape(-1, 2)
    both = np.array([bool(g.baseline.nodes and g.candidate.nodes) for g in groups], np.bool_)
    return float(np.min(times[both].sum(axis=0) / np.maximum(times.sum(axis=0), 1e-9)))


def obstacle(doc: Comparison, docs: tuple[Recording, Recording]) -> str | None:
    """Why the two cannot be judged at all."""
    for name, side, own in zip(
        ("baseline", "candidate"), (doc.baseline, doc.candidate), docs, strict=True
    ):
        if not side.nodes_us and doc.latency_change is None:
            return f"The {name} has no {'GPU work' if own.profiler == 'kernels' else 'times'}."
        if own.time_basis == "total":
            return f"The {name} has no steps or count of runs, so the two need not cover the same work."
    if None not in (docs[0].rank, docs[1].rank) and docs[0].rank != docs[1].rank:
        return "They are different ranks, which need not do the same work."
    if doc.baseline.nodes_us and doc.candidate.nodes_us and not _matched(doc.groups):
        return f"They have no {doc.noun} in common."
    return None
