"""Finishes the recordings that need more than their own files, with one task for each.

Reading is keyed by content alone, so it knows no folder, no setting and no other recording.
"""

from collections.abc import Mapping
from os.path import commonprefix
from typing import NamedTuple

import msgspec

from perfsite.analysis import labels
from perfsite.pipeline.execution.schedule import Scheduler, Stage
from perfsite.pipeline.store.data import Data
from perfsite.relate.match.names import folder_of
from perfsite.schema import Entry, Labels, Peaks, Traits, recording
from perfsite.schema.document import Document

_LEAST_KNOWN = 0.95  # of a trace's layers; another build of the model shares many names too
_BYTES_PER_SECOND = 30e6


class _Amendment(NamedTuple):
    document: Document
    labels: Labels
    peaks: list[Peaks]
    twin: Document | None  # a kernel trace's engine, or of an engine's kernel trace


class _Named(msgspec.Struct):
    name: str
    is_layer: bool = False


class _Names(msgspec.Struct):
    """As much of a recording as finding a trace's engine needs."""

    traits: Traits
    inspected: bool = False
    nodes: list[_Named] = []
    operators: list[_Named] = []


def amend(data: Data, declared: Mapping[str, Labels], is_new: bool, scheduler: Scheduler) -> None:
    """`declared` has the labels of perfsite.toml by id. Saved recordings have all else already."""
    entries = data.index.recordings
    documents = {entry.id: data.documents[entry.data] for entry in entries}
    if is_new:
        _tie_engines(entries, documents)
    tasks = {}
    for entry in entries:
        given = labels.read_folder(folder_of(entry.id)) if is_new else {}
        given |= declared.get(entry.id, {})
        given |= {name: labels.parse(text) for name, text in entry.job.items()}
        twin = documents[other] if is_new and (other := entry.engine or entry.trace) else None
        if given or data.index.peaks or twin:
            tasks[entry.data] = _Amendment(documents[entry.id], given, data.index.peaks, twin)
    data.documents |= zip(tasks, scheduler.run(_AMENDING, list(tasks.values())), strict=True)


def _tie_engines(entries: list[Entry], documents: Mapping[str, Document]) -> None:
    """Of several engines that fit a trace, the one in the nearest folder; if they are as near, none."""
    engines: list[tuple[Entry, set[str]]] = []
    traces: list[tuple[Entry, set[str]]] = []
    for entry in entries:
        own = documents[entry.id].decode(_Names)
        if own.inspected and own.traits.clock == "device":
            engines.append((entry, {node.name for node in own.nodes}))
        if layers := {operator.name for operator in own.operators if operator.is_layer}:
            traces.append((entry, layers))
    for entry, layers in traces:
        fitting = [e for e, known in engines if len(layers & known) >= _LEAST_KNOWN * len(layers)]
        depths = [len(commonprefix([_list_folders(entry), _list_folders(e)])) for e in fitting]
        if fitting and depths.count(max(depths)) == 1:
            engine = fitting[depths.index(max(depths))]
            entry.engine, engine.trace = engine.id, engine.trace or entry.id


def _list_folders(entry: Entry) -> list[str]:
    return entry.sources[0].split("/")[:-1]


def _run(task: _Amendment) -> Document:
    from perfsite.analysis import amendment
    from perfsite.runtimes.registry import RUNTIMES  # it loads every reader

    own = recording.decode(task.document)
    twin = recording.decode(task.twin)[0] if task.twin else None
    runtime = RUNTIMES.get(own[0].runtime)
    amendment.amend(own, task.labels, task.peaks, twin, runtime.rules if runtime else None)
    return recording.encode(own)


_AMENDING = Stage[_Amendment, Document](
    "Amending",
    _run,
    lambda task: task.document.size / _BYTES_PER_SECOND,
    quiet=True,
)
