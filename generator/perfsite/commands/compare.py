"""perfsite compare: what changed between two sides."""

import re
from dataclasses import dataclass
from pathlib import Path

from perfsite.commands import formats
from perfsite.commands.sides import LoadedSide, load_side
from perfsite.pipeline.execution import schedule
from perfsite.pipeline.options import Options
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.pipeline.stages import relate
from perfsite.relate.match import matching, names, plan, repeats
from perfsite.relate.match.matching import Version
from perfsite.rendering import summary
from perfsite.schema import Input, naming
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.comparison import Comparison, Comparisons
from perfsite.schema.gates import GateReport
from perfsite.schema.relations import Relations
from perfsite.schema.units import plural


@dataclass(frozen=True, slots=True)
class Compared:
    report: Comparison | Comparisons  # of one pair, or of sides with several recordings
    gates: GateReport
    problems: list[Input]
    remarks: list[str]
    passages: list[summary.Passage]

    def as_markdown(self) -> str:
        return "\n".join(summary.markdown(self.passages))

    def as_lines(self) -> list[str]:
        return list(summary.text(self.passages))


def run(baseline: Path, candidate: Path, options: tuple[Options, Options]) -> Compared:
    with schedule.started(options[1]) as scheduler:
        one = load_side(baseline, options[0], scheduler)
        other = load_side(candidate, options[1], scheduler)
        old, new = _make_versions(one, other)
        found, data = Relations(new.benchmarks), other.data
        same_job = old.narrow(new)
        plan.add_version(found, same_job, new, matching.match(same_job, new))
        if not found.baselines and not found.checks:  # no pair, and no fault that explains it
            raise PerfsiteError(
                f"{baseline} holds {plural(len(old.benchmarks), 'benchmark')}, such as "
                f"{old.benchmarks[0].id}, and none has the path or the model of one in {candidate}. "
                "Name one recording a side, or lay both folders out alike."
            )
        data.index.noise = data.index.noise or one.data.index.noise
        relate.judge(found, data, options[1], scheduler)
    docs = [data.documents[own.entry.data].decode(Comparison) for own in found.outcomes]
    added, missing = ([own.id for own in side] for side in (found.added, found.missing))
    is_pair = docs and len(old.benchmarks) == len(new.benchmarks) == 1
    report = docs[0] if is_pair else Comparisons.combine(docs, added, missing)
    problems = one.problems + other.problems
    gates = relate.read_gates(options[1]).conclude(found.checks, problems)
    report.faults, report.failures = gates.list_texts("fault"), gates.failures
    title = " against ".join(naming.labels([candidate.absolute(), baseline.absolute()]))
    passages = [
        *summary.tell_gates(gates),
        *summary.tell_comparisons(report, title),
        *summary.tell_made_up(new.benchmarks),
    ]
    remarks = [*formats.list_faults(), *repeats.suggest(new.benchmarks)]
    return Compared(report, gates, problems, remarks, passages)


def _make_versions(one: LoadedSide, other: LoadedSide) -> tuple[Version, Version]:
    """Joins each side's repeats, and estimates together the latencies of those that ran in turns.

    Folders that both sides have, and that are named and not numbered, hold benchmarks of their own.
    """
    before, after = one.benchmarks, other.benchmarks
    folders = [
        {re.sub(r"\d+", "", names.folder_of(own.id)) for own in side} for side in (before, after)
    ]
    if max(map(len, folders)) == 1 or not folders[0] & folders[1]:
        before, after = _join_repeats(one), _join_repeats(other)
    both = repeats.pair_turns(before + after)
    return (
        Version("", both[: len(before)], plan.find_unusable(one.data.index.inputs)),
        Version("", both[len(before) :], plan.find_unusable(other.data.index.inputs)),
    )


def _join_repeats(side: LoadedSide) -> list[Benchmark]:
    """A side whose recordings all ran one graph is a set of repeats, unless it says otherwise."""
    index, benchmarks = side.data.index, side.benchmarks
    files = {entry.sources[0] for entry in index.recordings if entry.sources}
    work = {
        (own.outline.series, own.outline.graph, repeats.identify_work(own)) for own in benchmarks
    }
    if index.ties or index.repeats or len(files) == 1 or len(work) > 1:
        return benchmarks
    return [repeats.join(benchmarks, benchmarks)]
