"""Finds the changes in one stretch of builds, by the model of noise that judges a comparison."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from perfsite.relate.history import steps
from perfsite.relate.history.groups import Grouped
from perfsite.relate.history.steps import Jump
from perfsite.relate.stats import Floats, whole
from perfsite.relate.stats.groups import NO_TIME_US, Held, Panel
from perfsite.relate.stats.noise import ERROR_RATE, LEAST, NOTABLE, WINDOW, Estimate
from perfsite.relate.stats.whole import NO_PROBE, Reading
from perfsite.schema.builds import KeptBenchmark
from perfsite.schema.common import group_by

# Any build could start a change, so they share the error rate. A stable history may raise an alarm
# twice as often as one comparison, and the latency gets that extra, as it has no peers to go by.
_RATE, _WHOLE_RATE = ERROR_RATE / WINDOW, 3 * ERROR_RATE / WINDOW


@dataclass(frozen=True, slots=True)
class Shift:
    step: Jump  # over the stretch's builds
    groups: list[int]
    size: Estimate  # of the whole
    is_whole: bool = False  # everything moved


class Stretch:
    """The builds of one series on one device."""

    def __init__(
        self, benchmarks: Sequence[KeptBenchmark], grouped: Grouped, latency: Floats
    ) -> None:
        """`latency` is of one kind in all builds, and NaN where there is none."""
        self.benchmarks, self.grouped = benchmarks, grouped
        self.panel = Panel(
            times=grouped.times,
            blur=np.full(len(grouped.groups), max(own.tick_us for own in benchmarks)),
            ops=[core.op for core in grouped.groups],
            is_steady=[bool(own.all()) for own in grouped.present.T],
            disturbance=np.array([0 if own.on_device else own.disturbance for own in benchmarks]),
            on_one_thread=all(own.on_one_thread for own in benchmarks),
        )
        # Each group's times with the drift taken out, and the usual time outside the nodes.
        pace = np.exp(self.panel.drift)
        self.times = grouped.times / pace[:, None]
        sums = grouped.times.sum(axis=1)
        quick = np.array([own.quick_us or us for own, us in zip(benchmarks, sums, strict=True)])
        self.total = self.times.sum(axis=1) + max(0, np.median((quick - sums) / pace))
        self._latency = np.where(np.isfinite(latency), latency, quick)

    def find_in_nodes(self) -> list[Shift]:
        """Those of one build are one change, so a node that was renamed cancels itself."""
        merged: list[Shift] = []
        for own in sorted(self._find_in_groups(), key=lambda own: -abs(own.size.centre)):
            if first := next((other for other in merged if _coincide(other.step, own.step)), None):
                columns = list(dict.fromkeys([*first.groups, *own.groups]))
                margin = max(first.size.margin, own.size.margin)
                merged[merged.index(first)] = self._size(first.step, columns, margin)
            else:
                merged.append(own)
        return [own for own in merged if self._is_clear(own)]

    def _find_in_groups(self) -> Iterator[Shift]:
        shares = self.times / np.maximum(self.times.sum(axis=1, keepdims=True), NO_TIME_US)
        shares = np.maximum(steps.smooth(shares).max(axis=0), shares[[0, -1]].max(axis=0))
        every, members = self.panel.hold_all(shares), self.grouped.members
        new_layouts = [
            row for row in range(1, len(members)) if members[row] is not members[row - 1]
        ]
        proposed = steps.propose([held.values for held in every])
        for held, cuts in zip(every, proposed, strict=True):
            known = {
                row
                for row in new_layouts
                if all(self.grouped.find_cause(column, row - 1, row) for column in held.columns)
            }
            weigh = partial(_weigh, held, known, _RATE / len(every))
            for step in steps.find(held.values, cuts, partial(self._is_real, held, weigh), known):
                found = weigh(step)
                times = self.times[:, held.columns].sum(axis=1)
                moved = [c for c in held.columns if self._has_moved(step, [c], found.sign)]
                share = np.median(times[step.after]) / np.median(self.total[step.after])
                yield self._size(step, moved, found.margin * share)

    def _is_real(self, held: Held, weigh: "partial[Estimate]", step: Jump) -> bool:
        if abs(step.measure(held.values)) < NOTABLE:
            return False
        return self._has_moved(step, held.columns, weigh(step).sign)

    def _has_moved(self, step: Jump, columns: list[int], sign: int) -> bool:
        """Whether the time that is shown for some groups bears out a test's sign."""
        times = self.times[:, columns].sum(axis=1)
        return sign * step.measure(np.log(times + NO_TIME_US)) > NOTABLE / 2

    def _size(self, step: Jump, columns: list[int], margin: float) -> Shift:
        added = step.measure(self.times[:, columns].sum(axis=1))
        change = max(added / float(np.median(self.total[step.before])), LEAST - 1)
        return Shift(step, columns, Estimate(float(np.log1p(change)), margin))

    def _is_clear(self, found: Shift) -> bool:
        """Whether its groups add up to a change of the whole, and do not just trade time."""
        if abs(found.size.change) < LEAST:
            return False
        added = np.array([found.step.measure(self.times[:, column]) for column in found.groups])
        return bool(abs(added.sum()) > NOTABLE * np.abs(added).sum())

    def find_in_whole(self, explained: Floats) -> list[Shift]:
        """Finds the steps in the latency, once the logarithms in `explained` are taken off it."""
        times = (self._latency / np.exp(explained)).tolist()
        if not all(times):
            return []
        readings = list(map(_read, self.benchmarks, times))
        values = np.log(times)
        for rows in group_by(range(len(times)), lambda row: readings[row].pace.probe).values():
            paces = np.log([readings[row].pace.probe_us for row in rows])
            values[rows] -= paces - np.median(paces)
        bound = max(own.bound for own in self.benchmarks)

        def weigh(step: Jump) -> Estimate:
            sides = readings[step.before], readings[step.after]
            change = np.expm1(step.measure(values))
            return whole.weigh(*sides, change, bound, _WHOLE_RATE).estimate

        def is_real(step: Jump) -> bool:
            size = step.measure(values)
            return abs(size) > NOTABLE / 2 and weigh(step).sign * size > 0

        [cuts] = steps.propose([values])
        return [Shift(step, [], weigh(step), True) for step in steps.find(values, cuts, is_real)]


def _read(own: KeptBenchmark, time_us: float) -> Reading:
    spread = own.disturbance if own.spread is None else own.spread
    return Reading(time_us, time_us, spread, own.disturbance, own.pace or NO_PROBE)


def _weigh(held: Held, known: set[int], error_rate: float, step: Jump) -> Estimate:
    """No chance singles out a build in which the work changed, so that test shares no error rate.

    Otherwise a step that came with a spell of another pace may be that spell's, which slows some
    work far more than its peers. So the pace's own move is added to the margin.
    """
    if step.first in known:
        return held.weigh(step.before, step.after, ERROR_RATE, is_other=True)
    found = held.weigh(step.before, step.after, error_rate, is_other=False)
    return found.widen(abs(step.measure(held.pace)))


def _coincide(a: Jump, b: Jump) -> bool:
    """Steps of one build are one change, and so are creeps that overlap."""
    if a.is_creep or b.is_creep:
        overlap = a.first <= b.after.start and b.first <= a.after.start
        return a.is_creep and b.is_creep and overlap
    return a.first == b.first
