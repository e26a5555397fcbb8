"""Reads linked files into documents, with one task for each recording, model and table of counts."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from os.path import commonprefix

from perfsite.analysis.choice import Choice
from perfsite.domain import Role
from perfsite.files import json_records
from perfsite.files.source import Source
from perfsite.link.models import Ran
from perfsite.link.pairing import Files, Links, is_of_runs
from perfsite.pipeline.execution import tasks
from perfsite.pipeline.execution.schedule import Scheduler, Stage
from perfsite.pipeline.execution.tasks import Done, File, Task
from perfsite.pipeline.stages.identify import Identified
from perfsite.pipeline.store.data import Data, Section
from perfsite.relate import overlay
from perfsite.schema import FORMAT, Entry, Index, Input, Measurement, Model, Note, naming
from perfsite.schema.document import Document, encode

_NOTE_BYTES = 200_000
_READ_BYTES_PER_SECOND = 80e6
_SECONDS_PER_TASK = 0.03
_SECONDS_PER_MODEL_NODE = 1e-4
_LEAST_PIECE_BYTES = 100 << 20  # below that, starting a process for it costs what it saves
_LEAST_HALVED_BYTES = 30 << 20  # the same, for a process that is already there
_DECODED_BYTES_PER_SECOND = 40e6  # so that a piece of the least size is worth a process
_FOR_PAGES = ("perfsite.pipeline.stages.render", "altair", "pygraphviz")
_SECTIONS: dict[Role, Section] = {
    Role.MODEL: "models",
    Role.OP_COUNTS: "op_counts",
    Role.TUNING: "tunings",
}


def read(found: Identified, links: Links, chosen: Choice, scheduler: Scheduler) -> Data:
    """Also settles the status of each of `found.inputs`."""
    files, inputs = found.files, found.inputs
    data = Data(Index(format=FORMAT, generator=f"perfsite {version('perfsite')}"))

    def task(group: Files) -> Task:
        ran = links.ran.get(group[0].path, Ran())
        own = group[:1] if group[0].role is Role.MODEL else group
        models = [copies[0] for copies in (ran.source, ran.optimized) if copies and ran.source]
        choice = Choice() if group[0].role in _SECTIONS else chosen
        nodes = sum(file.outline.nodes for file in (*own, *models))
        recorded, graphs = (tuple(files[file.path] for file in some) for some in (own, models))
        return Task(recorded, choice, graphs, nodes, is_of_runs(group))

    groups = [*links.recordings, *links.models, *links.others]
    results: dict[int, Done] = {}
    pending = list(range(len(groups)))
    while pending:
        todo = [task(groups[at]) for at in pending]
        finished = scheduler.run(_READING, todo, partial(_in_pieces, scheduler))
        results |= zip(pending, finished, strict=True)
        pending = [at for at in pending if not results[at].fits and links.fall_back(groups[at])]
    tasks.MODELS.clear()  # the pages need the memory
    fitting: dict[str, list[Entry]] = defaultdict(list)
    for group, done in zip(groups, results.values(), strict=True):
        entry = _store(data, group, done, links.ran.get(group[0].path, Ran()), inputs)
        if entry and entry.model and done.fits:
            fitting[entry.model].append(entry)
    _measure_models(data, fitting, scheduler)
    _complete_index(data.index, found, links)
    return data


def _complete_index(index: Index, found: Identified, links: Links) -> None:
    used = [file.folder for file in found.prints if file.role is not Role.NOTES]
    above = {folder[:depth] for folder in used for depth in range(len(folder) + 1)}
    for file in (file for file in found.prints if file.role is Role.NOTES):
        item = found.inputs[file.path]
        if file.folder in above:
            index.notes += _read_note(found.files[file.path].source, item)
        else:
            item.status = "skipped"
            item.messages = ["No recording or model lies beside or below it."]
    for path, message in links.messages.items():
        found.inputs[path].messages.append(message)
    index.inputs = sorted(found.inputs.values(), key=lambda item: naming.natural(item.path))
    for entries in (index.recordings, index.models, index.op_counts, index.tunings):
        entries.sort(key=lambda entry: naming.natural(entry.id))
        naming.give_titles(entries)


def _read_note(source: Source, item: Input) -> list[Note]:
    with tasks.guarded(item):
        text = source.head(_NOTE_BYTES + 1)
        if len(text) > _NOTE_BYTES:
            item.status = "partial"
            item.messages.append(f"Only its first {_NOTE_BYTES // 1000} kB are shown.")
        return [Note(path=item.path, markdown=text[:_NOTE_BYTES].decode(errors="replace"))]
    return []


def _run(task: Task) -> Done:
    from perfsite.pipeline.stages import analyze

    return analyze.run(task)


def _cost(task: Task) -> float:
    size = sum(file.unpacked_size for file in task.files if file.kind != "onnx")
    return _SECONDS_PER_TASK + size / _READ_BYTES_PER_SECOND + task.nodes * _SECONDS_PER_MODEL_NODE


def _is_lasting(task: Task, done: Done) -> bool:
    """A failure can come from memory or the disk, and be gone next time."""
    if any(outcome.status == "failed" for outcome in done.statuses):
        return False
    is_tied_as_asked = any(done.tied) == bool(task.models)
    return is_tied_as_asked and all(file.is_unchanged for file in (*task.files, *task.models))


def _died(task: Task) -> Done:
    return Done([tasks.FileStatus("failed", [tasks.DIED]) for _ in task.files])


def _decode(piece: File) -> object | None:
    """None leaves it to the whole file's task to say what is wrong."""
    from perfsite.runtimes.registry import BY_KIND

    with suppress(Exception):
        splitting = BY_KIND[piece.kind].splitting
        return splitting and splitting.decode(piece.source)
    return None


_READING = Stage(
    "Reading",
    _run,
    _cost,
    Task.key,
    _died,
    _is_lasting,
    lambda task: (*task.models, *task.files)[0].digest,
)
_DECODING = Stage[File, object](
    "Decoding",
    _decode,
    lambda own: own.size / _DECODED_BYTES_PER_SECOND,
    key=None,
    on_death=lambda _: None,
)


def _in_pieces(scheduler: Scheduler, pending: list[Task]) -> list[Done | None]:
    """A file that is more than one core's share of the work is decoded by several."""
    from perfsite.pipeline.stages import analyze
    from perfsite.runtimes.registry import BY_KIND

    found: list[Done | None] = []
    whole = sum(map(_cost, pending))
    for task in pending:
        main, pieces = task.files[0], []
        count = _count_pieces(task, whole, scheduler)
        if count > 1 and (splitting := BY_KIND[main.kind].splitting):
            with suppress(Exception):  # reading it whole will say what is wrong
                sources = json_records.cut(main.source, count, splitting.start)
                pieces = [
                    replace(main, source=own, size=main.unpacked_size // count) for own in sources
                ]
        decoded = scheduler.run(_DECODING, pieces)
        if decoded and len(pending) == 1:
            scheduler.stop_workers()  # their memory is better used here
        elif decoded:
            scheduler.warm_up(_FOR_PAGES)  # they would be idle meanwhile
        found.append(analyze.run(task, decoded) if decoded and None not in decoded else None)
    return found


def _count_pieces(task: Task, whole_seconds: float, scheduler: Scheduler) -> int:
    size = 0 if task.of_runs else task.files[0].unpacked_size
    count = size // _LEAST_PIECE_BYTES
    if scheduler.has_workers and size >= _LEAST_HALVED_BYTES:
        count = max(count, 2)
    return min(count, round(scheduler.cores * _cost(task) / whole_seconds)) if count > 1 else 1


def _store(
    data: Data, group: Files, done: Done, ran: Ran, inputs: Mapping[str, Input]
) -> Entry | None:
    """Returns the first entry that it adds."""
    section = _SECTIONS.get(group[0].role, "recordings")
    statuses = done.statuses * len(group) if section == "models" else done.statuses
    for file, outcome in zip(group, statuses, strict=True):
        inputs[file.path].status = outcome.status
        inputs[file.path].messages[:0] = outcome.messages
    paths = [file.path for file in group if inputs[file.path].status != "failed"]
    entries = [
        data.add(section, paths[0] if number == 1 else f"{paths[0]}#{number}", paths, document)
        for number, document in enumerate(done.documents, 1)
    ]
    for entry, label in zip(entries, done.labels, strict=True) if entries[1:] else ():
        entry.title = label
    for entry, is_tied in zip(entries, done.tied, strict=False):
        if is_tied and ran.source:
            entry.model = ran.source[0].path
            entry.optimized = ran.optimized[0].path if ran.optimized else None
    return next(iter(entries), None)


def _measured(documents: tuple[Document, Document]) -> Document:
    model, recording = documents[0].decode(Model), documents[1].decode(Measurement)
    return encode(overlay.measured(model, recording, with_times=False))


_MEASURING = Stage[tuple[Document, Document], Document](
    "Measuring",
    _measured,
    lambda documents: documents[0].size / 20e6,
    on_death=lambda documents: documents[0],
    keep=lambda documents, result: result is not documents[0],
    quiet=True,
)


def _measure_models(data: Data, fitting: Mapping[str, list[Entry]], scheduler: Scheduler) -> None:
    """A model takes shapes, MACs and the order of its findings from its nearest recording."""
    pairs = [
        (model, min(fitting[model.id], key=partial(_distance, model)))
        for model in data.index.models
        if model.id in fitting
    ]
    documents = [(data.documents[model.data], data.documents[run.data]) for model, run in pairs]
    for (model, run), document in zip(pairs, scheduler.run(_MEASURING, documents), strict=True):
        data.documents[model.data], model.recording = document, run.id


def _distance(model: Entry, recording: Entry) -> tuple[int, object]:
    shared = commonprefix([recording.id.split("/")[:-1], model.id.split("/")[:-1]])
    return -len(shared), naming.natural(recording.id)
