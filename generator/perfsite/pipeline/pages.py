"""The task behind each page of a document: decode it, relate it to others, and render it."""

from dataclasses import dataclass

import msgspec

from perfsite.pipeline.data import Data
from perfsite.relate import op_stats, overlay
from perfsite.render import site
from perfsite.render.errors import RenderError
from perfsite.schema import Entry, Model, OpCounts, Recording


@dataclass(frozen=True, slots=True)
class Done:
    rendered: site.Rendered
    witness: op_stats.Witness | None


def run(job: site.Job) -> Done:
    try:
        recording = msgspec.json.decode(job.recording, type=Recording) if job.recording else None
        model = msgspec.json.decode(job.model, type=Model) if job.model else None
        if model and recording:
            model = overlay.measured(model, recording, with_times=True)
        doc = model or recording
        assert doc is not None
        rendered = site.entry_page(job, doc, recording)
    except (LookupError, ValueError, ArithmeticError) as error:
        raise RenderError(
            f"{job.entry.id}: its intermediate JSON cannot be drawn ({type(error).__name__}: {error}). "
            "Run perfsite analyze again, or exclude the file."
        ) from error
    return Done(rendered, op_stats.witness(job.entry, doc) if job.is_listed else None)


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
