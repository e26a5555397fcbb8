"""Lays out a site: which pages exist, where they go and what each needs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeAlias

from msgspec.structs import replace

from perfsite.rendering.pages import family, sweep, trend
from perfsite.rendering.sections import trace
from perfsite.rendering.site.resources import digest_of
from perfsite.rendering.view import Page, Table
from perfsite.schema import Entry, Finding, Index, Note
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.common import group_by
from perfsite.schema.document import Document
from perfsite.schema.relations import Outcome, Relations
from perfsite.schema.tuning import ORIGINAL

DEFAULT_TITLE = "Performance report"
_BESIDE = 4  # links to other kinds of result in one folder
_SIBLINGS = 30  # beyond that, only a model's own page lists its benchmarks
Link: TypeAlias = tuple[str, str]  # a title, and a path in the site


@dataclass(frozen=True, slots=True)
class Site:
    title: str
    theme: Path | None
    look: str  # a digest of that theme's files, so that an edit reaches every cache


@dataclass(slots=True)
class Job:
    """All that one page needs, so that any process can render it.

    With a model, the page is that model's, with the benchmark's time drawn on it.
    """

    site: Site
    entry: Entry
    path: str
    notes: list[Note] = field(default_factory=list)
    model: Document | None = None
    tuning: Document | None = None  # with it, the model is the one that was tuned
    benchmark: Benchmark | None = None
    comparisons: tuple[Document, ...] = ()  # its own, or those that `draw` is called with
    sides: tuple[str, str] | None = None  # the links to its own comparison's benchmarks
    draw: partial[Page] | None = None  # makes a page that has no document of its own
    is_listed: bool = False  # it is the own page of a benchmark or a model
    partner: Link | None = None  # a benchmark's source graph, or the benchmark drawn on a model
    siblings: list[Link] = field(default_factory=list)  # the model under each of its benchmarks
    optimized_for: list[Link] = field(default_factory=list)
    twin: str | None = None  # the page of a kernel trace's engine, or of an engine's trace
    related: list[tuple[str, Link, str]] = field(default_factory=list)  # words around a link
    parts: dict[str, str] = field(default_factory=dict)  # of a request: their pages, by folder
    findings: list[Finding] = field(default_factory=list)  # and its findings, with theirs
    within: list[tuple[str, Link, str]] = field(default_factory=list)  # the comparisons of parts
    tables: dict[str, Table] = field(default_factory=dict)  # made from other documents

    @property
    def title(self) -> str:
        return self.entry.title or self.entry.id

    @property
    def link(self) -> Link:
        return self.title, self.path


@dataclass(frozen=True, slots=True)
class SitePlan:
    site: Site
    index: Index
    jobs: list[Job]
    relations: Relations
    paths: dict[str, str]  # of the pages of benchmarks, recordings, comparisons and families, by id


def plan(
    index: Index, documents: Mapping[str, Document], relations: Relations, theme: Path | None
) -> SitePlan:
    site = Site(index.title or DEFAULT_TITLE, theme, digest_of(theme) if theme else "")
    whole = [*relations.earlier, *relations.benchmarks]
    every = [*whole, *(part for own in whole for part in own.parts.values())]
    jobs = [_plan_benchmark(site, own, index.notes) for own in every]
    recordings = {name: job for own, job in zip(every, jobs, strict=True) for name in own.ids}
    for job in jobs:
        if twin := recordings.get(job.entry.engine or job.entry.trace or ""):
            lead = "Its layers are described in" if job.entry.engine else "Its kernels are in"
            job.twin = f"../{twin.path}"
            job.related.append((lead, twin.link, "."))
    for own in whole:
        _link_parts(own, recordings)
    _link_traces(whole, recordings)
    runs = group_by(jobs, lambda job: job.entry.model)
    saved = group_by(jobs, lambda job: job.entry.optimized)
    for entry in index.models:
        notes, content = _notes_beside(entry, index.notes), documents[entry.data]
        main = Job(site, entry, entry.page, notes, content, is_listed=not entry.external)
        main.optimized_for = [job.link for job in saved.get(entry.id, ())]
        first = recordings.get(entry.recording or "")
        jobs += [main, *_plan_overlays(main, runs.get(entry.id, []), first)]
    paths = {name: job.path for name, job in recordings.items()}
    paths |= {entry.id: entry.page for entry in index.comparisons}
    jobs += _plan_sweeps(site, relations, recordings)
    jobs += _plan_trends(site, relations, recordings)
    jobs += _comparisons(site, relations, documents, paths)
    jobs += (_plan_tuning(site, entry, relations, documents, paths) for entry in index.tunings)
    _cross_link(recordings, relations, paths)
    return SitePlan(site, index, jobs, relations, paths)


def _plan_benchmark(site: Site, benchmark: Benchmark, notes: list[Note]) -> Job:
    entry = replace(benchmark.entry, title=benchmark.title, sources=benchmark.sources)
    beside = _notes_beside(entry, notes)
    return Job(site, entry, entry.page, beside, benchmark=benchmark.pack(), is_listed=True)


def _link_parts(request: Benchmark, recordings: Mapping[str, Job]) -> None:
    job = recordings[request.id]
    if request.outline.is_request:
        job.findings = request.outline.findings
    for folder, part in request.parts.items():
        job.parts[folder] = f"../{recordings[part.id].path}"
        recordings[part.id].related.append(("It is a part of", job.link, "."))


def _link_traces(benchmarks: list[Benchmark], recordings: Mapping[str, Job]) -> None:
    """Leads from a server's results to the kernel traces in their folder, and back."""
    for beside in group_by(benchmarks, lambda own: PurePosixPath(own.id).parent).values():
        results = [recordings[own.id] for own in beside if own.outline.serving]
        traces = [recordings[own.id] for own in beside if own.outline.of_kernels]
        for job in results:
            job.related += [
                ("A kernel trace lies beside it:", own.link, ".") for own in traces[:_BESIDE]
            ]
        for job in traces:
            job.related += [
                ("A serving result lies beside it:", own.link, ".") for own in results[:_BESIDE]
            ]


def _plan_overlays(main: Job, runs: list[Job], first: Job | None) -> Iterator[Job]:
    """A model's page for each benchmark that ran it. The `first` is drawn on its `main` page."""
    for run in runs:
        view = main
        if run is not first:
            view = Job(main.site, main.entry, _moved(run.path, "models"), main.notes, main.model)
            is_short = len(runs) <= _SIBLINGS
            view.siblings = main.siblings if is_short else [("the list of all", main.path)]
            yield view
        main.siblings.append((run.title, view.path))
        view.benchmark, view.partner = run.benchmark, run.link
        run.partner = _own_copy(main.entry, run.entry) or main.title, view.path


def _plan_sweeps(site: Site, relations: Relations, recordings: Mapping[str, Job]) -> Iterator[Job]:
    for entry, own in relations.sweeps:
        members = [recordings[point.recordings[0]] for point in own.points]
        for job in members:
            job.related.append(("It is a point of", ("a sweep", entry.page), "."))
        paths = {job.entry.id: job.path for job in members}
        draw = partial(sweep.page, entry.title or entry.id, own, paths)
        yield Job(site, entry, entry.page, draw=draw)


def _plan_tuning(
    site: Site,
    entry: Entry,
    relations: Relations,
    documents: Mapping[str, Document],
    paths: Mapping[str, str],
) -> Job:
    job = Job(site, entry, entry.page, tuning=documents[entry.data])
    folder = PurePosixPath(entry.id).with_name(ORIGINAL)
    for own in relations.benchmarks:
        if PurePosixPath(own.id).parent == folder:
            job.model = own.model
            proofs = [o.entry.page for o in relations.outcomes if o.baseline.id == own.id]
            link = (
                ("the two side by side", proofs[0])
                if proofs
                else ("the original's own page", paths[own.id])
            )
            job.related.append(("See", link, "."))
    return job


def _plan_trends(site: Site, relations: Relations, recordings: Mapping[str, Job]) -> Iterator[Job]:
    builds = relations.history.builds if relations.history else []
    for own in relations.trends:
        series = own.series
        for build, identity in own.benchmarks.items():
            lead = f"It is build {build} in the trend of"
            recordings[identity].related.append((lead, (series.title, series.page), "."))
        paths = {build: recordings[identity].path for build, identity in own.benchmarks.items()}
        entry = Entry(id=series.id, sources=[], data="history.json", title=series.title)
        yield Job(site, entry, series.page, draw=partial(trend.page, own, builds, paths))


def _comparisons(
    site: Site, relations: Relations, documents: Mapping[str, Document], paths: dict[str, str]
) -> Iterator[Job]:
    """Adds the families' pages to `paths`."""
    by_baseline = group_by(relations.outcomes, lambda outcome: outcome.baseline.id)
    inner = {identity: f"../{path}" for identity, path in paths.items()}
    for identity, outcomes in by_baseline.items():
        baseline, others = outcomes[0].baseline, []
        if len(outcomes) > 1:
            path = paths[f"family:{identity}"] = _moved(paths[identity], "families")
            drawn = outcomes[: family.MOST_TARGETS] if baseline.outline.of_kernels else []
            docs = tuple(documents[outcome.entry.data] for outcome in drawn)
            tables, latencies = family.prepare(outcomes, inner)
            draw = partial(family.page, baseline.title, family.is_race(outcomes), latencies)
            yield Job(site, baseline.entry, path, draw=draw, comparisons=docs, tables=tables)
            others = [("See", (f"all {len(outcomes) + 1:,} side by side", path), ".")]
        for outcome in outcomes:
            job = _plan_comparison(site, outcome, documents, inner)
            job.related = others
            for own in relations.within.get(outcome.candidate.id, ()):
                yield (part := _plan_comparison(site, own, documents, inner))
                part.related = [("It is a part of", job.link, ".")]
                name = (own.candidate if outcome.candidate.parts else own.baseline).title
                told = f": {own.summary.verdict}, {own.summary.headline}."
                job.within.append(("Within", (name.rpartition("/")[2], part.path), told))
            yield job


def _plan_comparison(
    site: Site, outcome: Outcome, documents: Mapping[str, Document], links: dict[str, str]
) -> Job:
    entry, hrefs = outcome.entry, (links[outcome.baseline.id], links[outcome.candidate.id])
    job = Job(site, entry, entry.page, comparisons=(documents[entry.data],), sides=hrefs)
    job.tables["members"] = family.members([outcome], links | {entry.id: hrefs[1]})
    return job


def _cross_link(
    recordings: Mapping[str, Job], relations: Relations, paths: Mapping[str, str]
) -> None:
    seen = set()
    for outcome in relations.outcomes:
        baseline, path, doc = outcome.baseline, paths[outcome.entry.id], outcome.summary
        told = f": {doc.verdict}" + (f", for {doc.scenario}." if doc.scenarios[1:] else ".")
        recordings[outcome.candidate.id].related.append(("Against", (baseline.title, path), told))
        if baseline.id not in seen:
            several = paths.get(f"family:{baseline.id}")
            target = ("several others", several) if several else (outcome.candidate.title, path)
            recordings[baseline.id].related.append(("It is the baseline of", target, "."))
        seen.add(baseline.id)
    for job in relations.jobs:
        members = [(benchmark, f"../{paths[benchmark.id]}") for benchmark in job]
        for benchmark in job:
            recordings[benchmark.id].tables["ranks"] = trace.ranks(members, benchmark.id)


def _moved(path: str, folder: str) -> str:
    return f"{folder}/{path.partition('/')[2]}"


def _own_copy(model: Entry, recording: Entry) -> str | None:
    """Of identical files, a recording's page names the one beside it."""
    folder = PurePosixPath(recording.id).parent
    return next((path for path in model.sources[1:] if PurePosixPath(path).parent == folder), None)


def _notes_beside(entry: Entry, notes: list[Note]) -> list[Note]:
    """Those in the folder of one of its files, else the nearest above, short of the top."""
    own = {PurePosixPath(source).parent for source in entry.sources}
    for folders in (own, *({folder} for folder in PurePosixPath(entry.id).parents[1:-1])):
        if found := [note for note in notes if PurePosixPath(note.path).parent in folders]:
            return found
    return []
