"""The one rule by which each recording of a candidate meets its own in a baseline."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os.path import commonprefix
from typing import TypeAlias

from perfsite.relate.match import families, repeats
from perfsite.relate.match.names import folder_of, make_timeless, under
from perfsite.schema import Input
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.common import group_by
from perfsite.schema.gates import Check

Baselines: TypeAlias = dict[str, Benchmark]  # by the id of each candidate that has one


@dataclass(frozen=True, slots=True)
class Version:
    """All that one run of a project's benchmarks left: the baseline's, or a candidate's."""

    root: str  # what leads its paths
    benchmarks: list[Benchmark]
    unusable: list[Input] = field(default_factory=list)  # its files that failed or were skipped

    def place(self, path: str) -> str:
        return under(self.root, path) or path

    def name(self, path: str) -> str:
        """What of a path is the same in every version."""
        return make_timeless(self.place(path))

    def select(
        self, root: str, holds: Callable[[str], bool], without: Collection[str]
    ) -> "Version":
        """Keeps what has a path that `holds`, less the benchmarks with certain ids."""
        kept = [own for own in self.benchmarks if holds(own.id) and own.id not in without]
        return Version(root, kept, [item for item in self.unusable if holds(item.path)])

    def narrow(self, candidate: "Version") -> "Version":
        """Leaves out what other jobs measured, if any of it has the candidate's --label."""
        jobs = [benchmark.entry.job for benchmark in candidate.benchmarks]
        own = [benchmark for benchmark in self.benchmarks if benchmark.entry.job in jobs]
        return replace(self, benchmarks=own) if own else self

    def list_paths(self, benchmark: Benchmark) -> Iterator[str]:
        """Every file of every repeat. A file's second recording keeps its #2."""
        for entry in benchmark.entries:
            later = next(filter(None, (entry.id.partition(s)[2] for s in entry.sources)), "")
            yield from (self.place(source) + later for source in entry.sources)


def match(old: Version, new: Version) -> Baselines:
    """By path; where no path is shared at all, by model."""
    chosen = match_paths(old, new)
    # A file that failed on one side and is a recording on the other shows a like layout too.
    if chosen or _find_lost(old, new) or _find_lost(new, old):
        return chosen
    theirs = {id(benchmark) for benchmark in old.benchmarks}
    for family in families.find([*old.benchmarks, *new.benchmarks]):
        if baselines := [benchmark for benchmark in family if id(benchmark) in theirs]:
            chosen |= {u.id: find_nearest(u, baselines) for u in family if id(u) not in theirs}
    if not chosen and len(old.benchmarks) == 1:  # nothing else can be meant
        chosen = {benchmark.id: old.benchmarks[0] for benchmark in new.benchmarks}
    return chosen


def match_paths(old: Version, new: Version) -> Baselines:
    """By a file that both have, else by its name without timestamps, else as a folder's only one."""
    by_path: dict[str, list[Benchmark]] = defaultdict(list)
    by_name: dict[str, list[Benchmark]] = defaultdict(list)
    for benchmark in sorted(old.benchmarks, key=lambda benchmark: not benchmark.has_times):
        for path in old.list_paths(benchmark):
            by_path[path].append(benchmark)
            by_name[make_timeless(path)].append(benchmark)
    chosen, namesakes = Baselines(), {}
    for benchmark in new.benchmarks:
        same = [other for path in new.list_paths(benchmark) for other in by_path.get(path, ())]
        if benchmark.outline.serving:  # results are appended in any order, so their labels decide
            same = _find_like_results(benchmark, same, old, new)
        if same:
            chosen[benchmark.id] = max(same, key=lambda other: other.has_times)
        names = map(make_timeless, new.list_paths(benchmark))
        namesakes[benchmark.id] = {other.id: other for name in names for other in by_name[name]}
    _match_namesakes(new, namesakes, chosen)
    # A lone baseline is meant for all of several candidates, not for the one beside it.
    alone = _find_alone(old) if old.benchmarks[1:] or not new.benchmarks[1:] else {}
    for folder, benchmark in _find_alone(new).items():
        other = alone.get(folder)
        if other and benchmark.id not in chosen and families.are_kin(other, benchmark):
            chosen[benchmark.id] = other
    return chosen


def _find_like_results(
    own: Benchmark, same: list[Benchmark], old: Version, new: Version
) -> list[Benchmark]:
    """Those of its file that ran under its labels. In a file of one result, that one stands."""
    name = new.name(own.entry.sources[0])
    beside = [other for other in old.benchmarks if old.name(other.entry.sources[0]) == name]
    like = [other for other in beside if _ran_one_graph(other, own)]
    return [other for other in same if other in like or not beside[1:]] or like


def _match_namesakes(
    new: Version, namesakes: Mapping[str, Mapping[str, Benchmark]], chosen: Baselines
) -> None:
    """A runtime gives every profile one name but for its time, so content decides, then order."""
    taken = {other.id for other in chosen.values()}
    for fits, may_share in (
        (_ran_one_graph, False),
        (families.are_kin, False),
        (_ran_one_graph, True),  # the candidate has a repeat more
        (lambda _, benchmark: len(namesakes[benchmark.id]) == 1, False),
    ):
        for benchmark in (own for own in new.benchmarks if own.id not in chosen):
            free = (o for o in namesakes[benchmark.id].values() if may_share or o.id not in taken)
            if found := next((other for other in free if fits(other, benchmark)), None):
                chosen[benchmark.id] = found
                taken.add(found.id)


def _ran_one_graph(one: Benchmark, other: Benchmark) -> bool:
    return one.outline.graph == other.outline.graph


def _find_alone(version: Version) -> dict[str, Benchmark]:
    by_folder = group_by(
        version.benchmarks, lambda u: make_timeless(folder_of(version.place(u.id)))
    )
    return {folder: held[0] for folder, held in by_folder.items() if len(held) == 1}


def _find_lost(old: Version, new: Version) -> list[Input]:
    """The unusable files of `new` that stand where `old` has a recording."""
    names = {make_timeless(path) for own in old.benchmarks for path in old.list_paths(own)}
    return [item for item in new.unusable if new.name(item.path) in names]


def list_missing(old: Version, new: Version, chosen: Baselines) -> list[Benchmark]:
    """The baseline's benchmarks that the candidate lacks. A repeat fewer is not such a lack."""
    paths = {path for own in new.benchmarks for path in new.list_paths(own)}
    covered = [own for own in old.benchmarks if paths.intersection(old.list_paths(own))]
    present = set(map(repeats.likeness, (*covered, *chosen.values())))
    return [own for own in old.benchmarks if repeats.likeness(own) not in present]


def find_nearest(benchmark: Benchmark, baselines: Sequence[Benchmark]) -> Benchmark:
    """The one of its rank, then the one whose path ends most like its own, then of its graph."""
    parts = make_timeless(benchmark.id).split("/")[::-1]
    return max(
        baselines,
        key=lambda other: (
            other.outline.rank == benchmark.outline.rank,
            len(commonprefix([parts, make_timeless(other.id).split("/")[::-1]])),
            _ran_one_graph(other, benchmark),
        ),
    )


def list_faults(old: Version, new: Version, chosen: Baselines) -> Iterator[Check]:
    """Says what of a candidate crashed or is empty, unless it is a model or as broken in the baseline."""
    known = {old.name(i.path) for i in old.unusable if i.status == "failed"}
    lost = _find_lost(old, new)
    for item in new.unusable:
        name = new.name(item.path)
        broken = item.status == "failed" and item.kind != "onnx" and not name.endswith(".onnx")
        if item in lost or (broken and name not in known):
            cause = " ".join(item.messages[:1])
            yield Check("fault", f"{item.path} gave no recording. {cause}".strip())
    for own in new.benchmarks:
        baseline = chosen.get(own.id)
        if own.outline.failed and not (baseline and baseline.outline.failed):
            text = "the run failed, or ended before its first inference."
            yield Check("fault", f"{own.title}: {text}")
        elif baseline and baseline.has_times and not own.has_times:
            yield Check("fault", f"{own.title} has no times, where its baseline has.")
