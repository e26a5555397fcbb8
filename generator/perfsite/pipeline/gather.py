"""From scanned files to intermediate JSON: fingerprint, link, then read and analyse."""

from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TypeAlias

import msgspec

from perfsite.analysis.choice import Choice
from perfsite.domain import Fingerprint, Role
from perfsite.link import pairing
from perfsite.pipeline import documents, naming, tasks
from perfsite.pipeline.config import FILE_NAME, Config
from perfsite.pipeline.data import Data
from perfsite.pipeline.options import Options
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.pipeline.scan import Scan
from perfsite.pipeline.schedule import Scheduler, Stage
from perfsite.pipeline.tasks import File
from perfsite.readers import limits
from perfsite.readers.source import Source
from perfsite.schema import FORMAT, Index, Input, Note

_NOTE_BYTES = 200_000

Identity: TypeAlias = tuple[Input, Fingerprint | None]


def gather(
    scan: Scan, config_file: Path | None, settings: Config, options: Options, scheduler: Scheduler
) -> Data:
    limit = int(options.max_file_size * 2**30) if options.max_file_size else limits.FILE_BYTES
    inputs = {item.path: item for item in scan.passed_over}
    files = []
    for found in scan.files:
        used = bool(config_file and found.location.samefile(config_file))
        if used or found.location.name == FILE_NAME:
            inputs[found.path] = _settings(found.path, found.size, used)
        else:
            files.append(found)
    sources = [Source(found.path, found.location, limit) for found in files]
    hashed: dict[str, File] = {}
    for outcome in scheduler.in_threads(tasks.hashed, sources):
        if isinstance(outcome, File):
            hashed[outcome.source.name] = outcome
        else:
            inputs[outcome.path] = outcome
    prints: list[Fingerprint] = []
    identified = scheduler.run(_IDENTIFYING, list(hashed.values()))
    for path, (item, file) in zip(list(hashed), identified, strict=True):
        inputs[path] = msgspec.structs.replace(item, path=path, messages=list(item.messages))
        if file:
            prints.append(replace(file, path=path))
            hashed[path] = replace(hashed[path], kind=file.kind)
    data = Data(Index(format=FORMAT, generator=f"perfsite {version('perfsite')}"))
    for file in prints:
        if file.role is Role.NOTES:
            data.index.notes += _note(hashed[file.path].source, inputs[file.path])
    try:
        links = pairing.link(prints, _declared(settings, prints))
    except pairing.PairingError as error:
        raise PerfsiteError(
            f"{config_file}: [[recording]]: {error}.", list(inputs.values())
        ) from error
    documents.read(
        data, links, hashed, inputs, Choice(options.warmup, options.step, options.device), scheduler
    )
    for path, message in links.messages.items():
        inputs[path].messages.append(message)
    data.index.inputs = sorted(inputs.values(), key=lambda item: naming.natural(item.path))
    for entries in (data.index.recordings, data.index.models, data.index.op_counts):
        entries.sort(key=lambda entry: naming.natural(entry.id))
        naming.give_titles(entries)
    return data


def _declared(settings: Config, prints: list[Fingerprint]) -> Iterator[pairing.Declared]:
    """With several inputs a folder's name leads each path, which the settings need not repeat."""
    paths = {file.path for file in prints}

    def resolve(name: str) -> str:
        name = name.replace("\\", "/").removeprefix("./")
        led = [path for path in paths if path.partition("/")[2] == name]
        return name if name in paths or len(led) != 1 else led[0]

    for recording in settings.recording:
        yield list(map(resolve, recording.files)), recording.model and resolve(recording.model)


def _note(source: Source, item: Input) -> list[Note]:
    with tasks.guarded(item):
        text = source.head(_NOTE_BYTES + 1)
        if len(text) > _NOTE_BYTES:
            item.status = "partial"
            item.messages.append(f"Only its first {_NOTE_BYTES // 1000} kB are shown.")
        return [Note(path=item.path, markdown=text[:_NOTE_BYTES].decode(errors="replace"))]
    return []


def _settings(path: str, size: int, used: bool) -> Input:
    item = Input(path=path, kind="config", label="Settings", status="ok", size=size)
    if not used:
        item.status, item.messages = (
            "skipped",
            ["It is not the settings file in use. Pass it with --config."],
        )
    return item


def _identify(file: File) -> Identity:
    from perfsite.pipeline import reading

    return reading.fingerprint(file)


def _died(file: File) -> Identity:
    return Input(path=file.source.name, kind=None, status="failed", messages=[tasks.DIED]), None


_IDENTIFYING = Stage[File, Identity](
    "Identifying",
    _identify,
    lambda file: 0.003 + min(file.size, 1 << 20) / 50e6,
    _died,
    lambda file: (file.digest, file.source.limit, file.source.name.rpartition("/")[2]),
    Identity,
    lambda file, found: found[0].status != "failed" and file.is_unchanged,
)
