"""From linked files to documents: one task for each recording, model and table of counts."""

from collections.abc import Mapping
from os.path import commonprefix

import msgspec

from perfsite.analysis.choice import Choice
from perfsite.domain import Role
from perfsite.link.models import Ran
from perfsite.link.pairing import Group, Links
from perfsite.pipeline import naming, schedule, tasks
from perfsite.pipeline.data import Data, Section
from perfsite.pipeline.options import Options
from perfsite.readers.source import Source
from perfsite.relate import overlay
from perfsite.schema import Entry, Input, Model, Recording

_READ_BYTES_PER_SECOND = 40e6
_SECONDS_PER_TASK = 0.03
_SECONDS_PER_MODEL_NODE = 2e-4
_SECTIONS: dict[Role, Section] = {Role.MODEL: "models", Role.OP_COUNTS: "op_counts"}


class _Label(msgspec.Struct):
    label: str | None = None


def read(
    data: Data,
    links: Links,
    sources: Mapping[str, Source],
    inputs: Mapping[str, Input],
    options: Options,
) -> None:
    """Tasks with the same key, such as copies of one file, run once."""

    def task(group: Group) -> tasks.Task:
        ran = links.ran.get(group[0].path, Ran())
        files = group[:1] if group[0].role is Role.MODEL else group
        models = [copies[0] for copies in (ran.source, ran.optimized) if copies and ran.source]
        return tasks.Task(
            tuple((sources[f.path], f) for f in files),
            Choice(options.warmup, options.step, options.device),
            tuple((sources[f.path], f) for f in models),
        )

    groups = [*links.recordings, *links.models, *links.counts]
    planned = [task(group) for group in groups]
    distinct = {item.key: item for item in planned}
    finished = schedule.run(
        "Reading",
        tasks.run,
        list(distinct.values()),
        list(map(_cost, distinct.values())),
        options,
        tasks.died,
    )
    results = dict(zip(distinct, finished, strict=True))
    for group, item in zip(groups, planned, strict=True):
        _store(data, group, results[item.key], links.ran.get(group[0].path, Ran()), inputs)
    _measure_models(data)


def _cost(task: tasks.Task) -> float:
    files = [file for _, file in (*task.files, *task.models)]
    nodes = sum(file.outline.nodes for file in files)
    size = sum(file.size for file in files if not file.outline.nodes)
    return _SECONDS_PER_TASK + size / _READ_BYTES_PER_SECOND + nodes * _SECONDS_PER_MODEL_NODE


def _store(
    data: Data, group: Group, done: tasks.Done, ran: Ran, inputs: Mapping[str, Input]
) -> None:
    section = _SECTIONS.get(group[0].role, "recordings")
    verdicts = done.verdicts * len(group) if section == "models" else done.verdicts
    for file, verdict in zip(group, verdicts, strict=True):
        inputs[file.path].status = verdict.status
        inputs[file.path].messages = list(verdict.messages)
    paths = [file.path for file in group if inputs[file.path].status != "failed"]
    for number, document in enumerate(done.documents, 1):
        entry = data.add(
            section, paths[0] if number == 1 else f"{paths[0]}#{number}", paths, document
        )
        if len(done.documents) > 1 and (label := msgspec.json.decode(document, type=_Label).label):
            entry.title = label
        if number == 1 and done.tied and ran.source:
            entry.model = ran.source[0].path
            entry.optimized = ran.optimized[0].path if ran.optimized else None


def _measure_models(data: Data) -> None:
    """A model takes shapes, MACs and the order of its findings from its nearest recording."""
    for model in data.index.models:
        own = [entry for entry in data.index.recordings if entry.model == model.id]
        own.sort(key=lambda entry: (-_nearness(entry, model), naming.natural(entry.id)))
        for entry in own:
            recording = msgspec.json.decode(data.documents[entry.data], type=Recording)
            if recording.source and not recording.source.conflicts and not recording.source.missing:
                doc = msgspec.json.decode(data.documents[model.data], type=Model)
                data.documents[model.data] = msgspec.json.encode(
                    overlay.measured(doc, recording, with_times=False)
                )
                model.recording = entry.id
                break


def _nearness(recording: Entry, model: Entry) -> int:
    return len(commonprefix([recording.id.split("/")[:-1], model.id.split("/")[:-1]]))
