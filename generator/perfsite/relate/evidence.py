"""The statistics behind a verdict. docs/comparing.md gives the method and its error rates."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from perfsite.relate.subject import Floats

LEAST_CHANGE = 1.14
LEAST_SAMPLES = 5
LEAST_AVERAGED = 10  # runs behind a mean that has no samples
WILDEST_DRIFT = 4.0  # identical processes on a busy machine have differed by 3.6 times
HOT = 0.01

_SHARES = np.array([[1], [0.6], [0.85]])  # of the least change, for each row of `moves`
_P_ITERATIONS = 0.01
_P_PROCESSES = 0.005
_MANY_GROUPS = 10  # divides that level for single groups, since each is a chance to err
_LEAST_UNIFORM_CHANGE = 1.02
_FEWEST_ANCHORS = 8
_MOST_DISAGREEMENT = 0.1
_TINY_US = 1e-3

Signs = NDArray[np.int64]  # 1: slower, -1: faster, 0: neither


@dataclass(frozen=True, slots=True)
class Figures:
    """One side, with a row for each group."""

    typical: Floats
    by_process: Floats
    samples: Floats | None  # None unless there are enough
    medians: Floats | None
    averaged: bool  # `typical` is a mean of enough runs

    def pooled(self, pools: list[list[int]]) -> "Figures":
        def add(rows: Floats) -> Floats:
            return np.array([rows[pool].sum(axis=0) for pool in pools]).reshape(
                len(pools), *rows.shape[1:]
            )

        samples, medians = (
            None if rows is None else add(rows) for rows in (self.samples, self.medians)
        )
        return Figures(add(self.typical), add(self.by_process), samples, medians, self.averaged)

    @property
    def solid(self) -> bool:
        return self.averaged or self.samples is not None


@dataclass(frozen=True, slots=True)
class Drift:
    """How much slower the candidate ran the work that both sides do."""

    factor: float
    by_process: tuple[Floats, Floats]
    of_minima: float = 1
    by_iteration: tuple[Floats, Floats] | None = None


def drift(a: Figures, b: Figures, same_work: NDArray[np.bool_]) -> Drift | None:
    """None if fewer than two groups do the same work, or if they disagree about it."""
    usable = np.flatnonzero(same_work & (a.typical > 0) & (b.typical > 0))
    usable = usable[np.argsort(-a.typical[usable], kind="stable")]
    hot = int((a.typical[usable] >= HOT * a.typical.sum()).sum())
    anchors = usable[: hot if hot >= 3 else _FEWEST_ANCHORS]
    if len(anchors) < 2 or a.typical[usable].sum() < HOT * a.typical.sum():
        return None
    ratios = b.typical[anchors] / a.typical[anchors]
    paces = [
        np.median(np.maximum(side.by_process[anchors], _TINY_US) / a.typical[anchors, None], axis=0)
        for side in (a, b)
    ]
    found = Drift(float(np.median(ratios)), (paces[0], paces[1]))
    if a.samples is not None and b.samples is not None:
        x, y = (np.maximum(side[anchors], _TINY_US) for side in (a.samples, b.samples))
        usual = np.median(x, axis=1, keepdims=True)
        pace = np.median(x / usual, axis=0), np.median(y / usual, axis=0)
        ratios = np.median(y / pace[1], axis=1) / np.median(x / pace[0], axis=1)
        found = Drift(
            found.factor, found.by_process, float(np.median(y.min(axis=1) / x.min(axis=1))), pace
        )
    logs = np.log(ratios)
    return found if np.median(np.abs(logs - np.median(logs))) <= _MOST_DISAGREEMENT else None


def corrected(a: Figures, b: Figures, by: Drift | None) -> Floats:
    """The candidate's times, had its machine been as fast as the baseline's."""
    if by is None:
        return b.typical
    if by.by_iteration is None or a.samples is None or b.samples is None:
        return b.typical / by.factor
    x, y = (np.median(side, axis=1) for side in _steadied(a.samples, b.samples, by))
    return np.where((x > 0) & (y > 0), a.typical * _ratio(y, x), b.typical / by.factor)


def moves(a: Figures, b: Figures, by: Drift | None) -> Floats:
    """How far each group moved after drift, as logarithms, with a row for each statistic.

    Noise only ever adds time, so with samples the lower quartile leads, then median and minimum.
    """
    if a.samples is None or b.samples is None:
        ratios = [_ratio(corrected(a, b, by), a.typical)]
        if a.medians is not None and b.medians is not None:
            ratios.append(_ratio(b.medians, a.medians) / (by.factor if by else 1))
        return np.log(ratios)
    minima = _ratio(b.samples.min(axis=1), a.samples.min(axis=1)) / (by.of_minima if by else 1)
    x, y = (np.percentile(side, [25, 50], axis=1) for side in _steadied(a.samples, b.samples, by))
    found: Floats = np.log([*_ratio(y, x), minima])
    return found


def signs(a: Figures, b: Figures, by: Drift | None, least: Floats) -> Signs:
    """Which groups changed beyond doubt: by `least`, which is shaped like `moves`, or in every repeat."""
    moved = moves(a, b, by)
    direction = np.sign(moved[0]).astype(np.int64)
    least = least if by else np.full_like(moved, np.log(WILDEST_DRIFT))
    found: Signs = direction * (a.solid and b.solid)
    if a.samples is None or b.samples is None:
        found *= (direction * moved >= least).all(axis=0)
    else:
        found *= (direction * moved >= least * _SHARES).all(axis=0)
        x, y = _steadied(a.samples, b.samples, by)
        for row in np.flatnonzero(found):
            found[row] *= _rank_test(x[row], y[row], found[row]) < _P_ITERATIONS
    x, y = (
        (a.by_process / by.by_process[0], b.by_process / by.by_process[1])
        if by
        else (a.by_process, b.by_process)
    )
    for row in np.flatnonzero((found == 0) & (np.abs(moved[0]) >= np.log(LEAST_CHANGE))):
        found[row] = between_processes(x[row], y[row], LEAST_CHANGE, _P_PROCESSES / _MANY_GROUPS)
    return found


def rounding_us(a: Figures, b: Figures, by: Drift | None) -> float:
    """How far one node's time can seem to move only because the clock counts whole microseconds."""
    whole = [side.samples is not None and not (side.samples % 1).any() for side in (a, b)]
    return max(float(whole[0]), whole[1] / (by.factor if by else 1))


def _steadied(x: Floats, y: Floats, by: Drift | None) -> tuple[Floats, Floats]:
    return (x / by.by_iteration[0], y / by.by_iteration[1]) if by and by.by_iteration else (x, y)


def between_processes(
    x: Floats, y: Floats, least: float = _LEAST_UNIFORM_CHANGE, level: float = _P_PROCESSES
) -> int:
    """Whether one side's processes differ from the other's beyond their own spread.

    A rank test needs five a side to reach its level. Student's serves fewer, if they lie close;
    its level is halved, as latencies are not normal.
    """
    if min(len(x), len(y)) < 2:
        return 0
    ratio = max(float(np.median(y)), _TINY_US) / max(float(np.median(x)), _TINY_US)
    if not (sign := (ratio >= least) - (ratio <= 1 / least)):
        return 0
    from scipy import stats

    logs = np.log(np.maximum(y, _TINY_US)), np.log(np.maximum(x, _TINY_US))
    with warnings.catch_warnings(action="ignore"):  # about values that are all equal
        student = stats.ttest_ind(*logs, alternative="greater" if sign > 0 else "less").pvalue
    return sign * bool(student < level / 2 or _rank_test(x, y, sign) < level)


def _rank_test(x: Floats, y: Floats, sign: int) -> float:
    from scipy import stats

    return float(stats.mannwhitneyu(y, x, alternative="greater" if sign > 0 else "less").pvalue)


def _ratio(y: Floats, x: Floats) -> Floats:
    return np.maximum(y, _TINY_US) / np.maximum(x, _TINY_US)
