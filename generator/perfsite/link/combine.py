"""Joins what was read from a recording's files into one capture."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np
from msgspec import structs

from perfsite.domain import Averages, Capture, Gap, Graph, Operands, RawNode, Results
from perfsite.link import dispatches

T = TypeVar("T")


def combine(main: Capture, others: list[Capture]) -> Capture:
    """Where two files give the same thing, the earlier one counts."""
    parts = [main, *others]
    graphs = sorted(parts, key=lambda part: (not part.inspected, not part.graph.nodes))
    whole = replace(
        main,
        graph=_with_ends(graphs[0].graph, [part.graph for part in parts]),
        inspected=graphs[0].inspected,
        averages=_first(part.averages for part in parts),
        benchmark=_merged(parts),
        load_us=_first(part.load_us for part in parts),
        initialization_us=_first(part.initialization_us for part in parts),
        memory=_first(part.memory or None for part in parts) or [],
        partition=max(part.partition for part in parts),
        facts={key: value for part in reversed(parts) for key, value in part.facts.items()},
        gaps=[gap for part in parts for gap in part.gaps],
    )
    if any(part.mixes_shapes for part in parts):  # a graph has the sizes of only one of them
        unsized = [
            structs.replace(node, operands=Operands(), macs=None) for node in whole.graph.nodes
        ]
        whole.graph = Graph(unsized, whole.graph.edges)
    if whole.averages:
        if whole.benchmark and whole.benchmark.profiled:  # both are of one run
            whole.averages.count = whole.averages.count or whole.benchmark.count
        _align(whole, whole.averages)
    work = _first(part.dispatches for part in reversed(parts))
    if work and whole.timings:
        whole.timeline, gaps = dispatches.tie(work, whole.graph, whole.timings)
        whole.dispatches, whole.gaps = None, whole.gaps + gaps
    return whole


def _with_ends(graph: Graph, others: list[Graph]) -> Graph:
    """A log knows the inputs and outputs even where the layer info has only names."""
    known = next((other for other in (graph, *others) if other.inputs), graph)
    return replace(graph, inputs=known.inputs, outputs=graph.outputs or known.outputs)


def _merged(captures: list[Capture]) -> Results | None:
    parts = [capture.benchmark for capture in captures if capture.benchmark]
    measured = sorted(parts, key=lambda part: not (part.summaries or part.queries))
    if not measured or not (measured[0].summaries or measured[0].queries):
        return None
    return Results(
        queries=_first(part.queries for part in measured),
        summaries=_first(part.summaries or None for part in measured) or {},
        count=_first(part.count for part in measured),
        warmup_count=_first(part.warmup_count for part in measured),
        warmup_us=_first(part.warmup_us for part in measured),
        throughput=_first(part.throughput for part in measured),
        profiled=any(part.profiled for part in parts),
    )


def _first(values: Iterable[T | None]) -> T | None:
    return next((value for value in values if value is not None), None)


def _align(whole: Capture, averages: Averages) -> None:
    """Gives each layer the row of its name; equal names take their rows in turn.

    A row with no layer becomes a layer of its own, so that no time is lost.
    """
    nodes = list(whole.graph.nodes)
    rows: dict[str, deque[int]] = defaultdict(deque)
    for row, name in enumerate(averages.names):
        rows[name].append(row)
    order = [rows[node.name].popleft() if rows[node.name] else -1 for node in nodes]
    extra = sorted(row for left in rows.values() for row in left)
    if extra:
        nodes += [RawNode(averages.names[row], None) for row in extra]
        cause = f"{len(extra):,} of the profile's {len(averages.names):,} layers are not in the layer info."
        whole.gaps.append(Gap("layer-mismatch", cause, ""))
    order += extra
    # A table that leaves out idle layers says that they took no time, in the profile that ran.
    idle = [False] * len(nodes)
    if averages.omits_idle and not extra:
        layers = [(node.layer, row) for node, row in zip(nodes, order, strict=True)]
        ran = {layer.profile for layer, row in layers if layer and row >= 0}
        idle = [row < 0 and layer is not None and layer.profile in ran for layer, row in layers]
    mean, median = (np.append(column, np.nan)[order] for column in (averages.mean, averages.median))
    whole.graph = replace(whole.graph, nodes=nodes)
    whole.averages = replace(
        averages, names=[n.name for n in nodes], mean=np.where(idle, 0, mean), median=median
    )


def pair_runs(files: list[list[Capture]]) -> list[list[Capture]]:
    """The parts of each recording, where some files hold several runs. The main file's come first.

    Runs pair from the end, as a file that was not appended to holds the last. What measures
    nothing describes them all, and GPU times go with the first session of a log.
    """
    count = max(map(len, files))
    runs: list[list[Capture]] = [[] for _ in range(count)]
    for captures in files:
        only = captures[0]
        if len(captures) == 1 and not (only.averages or only.dispatches or _merged([only])):
            captures = captures * count
        first = 0 if only.dispatches else count - len(captures)
        for run, capture in zip(runs[first:], captures, strict=False):
            run.append(capture)
    return runs
