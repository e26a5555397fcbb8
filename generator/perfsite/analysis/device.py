"""Device time: by device, by iteration, by kernel and by the node that launched it."""

from typing import Literal

import numpy as np

from perfsite import schema
from perfsite.analysis import stats
from perfsite.domain import Floats, Ints, Timeline, Work

_KINDS: tuple[Literal["kernel", "copy", "fill"], ...] = ("kernel", "copy", "fill")


def totals(timeline: Timeline) -> list[schema.Device]:
    devices, which = np.unique(timeline.device, return_inverse=True)
    busy = _busy(timeline, which, len(devices))
    end = timeline.start + timeline.duration
    return [
        schema.Device(
            kernels=int((timeline.kind[which == i] == Work.KERNEL).sum()),
            busy_us=stats.number(busy[i]),
            span_us=stats.known(end[which == i].max() - timeline.start[which == i].min()),
        )
        for i in range(len(devices))
    ]


def observed(timeline: Timeline, *choices: Ints) -> Ints:
    """The iterations with device events, from the first choice that has any."""
    for iterations in choices:
        if len(found := np.intersect1d(iterations, timeline.iteration)):
            return found
    return np.zeros(0, np.int64)


def busy_per_iteration(timeline: Timeline, iterations: Ints) -> schema.Stats | None:
    groups = int(timeline.iteration.max()) + 2
    return stats.summarize(_busy(timeline, timeline.iteration + 1, groups)[iterations + 1])


def node_matrix(timeline: Timeline, nodes: int, iterations: Ints) -> Floats:
    return stats.per_iteration(
        timeline.node, nodes, timeline.iteration, iterations, timeline.duration
    )


def fill_nodes(nodes: list[schema.Node], timeline: Timeline, iterations: Ints) -> None:
    """A node that launched nothing keeps a null."""
    medians = np.median(node_matrix(timeline, len(nodes), iterations), axis=1)
    for index in np.unique(timeline.node[np.isin(timeline.iteration, iterations)]):
        if index >= 0:
            nodes[index].device_us = stats.number(medians[index])


def unowned_copies(timeline: Timeline, iterations: Ints) -> float | None:
    """Copies that no node launched move the model's inputs and outputs."""
    row = np.where((timeline.kind == Work.COPY) & (timeline.node < 0), 0, -1)
    times = stats.per_iteration(row, 1, timeline.iteration, iterations, timeline.duration)
    return stats.number(np.median(times)) if times.any() else None


def kernels(timeline: Timeline, nodes: list[schema.Node], iterations: Ints) -> list[schema.Kernel]:
    names = len(timeline.names)
    time, calls = (
        stats.per_iteration(timeline.name, names, timeline.iteration, iterations, value)
        for value in (timeline.duration, np.ones(len(timeline.name)))
    )
    kind = np.zeros(names, np.int64)
    kind[timeline.name] = timeline.kind
    launchers: list[list[str]] = [[] for _ in range(names)]
    for name, node in np.unique(np.stack([timeline.name, timeline.node], axis=1), axis=0):
        if node >= 0:
            launchers[name].append(nodes[node].id)
    rows = [
        schema.Kernel(
            name=timeline.names[i],
            kind=_KINDS[kind[i]],
            time_us=stats.number(np.median(time[i])),
            calls=stats.number(calls[i].mean()),
            nodes=launchers[i],
        )
        for i in np.flatnonzero(calls.any(axis=1))
    ]
    return sorted(rows, key=lambda row: (-row.time_us, row.name))


def _busy(timeline: Timeline, group: Ints, groups: int) -> Floats:
    """Streams overlap, so busy time is a union. Work with no start is taken to be serial."""
    if np.isnan(timeline.start).any():
        return np.bincount(group, timeline.duration, groups).astype(np.float64)
    return stats.covered(group, groups, timeline.start, timeline.duration)
