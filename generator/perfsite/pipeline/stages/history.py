"""Adds this run's builds to a history, follows each benchmark over it, and applies the gates."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from perfsite.pipeline import origin
from perfsite.pipeline.execution.schedule import Scheduler, Stage
from perfsite.pipeline.options import Options
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.pipeline.stages.benchmarks import estimate_seconds
from perfsite.pipeline.store import builds as store
from perfsite.relate.gates import Gates
from perfsite.relate.gates import history as gates
from perfsite.relate.history import course, reduction
from perfsite.relate.match.names import make_timeless, under
from perfsite.schema import Index
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.builds import Build, KeptBenchmark
from perfsite.schema.history import History
from perfsite.schema.relations import Relations


def sort_into_builds(pattern: str, benchmarks: Sequence[Benchmark]) -> dict[str, list[Benchmark]]:
    """The recordings of each folder that --builds names, the oldest first."""
    folders = origin.find_builds(pattern, [benchmark.id for benchmark in benchmarks])
    if not folders:
        raise PerfsiteError(
            f"No folder of recordings matches the builds {pattern}. Name folders within the input, "
            'as in "*" or "nightly/*".'
        )
    by_id = {benchmark.id: benchmark for benchmark in benchmarks}
    return {name: [by_id[path] for path in paths] for name, paths in folders.items()}


def extend(
    found: Relations, index: Index, options: Options, asked: Gates, scheduler: Scheduler
) -> None:
    """Adds the history to `found`, with what its gates say."""
    parts, remarks = store.read(options.history) if options.history else ([], [])
    folders = {"": found.inside}  # each build's benchmarks
    if index.builds:
        folders = sort_into_builds(index.builds, found.earlier + found.inside)
    repository = origin.find_repository(options) if index.builds else None
    own = [
        origin.name_folder(name, repository) if name else origin.identify(options)
        for name in folders
    ]
    shown = _fill(own, folders, scheduler)
    is_kept = bool(options.history) and options.keep and not origin.is_pull_request()
    builds = _join(parts, own) if is_kept else _place_apart(parts, own, options)
    unkept = [build.id for build in own] if options.history and not is_kept else []
    whole = course.describe(builds, index.accepted, unkept)
    count = 1 + [build.id for build in builds].index(own[-1].id)
    root, benchmarks = list(folders.items())[-1]
    added = gates.Contribution(
        course=course.describe(builds[:count], index.accepted, unkept) if builds[count:] else whole,
        jobs=[benchmark.entry.job for benchmark in benchmarks],
        benchmarks=own[-1].benchmarks,
        idle=_list_idle(root, benchmarks, set(shown.values()), index),
        is_kept=is_kept,
        is_outdated=count < len(builds),
        answers_for_all=bool(index.builds),
        has_baseline=found.has_baseline,
    )
    for followed in whole.series:
        pairs = zip(followed.builds, followed.benchmarks, strict=True)
        ids = {builds[at].id: shown[id(kept)] for at, kept in pairs if id(kept) in shown}
        found.trends.append(replace(followed.trend, benchmarks=ids))
    found.history, found.joining = whole.history, own if is_kept else []
    found.checks += gates.check(asked, added)
    found.remarks += [*remarks, *whole.remarks]


def read(folder: Path) -> History:
    """What a history's folder holds, with no build added."""
    parts, _ = store.read(folder)
    if not parts:
        raise PerfsiteError(
            f"{folder}: it holds no build. Name a site, or the folder of --history."
        )
    return course.describe(store.add_up(parts)).history


def _list_idle(
    root: str, benchmarks: list[Benchmark], timed: set[str], index: Index
) -> dict[str, str]:
    """The files of a build that gave no time and no error, by their timeless paths within it."""
    paths = [item.path for item in index.inputs if item.status == "skipped"]
    for own in benchmarks:
        if own.id not in timed and not own.outline.failed:
            paths += own.sources
    return {make_timeless(inner): path for path in paths if (inner := under(root, path))}


def _fill(
    builds: list[Build], folders: dict[str, list[Benchmark]], scheduler: Scheduler
) -> dict[int, str]:
    """Gives each build its benchmarks, reduced. Returns the id of the benchmark behind each."""
    every = [
        (build, root, benchmark)
        for build, root in zip(builds, folders, strict=True)
        for benchmark in folders[root]
        if not benchmark.outline.failed
    ]
    done = scheduler.run(_REDUCING, [(benchmark.pack(), root) for _, root, benchmark in every])
    shown = {}
    for (build, _, benchmark), content in zip(every, done, strict=True):
        for own in msgspec.json.decode(content, type=list[KeptBenchmark]):
            own.nodes = own.nodes.copy()
            build.benchmarks.append(own)
            shown[id(own)] = benchmark.id
    return shown


def _join(parts: list[Build], own: list[Build]) -> list[Build]:
    """Adds builds to the history's. One whose id is there already keeps its place."""
    latest, now = {part.id: part for part in parts}, origin.tell_time()
    number = max((part.number for part in parts), default=0)
    for build in own:
        if earlier := latest.get(build.id):
            build.number, build.revision = earlier.number, earlier.revision + 1
            build.date = build.date or earlier.date
        else:
            build.number = number = number + 1
            build.date = build.date or now
    return store.add_up([*parts, *own])


def _place_apart(parts: list[Build], own: list[Build], options: Options) -> list[Build]:
    """Sets builds that do not join after the history's, or where --date says. They hide none."""
    kept = store.add_up(parts)
    for build in own:
        if any(other.id == build.id for other in kept):
            build.id += " (not kept)"
    date = store.parse_date(options.date)
    before = [b for b in kept if not options.date or store.parse_date(b.date) <= date]
    return [*before, *own, *kept[len(before) :]]


def _reduce(task: tuple[Benchmark, str]) -> bytes:
    return msgspec.json.encode(reduction.reduce(*task))


_REDUCING = Stage[tuple[Benchmark, str], bytes](
    "Reducing",
    _reduce,
    lambda task: 1.5 * estimate_seconds(*task[0].documents),
    quiet=True,
)
