"""Finds where one row of logarithms steps to another level, or creeps there.

A change-point search proposes places. The model of noise then says which of them are real.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from perfsite.relate.stats import Floats, segments
from perfsite.relate.stats.noise import LASTING, NOTABLE, WINDOW

_SHORTEST_CREEP = 8  # builds; a quicker rise is told as steps
_BETTER_FIT = 0.7  # a ramp must leave this much less unexplained than a step does
_RAMP_PLACES = 24  # where a ramp may start or end, spread over the builds


@dataclass(frozen=True, slots=True)
class Jump:
    """It lies between the builds `before` and those `after`, which are slices of the row."""

    before: slice
    after: slice
    confirmed: bool = True
    is_creep: bool = False  # it then grows over the builds between them

    @property
    def first(self) -> int:
        return int(self.before.stop)

    def measure(self, values: Floats) -> float:
        return float(np.median(values[self.after]) - np.median(values[self.before]))


def propose(rows: Sequence[Floats]) -> list[list[int]]:
    """For each row, the places where it may step."""
    searched = [at for at, values in enumerate(rows) if _may_step(values)]
    if not searched:
        return [[] for _ in rows]
    values = np.array([rows[at] for at in searched])
    variances = np.median(np.diff(values) ** 2, axis=1)
    # The second term is what a notable step gains in the fewest builds.
    penalties = np.maximum(3 * variances * np.log(values.shape[1]), NOTABLE**2 * LASTING / 2)
    found = segments.find_cuts(np.array([smooth(own) for own in values]), penalties, LASTING)
    cuts = dict(zip(searched, found, strict=True))
    return [cuts.get(at, []) for at in range(len(rows))]


def find(
    values: Floats,
    proposed: list[int],
    is_real: Callable[[Jump], bool],
    known: Collection[int] = (),
) -> list[Jump]:
    """In the `known` builds the files show other work, so a step there need not last."""
    near = {place + offset for place in known for offset in range(1 - LASTING, LASTING)}
    cuts = sorted({*known, *(cut for cut in proposed if cut not in near)})
    while True:
        cuts = _refine(values, cuts, known)
        steps = _list_steps(cuts, len(values))
        failed = [
            step
            for step in steps
            if not is_real(step) or (step.first not in known and _is_gradual(values, step))
        ]
        if not failed:
            break
        cuts.remove(min(failed, key=lambda step: abs(step.measure(values))).first)
    stretches = list(pairwise([0, *cuts, len(values)]))
    creeps = (_propose_creep(values, start, end) for start, end in stretches)
    steps += [creep for creep in creeps if creep and is_real(creep)]
    if steps and steps[-1].is_creep and steps[-1].after.stop == len(values):
        return steps
    recent = filter(is_real, _propose_recent(stretches[-1][0], len(values)))
    return [*steps, *filter(None, [next(recent, None)])]


def smooth(values: Floats) -> Floats:
    """Each build's median with its two neighbours, which one noisy night does not move."""
    if len(values) < 3:
        return values
    before, own, after = values[:-2], values[1:-1], values[2:]
    inner = np.clip(own, np.minimum(before, after), np.maximum(before, after))
    return np.concatenate([inner[:1], inner, inner[-1:]])


def _may_step(values: Floats) -> bool:
    """Most rows have no run of builds that stays away from the rest, and need no search."""
    if len(values) < 2 * LASTING:
        return False
    runs = sliding_window_view(values - np.median(values), LASTING)
    return bool(max(runs.min(axis=1).max(), -runs.max(axis=1).min()) >= NOTABLE / 4)


def _refine(values: Floats, cuts: list[int], fixed: Collection[int]) -> list[int]:
    """Moves each cut to where the builds are nearest to their own side's median."""
    edges = [0, *cuts, len(values)]
    for at in range(1, len(edges) - 1):
        start, cut, end = edges[at - 1 : at + 2]
        if cut in fixed or end - start < 2 * LASTING:
            continue
        start, end = max(start, cut - WINDOW), min(end, cut + WINDOW)
        own = values[start:end]
        levels = np.median(values[start:cut]), np.median(values[cut:end])
        costs = np.cumsum(np.abs(own - levels[0]) - np.abs(own - levels[1]))
        edges[at] = start + 1 + int(np.argmin(costs[:-1]))
    return [
        cut for cut, end in pairwise(edges[1:]) if cut in fixed or min(cut, end - cut) >= LASTING
    ]


def _list_steps(cuts: list[int], count: int) -> list[Jump]:
    edges = [0, *cuts, count]
    return [
        Jump(slice(max(start, cut - WINDOW), cut), slice(cut, min(end, cut + WINDOW)))
        for start, cut, end in zip(edges, edges[1:], edges[2:], strict=False)
    ]


def _propose_recent(start: int, end: int) -> list[Jump]:
    """Steps in the last builds, which are too few to confirm one."""
    return [
        Jump(slice(max(start, cut - WINDOW), cut), slice(cut, end), confirmed=False)
        for cut in range(max(start + 1, end - LASTING + 1), end)
    ]


def _is_gradual(values: Floats, step: Jump) -> bool:
    return _fit_ramp(values[step.before.start : step.after.stop]) is not None


def _propose_creep(values: Floats, start: int, end: int) -> Jump | None:
    own = values[start:end]
    if len(own) < _SHORTEST_CREEP + LASTING:
        return None
    ends = max(LASTING, len(own) // _SHORTEST_CREEP)
    if abs(np.median(own[-ends:]) - np.median(own[:ends])) < NOTABLE:
        return None
    if (ramp := _fit_ramp(own)) is None:
        return None
    first, last = max(ramp[0], ends), min(ramp[1], len(own) - ends)
    return Jump(slice(start, start + first), slice(start + last, end), is_creep=True)


def _fit_ramp(values: Floats) -> tuple[int, int] | None:
    """The start and end of a slow ramp that fits clearly better than any step."""
    count = len(values)
    if count <= _SHORTEST_CREEP:
        return None
    places = np.unique(np.linspace(0, count - 1, _RAMP_PLACES).round().astype(int)).tolist()
    ramps = [(a, b) for a in places for b in places if b - a >= _SHORTEST_CREEP]
    starts, ends = np.array(ramps).T[:, :, None]
    shapes = np.clip((np.arange(count) - starts) / (ends - starts), 0, 1)
    shapes -= shapes.mean(axis=1, keepdims=True)
    own = smooth(values) - smooth(values).mean()
    left = own @ own - (shapes @ own) ** 2 / (shapes**2).sum(axis=1)
    sizes = np.arange(1, count)
    left_by_step = own @ own - (np.cumsum(own)[:-1] ** 2 * count / sizes / (count - sizes)).max()
    return ramps[int(left.argmin())] if left.min() < _BETTER_FIT * left_by_step else None
