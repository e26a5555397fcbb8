"""From documents to a site's files. Each page is a task: decode, relate, render."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from perfsite.pipeline import schedule
from perfsite.pipeline.data import Data
from perfsite.pipeline.options import Options
from perfsite.relate import op_stats, overlay
from perfsite.render import site, site_plan
from perfsite.render.errors import RenderError
from perfsite.render.site_plan import Job
from perfsite.schema import Entry, Model, OpCounts, Recording
from perfsite.schema.comparison import Comparison
from perfsite.schema.relations import Relations

_BYTES_PER_SECOND = 8e6
_SECONDS_PER_PAGE = 0.02


@dataclass(frozen=True, slots=True)
class Done:
    rendered: site.Rendered
    witness: op_stats.Witness | None
    fault: str | None = None


def files(
    data: Data, relations: Relations, theme: Path | None, options: Options
) -> Iterator[site.File]:
    """An input whose page cannot be drawn is marked partial in the index."""
    plan = site_plan.plan(data.index, data.documents, relations, theme)
    yield from site.shared_files(plan)
    costs = [
        _SECONDS_PER_PAGE
        + (4 * len(j.model) + len(j.recording) + 4 * sum(map(len, j.comparisons)))
        / _BYTES_PER_SECOND
        for j in plan.jobs
    ]
    cards, counted = [], witnesses(data, counts_only=True)
    for job, done in zip(
        plan.jobs, schedule.run("Rendering", run, plan.jobs, costs, options, died), strict=True
    ):
        yield from done.rendered.files
        cards.append(done.rendered.card)
        counted += filter(None, [done.witness])
        for item in data.index.inputs if done.fault else ():
            if item.path in job.entry.sources[:1]:
                item.status, item.messages = "partial", [*item.messages, done.fault or ""]
    yield from site.other_pages(plan, list(filter(None, cards)), op_stats.tables(counted))


def run(job: Job) -> Done:
    """A document that cannot be drawn gets a page that says so, and stops no other."""
    try:
        if job.comparisons or job.family:
            docs = [msgspec.json.decode(doc, type=Comparison) for doc in job.comparisons]
            return Done(site.comparison_page(job, docs), None)
        recording = msgspec.json.decode(job.recording, type=Recording) if job.recording else None
        model = msgspec.json.decode(job.model, type=Model) if job.model else None
        if model and recording:
            model = overlay.measured(model, recording, with_times=True)
        doc = model or recording
        assert doc is not None
        witness = (
            op_stats.witness(job.entry, doc) if job.is_listed and not job.entry.external else None
        )
        return Done(site.entry_page(job, doc, recording), witness)
    except RenderError:
        raise
    except Exception as error:
        return _undrawn(job, f"{type(error).__name__}: {error}")


def died(job: Job) -> Done:
    return _undrawn(job, "the process died, perhaps for lack of memory")


def _undrawn(job: Job, cause: str) -> Done:
    message = f"Its page cannot be drawn ({cause}). Try --jobs 1, or report this as a bug."
    return Done(site.undrawn_page(job, message), None, message)


def witnesses(data: Data, counts_only: bool) -> list[op_stats.Witness]:
    """The ops that each document counts."""
    index = data.index
    shapes: list[tuple[Entry, type[OpCounts | Recording | Model]]]
    shapes = [(entry, OpCounts) for entry in index.op_counts]
    if not counts_only:
        shapes += [*((e, Recording) for e in index.recordings), *((e, Model) for e in index.models)]
    found = (
        op_stats.witness(e, msgspec.json.decode(data.documents[e.data], type=t)) for e, t in shapes
    )
    return list(filter(None, found))
