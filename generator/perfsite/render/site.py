"""Lays out a site: which pages exist, where they go and what they share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import TypeAlias
from uuid import uuid4

from perfsite.render import document, prose, vega
from perfsite.render.assets import Linked
from perfsite.render.pages import inputs, model, operators, overview, recording
from perfsite.render.resources import LICENCES
from perfsite.render.theme import Theme
from perfsite.render.view import Page
from perfsite.schema import Entry, Index, Model, Note, Peaks, Recording
from perfsite.schema.op_stats import OpTable

DEFAULT_TITLE = "Performance report"
OPERATORS = "operators.html"
File: TypeAlias = tuple[str, bytes]
Link: TypeAlias = tuple[str, str]  # a title, and a path in the site


@dataclass(frozen=True, slots=True)
class Site:
    title: str
    theme: Path | None
    build: str  # keeps a process from reusing a theme that it loaded for an earlier build


@dataclass(slots=True)
class Job:
    """All that one page needs, so that any process can render it.

    With both documents, the page is the model's with that recording's time drawn on it.
    """

    site: Site
    entry: Entry
    path: str
    notes: list[Note]
    model: bytes = b""
    recording: bytes = b""
    is_listed: bool = True  # False for a model's pages under its other recordings
    partner: Link | None = None  # a recording's source graph, or the recording drawn on a model
    siblings: list[Link] = field(default_factory=list)  # the model under each of its recordings
    optimized_for: list[Link] = field(default_factory=list)
    peaks: list[Peaks] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Plan:
    site: Site
    index: Index
    jobs: list[Job]


@dataclass(frozen=True, slots=True)
class Rendered:
    files: list[File]
    card: overview.Card | None


def plan(index: Index, documents: Mapping[str, bytes], theme: Path | None) -> Plan:
    site = Site(index.title or DEFAULT_TITLE, theme, uuid4().hex)
    recordings = {
        entry.id: Job(
            site,
            entry,
            _path(entry),
            _notes_beside(entry, index.notes),
            recording=documents[entry.data],
            peaks=index.peaks,
        )
        for entry in index.recordings
    }
    jobs = list(recordings.values())
    for entry in index.models:
        notes, content = _notes_beside(entry, index.notes), documents[entry.data]
        main = Job(site, entry, _path(entry), notes, content)
        main.optimized_for = [
            _link(job) for job in recordings.values() if job.entry.optimized == entry.id
        ]
        jobs.append(main)
        for run in (job for job in recordings.values() if job.entry.model == entry.id):
            view = main
            if run.entry.id != entry.recording:
                path = run.path.replace("recordings/", "models/", 1)
                jobs.append(
                    view := Job(
                        site, entry, path, notes, content, is_listed=False, siblings=main.siblings
                    )
                )
            view.recording, view.partner = run.recording, _link(run)
            run.partner = _own_copy(entry, run.entry) or _link(view)[0], view.path
            main.siblings.append((_link(run)[0], view.path))
    return Plan(site, index, jobs)


def _path(entry: Entry) -> str:
    return entry.data.removesuffix(".json") + ".html"


def _own_copy(model: Entry, recording: Entry) -> str | None:
    """Of identical files, a recording's page names the one beside it."""
    folder = PurePosixPath(recording.id).parent
    return next((path for path in model.sources[1:] if PurePosixPath(path).parent == folder), None)


def _link(job: Job) -> Link:
    return job.entry.title or job.entry.id, job.path


def shared_files(plan: Plan) -> Iterator[File]:
    theme = _theme(plan.site)
    for asset in (theme.styles, theme.scripts, vega.bundle()):
        yield asset.path, asset.content
    yield "assets/licences.txt", LICENCES.read_bytes()
    yield ".nojekyll", b""


def entry_page(job: Job, doc: Recording | Model, drawn: Recording | None) -> Rendered:
    """`drawn` is the recording that has been laid over a model."""
    title, href = _link(job)[0], f"../{job.partner[1]}" if job.partner else None
    if isinstance(doc, Recording):
        page = recording.page(title, doc, job.peaks, href)
    else:
        page = model.page(
            title,
            doc,
            model.Measured(drawn, drawn.source, href) if drawn and drawn.source and href else None,
        )
    page.context |= {
        "entry": job.entry,
        "notes": _rendered(job.notes),
        "partner": job.partner,
        "siblings": job.siblings,
        "optimized_for": job.optimized_for,
    }
    card = overview.card(job.entry, job.path, doc) if job.is_listed else None
    return Rendered(_files(job.site, job.path, page), card)


def undrawn_page(job: Job, message: str) -> Rendered:
    page = Page("undrawn.html", _link(job)[0], {"message": message, "entry": job.entry})
    return Rendered(_files(job.site, job.path, page), None)


def other_pages(plan: Plan, cards: list[overview.Card], op_tables: list[OpTable]) -> Iterator[File]:
    """The front page comes last, so it never links to a page that is not there yet."""
    site, index = plan.site, plan.index
    topics = prose.texts("help")
    for name, text in topics.items():
        context: dict[str, object] = {
            "text": text,
            "topics": sorted(topics.values(), key=lambda topic: topic.name != "index"),
            "rules": list(prose.texts("rules").values()) if name == "findings" else [],
        }
        yield from _files(site, f"help/{name}.html", Page("help.html", text.title, context))
    listed = [(job.entry, job.path) for job in plan.jobs if job.is_listed]
    yield from _files(
        site, OPERATORS, operators.page(op_tables, {entry.id: path for entry, path in listed})
    )
    listed += [(entry, OPERATORS) for entry in index.op_counts]
    yield from _files(site, "inputs.html", inputs.page(index, listed))
    front = overview.page(site.title, index, cards)
    placed = {note.path for job in plan.jobs for note in job.notes}
    front.context["notes"] = _rendered(
        [n for n in index.notes if "/" not in n.path or n.path not in placed]
    )
    yield from _files(site, "index.html", front)


def _files(site: Site, path: str, page: Page) -> list[File]:
    root = "../" * path.count("/")
    html, data = document.render(
        page, _theme(site), Linked(root), document.Place(site.title, root, path)
    )
    return [*([(data.path, data.content)] if data else []), (path, html)]


@lru_cache(maxsize=1)
def _theme(site: Site) -> Theme:
    return Theme(site.theme)


def _notes_beside(entry: Entry, notes: list[Note]) -> list[Note]:
    """Those in the folder of one of its files, else the nearest above, short of the top."""
    own = {PurePosixPath(source).parent for source in entry.sources}
    for folders in (own, *({folder} for folder in PurePosixPath(entry.id).parents[1:-1])):
        if found := [note for note in notes if PurePosixPath(note.path).parent in folders]:
            return found
    return []


def _rendered(notes: list[Note]) -> list[prose.Text]:
    return [prose.Text(note.path, note.path, prose.note(note.markdown)) for note in notes]
