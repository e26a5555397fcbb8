"""Joins recordings into benchmarks, and sorts the ranks of distributed jobs."""

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from os.path import commonprefix

from perfsite.relate.groups.grouping import connect
from perfsite.relate.match import parts
from perfsite.relate.match.names import folder_of, make_timeless, named
from perfsite.relate.stats import turns
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.common import group_by
from perfsite.schema.footprint import Footprint
from perfsite.schema.latency import Latency, find_middle, fit_together

_RUN_FOLDER = re.compile(r"(?:^|(?<=/))(?:run|repeat|process|trial|try)?[-_ ]?[\d*]+(?=/)", re.I)


def gather(
    alone: Sequence[Benchmark], declared: list[list[str]], remarks: list[str]
) -> list[Benchmark]:
    """Joins the processes of each perfsite record, and the declared repeats that did one work.

    The models of a function are put within its benchmark.
    """
    keys: dict[str, list[object]] = defaultdict(list)
    for own in alone:
        if own.outline.series:
            keys[own.id].append((own.outline.series, folder_of(own.id)))
    for number, patterns in enumerate(declared):
        members = [own for pattern in patterns for own in named(pattern, alone)]
        if len(set(map(identify_work, members))) > 1:
            remarks.append(
                f"[[repeats]]: {patterns[0]} holds different graphs or shapes, which are kept apart."
            )
        if not members:
            remarks.append(f"[[repeats]]: {patterns[0]} matches no recording.")
        for own in members:
            keys[own.id].append((number, identify_work(own)))
    groups = connect(keys[own.id] for own in alone)
    inner = {own.id for members in parts.find(alone).values() for own in members}
    outer = [own for own in alone if own.id not in inner]
    joined = ([alone[at] for at in members] for members in groups)
    benchmarks = [join(own, alone if own[0].id in inner else outer) for own in joined]
    return pair_turns(parts.attach(benchmarks))


def identify_work(benchmark: Benchmark) -> Hashable:
    """A library can pick other kernels in another process, so traces are taken at their word."""
    own = benchmark.outline
    return own.runtime if own.of_kernels else own.graph, *own.conditions.items()


def join(members: Sequence[Benchmark], everything: Sequence[Benchmark]) -> Benchmark:
    """Makes one benchmark of repeats. It goes by their folder if they are all that it holds."""
    if len(members) == 1:
        return members[0]
    folder = "/".join(commonprefix([own.title.split("/") for own in members]))
    inside = sum(own.title.startswith(f"{folder}/") for own in everything)
    middle = members[find_middle([own.latency.explained_us for own in members])]
    latencies = {}
    for key in middle.latencies:
        every = [own.latencies[key] for own in members if key in own.latencies]
        real = [stats for own in every for stats in own.real]
        latencies[key] = Latency(real, [stats for own in every for stats in own.profiled])
    damaged = any(own.outline.damaged for own in members)
    failed = any(own.outline.failed for own in members)
    footprint = Footprint.collect(own.outline.footprint for own in members)
    return replace(
        middle,
        entries=[entry for own in members for entry in own.entries],
        title=folder if folder and inside == len(members) else members[0].title,
        outline=replace(middle.outline, damaged=damaged, failed=failed, footprint=footprint),
        latencies=latencies,
        documents=[document for own in members for document in own.documents],
    )


def pair_turns(benchmarks: Sequence[Benchmark]) -> list[Benchmark]:
    """Estimates the latencies of the sides of turns together, so that their ratios are the rounds'."""
    timed = [(u, u.outline.turns) for u in benchmarks if u.latency.real and u.outline.turns]
    found = {}
    for members in group_by(timed, lambda item: item[1].id).values():
        members.sort(key=lambda item: item[1].place)
        # A side may be there twice, as an input and as part of a baseline.
        sides = list(group_by(members, lambda item: str(item[1].wall_us)).values())
        firsts, rounds = zip(*(copies[0] for copies in sides), strict=True)
        weighed = [turns.weigh((rounds[0].wall_us, own.wall_us)) for own in rounds[1:]]
        if not weighed or not all(weighed):
            continue
        changes = [0, *(own.change for own in weighed if own)]
        fitted = fit_together([own.latency for own in firsts], changes)
        for copies, latency in zip(sides, fitted, strict=True):
            for own, _ in copies:
                main = next(iter(own.latencies))
                found[id(own)] = replace(own, latencies=own.latencies | {main: latency})
    return [found.get(id(own), own) for own in benchmarks]


def likeness(benchmark: Benchmark) -> Hashable:
    """Equal for recordings that look like repeats: one graph, and paths that differ by a number."""
    folder, _, name = make_timeless(benchmark.id).rpartition("/")
    return benchmark.outline.graph, _RUN_FOLDER.sub("*", f"{folder}/"), re.sub(r"\d+", "*", name)


def suggest(found: Sequence[Benchmark]) -> Iterator[str]:
    """How to declare each set that looks like repeats and was not declared so."""
    single = [own for own in found if len(own.entries) == 1 and own.id in own.entry.sources]
    for members in (own for own in group_by(single, likeness).values() if len(own) > 1):
        ids = [benchmark.id for benchmark in members]
        start = commonprefix(ids).rstrip("0123456789")
        end = commonprefix([own[len(start) :][::-1] for own in ids])[::-1].lstrip("0123456789")
        pattern = json.dumps(f"{start}*{end}", ensure_ascii=False)
        yield (
            f"{len(ids):,} recordings, from {ids[0]} on, look alike, and are judged one by one. "
            f"If they are repeats, write [[repeats]] and then recordings = {pattern} in perfsite.toml."
        )


def jobs(found: Sequence[Benchmark]) -> list[list[Benchmark]]:
    """The ranks of each distributed job: traces in one folder, of one world size, each rank once."""
    ranks = [own for own in found if own.outline.rank is not None]
    by_place = group_by(ranks, lambda own: (folder_of(own.id), own.outline.world_size))
    lone: dict[tuple[str, int | None], list[Benchmark]] = defaultdict(list)
    for (folder, size), members in by_place.items():  # or each in a folder of its own
        lone[folder_of(folder), size] += members if len(members) == 1 else []
    found_jobs = filter(are_ranks, (*by_place.values(), *lone.values()))
    return [sorted(job, key=lambda own: own.outline.rank or 0) for job in found_jobs]


def are_ranks(members: Sequence[Benchmark]) -> bool:
    """Whether they are several, and each has a rank of its own."""
    return 1 < len(members) == len({own.outline.rank for own in members})
