"""The change of a latency between separate processes or builds, by the best evidence at hand."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from perfsite.relate.stats import Floats, noise
from perfsite.relate.stats.noise import Estimate
from perfsite.schema.measurement import Pace

NO_PROBE = Pace(probe="", probe_us=1, spread=0)


@dataclass(frozen=True, slots=True)
class Reading:
    """The latency of one process or build, and what is known of the machine that it met."""

    time_us: float
    quick_us: float  # its lower quartile, if known, in which fewer runs have waited
    spread: float  # of the logarithm of its runs' times
    disturbance: float  # the logarithm of its nodes' mean times over their least
    pace: Pace


@dataclass(frozen=True, slots=True)
class Whole:
    """The change of a latency: as measured, and as the evidence has it."""

    change: float  # a fraction
    estimate: Estimate
    evidence: Literal["rounds", "probe", "repeats", "bound"]

    @property
    def interval(self) -> tuple[float, float]:
        """The estimate's, stretched to hold the measured change, of which it is only a stand-in."""
        low, high = self.estimate.interval
        return min(low, self.change), max(high, self.change)


def assume(change: float, bound: float) -> Whole:
    """Allows for the pace by a bound alone."""
    return Whole(change, Estimate(float(np.log1p(change)), float(np.log(bound))), "bound")


def weigh(
    before: Sequence[Reading],
    after: Sequence[Reading],
    change: float,
    bound: float,
    error_rate: float,
) -> Whole:
    """Takes the pace out by a probe that both sides have, or else learns its spread from repeats."""
    probe = after[-1].pace.probe
    probed = [
        [own for own in side if probe and own.pace.probe == probe] for side in (before, after)
    ]
    if all(probed):
        one, other = (np.log([own.time_us / own.pace.probe_us for own in side]) for side in probed)
        spread = float(np.mean([own.pace.spread for side in probed for own in side]))
        # The probe follows a process no better than it follows its runs, and half of that may last.
        found = noise.weigh(one, other, np.hypot(noise.LAYOUT, spread), error_rate)
        return Whole(change, found.widen(spread / 2 + noise.LEAST), "probe")
    is_single = min(len(before), len(after)) < 2
    if is_single and len(before) + len(after) < noise.FEWEST:
        return assume(change, bound)
    one, other = (np.log([own.quick_us for own in side]) for side in (before, after))
    # A few processes can agree by luck, on a machine whose pace their own runs see change.
    assumed = np.hypot(noise.LAYOUT, np.mean([own.spread for own in (*before, *after)]))
    found = noise.weigh(one, other, assumed, error_rate)
    # A single process may have met a spell that none of the others saw, so half the bound stays.
    least = float(np.log(bound)) / 2 if is_single else 0
    found = found.widen(_compare_disturbance(before, after), least)
    return Whole(change, _limit(found, (one, other), bound), "repeats")


def _compare_disturbance(before: Sequence[Reading], after: Sequence[Reading]) -> float:
    """How much more one side waited than the other, which a busy spell does to all its processes."""
    one, other = (np.mean([own.disturbance for own in side]) for side in (before, after))
    return float(abs(other - one))


def _limit(found: Estimate, sides: tuple[Floats, Floats], bound: float) -> Estimate:
    """Two or three processes can give a wider margin than one would have got from the bound."""
    return Estimate(found.centre, min(found.margin, max(np.log(bound), *map(np.ptp, sides))))
