"""One task of the read stage: from a recording's files, or a model's, to its document."""

from collections.abc import Sequence

from perfsite import schema
from perfsite.analysis import recording as recording_analysis
from perfsite.analysis.choice import Choice
from perfsite.analysis.models import model as model_analysis
from perfsite.domain import Capture, Gap, RawCounts, RawModel, Role
from perfsite.link import source_map
from perfsite.link.combine import combine, pair_runs
from perfsite.pipeline.execution.tasks import MODELS, Done, File, FileStatus, Task, guarded
from perfsite.runtimes import registry
from perfsite.runtimes.declaration import Content
from perfsite.runtimes.onnx import model as onnx_model
from perfsite.schema import recording
from perfsite.schema.document import encode
from perfsite.schema.recording import Recording
from perfsite.schema.tuning import Tuning

_KEPT_MODELS = 4


def run(task: Task, decoded: Sequence[object] = ()) -> Done:
    """`decoded` holds the pieces of the main file, if that was split."""
    done = Done([FileStatus() for _ in task.files])
    parts = _read_runs(task, done) if task.of_runs else _read_parts(task, done, decoded)
    if parts:
        main = next(outcome for outcome in done.statuses if outcome.status != "failed")
        with guarded(main):
            captures = [join(first, others) for first, *others in pair_runs(parts)]
            tied = [
                _tie_to_model(own, task, main)
                if task.models and _has_nodes_of(captures[0], own)
                else None
                for own in captures
            ]
            documents = [
                doc or describe(own, task.choice) for doc, own in zip(tied, captures, strict=True)
            ]
            done.documents = list(map(recording.encode, documents))
            done.tied = [doc is not None for doc in tied]
            source = documents[0][0].source
            done.fits = bool(source and not (source.conflicts or source.missing))
            done.labels = [main.label for main, *_ in documents]
    for file, outcome in zip(task.files, done.statuses, strict=True):
        if outcome.status == "failed" and (plugin := registry.BY_KIND[file.kind].plugin):
            outcome.messages = [
                f"The plug-in {plugin} cannot read it. {' '.join(outcome.messages)}"
            ]
    return done


def _has_nodes_of(first: Capture, other: Capture) -> bool:
    """The model was found for the first recording of a file."""
    return other is first or other.graph.names() == first.graph.names()


def join(main: Capture, others: list[Capture]) -> Capture:
    """Kernels have no other file, nor a graph to lay their times on."""
    return combine(main, others) if registry.RUNTIMES[main.runtime].traits.has_graph else main


def describe(capture: Capture, chosen: Choice) -> Recording:
    runtime = registry.RUNTIMES[capture.runtime]
    return recording_analysis.analyze(
        capture, capture.traits or runtime.traits, runtime.rules, chosen
    )


def _read_parts(task: Task, done: Done, decoded: Sequence[object]) -> list[list[Capture]]:
    """The captures of each file. A model or a table of counts goes straight into `done`."""
    parts = []
    for file, outcome in zip(task.files, done.statuses, strict=True):
        with guarded(outcome):
            content = _read(file, decoded if file is task.files[0] else ())
            if isinstance(content, RawModel):
                done.documents.append(encode(model_analysis.analyze(content)))
            elif isinstance(content, Tuning):
                done.documents.append(encode(content))
            elif isinstance(content, RawCounts):
                done.documents.append(encode(schema.OpCounts(rows=content.rows)))
                _report(outcome, content.gaps, [])
            else:
                _report_captures(outcome, content)
                parts.append(content)
    return parts


def _read_runs(task: Task, done: Done) -> list[list[Capture]]:
    """One capture for all the files. Each is also read alone, so that a fault names its file."""
    splitting = registry.BY_KIND[task.files[0].kind].splitting
    assert splitting and splitting.join_runs
    runs = []
    for file, outcome in zip(task.files, done.statuses, strict=True):
        with guarded(outcome):
            decoded = splitting.decode(file.source)
            _report_captures(outcome, splitting.join(file.source, [decoded]))
            runs.append(decoded)
    if runs:
        with guarded(next(outcome for outcome in done.statuses if outcome.status != "failed")):
            return [[splitting.join_runs(runs)]]
    return []


def _report_captures(outcome: FileStatus, captures: list[Capture]) -> None:
    gaps = [gap for capture in captures for gap in capture.gaps]
    _report(outcome, gaps, [line for capture in captures for line in capture.remarks])


def _report(outcome: FileStatus, gaps: list[Gap], remarks: list[str]) -> None:
    outcome.status = "partial" if gaps else "ok"
    outcome.messages = list(dict.fromkeys([*(f"{g.cause} {g.remedy}" for g in gaps), *remarks]))


def _read(file: File, decoded: Sequence[object]) -> Content:
    reader = registry.BY_KIND[file.kind]
    if reader.role is Role.MODEL:
        return _read_model(file)
    if decoded and reader.splitting:
        return reader.splitting.join(file.source, decoded)
    return reader.read(file.source)


def _read_model(file: File) -> RawModel:
    if (model := MODELS.get(file.digest)) is None:
        model = onnx_model.read(file.source)
        if len(MODELS) >= _KEPT_MODELS:
            MODELS.clear()
        if file.is_unchanged:
            MODELS[file.digest] = model
    return model


def _tie_to_model(capture: Capture, task: Task, outcome: FileStatus) -> Recording | None:
    """A model that cannot be used costs the recording nothing but the tie."""
    with guarded(attempt := FileStatus()):
        model, *optimized = map(_read_model, task.models)
        return describe(source_map.tie(capture, model, next(iter(optimized), None)), task.choice)
    outcome.messages.append(f"It could not be tied to its model. {attempt.messages[0]}")
    return None
