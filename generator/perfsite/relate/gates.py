"""The checks that CI can ask for. Each gives a sentence for every failure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from perfsite.relate import pairs
from perfsite.schema import Limit
from perfsite.schema.comparison import Comparison
from perfsite.schema.relations import Unit
from perfsite.schema.units import change, duration


@dataclass(frozen=True, slots=True)
class Gates:
    fail_on_regression: bool = False
    max_slowdown: float | None = None  # percent


def failures(gates: Gates, comparisons: Sequence[Comparison]) -> Iterator[str]:
    for doc in comparisons:
        if gates.fail_on_regression and doc.verdict == "regressed":
            yield f"{doc.candidate.title} regressed: {doc.reason}"
        if gates.max_slowdown is None:
            continue
        if (
            doc.latency_change is not None
            and round(100 * doc.latency_change, 6) > gates.max_slowdown
        ):
            yield (
                f"{doc.candidate.title}: median latency changed by {change(doc.latency_change)}, "
                f"over the {gates.max_slowdown:g}% allowed."
            )
    if (
        gates.max_slowdown is not None
        and comparisons
        and all(d.latency_change is None for d in comparisons)
    ):
        yield "--max-slowdown cannot be checked: no pair has a measured latency on both sides."


def over_budget(budgets: Sequence[Limit], units: Sequence[Unit]) -> Iterator[str]:
    """A budget that cannot be checked fails, so that a renamed file does not pass unseen."""
    for budget in budgets:
        if not (found := pairs.named(budget.recordings, units)):
            yield f"The budget for {budget.recordings} matches no recording."
        for unit in found:
            stats = (brief.unprofiled or brief.latency for brief in unit.briefs)
            values = [v for s in stats if s and (v := getattr(s, budget.statistic)) is not None]
            limit = f"its budget of {duration(budget.latency_us)}"
            if not values:
                yield f"{unit.title} has no {budget.statistic} latency to hold against {limit}."
            elif median(values) > budget.latency_us:
                yield f"{unit.title}: {budget.statistic} latency is {duration(median(values))}, over {limit}."
