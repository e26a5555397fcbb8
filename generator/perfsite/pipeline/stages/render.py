"""Renders documents into a site's files, with one task for each page."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from perfsite.pipeline.execution.schedule import Scheduler, Stage
from perfsite.pipeline.store.data import Data
from perfsite.relate import op_stats, overlay
from perfsite.relate.gates import Gates
from perfsite.rendering.pages import (
    benchmark,
    comparison,
    model,
    overview,
    request,
    serving,
    tuning,
)
from perfsite.rendering.sections.cards import Card, make_card
from perfsite.rendering.site import files, plan
from perfsite.rendering.site.files import File
from perfsite.rendering.site.plan import Job
from perfsite.rendering.site.theme import RenderError
from perfsite.rendering.view import Page
from perfsite.schema import Entry, Measurement, Model, OpCounts
from perfsite.schema.comparison import Comparison
from perfsite.schema.document import encode
from perfsite.schema.gates import GateReport
from perfsite.schema.measurement import MOST_SHOWN
from perfsite.schema.model import decode_model
from perfsite.schema.relations import Relations
from perfsite.schema.tuning import Tuning

_BYTES_PER_SECOND = 12e6
_SECONDS_PER_PAGE = 0.01


@dataclass(frozen=True, slots=True)
class DrawnPage:
    files: list[File]
    card: Card | None = None
    witness: op_stats.Witness | None = None
    fault: str | None = None
    news: tuple[str, str, str] | None = None  # a line for the overview: title, link and text


def draw_site(
    data: Data, relations: Relations, theme: Path | None, gates: Gates, scheduler: Scheduler
) -> tuple[list[File], GateReport]:
    """Gives the site's files, and the report of the gates that its overview shows.

    An input whose page cannot be drawn is marked partial, which --strict then sees.
    """
    planned = plan.plan(data.index, data.documents, relations, theme)
    [found] = scheduler.run(_SHARED, [planned.site])
    cards: list[Card] = []
    news: list[tuple[str, str, str]] = []
    counted = witnesses(data, counts_only=True)
    for job, done in zip(planned.jobs, scheduler.run(_RENDERING, planned.jobs), strict=True):
        found += done.files
        cards += filter(None, [done.card])
        news += filter(None, [done.news])
        counted += filter(None, [done.witness])
        for item in data.index.inputs if done.fault else ():
            if item.path in job.entry.sources[:1]:
                item.status, item.messages = "partial", [*item.messages, done.fault or ""]
    report = gates.conclude(relations.checks, data.index.inputs)
    found += scheduler.run(_OPERATORS, [files.plan_operators(planned, op_stats.tables(counted))])[0]
    [chart] = scheduler.run(_CHARTING, [overview.list_latencies(relations.inside, planned.paths)])
    found += files.list_front_pages(planned, cards, news, report, chart)
    return list(dict(found).items()), report  # pages share scripts


def run(job: Job) -> DrawnPage:
    """A document that cannot be drawn gets a page that says so, and stops no other."""
    try:
        return _draw(job)
    except RenderError:
        raise
    except Exception as error:
        return _undrawn(job, f"{type(error).__name__}: {error}")


def _draw(job: Job) -> DrawnPage:
    compared = [doc.decode(Comparison) for doc in job.comparisons]
    if job.draw:
        return DrawnPage(files.finish(job, [job.draw(*compared)]))
    if job.tuning:
        tuned = job.tuning.decode(Tuning)
        original = decode_model(job.model) if job.model else None
        found = files.finish(job, [tuning.page(tuned, original)])
        return DrawnPage(found, news=(f"Tuning {tuned.model}", job.path, tuned.headline))
    if job.sides:
        [whole] = compared
        views = (comparison.page(job.title, whole, d, job.sides) for d in whole.parts[:MOST_SHOWN])
        return DrawnPage(files.finish(job, views))
    measured = list(job.benchmark.measure().values()) if job.benchmark else []
    href = f"../{job.partner[1]}" if job.partner else ""
    doc: Model | Measurement
    if job.benchmark and measured[0].traits.has_parts:
        doc, found = (
            measured[0],
            files.finish(job, [request.page(job.benchmark, job.findings, job.parts)]),
        )
        doc.findings = [*job.findings, *(own for own in doc.findings if own.kind == "caveat")]
        return DrawnPage(found, make_card(job.entry, job.path, doc))
    if job.benchmark and measured[0].serving:
        doc = measured[0]
        found = files.finish(job, [serving.page(job.benchmark, doc)])
    elif job.benchmark and not job.model:
        doc = measured[0]
        for own in measured[:MOST_SHOWN]:
            overlay.add_findings(own, job.benchmark.model)
        views = (benchmark.page(job.benchmark, d, href, job.twin) for d in measured[:MOST_SHOWN])
        found = files.finish(job, views)
    else:
        assert job.model
        doc, drawn = decode_model(job.model), next(iter(measured), None)
        if drawn:
            doc = overlay.measured(doc, drawn, with_times=True)
        found = files.finish(job, [model.page(job.title, doc, drawn, href)])
    if not job.is_listed:
        return DrawnPage(found)
    witness = None if job.entry.external else op_stats.witness(job.entry, doc)
    return DrawnPage(found, make_card(job.entry, job.path, doc), witness)


def _undrawn(job: Job, cause: str = "the process died, perhaps for lack of memory") -> DrawnPage:
    message = f"Its page cannot be drawn ({cause}). Try --jobs 1, or report this as a bug."
    page = Page("undrawn.html", job.title, {"message": message})
    return DrawnPage(files.finish(job, [page]), fault=message)


def _cost(job: Job) -> float:
    own = job.benchmark
    views = min(len(own.latencies), MOST_SHOWN) if own and not job.model else 1
    shown = [job.model] if job.model else own.documents[:1] if own else []
    size = sum(document.size for document in (*shown, *job.comparisons))
    return views * (_SECONDS_PER_PAGE + size / _BYTES_PER_SECOND)


def _find_kin(job: Job) -> Hashable:
    """Pages that are likely to show one graph."""
    if job.sides:
        return job.sides[0]
    return job.path.partition("/")[0], job.model or (job.benchmark and job.benchmark.model)


_RENDERING = Stage(
    "Rendering", run, _cost, on_death=_undrawn, keep=lambda _, done: not done.fault, kin=_find_kin
)
_SHARED = Stage("Help", files.shared_files, lambda _: 0, quiet=True)
_OPERATORS = Stage(
    "Operators",
    files.draw_operators,
    lambda _: 0,
    key=lambda task: (task.site, encode((task.tables, task.hrefs, task.kin))),  # sums have no bound
    quiet=True,
)
# The overview is not cached, but its chart is: a build with no change then needs no Altair.
_CHARTING = Stage("Overview", overview.draw_latencies, lambda _: 0, quiet=True)


def witnesses(data: Data, counts_only: bool) -> list[op_stats.Witness]:
    """The ops that each document counts."""
    index = data.index
    shapes: dict[type[OpCounts | Measurement | Model], list[Entry]] = {OpCounts: index.op_counts}
    if not counts_only:
        shapes |= {Measurement: index.recordings, Model: index.models}
    found = (
        op_stats.witness(entry, data.documents[entry.data].decode(shape))
        for shape, entries in shapes.items()
        for entry in entries
    )
    return list(filter(None, found))
