"""Sorts the benchmarks of all builds into series, by the rule that pairs a candidate with its baseline."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache

import msgspec

from perfsite.relate.groups import likeness
from perfsite.relate.history.groups import Layout, revive
from perfsite.relate.match import conditions, families, matching
from perfsite.relate.match.matching import Version
from perfsite.relate.match.names import make_timeless
from perfsite.schema import Entry
from perfsite.schema.benchmark import Benchmark, Outline
from perfsite.schema.builds import Build, KeptBenchmark, KeptNode
from perfsite.schema.common import group_by
from perfsite.schema.relations import Trend


@dataclass(slots=True, eq=False)
class Followed:
    """One series: the builds that have it, and what each kept."""

    builds: list[int] = field(default_factory=list)
    benchmarks: list[KeptBenchmark] = field(default_factory=list)
    layouts: list[Layout] = field(default_factory=list)
    trend: Trend = field(init=False, repr=False)  # once its course is described

    @property
    def last(self) -> KeptBenchmark:
        return self.benchmarks[-1]

    def select(self, rows: slice) -> "Followed":
        return Followed(self.builds[rows], self.benchmarks[rows], self.layouts[rows])


def follow(builds: Sequence[Build]) -> list[Followed]:
    """Each build's benchmarks meet the last of each series, however long ago that ran."""
    found: list[Followed] = []
    decode = cache(lambda nodes: msgspec.json.decode(nodes, type=list[KeptNode]))
    last: tuple[list[Hashable], list[Followed]] = [], []
    for number, build in enumerate(builds):
        layouts = [decode(bytes(own.nodes)) for own in build.benchmarks]
        outline = list(map(_outline, build.benchmarks))
        if outline != last[0]:  # most builds are laid out like the one before
            chosen = _match(found, build.benchmarks, layouts)
            found += [own for own in chosen if not own.builds]
            last = outline, chosen
        for series, benchmark, layout in zip(last[1], build.benchmarks, layouts, strict=True):
            series.builds.append(number)
            series.benchmarks.append(benchmark)
            series.layouts.append(layout)
    for series in found:
        _settle_kinds(series.benchmarks)
    return found


def _settle_kinds(benchmarks: list[KeptBenchmark]) -> None:
    """Builds that do not say whether they were profiled are taken to be like the next that does."""
    profiled = not benchmarks[-1].on_device  # a GPU's runtime times its latency apart
    for own in reversed(benchmarks):
        if own.profiled is None:
            own.profiled = profiled or own.unprofiled_us is not None
        profiled = own.profiled


def _outline(own: KeptBenchmark) -> Hashable:
    return make_timeless(own.places[0].id), own.graph, _list_conditions(own)


def _list_conditions(own: KeptBenchmark) -> Hashable:
    return own.scenario, tuple(own.job.items()), tuple(own.conditions.items())


def _are_alike(one: KeptBenchmark, other: KeptBenchmark) -> bool:
    """Whether one job ran both, under the same conditions."""
    is_same_job = (one.scenario, one.job) == (other.scenario, other.job)
    return is_same_job and not conditions.compare(one.conditions, other.conditions)


def merge(earlier: list[KeptBenchmark], later: list[KeptBenchmark]) -> list[KeptBenchmark]:
    """Adds a run to its build: jobs join each other, and a rerun replaces what it measured well."""
    merged, free = list(earlier), list(range(len(earlier)))
    for own in later:
        again = [at for at in free if _is_rerun(own, earlier[at])]
        if not again:
            merged.append(own)
            continue
        at = max(again, key=lambda at: earlier[at].places[0].id == own.places[0].id)
        free.remove(at)
        if earlier[at].damaged or not own.damaged:
            merged[at] = own
    return merged


def _is_rerun(own: KeptBenchmark, earlier: KeptBenchmark) -> bool:
    """A runtime gives every profile one name but for its time, so there the model decides."""
    if not _are_alike(own, earlier) or own.rank != earlier.rank:
        return False
    if {place.id for place in own.places} & {place.id for place in earlier.places}:
        return True
    if list_paths(own).isdisjoint(list_paths(earlier)):
        return False
    layouts = (msgspec.json.decode(side.nodes, type=list[KeptNode]) for side in (own, earlier))
    return families.are_kin(*map(_revive, (own, earlier), layouts))


def list_paths(own: KeptBenchmark) -> set[str]:
    """The files of all its repeats, without their timestamps."""
    return {make_timeless(path) for place in own.places for path in place.sources}


def _match(
    known: list[Followed], benchmarks: list[KeptBenchmark], layouts: list[Layout]
) -> list[Followed]:
    """A series for each benchmark. One that meets none starts its own."""
    chosen = [Followed() for _ in benchmarks]
    free = sorted(known, key=lambda series: series.builds[-1])
    by_conditions = group_by(range(len(benchmarks)), lambda at: _list_conditions(benchmarks[at]))
    for places in by_conditions.values():
        alike = [own for own in free if _are_alike(own.last, benchmarks[places[0]])]
        # Of two that ran under one path, only the later can be told from the other.
        latest = {own.last.places[0].id: own for own in alike}
        old = [_revive(own.last, own.layouts[-1]) for own in latest.values()]
        new = {at: _revive(benchmarks[at], layouts[at]) for at in places}
        for identity, at in _pair(old, new).items():
            chosen[at] = latest[identity]
            free.remove(chosen[at])
    return chosen


def _pair(old: list[Benchmark], new: dict[int, Benchmark]) -> dict[str, int]:
    """One to one, those of one path first. Under another path it must be the same model."""
    chosen = matching.match(Version("", old), Version("", list(new.values())))
    pairs = {at: (chosen[own.id], own) for at, own in new.items() if own.id in chosen}
    taken: dict[str, int] = {}
    for fits in (_share_a_path, families.are_kin):
        for at, (before, own) in pairs.items():
            if before.id not in taken and fits(before, own):
                taken[before.id] = at
    return taken


def _share_a_path(one: Benchmark, other: Benchmark) -> bool:
    return not set(map(make_timeless, one.sources)).isdisjoint(map(make_timeless, other.sources))


def _revive(own: KeptBenchmark, layout: Layout) -> Benchmark:
    """As much of a recording as pairing needs. Kernels go by their names, as nodes do."""
    weights, by_class = Counter[str](), Counter[str]()
    for node, time_us in zip(layout, own.node_us, strict=True):
        by_class[node.op_class] += round(1000 * time_us)
        for name in node.source_nodes:
            weights[name] += round(1000 * time_us / len(node.source_nodes))
    outline = Outline(
        graph=own.graph,
        rank=own.rank,
        by_class=dict(by_class),
        weights=dict(weights),
        products=likeness.count_products(map(revive, layout)),
    )
    entries = [Entry(id=place.id, sources=place.sources, data="") for place in own.places]
    return Benchmark(entries, own.title, outline)
