"""Measures a trace with no GPU work as a profile, whose nodes are its outermost operators."""

import numpy as np
from msgspec.structs import replace

from perfsite import domain, schema
from perfsite.analysis import stats
from perfsite.analysis.calls import profile, selection
from perfsite.analysis.choice import Choice
from perfsite.analysis.kernels import launchers, step_scenarios, trace_steps
from perfsite.analysis.kernels.server_ranges import Batch
from perfsite.analysis.operators import totals
from perfsite.analysis.operators.calls import HostCalls
from perfsite.domain import Floats, Graph, Inferences, Ints, Operands, RawNode, Timeline
from perfsite.domain.indexing import count_turns, find_distinct, find_span
from perfsite.domain.timeline import ON_HOST
from perfsite.schema.measurement import DECODE
from perfsite.schema.recording import Recording

_LEAST_COVER = 0.8  # of the operators, for the calls of one module to be the steps


def measure(doc: schema.Measurement, timeline: Timeline, chosen: Choice) -> Recording:
    host = timeline.host
    assert host is not None
    calls, ranges = HostCalls(host), host.operators
    steps = _find_steps(timeline, calls)
    as_one_step = ranges.start.min(keepdims=True), np.array([np.nan]), [Batch()]
    start, duration, batches = steps or as_one_step
    step = find_span(start, np.nan_to_num(start + duration, nan=np.inf), ranges.start)
    holder, depth = _find_holders(calls)
    rows = np.flatnonzero((holder == np.arange(len(ranges))) & (step >= 0))
    rows = rows[np.lexsort((-ranges.duration[rows], ranges.start[rows]))]
    graph, node = _make_nodes(calls, rows)
    self_time = calls.nest.subtract_inner(ranges.duration)
    operands, which = _make_operands(calls, holder, rows, node * len(start) + step[rows])
    allocator, end = host.memory.get(ON_HOST), ranges.start[rows] + ranges.duration[rows]
    timings = domain.Timings(
        Inferences(start, duration, np.zeros(len(start), np.int64), np.zeros(len(start), np.bool_)),
        domain.Calls(
            node=node,
            iteration=step[rows],
            thread=ranges.thread[rows],
            depth=depth[rows],
            start=ranges.start[rows],
            duration=ranges.duration[rows],
            self_time=np.bincount(holder, self_time, len(ranges))[rows].astype(np.float64),
            operands=which,
            memory=allocator.read(end) if allocator else np.full(len(rows), np.nan),
        ),
        operands,
    )
    doc.trace = schema.Trace(host_operators=launchers.on_host(ranges))
    if allocator and (peak := allocator.used.max()):
        doc.memory = [schema.Memory(provider="CPU", peak_bytes=int(peak))]
    phases = step_scenarios.find_phases(batches, np.isin(np.arange(len(start)), step[rows]))
    selected = selection.Selection(timings, len(graph.nodes), chosen.warmup, phases)
    measured = np.concatenate([own.every for own in selected.scenarios])
    loose = (depth == 0) & ~np.isin(step, measured)
    doc.trace.outside_steps = int(loose.sum())
    doc.trace.outside_steps_us = stats.number(ranges.duration[loose].sum())
    found = profile.measure(doc, graph, None, selected, chosen)
    if phases:
        _add_batches(found, selected, batches)
    node_of = np.full(len(ranges), -1)
    node_of[rows] = node
    for own, members in zip(found, selected.scenarios, strict=True):
        counted = np.flatnonzero(np.isin(step[holder], members.traced) & (node_of[holder] >= 0))
        own.operators = totals.add_up(
            calls, counted, node_of[holder[counted]], self_time[counted], len(members.traced)
        )
        if not steps:
            own.time_basis, own.node_iterations = "total", None
    return found


def _add_batches(found: Recording, selected: selection.Selection, batches: list[Batch]) -> None:
    """Adds what a server's ranges say of its steps, which outranks what their shapes suggest."""
    main, generation = found[0], None
    if main.scenario == DECODE:
        steady = selected.scenarios[0].steady
        generation = step_scenarios.describe_decoding(batches, steady, main.latency_us)
    for doc in found:
        doc.generation, doc.varying_dims, doc.iterations.distinct_shapes = generation, [], None
        if doc.samples:
            doc.samples.shapes = []
            doc.samples.loads = [batches[at].load for at in doc.samples.iterations]


def _find_steps(timeline: Timeline, calls: HostCalls) -> tuple[Floats, Floats, list[Batch]] | None:
    """Their starts, durations and batches: of the marked ones, or else of the calls of the model."""
    host, choices = calls.host, []
    if marked := trace_steps.find(timeline, host):
        choices.append((marked.host_start, marked.host_duration, marked.batches, 0.0))
    modules = host.modules
    roots = np.flatnonzero(calls.modules.parent < 0)
    if len(roots):
        main = np.bincount(modules.name[roots], modules.duration[roots]).argmax()
        own = roots[modules.name[roots] == main]
        choices.append(
            (modules.start[own], modules.duration[own], [Batch()] * len(own), _LEAST_COVER)
        )
    moments = np.sort(host.operators.start)
    for start, duration, batches, least in choices:
        held = np.searchsorted(moments, start + duration) - np.searchsorted(moments, start)
        if held.sum() > least * len(moments):
            order = np.argsort(start, kind="stable")
            return start[order], duration[order], [batches[at] for at in order]
    return None


def _find_holders(calls: HostCalls) -> tuple[Ints, Ints]:
    """The call that each belongs to: the outermost around it that is no mere wrapper, or itself.

    Also how many calls are around each.
    """
    is_wrapper = np.array([node.is_call for node in calls.host.described], np.bool_)
    holder = np.arange(len(calls.host.operators))
    depth = np.zeros_like(holder)
    for rows, outer in calls.nest.climb(holder.copy()):
        holds = ~is_wrapper[calls.host.description[outer]]
        holder[rows[holds]] = outer[holds]
        depth[rows] += 1
    return holder, depth


def _make_nodes(calls: HostCalls, rows: Ints) -> tuple[Graph, Ints]:
    """A node is an operator's turn within a module's call. Outside modules, its inputs tell it."""
    host = calls.host
    name, module_call = host.operators.name[rows], calls.module_call[rows]
    turn = count_turns((module_call + 1) * len(host.operators.names) + name)
    apart = np.where(module_call >= 0, turn, host.description[rows])
    first, node = find_distinct(np.stack([calls.place[rows], name, apart], 1))
    nodes = []
    for row in rows[first].tolist():
        own, place = host.described[host.description[row]], calls.places[calls.place[row]]
        path = "/".join([*place.module, own.name])
        nodes.append(RawNode(path, own.name, host.provider, own.dtype, own.op_class, place=place))
    return Graph(nodes), node


def _make_operands(
    calls: HostCalls, holder: Ints, rows: Ints, cell: Ints
) -> tuple[list[Operands], Ints]:
    """A call has the MACs of all within it. A node whose calls in one step differ has no one work.

    `cell` tells each row's node and step.
    """
    described, description = calls.host.described, calls.host.description[rows]
    each = np.array([*(node.operands.macs or 0 for node in described), 0], np.float64)
    macs = np.bincount(holder, each[calls.work], len(holder))[rows]
    kinds, counts = np.unique(
        np.unique(cell * len(described) + description) // len(described), return_counts=True
    )
    macs[np.isin(cell, kinds[counts > 1])] = -1
    pairs, which = np.unique(np.stack([description, macs], 1), axis=0, return_inverse=True)
    operands = [
        Operands(described[int(at)].operands.inputs)
        if count < 0 or count >= 2**62
        else replace(described[int(at)].operands, macs=int(count) or None)
        for at, count in pairs.tolist()
    ]
    return operands, which.ravel()
