"""Lays out a site: which pages exist, where they go and what they share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import TypeAlias
from uuid import uuid4

import msgspec

from perfsite.render import document, prose, vega
from perfsite.render.assets import Linked
from perfsite.render.errors import RenderError
from perfsite.render.pages import inputs, model, overview, recording
from perfsite.render.resources import LICENCES
from perfsite.render.theme import Theme
from perfsite.render.view import Page
from perfsite.schema import Entry, Index, Model, Note, Peaks, Recording

DEFAULT_TITLE = "Performance report"
File: TypeAlias = tuple[str, bytes]


@dataclass(frozen=True, slots=True)
class Site:
    title: str
    theme: Path | None
    build: str  # keeps a process from reusing a theme that it loaded for an earlier build


@dataclass(frozen=True, slots=True)
class Job:
    """All that one recording's or model's page needs, so that any process can render it."""

    site: Site
    entry: Entry
    is_model: bool
    document: bytes
    notes: list[Note]
    peaks: list[Peaks]

    @property
    def path(self) -> str:
        return self.entry.data.removesuffix(".json") + ".html"


@dataclass(frozen=True, slots=True)
class Plan:
    site: Site
    index: Index
    jobs: list[Job]


@dataclass(frozen=True, slots=True)
class Rendered:
    files: list[File]
    card: overview.Card


def plan(index: Index, documents: Mapping[str, bytes], theme: Path | None) -> Plan:
    site = Site(index.title or DEFAULT_TITLE, theme, uuid4().hex)
    jobs = [
        Job(
            site,
            entry,
            is_model,
            documents[entry.data],
            _notes_beside(entry, index.notes),
            index.peaks,
        )
        for is_model, entries in ((False, index.recordings), (True, index.models))
        for entry in entries
    ]
    return Plan(site, index, jobs)


def shared_files(plan: Plan) -> Iterator[File]:
    theme = _theme(plan.site)
    for asset in (theme.styles, theme.scripts, vega.bundle()):
        yield asset.path, asset.content
    yield "assets/licences.txt", LICENCES.read_bytes()
    yield ".nojekyll", b""


def entry_page(job: Job) -> Rendered:
    title = job.entry.title or job.entry.id
    doc: Recording | Model
    try:
        if job.is_model:
            page = model.page(title, doc := msgspec.json.decode(job.document, type=Model))
        else:
            page = recording.page(
                title, doc := msgspec.json.decode(job.document, type=Recording), job.peaks
            )
    except (LookupError, ValueError, ArithmeticError) as error:
        raise RenderError(
            f"{job.entry.id}: its intermediate JSON cannot be drawn ({type(error).__name__}: {error}). "
            "Run perfsite analyze again, or exclude the file."
        ) from error
    page.context |= {"entry": job.entry, "notes": _rendered(job.notes)}
    return Rendered(_files(job.site, job.path, page), overview.card(job.entry, job.path, doc))


def other_pages(plan: Plan, cards: list[overview.Card]) -> Iterator[File]:
    """The front page comes last, so it never links to a page that is not there yet."""
    site, index = plan.site, plan.index
    topics = prose.texts("help")
    for name, text in topics.items():
        rules = list(prose.texts("rules").values()) if name == "findings" else []
        context = {
            "text": text,
            "topics": sorted(topics.values(), key=lambda t: t.name != "index"),
            "rules": rules,
        }
        yield from _files(site, f"help/{name}.html", Page("help.html", text.title, dict(context)))
    yield from _files(
        site, "inputs.html", inputs.page(index, ((job.entry, job.path) for job in plan.jobs))
    )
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
