"""The budgets of perfsite.toml."""

from collections.abc import Iterator, Sequence

from perfsite.relate.match import names
from perfsite.schema import BenchmarkBudget
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.gates import Check
from perfsite.schema.latency import Latency
from perfsite.schema.serving import THROUGHPUT, THROUGHPUT_TOKENS
from perfsite.schema.units import duration, plural, significant, tell_latency


def check(budgets: Sequence[BenchmarkBudget], benchmarks: Sequence[Benchmark]) -> Iterator[Check]:
    """A budget that cannot be checked fails, so that a renamed file does not pass unseen."""
    for budget in budgets:
        if not (found := names.named(budget.recordings, benchmarks)):
            yield Check("failed", f"The budget for {budget.recordings} matches no recording.")
        for benchmark in found:
            yield from _check_one(benchmark, budget)


def _check_one(benchmark: Benchmark, budget: BenchmarkBudget) -> Iterator[Check]:
    title, serving = benchmark.title, benchmark.outline.serving
    if (most_us := budget.latency_us) is not None:
        latency = benchmark.latency
        if budget.scenario:
            latency = benchmark.latencies.get(budget.scenario, Latency())
        what = " ".join(filter(None, (budget.statistic, budget.scenario, "latency")))
        value = latency.find(budget.statistic)
        texts = tell_latency(value, latency.is_profiled), duration(most_us)
        yield _hold(title, what, (value, most_us), texts)
    if budget.tokens_per_second:
        yield _check_rate(benchmark, budget.tokens_per_second)
    if serving and serving.failed:
        failed = plural(serving.failed, "request")
        yield Check("failed", f"{title}: {failed} failed, which no budget allows.")
    for cost, most in budget.footprint.list_known():
        value = cost.read(benchmark.outline.footprint)
        yield _hold(title, cost.label.lower(), (value, most), (cost.show(value), cost.show(most)))


def _check_rate(benchmark: Benchmark, least: float) -> Check:
    title, serving = benchmark.title, benchmark.outline.serving
    rate = serving.tokens_per_second if serving else None
    if time_us := benchmark.latencies.get(THROUGHPUT, Latency()).us:  # over all its repeats
        rate = THROUGHPUT_TOKENS * 1e6 / time_us
    budget = f"its budget of {significant(least)}"
    if rate is None:
        return Check("failed", f"{title} has no tokens a second to hold against {budget}.")
    if rate < least:
        return Check("failed", f"{title}: {significant(rate)} tokens a second, under {budget}.")
    return Check("passed", f"{title}: {significant(rate)} tokens a second, within {budget}.")


def _hold(
    title: str, what: str, values: tuple[float | None, float], texts: tuple[str, str]
) -> Check:
    """Both pairs have what was measured, and then the budget."""
    (value, most), budget = values, f"its budget of {texts[1]}"
    if value is None:
        return Check("failed", f"{title} has no {what} to hold against {budget}.")
    if value > most:
        return Check("failed", f"{title}: {what} is {texts[0]}, over {budget}.")
    return Check("passed", f"{title}: {what} is {texts[0]}, within {budget}.")
