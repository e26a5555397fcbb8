"""What is particular to comparing servers: their load, their three figures, and requests that failed."""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist

from perfsite.relate.match import conditions
from perfsite.relate.stats.noise import ERROR_RATE, NOTABLE
from perfsite.schema import Measurement
from perfsite.schema.comparison import Comparison
from perfsite.schema.units import percent

_LOAD = ("concurrency", "rate", "size")


def list_other_work(one: Measurement, other: Measurement) -> Iterator[str]:
    if not (one.serving and other.serving):
        yield "Only one of them is the result of a serving benchmark."
        return
    if one.scenario != other.scenario:
        yield f"They have no figure in common: {one.scenario} against {other.scenario}."
    before, after = (
        {name: str(doc.labels[name]) for name in _LOAD if name in doc.labels}
        for doc in (one, other)
    )
    yield from conditions.compare(before, after)
    if not one.serving.has_like_lengths(other.serving):
        yield f"The requests differ: {one.serving.lengths} against {other.serving.lengths}."


def settle(parts: list[Comparison], sides: Sequence[Measurement]) -> None:
    """Holds failed requests against the verdicts, and puts first the figure that decides.

    A gain in one figure decides over those that are open, unless one of them looks worse.
    """
    judged = [own for own in parts if not own.obstacle]
    if judged and (loss := _find_loss(*sides)):
        is_sure, reason = loss
        for own in judged:
            if own.verdict != "regressed" and (is_sure or own.verdict == "improved"):
                own.verdict = "regressed" if is_sure else "inconclusive"
                own.reason, own.advice, own.change, own.decided_by = reason, "", None, None
    looks_worse = any((own.latency_change or 0) > NOTABLE for own in parts)
    middle = ("inconclusive", "improved") if looks_worse else ("improved", "inconclusive")
    parts.sort(key=lambda own: ("regressed", *middle, "unchanged").index(own.verdict))


def _find_loss(one: Measurement, other: Measurement) -> tuple[bool, str] | None:
    """If the candidate lost more requests: whether that is beyond chance, and a sentence."""
    old, new = ([own.serving for own in doc.processes if own.serving] for doc in (one, other))
    if any(own.failed is None for own in (*old, *new)):
        before, after = (min(own.completed or 0 for own in side) for side in (old, new))
        if new[0].failed or (after < before and new[0].requests_per_second is not None):
            told = f"It completed {after:,} requests against {before:,}, so some may have failed."
            return False, told
        return None
    a, b = (sum(own.failed or 0 for own in side) for side in (old, new))
    m, n = (sum(own.requests or 0 for own in side) for side in (old, new))
    if not (m and n) or b / n <= a / m:
        return None
    pooled = (a + b) / (m + n)
    spread = math.sqrt(pooled * (1 - pooled) * (1 / m + 1 / n))
    told = f"{percent(b / n)} of its requests failed, against {percent(a / m)}. The times are of the others."
    return b / n - a / m > NormalDist().inv_cdf(1 - ERROR_RATE / 2) * spread, told
