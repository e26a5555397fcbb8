"""Finds each file's format, and takes the fingerprint that linking needs."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import msgspec

from perfsite.domain import Fingerprint, Role
from perfsite.files.source import Source
from perfsite.pipeline.config import FILE_NAME
from perfsite.pipeline.execution import tasks
from perfsite.pipeline.execution.schedule import Scheduler, Stage
from perfsite.pipeline.execution.tasks import File
from perfsite.pipeline.stages.scan import Scan, name_location
from perfsite.schema import Input

_NOTE_NAMES = ("readme.md", "notes.md")
_READERS = ("perfsite.pipeline.stages.analyze",)
_WORTH_A_WORKER_BYTES = 50 << 20  # they take twice as long to read as it takes to start
_SLOW_TO_HASH_BYTES = 200 << 20  # a worker can start meanwhile, and will then decode half of it

Identity: TypeAlias = tuple[Input, Fingerprint | None]


@dataclass(frozen=True, slots=True)
class Identified:
    inputs: dict[str, Input]  # every file, by its path
    files: dict[str, File]  # those that could be opened
    prints: list[Fingerprint]  # those in a known format


def identify(scan: Scan, config_file: Source | None, scheduler: Scheduler) -> Identified:
    inputs = {item.path: item for item in scan.passed_over}
    sources = []
    for found in scan.files:
        source = found.source
        used = (
            config_file is not None
            and config_file.member == source.member
            and config_file.location.samefile(source.location)
        )
        if used or source.name.rpartition("/")[2] == FILE_NAME:
            inputs[source.name] = _settings(source.name, found.size, used)
        else:
            sources.append(source)
    if any(found.size >= _SLOW_TO_HASH_BYTES for found in scan.files):
        scheduler.warm_up(_READERS)
    hashed: dict[str, File] = {}
    for outcome in scheduler.in_threads(tasks.hashed, sources):
        if isinstance(outcome, File):
            hashed[outcome.source.name] = outcome
        else:
            inputs[outcome.path] = outcome
    prints: list[Fingerprint] = []
    identified = scheduler.run(_IDENTIFYING, list(hashed.values()), partial(_warm_up, scheduler))
    for path, (item, file) in zip(list(hashed), identified, strict=True):
        inputs[path] = msgspec.structs.replace(item, path=path, messages=list(item.messages))
        if file:
            prints.append(replace(file, path=path))
            hashed[path] = replace(hashed[path], kind=file.kind)
    _fold_foreign_archives(scan, inputs)
    return Identified(inputs, hashed, prints)


def _warm_up(scheduler: Scheduler, pending: list[File]) -> list[Identity | None]:
    """Starts a worker now if there will be enough to read for it."""
    if sum(file.unpacked_size for file in pending) >= _WORTH_A_WORKER_BYTES:
        scheduler.warm_up(_READERS)
    return []


def fingerprint(file: File) -> Identity:
    from perfsite.runtimes import registry  # it loads every reader

    source = file.source
    item = Input(path=source.name, kind=None, status="ok", size=file.size)
    with tasks.guarded(item):
        if source.name.rpartition("/")[2].lower() in _NOTE_NAMES:
            item.kind, item.label = "notes", "Notes"
            found = Fingerprint(item.path, item.kind, Role.NOTES, file.digest)
        elif reader := registry.identify(source, item.messages):
            item.kind, item.label = reader.kind, reader.label
            outline = reader.outline(source)
            role, pairing = outline.role or reader.role, registry.get_pairing(reader)
            found = Fingerprint(item.path, item.kind, role, file.digest, outline, pairing)
        else:
            item.status, item.messages = "skipped", [registry.explain_skip(source), *item.messages]
            return item, None
        item.sha256 = file.digest or None
        return item, found
    return item, None


def _fold_foreign_archives(scan: Scan, inputs: dict[str, Input]) -> None:
    """A checkpoint or a spreadsheet is a zip file too. One line says that it holds nothing of ours."""
    inside: dict[str, list[str]] = defaultdict(list)
    for file in scan.files:
        if file.source.member and (archive := name_location(file.source)):
            inside[archive].append(file.source.name)
    for archive, paths in inside.items():
        if (
            len(paths) > 3
            and archive not in inputs
            and all(inputs[path].status == "skipped" for path in paths)
        ):
            for path in paths:
                del inputs[path]
            message = f"None of the {len(paths):,} files in this archive is in a format that perfsite reads."
            inputs[archive] = Input(path=archive, kind=None, status="skipped", messages=[message])


def _settings(path: str, size: int, used: bool) -> Input:
    item = Input(path=path, kind="config", label="Settings", status="ok", size=size)
    if not used:
        item.status = "skipped"
        item.messages = ["It is not the settings file in use. Pass it with --config."]
    return item


def _died(file: File) -> Identity:
    return Input(path=file.source.name, kind=None, status="failed", messages=[tasks.DIED]), None


_IDENTIFYING = Stage[File, Identity](
    "Identifying",
    fingerprint,
    lambda file: 0.003 + min(file.size, 1 << 20) / 50e6,
    lambda file: (
        file.digest or file.source.name,
        file.source.limit,
        file.source.name.rpartition("/")[2],
    ),
    _died,
    lambda file, found: found[0].status != "failed" and bool(file.digest) and file.is_unchanged,
)
