"""Compares pairs of benchmarks, with one task for each."""

from typing import TypeAlias

from msgspec.structs import replace

from perfsite.pipeline.execution.schedule import Scheduler, Stage
from perfsite.pipeline.stages.benchmarks import estimate_seconds
from perfsite.pipeline.store.data import Data
from perfsite.relate.compare import scenarios
from perfsite.relate.match import parts
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.comparison import Comparison, Side
from perfsite.schema.document import Document, encode
from perfsite.schema.outputs import NodeError, OutputChange
from perfsite.schema.relations import Outcome, Relations

_SUMMARY_GROUPS = 10
_Task: TypeAlias = tuple[Benchmark, Benchmark, float | None]
_Compared: TypeAlias = tuple[Document, Comparison]  # the document, and its summary


def compare(found: Relations, data: Data, scheduler: Scheduler) -> None:
    """Compares each benchmark that has a baseline, and the parts of two requests. Adds each to the data."""
    pairs = [(found.baselines[u.id], u) for u in found.benchmarks if u.id in found.baselines]
    requests = [""] * len(pairs)
    for before, after in list(pairs):
        pairs += (inner := list(parts.pair(before, after)))
        requests += [after.id] * len(inner)
    tasks = [(before.pack(), after.pack(), data.index.noise) for before, after in pairs]
    done = scheduler.run(_COMPARING, tasks)
    for (before, after), request, (document, summary) in zip(pairs, requests, done, strict=True):
        identity, title = f"{before.id} -> {after.id}", f"{after.title} against {before.title}"
        entry = data.add("comparisons", identity, before.sources + after.sources, document, title)
        entry.baseline, entry.candidate, entry.verdict = before.ids, after.ids, summary.verdict
        outcomes = found.within.setdefault(request, []) if request else found.outcomes
        outcomes.append(Outcome(entry, before, after, summary))


def _run(task: _Task) -> _Compared:
    """One pair that cannot be compared stops no other."""
    try:
        doc = scenarios.compare(*task)
    except Exception as error:
        return _fail(task, f"{type(error).__name__}: {error}")
    return encode(doc), _summarise(doc)


def _fail(task: _Task, cause: str = "the process died, perhaps for lack of memory") -> _Compared:
    one, other = (Side(id=s.id, title=s.title, recordings=s.ids, runtime="") for s in task[:2])
    reason = f"They could not be compared ({cause}). Try --jobs 1, or report this as a bug."
    doc = Comparison(
        verdict="inconclusive", reason=reason, obstacle="no match", baseline=one, candidate=other
    )
    return encode(doc), doc


def _summarise(doc: Comparison) -> Comparison:
    return replace(
        doc,
        baseline=replace(doc.baseline, launches=None),
        candidate=replace(doc.candidate, launches=None),
        scenarios=[
            replace(own, comparison=own.comparison and _summarise(own.comparison))
            for own in doc.scenarios
        ],
        outputs=doc.outputs and replace(doc.outputs, depth=_keep_first(doc.outputs)),
        groups=doc.leading(_SUMMARY_GROUPS),
        edges=[],
        alignment=[],
        matches=[],
        step=doc.step and replace(doc.step, shares={}),
    )


def _keep_first(change: OutputChange) -> list[NodeError]:
    return [own for own in change.depth if own.id == change.first_node]


_COMPARING = Stage[_Task, _Compared](
    "Comparing",
    _run,
    lambda task: 0.005 + 3 * sum(estimate_seconds(*own.documents, own.model) for own in task[:2]),
    on_death=_fail,
    kin=lambda task: task[0].model or task[0].id,
    keep=lambda _, done: bool(done[1].baseline.runtime),
)
