"""The change of single groups, with the pace taken out by the other groups of the same process."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from statistics import median  # for a few values, several times as quick as NumPy's

import numpy as np

from perfsite.relate.stats import Floats, noise
from perfsite.relate.stats.noise import Estimate
from perfsite.schema.common import group_by

_MEDIAN_DEVIATIONS = 1.4826  # in one standard deviation of a normal distribution
NO_TIME_US = 1e-3  # stands for 0 in a logarithm


@dataclass(frozen=True, slots=True)
class Held:
    """Some groups, held against a reference that met the same machine."""

    columns: list[int]
    values: Floats  # for each row: the logarithm of their time, less their part of the pace
    pace: Floats  # for each row: the logarithm of the reference
    others: Floats  # for each row: the logarithms behind that
    assumed: Floats  # for each row: the spread of the error
    blur: Floats  # for each row: how far `values` may be off besides
    least: float  # the logarithm of what the machine can do to them unseen

    def weigh(self, before: slice, after: slice, error_rate: float, is_other: bool) -> Estimate:
        """Estimates the change between two sets of rows. `is_other`: the files show other work.

        No chance singled such work out, so half of what the machine can do is allowed for.
        """
        sides = before, after
        assumed = max(float(median(self.assumed[side])) for side in sides)
        blur = max(float(median(self.blur[side])) for side in sides)
        found = noise.weigh(self.values[before], self.values[after], assumed, error_rate)
        least = self.least / 2 if is_other else self.least
        return found.widen(blur + self._measure_scatter(before, after), least)

    def weigh_expected(self, before: slice, after: slice) -> Estimate:
        """Estimates a change whose direction the files foretell, as they do for a wider layer.

        Identical runs have no such work, so it shares no error rate, and no waits are assumed.
        """
        calm = replace(self, assumed=np.full_like(self.assumed, noise.LAYOUT))
        return calm.weigh(before, after, noise.ERROR_RATE, is_other=True)

    def _measure_scatter(self, before: slice, after: slice) -> float:
        """How unequally the reference's members moved. If it has one, all of its move is in doubt.

        If a quarter of them went their own way, they may be another kind of work, which takes on
        thrice the pace. So their distance counts too, as far as the pace can explain it.
        """
        pace = float(abs(median(self.pace[after]) - median(self.pace[before])))
        if self.others.shape[1] < 2:
            return pace
        moved = np.median(self.others[after], axis=0) - np.median(self.others[before], axis=0)
        half, quarter = np.percentile(np.abs(moved - median(moved)), [50, 75]).tolist()
        return float(max(_MEDIAN_DEVIATIONS * half, min(quarter, 2 * pace)))


@dataclass(kw_only=True)
class Panel:
    """The quick times of some groups: a row for each process or build, and a column for each group.

    Its witnesses tell the pace. They do the same work throughout, and the clock can time them.
    """

    times: Floats
    blur: Floats  # for each group: how far its time may be off
    ops: Sequence[Hashable]
    is_steady: Sequence[bool]  # for each group: it does the same work in every row
    disturbance: Floats  # for each row; 0 on a device's clock
    on_one_thread: bool
    bound: float = np.inf  # the logarithm of the most that the pace can be
    cut: int | None = None  # the row at which another side begins

    def __post_init__(self) -> None:
        logs = np.log(np.maximum(self.times, NO_TIME_US))
        self._moved = logs - np.median(logs[: self.cut], axis=0)
        is_timed = np.median(self.times, axis=0) * (noise.AMONG_PEERS - 1) > self.blur
        witnesses = np.flatnonzero(is_timed & np.array(self.is_steady, np.bool_)).tolist()
        self._by_op = group_by(witnesses, self.ops.__getitem__)
        self.has_witnesses = len(witnesses) > 1
        self._votes = self._vote(self._moved)
        self.drift = self.estimate_drift(self._moved)  # for each row

    def estimate_drift(self, moved: Floats) -> Floats:
        """Gives the largest change that most ops reach, for each row of the groups' logarithms.

        An op has one vote, however much of the time it holds.
        """
        if not self.has_witnesses:
            return np.zeros(len(moved))
        votes = np.sort(self._vote(moved), axis=1).T
        agreed = np.clip(0, votes[(len(votes) - 1) // 2], votes[len(votes) // 2])
        found: Floats = np.clip(agreed, -self.bound, self.bound)
        return found

    def _vote(self, moved: Floats) -> Floats:
        votes = [np.median(moved[:, columns], axis=1) for columns in self._by_op.values()]
        return np.reshape(votes, (len(votes), len(moved))).T

    def hold_all(self, shares: Floats) -> list[Held]:
        """Holds each group with a hundredth of the time alone, and the groups of each op together."""
        kinds = group_by(range(len(shares)), lambda at: (self.ops[at], self.is_steady[at]))
        alone = [[column] for column in range(len(shares))]
        pools = [*alone, *(columns for columns in kinds.values() if columns[1:])]
        return [self._hold(columns) for columns in pools if shares[columns].sum() >= noise.LEAST]

    def _hold(self, columns: list[int]) -> Held:
        """One group goes by the others of its op, if it has two. All else goes by the drift."""
        op = self.ops[columns[0]]
        peers = [column for column in self._by_op.get(op, ()) if column != columns[0]]
        if len(columns) == 1 and len(peers) > 1:
            others, least = self._moved[:, peers], noise.AMONG_PEERS
            pace = np.median(others, axis=1).clip(-self.bound, self.bound)
        else:
            others = self._votes[:, [own != op for own in self._by_op]]
            least, pace = noise.AMONG_OPS, self.drift
        blur = max(self.blur[columns].sum(), NO_TIME_US)
        times = np.maximum(self.times[:, columns].sum(axis=1), blur)
        return Held(
            columns=columns,
            values=np.log(times) - self._learn_following(np.log(times), pace) * pace,
            pace=pace,
            others=others,
            assumed=np.hypot(noise.LAYOUT, noise.WAITING * self._find_exposure(columns) ** 2),
            blur=np.log1p(blur / times),
            least=min(float(np.log(least)), self.bound),
        )

    def _find_exposure(self, columns: list[int]) -> Floats:
        """From 0 to 1 for each row: how surely even the quick runs of some groups waited for a core.

        One thread waits only when its time slice ends, but several also wait for each other.
        """
        exposure: Floats = np.minimum(self.disturbance / noise.CONTENDED, 1)
        if self.on_one_thread:
            exposure *= np.minimum(self.times[:, columns].max(axis=1) / noise.TIME_SLICE_US, 1)
        return exposure

    def _learn_following(self, values: Floats, pace: Floats) -> float:
        """How much of the pace some groups take on: some are spared, and some take twice as much.

        It is learnt from one row to the next, where a real change is one outlier and is clipped.
        Until the pace has swung by more than twice the notable, they are taken to follow it.
        """
        swings = np.diff(pace)
        if self.cut:
            swings[self.cut - 1] = 0
        beyond = np.clip(np.diff(values) - swings, -np.abs(swings), np.abs(swings))
        return float(1 + beyond @ swings / (swings @ swings + (2 * noise.NOTABLE) ** 2))
