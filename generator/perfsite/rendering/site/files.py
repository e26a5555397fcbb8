"""Turns a site's plan into its files."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from perfsite.rendering.pages import inputs, operators, overview
from perfsite.rendering.sections.cards import Card
from perfsite.rendering.site import assets, badge, document, prose
from perfsite.rendering.site.plan import Job, Site, SitePlan
from perfsite.rendering.site.resources import LICENCES
from perfsite.rendering.site.theme import Theme
from perfsite.rendering.view import Chart, Page
from perfsite.schema import Note
from perfsite.schema.document import Document
from perfsite.schema.gates import GateReport
from perfsite.schema.op_stats import OpTable

OPERATORS = "operators.html"

File: TypeAlias = tuple[str, Document]


class OperatorsJob(NamedTuple):
    """All that the page of operators needs."""

    site: Site
    tables: list[OpTable]
    hrefs: dict[str, str]
    kin: dict[str, str]


def shared_files(site: Site) -> list[File]:
    """What does not depend on the inputs."""
    theme, topics = _theme(site), prose.texts("help")
    shared = theme.styles, theme.scripts, assets.read_vega()
    files = [(asset.path, Document(asset.content)) for asset in shared]
    files += [
        ("assets/licences.txt", Document(LICENCES.read_bytes())),
        (".nojekyll", Document(b"")),
    ]
    for name, text in topics.items():
        ordered = sorted(topics.values(), key=lambda topic: topic.name != "index")
        rules = list(prose.texts("rules").values()) if name == "findings" else []
        page = Page("help.html", text.title, {"text": text, "topics": ordered, "rules": rules})
        files += _files(site, f"help/{name}.html", page)
    return files


def plan_operators(plan: SitePlan, op_tables: list[OpTable]) -> OperatorsJob:
    hrefs = {job.entry.id: job.path for job in plan.jobs if job.is_listed}
    families = plan.relations.families
    kin = {name: own[0].id for own in families for member in own for name in member.ids}
    return OperatorsJob(plan.site, op_tables, hrefs, kin)


def draw_operators(job: OperatorsJob) -> list[File]:
    return _files(job.site, OPERATORS, operators.page(job.tables, job.hrefs, job.kin))


def list_front_pages(
    plan: SitePlan,
    cards: list[Card],
    news: list[tuple[str, str, str]],
    report: GateReport,
    latencies: Chart | None,
) -> Iterator[File]:
    """The front page comes last, so it never links to a page that is not there yet."""
    site, index = plan.site, plan.index
    listed = [(job.entry, job.path) for job in plan.jobs if job.is_listed]
    listed += [(entry, OPERATORS) for entry in index.op_counts]
    listed += [(entry, entry.page) for entry in index.tunings]
    yield from _files(site, "inputs.html", inputs.page(index, listed))
    if plan.relations.history or report.compares or index.budgets:
        yield "badge.svg", Document(badge.draw(plan.relations.history, report))
    front = overview.page(site.title, index, cards, plan.relations, plan.paths, report, latencies)
    placed = {note.path for job in plan.jobs for note in job.notes}
    notes = [note for note in index.notes if "/" not in note.path or note.path not in placed]
    front.variables.update(notes=_rendered(notes), news=news)
    yield from _files(site, "index.html", front)


def finish(job: Job, views: Iterable[Page]) -> list[File]:
    """Gives each view of a page its links and notes, and renders them one at a time."""
    around = {
        "entry": job.entry,
        "related": job.related,
        "within": job.within,
        "partner": job.partner,
        "siblings": job.siblings,
        "optimized_for": job.optimized_for,
        "notes": _rendered(job.notes),
    }
    placed = (
        replace(v, variables=v.variables | around, tables=v.tables | job.tables) for v in views
    )
    return _files(job.site, job.path, next(placed), placed)


def _files(site: Site, path: str, page: Page, others: Iterable[Page] = ()) -> list[File]:
    place = document.Address(site.title, "../" * path.count("/"), path)
    html, data = document.render(page, _theme(site), place, others)
    return [*((script.path, Document(script.content)) for script in data), (path, Document(html))]


@lru_cache(maxsize=1)
def _theme(site: Site) -> Theme:
    return Theme(site.theme)


def _rendered(notes: list[Note]) -> list[prose.Text]:
    return [prose.Text(note.path, note.path, prose.note(note.markdown)) for note in notes]
