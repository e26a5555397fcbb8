"""The commands that compare what they are given and write no folder: compare and correlate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from perfsite.pipeline import comparing, loading, naming, output, schedule
from perfsite.pipeline.data import Data
from perfsite.pipeline.options import Options
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.relate import gates, pairs
from perfsite.schema import Input
from perfsite.schema.comparison import Comparison, Comparisons
from perfsite.schema.relations import Unit
from perfsite.schema.units import plural


@dataclass(frozen=True, slots=True)
class Loaded:
    data: Data
    units: list[Unit]
    problems: list[Input]  # with the path as the user would know it


def compare(
    baseline: Path, candidate: Path, options: tuple[Options, Options]
) -> tuple[Comparison | Comparisons, list[Input]]:
    """One pair gives its comparison, and sides with several recordings all of theirs."""
    with schedule.started(options[1]) as scheduler:
        one = _load(baseline, options[0], scheduler, folder_repeats=True)
        other = _load(candidate, options[1], scheduler, folder_repeats=True)
        paired = _paired(baseline, one, candidate, other)
        tasks = [(comparing.pack(one.data, a), comparing.pack(other.data, b)) for a, b in paired]
        done = scheduler.run(comparing.COMPARING, tasks)
    docs = [msgspec.json.decode(item.document, type=Comparison) for item in done]
    report: Comparison | Comparisons = docs[0]
    if len(one.units) + len(other.units) > 2:
        used = [{unit.id for unit in side} for side in zip(*paired, strict=True)]
        added = [unit.id for unit in other.units if unit.id not in used[1]]
        report = Comparisons.of(
            docs, added, [unit.id for unit in one.units if unit.id not in used[0]]
        )
    budgets = gates.over_budget(other.data.index.budgets, other.units)
    report.failures = [*comparing.failures(docs, options[1]), *budgets]
    return report, one.problems + other.problems


def _paired(baseline: Path, one: Loaded, candidate: Path, other: Loaded) -> list[tuple[Unit, Unit]]:
    theirs = {unit.id: unit for unit in one.units}
    paired = [(theirs[unit.id], unit) for unit in other.units if unit.id in theirs]
    if not paired and len(one.units) == 1:
        paired = [(one.units[0], unit) for unit in other.units]
    if not paired:
        raise PerfsiteError(
            f"{baseline} holds {plural(len(one.units), 'different recording')}, such as "
            f"{one.units[0].id}, and none has the path of one in {candidate}. Name one recording "
            "a side, or lay both folders out alike."
        )
    return paired


def correlate(
    paths: Sequence[Path], options: Sequence[Options], target: Path
) -> tuple[list[Comparison], list[Input]]:
    """The first path is the reference. Writes the page."""
    from perfsite.render import single

    with schedule.started(options[0]) as scheduler:
        sides = [
            _load(path, own, scheduler, folder_repeats=False)
            for path, own in zip(paths, options, strict=True)
        ]
    if len(references := sides[0].units) > 1:
        names = ", ".join(unit.title for unit in references[:3])
        raise PerfsiteError(
            f"{paths[0]}: the reference is ambiguous, as it holds {len(references):,} timelines "
            f"({names}). Give one that holds a single timeline."
        )
    packed = []
    for side, label in zip(sides, naming.labels([path.absolute() for path in paths]), strict=True):
        for unit in side.units:
            title = label if len(side.units) == 1 else unit.title
            packed.append(replace(comparing.pack(side.data, unit), title=title))
    docs = [comparing.compare(packed[0], side) for side in packed[1:]]
    output.write_file(target, single.correlation(docs), [path for path in paths if path.is_file()])
    return docs, [item for side in sides for item in side.problems]


def _load(
    path: Path, options: Options, scheduler: schedule.Scheduler, folder_repeats: bool
) -> Loaded:
    """A side whose recordings all ran one graph is a set of repeats, unless it says otherwise."""
    data = loading.side(path, options, scheduler)
    index, summaries = data.index, comparing.summarise(data, scheduler)
    units = pairs.units(index, summaries, [])
    declared = index.ties or index.repeats or len({unit.brief.series for unit in units}) > 1
    one_file = len({entry.sources[0] for entry in index.recordings if entry.sources}) == 1
    if (
        folder_repeats
        and not declared
        and not one_file
        and len({u.brief.graph for u in units}) == 1
    ):
        units = [pairs.merged(units, units)]
    problems = [
        msgspec.structs.replace(item, path=str(path / item.path) if path.is_dir() else str(path))
        for item in index.inputs
        if item.status in ("partial", "failed")
    ]
    return Loaded(data, units, problems)
