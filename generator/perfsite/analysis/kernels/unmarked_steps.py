"""Infers the steps of a trace that marks none: stretches of like launches between the host's waits.

A model's layers repeat too. But the host does not wait after each layer, and where it does, as in
a mixture of experts, the model's head still follows the last one.
"""

from collections.abc import Iterator

import numpy as np

from perfsite.analysis import stats
from perfsite.analysis.kernels.repetition import find_longest_run
from perfsite.analysis.kernels.server_ranges import Batch
from perfsite.analysis.kernels.trace_steps import Steps
from perfsite.domain import Flags, Floats, Host, Ints, Timeline, Work
from perfsite.domain.indexing import group_rows

_FEWEST_STEPS = 3
_LEAST_COVER = 0.5  # of the kernels; the first steps can differ, as libraries try out others
_MOST_CHANGED = 0.2  # of a step's launches, added or left out; a sampler or a cache may need some
_MOST_EXTRA = 0.1  # of a step's time, in other kernels: a check of the result, but no head
_MOST_CUTS = 20  # ways to cut a trace that are tried


def infer(timeline: Timeline, host: Host) -> Steps | None:
    """Only where one process launched all the work."""
    if timeline.averaged or host.only_captures or not len(host.waits):
        return None
    launched = np.isfinite(host.launch)
    if len(np.unique(host.process[host.thread[launched & (host.thread >= 0)]])) != 1:
        return None
    devices, device = np.unique(timeline.device, return_inverse=True)
    main = devices[np.bincount(device, timeline.duration).argmax()]
    is_kernel = np.isin(timeline.kind, (Work.KERNEL, Work.GRAPH))
    rows = np.flatnonzero(launched & is_kernel & (timeline.device == main))
    name, duration, launch = timeline.name[rows], timeline.duration[rows], host.launch[rows]
    bounds = _find_bounds(name, duration, _propose_bounds(name, launch, host.waits))
    if bounds is None or _has_head(name, duration, bounds):
        return None
    return _cut(host, _find_edges(host.waits, launch, bounds))


def _propose_bounds(name: Ints, launch: Floats, waits: Floats) -> Iterator[Ints]:
    """Ways to cut the kernels: at every wait, or at those next to one kernel. Longer pauses first.

    Each gives the first kernel of every stretch, and the end of the last.
    """
    firsts = np.flatnonzero(np.diff(np.searchsorted(waits, launch))) + 1
    ways = [firsts]
    for neighbour in (name[firsts - 1], name[firsts]):
        ways += [firsts[own] for own in group_rows(neighbour).values()]
    ways = [own for own in ways if len(own) + 1 >= _FEWEST_STEPS]
    ways.sort(key=lambda own: -(launch[own] - launch[own - 1]).sum())
    for own in ways[:_MOST_CUTS]:
        yield np.concatenate([[0], own, [len(name)]])


def _find_bounds(name: Ints, duration: Floats, proposals: Iterator[Ints]) -> Ints | None:
    """The bounds of the steps. A cut into equal stretches goes first, as layers too are nearly equal."""
    usual_us = np.zeros(name.max(initial=0) + 1)
    for code, own in group_rows(name).items():
        usual_us[code] = np.median(duration[own])
    found = None
    for bounds in proposals:
        is_equal, is_alike = _compare_stretches(name, usual_us[name], bounds)
        if _find_run(bounds, is_equal) is not None:
            return _find_run(bounds, is_alike)
        if found is None:
            found = _find_run(bounds, is_alike)
    return found


def _compare_stretches(name: Ints, usual_us: Floats, bounds: Ints) -> tuple[Flags, Flags]:
    """Which launch the same kernels as the one of middle length, and which nearly so."""
    lengths, kinds = np.diff(bounds), int(name.max()) + 1
    middle = stats.find_middle(lengths.astype(np.float64), np.arange(len(lengths)))
    typical = np.bincount(name[bounds[middle] : bounds[middle + 1]], minlength=kinds)
    stretch = np.repeat(np.arange(len(lengths)), lengths)
    pairs, counts = np.unique(stretch * kinds + name, return_counts=True)
    shared = np.bincount(pairs // kinds, np.minimum(counts, typical[pairs % kinds]))
    changed = lengths + lengths[middle] - 2 * shared
    time = np.bincount(stretch, usual_us)
    is_as_long = np.abs(time - time[middle]) <= _MOST_EXTRA * time[middle]
    return changed == 0, is_as_long & (changed <= _MOST_CHANGED * lengths[middle])


def _find_run(bounds: Ints, is_like: Flags) -> Ints | None:
    """The bounds of the longest run of like stretches, if it is long enough."""
    first, count = find_longest_run(is_like)
    run = bounds[first : first + count + 1]
    is_enough = count >= _FEWEST_STEPS and run[-1] - run[0] >= _LEAST_COVER * bounds[-1]
    return run if is_enough else None


def _has_head(name: Ints, duration: Floats, bounds: Ints) -> bool:
    """Whether kernels that the inner stretches lack come both before and after them."""
    is_new = ~np.isin(name, name[bounds[1] : bounds[-2]])
    step_us = duration[bounds[1] : bounds[-2]].sum() / (len(bounds) - 3)
    head_us = (duration * is_new)[bounds[-2] :].sum()
    return bool(is_new[: bounds[1]].any() and head_us > _MOST_EXTRA * step_us)


def _find_edges(waits: Floats, launch: Floats, bounds: Ints) -> Floats:
    """The times between steps. Copies before a pause's last wait end one, and later ones begin one."""
    around = np.concatenate([[-np.inf], launch, [np.inf]])
    waits = np.concatenate([[-np.inf], waits])
    last_wait = waits[np.searchsorted(waits, around[bounds + 1]) - 1]
    return np.where(last_wait > around[bounds], last_wait, around[bounds + 1])


def _cut(host: Host, edges: Floats) -> Steps:
    count = len(edges) - 1
    of_row = np.searchsorted(edges, host.launch, side="right") - 1
    of_row[of_row >= count] = -1
    launch = host.launch[of_row >= 0]
    start, duration = stats.bounds(of_row[of_row >= 0], count, launch, np.zeros_like(launch))
    numbers = list(range(1, count + 1))
    names = [f"Inferred step {number}" for number in numbers]
    return Steps(names, numbers, start, duration, of_row, [Batch()] * count)
