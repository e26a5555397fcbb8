"""Relates a site's recordings: finds repeats and baselines, then runs one task per comparison."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import msgspec

from perfsite.pipeline import schedule
from perfsite.pipeline.data import Data
from perfsite.pipeline.options import Options
from perfsite.relate import briefs, comparison, gates, pairs, subject
from perfsite.schema import Model, Recording
from perfsite.schema.comparison import Comparison, Side
from perfsite.schema.relations import Brief, Outcome, Relations, Unit

_BYTES_PER_SECOND = 15e6
_SUMMARY_GROUPS = 10


@dataclass(frozen=True, slots=True)
class Packed:
    """One side, as all that a task needs of it."""

    ids: tuple[str, ...]
    title: str
    recordings: tuple[bytes, ...]
    model: bytes


def relate(data: Data, options: Options) -> Relations:
    """Adds the comparisons to the data."""
    index = data.index
    used = {entry.model for entry in index.recordings} if len(index.recordings) > 1 else set()
    vocabularies = {
        e.id: briefs.vocabulary(_model(data.documents[e.data]))
        for e in index.models
        if e.id in used
    }
    plan = pairs.plan(index, summarise(data), vocabularies)
    found = Relations(
        plan.units, [], pairs.jobs(plan.units), plan.added, plan.missing, remarks=plan.remarks
    )
    tasks = [(pack(data, baseline), pack(data, candidate)) for baseline, candidate in plan.pairs]
    for (baseline, candidate), (document, summary) in zip(
        plan.pairs, compared(tasks, options), strict=True
    ):
        sources = [s for unit in (baseline, candidate) for e in unit.entries for s in e.sources]
        title = f"{candidate.title} against {baseline.title}"
        entry = data.add(
            "comparisons", f"{baseline.id} -> {candidate.id}", sources, document, title
        )
        entry.baseline, entry.candidate = ([e.id for e in u.entries] for u in (baseline, candidate))
        entry.verdict = summary.verdict
        found.outcomes.append(Outcome(entry, baseline, candidate, summary))
    summaries = [outcome.summary for outcome in found.outcomes]
    found.failures = [*failures(summaries, options), *gates.over_budget(index.budgets, plan.units)]
    if not summaries and (options.fail_on_regression or options.max_slowdown is not None):
        found.remarks.append("Nothing was compared, so no gate was applied. Name a --baseline.")
    return found


def failures(comparisons: Sequence[Comparison], options: Options) -> Iterator[str]:
    return gates.failures(
        gates.Gates(options.fail_on_regression, options.max_slowdown), comparisons
    )


def summarise(data: Data) -> dict[str, Brief]:
    return {entry.id: _brief(data.documents[entry.data]) for entry in data.index.recordings}


def _brief(document: bytes) -> Brief:
    return briefs.of(_recording(document))


def pack(data: Data, unit: Unit) -> Packed:
    model = next((e for e in data.index.models if e.id == unit.entries[0].model), None)
    return Packed(
        tuple(entry.id for entry in unit.entries),
        unit.title,
        tuple(data.documents[entry.data] for entry in unit.entries),
        data.documents[model.data] if model else b"",
    )


def compared(
    tasks: Sequence[tuple[Packed, Packed]], options: Options
) -> Iterator[tuple[bytes, Comparison]]:
    """Each comparison's document, and its summary."""
    costs = [
        sum(len(d) for side in task for d in (*side.recordings, side.model)) / _BYTES_PER_SECOND
        for task in tasks
    ]
    return schedule.run("Comparing", _run, tasks, costs, options, _died) if tasks else iter(())


def compare(baseline: Packed, candidate: Packed) -> Comparison:
    return comparison.compare(_subject(baseline), _subject(candidate))


def _run(task: tuple[Packed, Packed]) -> tuple[bytes, Comparison]:
    """One pair that cannot be compared stops no other."""
    try:
        return _stored(compare(*task))
    except Exception as error:
        return _failed(task, f"{type(error).__name__}: {error}")


def _died(task: tuple[Packed, Packed]) -> tuple[bytes, Comparison]:
    return _failed(task, "the process died, perhaps for lack of memory")


def _failed(task: tuple[Packed, Packed], cause: str) -> tuple[bytes, Comparison]:
    baseline, candidate = (
        Side(id=s.ids[0], title=s.title, recordings=list(s.ids), runtime="") for s in task
    )
    reason = f"They could not be compared ({cause}). Try --jobs 1, or report this as a bug."
    return _stored(
        Comparison(verdict="inconclusive", reason=reason, baseline=baseline, candidate=candidate)
    )


def _stored(doc: Comparison) -> tuple[bytes, Comparison]:
    replace = msgspec.structs.replace
    baseline, candidate = (replace(side, launches=None) for side in (doc.baseline, doc.candidate))
    summary = replace(
        doc, baseline=baseline, candidate=candidate, groups=doc.leading(_SUMMARY_GROUPS),
        edges=[], alignment=[], matches=[],
    )  # fmt: skip
    return msgspec.json.encode(doc), summary


def _subject(side: Packed) -> subject.Subject:
    docs = [_recording(document) for document in side.recordings]
    return subject.Subject(
        list(side.ids), docs, side.title, _model(side.model) if side.model else None
    )


@lru_cache(maxsize=2)
def _model(document: bytes) -> Model:
    """Equal documents give one object, by which a comparison knows that they are one model."""
    return msgspec.json.decode(document, type=Model)


def _recording(document: bytes) -> Recording:
    return msgspec.json.decode(document, type=Recording)
