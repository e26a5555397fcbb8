"""Fills the document of a kernel trace, in which each distinct kernel is a node."""

from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from perfsite import schema
from perfsite.analysis import (
    choice,
    iterations,
    kernel_classes,
    kernel_names,
    launchers,
    stats,
    step,
    strip,
    trace_steps,
    usage,
    warmup,
)
from perfsite.analysis.choice import Choice
from perfsite.analysis.launchers import Launched
from perfsite.analysis.trace_steps import Steps
from perfsite.domain import Averages, Flags, Floats, Ints, Timeline

_MOST_STEP_ROWS = 2000
_ALIKE = 0.02  # how far the number of launches may differ between steps of one kind

State: TypeAlias = Literal["steady", "warmup", "cut", "empty"]


def fill_summary(doc: schema.Recording, totals: Averages) -> None:
    doc.nodes = _nodes(totals.names, [kernel_classes.classify(name) for name in totals.names])
    doc.time_basis = "total"
    assert totals.calls is not None
    for node, time_us, calls in zip(doc.nodes, totals.mean, totals.calls.tolist(), strict=True):
        node.time_us, node.calls, node.executions = stats.number(time_us), calls, calls


def fill(doc: schema.Recording, timeline: Timeline, chosen: Choice) -> None:
    timeline = _without_unused_names(timeline)
    host, steps = timeline.host, trace_steps.find(timeline)
    assert host is not None
    doc.trace = trace = schema.Trace(averaged=timeline.averaged, set_aside=timeline.set_aside)
    if not len(timeline):
        trace.host_operators = launchers.on_host(host.operators)
        _add_host_steps(doc, steps, chosen)
        return
    op_classes = usage.classes(timeline)
    doc.nodes, doc.devices = _nodes(timeline.names, op_classes), usage.devices(timeline, op_classes)
    early = np.isneginf(host.launch)
    loose = ~early & (steps.of_row < 0) if steps else np.zeros(len(timeline), np.bool_)
    trace.before_capture, trace.before_capture_us = _amount(timeline, early)
    trace.outside_steps, trace.outside_steps_us = _amount(timeline, loose)
    trace.strip = strip.build(timeline)
    if steps:
        timeline = replace(timeline, iteration=steps.of_row)
        steady, shown = _add_steps(doc, trace, timeline, steps, chosen)
    else:
        timeline = replace(timeline, iteration=np.zeros(len(timeline), np.int64))
        steady, shown = _add_capture(doc, trace, timeline, chosen), 0
    _add_node_times(doc, timeline, steady)
    rows = np.flatnonzero((timeline.iteration == shown) & (timeline.device == _id(trace.device)))
    doc.step = _step(timeline, rows, shown, trace.device)
    doc.step.label = steps.names[shown] if steps else None
    launched = launchers.find(host, set(steps.names if steps else ()))
    _add_launchers(doc, timeline, launched, steady, rows[: len(doc.step.node)])
    _add_gaps(doc, timeline, launched.get("operator"), steps)


def _id(device: int | None) -> int:
    return -1 if device is None else device


def _without_unused_names(timeline: Timeline) -> Timeline:
    """In order of first launch, which does not depend on how the file was read."""
    used, first, name = np.unique(timeline.name, return_index=True, return_inverse=True)
    order = np.argsort(first)
    names = [timeline.names[code] for code in used[order]]
    return replace(timeline, names=names, name=np.argsort(order)[name])


def _nodes(names: list[str], op_classes: list[str]) -> list[schema.Node]:
    return [
        schema.Node(
            id=label, name=name or label, op=kernel_names.short_name(name), op_class=op_class
        )
        for name, label, op_class in zip(names, kernel_names.labels(names), op_classes, strict=True)
    ]


def _amount(timeline: Timeline, rows: Flags) -> tuple[int, float]:
    return int(rows.sum()), stats.number(timeline.duration[rows].sum())


def _device(doc: schema.Recording, busy: Floats, chosen: Choice) -> int:
    """The place of the chosen device, or of the busiest."""
    if chosen.device is None:
        return int(busy.argmax())
    working = np.flatnonzero(busy >= 0)
    numbers = [_id(doc.devices[at].id) for at in working]
    return int(working[choice.place("device", chosen.device, numbers)])


def _add_capture(
    doc: schema.Recording, trace: schema.Trace, timeline: Timeline, chosen: Choice
) -> Ints:
    """With no steps, the whole capture stands for one."""
    if chosen.step is not None and not timeline.averaged:
        choice.place("step", chosen.step, [])
    busy = np.array([device.busy_us for device in doc.devices])
    device = doc.devices[0 if timeline.averaged else _device(doc, busy, chosen)]
    trace.device = device.id
    doc.time_basis = "device" if timeline.averaged else "total"
    if timeline.averaged:
        doc.latency_us = schema.Stats(median=device.span_us or 0)
        doc.latency_profiled = True
        trace.per_step = schema.Usage(
            **{f: getattr(device, f) for f in schema.Usage.__struct_fields__}
        )
    return np.zeros(1, np.int64)


def _add_steps(
    doc: schema.Recording, trace: schema.Trace, timeline: Timeline, steps: Steps, chosen: Choice
) -> tuple[Ints, int]:
    """Returns the steady steps, and the one to keep launch by launch."""
    count, device = len(steps), np.unique(timeline.device, return_inverse=True)[1]
    group = np.where(steps.of_row >= 0, device * count + steps.of_row, -1)
    loads = usage.loads(
        timeline, [node.op_class for node in doc.nodes], group, count * len(doc.devices)
    )
    events, busy, span = (
        column.reshape(-1, count) for column in (loads.events, loads.busy, loads.span)
    )
    main = _device(doc, np.where(events.any(axis=1), busy.sum(axis=1), -1), chosen)
    states, trace.steps_differ = _states(events[main], span[main], chosen.warmup)
    steady = np.flatnonzero([state == "steady" for state in states])
    _add_iterations(doc, steps, states, span[main], chosen)
    doc.time_basis, doc.node_iterations = "device", len(steady)
    doc.device_busy_us = stats.summarize(busy[main, steady])
    trace.device = doc.devices[main].id
    trace.per_step = schema.Usage(**loads.fields(main * count + steady))
    trace.host_step_us = stats.number(np.median(steps.host_duration[steady]))
    trace.steps = [
        schema.StepUsage(
            **loads.fields(place * count + at),
            number=steps.numbers[at],
            name=steps.names[at],
            state=states[at],
            device=item.id,
            start_us=stats.number(
                loads.first[place * count + at] if events[place, at] else steps.host_start[at]
            ),
            host_us=stats.number(steps.host_duration[at]),
        )
        for at in stats.evenly(
            np.arange(count), max(2, _MOST_STEP_ROWS // len(doc.devices))
        ).tolist()
        for place, item in enumerate(doc.devices)
        if events[place, at] or place == main
    ]
    doc.samples = _samples(timeline, steady, span[main])
    if chosen.step is None:
        return steady, step.typical(span[main], steady) or 0
    working = np.flatnonzero(events[main])
    return steady, int(
        working[choice.place("step", chosen.step, [steps.numbers[i] for i in working])]
    )


def _states(events: Ints, pace: Floats, given: int | None) -> tuple[list[State], bool]:
    """Also whether the steps differ, in which case a slow start need not be warm-up."""
    states: list[State] = ["steady" if count else "empty" for count in events]
    working = np.flatnonzero(events)

    def alike(steps: Ints) -> bool:
        return bool(np.ptp(events[steps]) <= _ALIKE * events[steps].max())

    # The capture can begin or end within a step, which then launches less than all the others.
    if len(working) > 2 and alike(inner := working[1:-1]):
        ends = working[[0, -1]]
        short = ends[events[ends] < (1 - 2 * _ALIKE) * events[inner].min()]
        whole = np.setdiff1d(working, short)
        if len(whole) > 1 and alike(whole[1:]):
            working = whole
            for at in short:
                states[at] = "cut"
    if given is not None:
        warm = working[:-1][working[:-1] < given]
    else:
        repeats = len(working) > 2 and alike(working[1:])  # the first may also set things up
        warm = working[: warmup.detect(pace[working]) if repeats or alike(working) else 0]
    for at in warm:
        states[at] = "warmup"
    return states, not alike(np.setdiff1d(working, warm))


def _add_iterations(
    doc: schema.Recording, steps: Steps, states: list[State], pace: Floats, chosen: Choice
) -> None:
    steady = pace[[state == "steady" for state in states]]
    drawn = np.flatnonzero([state in ("steady", "warmup") for state in states])
    doc.latency_us, doc.latency_profiled = stats.summarize(steady), True
    doc.iterations = schema.Iterations(
        count=len(states),
        warmup=states.count("warmup"),
        warmup_method="detected" if chosen.warmup is None else "given",
        steady=len(steady),
        series=[
            schema.Point(
                index=at,
                number=steps.numbers[at],
                state="steady" if states[at] == "steady" else "warmup",
                latency_us=stats.number(pace[at]),
            )
            for at in drawn[iterations.outline(pace[drawn])].tolist()
        ],
        histogram=stats.histogram(steady),
    )


def _add_host_steps(doc: schema.Recording, steps: Steps | None, chosen: Choice) -> None:
    """With no GPU work, a step takes what it takes on the host."""
    if steps:
        states, _ = _states(np.ones(len(steps), np.int64), steps.host_duration, chosen.warmup)
        _add_iterations(doc, steps, states, steps.host_duration, chosen)


def _by_step(timeline: Timeline, chosen: Ints) -> Floats:
    nodes = len(timeline.names)
    return stats.per_iteration(timeline.name, nodes, timeline.iteration, chosen, timeline.duration)


def _samples(timeline: Timeline, steady: Ints, pace: Floats) -> schema.Samples:
    chosen = stats.sampled(steady, len(timeline.names))
    return schema.Samples(
        iterations=chosen.tolist(),
        latency_us=[stats.known(value) for value in pace[chosen]],
        node_us=_by_step(timeline, chosen).round(3).tolist(),
    )


def _add_node_times(doc: schema.Recording, timeline: Timeline, steady: Ints) -> None:
    """Means, since a server's steps run different kernels and medians would lose the rarer ones."""
    counted, size = np.isin(timeline.iteration, steady), len(doc.nodes)
    time = np.bincount(timeline.name[counted], timeline.duration[counted], size) / len(steady)
    calls = np.bincount(timeline.name[counted], minlength=size) / len(steady)
    executions = np.bincount(timeline.name, minlength=size).tolist()
    spread = None
    if doc.samples and len(steady) > 1:
        spread = np.percentile(doc.samples.node_us, [0, 25, 50, 75, 100], axis=1)
    for at, node in enumerate(doc.nodes):
        node.executions, node.calls = executions[at], float(f"{calls[at]:.9g}")
        if calls[at]:
            node.time_us = node.mean_us = stats.number(time[at])
        if calls[at] and spread is not None:
            low, p25, node.median_us, p75, high = stats.numbers(spread[:, at])
            node.spread_us = schema.Spread(min=low, p25=p25, p75=p75, max=high)


def _step(timeline: Timeline, rows: Ints, index: int, device: int | None) -> schema.Step:
    kept = rows[: step.MOST_SPANS]
    lanes, lane = strip.lanes(timeline, kept)
    start, duration = timeline.start[kept], timeline.duration[kept]
    return schema.Step(
        iteration=index,
        duration_us=stats.number((start + duration).max() - start.min()),
        lanes=lanes,
        lane=lane.tolist(),
        start_us=stats.numbers(start - start.min()),
        span_us=stats.numbers(duration),
        node=timeline.name[kept].tolist(),
        kernel=[None] * len(kept),
        memory_bytes=[None] * len(kept),
        omitted=len(rows) - len(kept),
        device_clock="own",
        device=device,
    )


def _add_launchers(
    doc: schema.Recording,
    timeline: Timeline,
    launched: dict[str, Launched],
    steady: Ints,
    shown: Ints,
) -> None:
    assert doc.trace and doc.step
    counted = np.isin(timeline.iteration, steady)
    for kind, found in launched.items():
        if (found.of_row[counted] >= 0).any():
            doc.trace.launchers[kind], place = launchers.totals(
                found, timeline, counted, len(steady), doc.nodes
            )
            doc.step.launchers[kind] = [at if at >= 0 else None for at in place[shown].tolist()]


def _add_gaps(
    doc: schema.Recording, timeline: Timeline, operators: Launched | None, steps: Steps | None
) -> None:
    for device in doc.devices:
        for row, idle in usage.gaps(timeline, np.flatnonzero(timeline.device == _id(device.id))):
            idle.operator = operators.name(row) if operators else None
            idle.step = (
                steps.numbers[steps.of_row[row]] if steps and steps.of_row[row] >= 0 else None
            )
            device.gaps.append(idle)
