"""From scanned files to intermediate JSON: fingerprint, link, then read and analyse."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from perfsite.domain import Fingerprint, Role
from perfsite.link import pairing
from perfsite.pipeline import documents, naming, schedule, tasks
from perfsite.pipeline.config import FILE_NAME, Config
from perfsite.pipeline.data import Data
from perfsite.pipeline.options import Options
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.pipeline.scan import Scan
from perfsite.readers import limits
from perfsite.readers.source import Source
from perfsite.schema import FORMAT, Index, Input, Note

_NOTE_BYTES = 200_000
_HASHED_BYTES_PER_SECOND = 500e6


def gather(scan: Scan, config_file: Path | None, settings: Config, options: Options) -> Data:
    limit = int(options.max_file_size * 2**30) if options.max_file_size else limits.FILE_BYTES
    inputs = {item.path: item for item in scan.passed_over}
    files = []
    for found in scan.files:
        used = bool(config_file and found.location.samefile(config_file))
        if used or found.location.name == FILE_NAME:
            inputs[found.path] = _settings(found.path, found.size, used)
        else:
            files.append(found)
    sources = {found.path: Source(found.path, found.location, limit) for found in files}
    costs = [found.size / _HASHED_BYTES_PER_SECOND for found in files]
    prints: list[Fingerprint] = []
    for item, file in schedule.run(
        "Identifying", tasks.fingerprint, list(sources.values()), costs, options, _died
    ):
        inputs[item.path] = item
        prints += [file] if file else []

    data = Data(Index(format=FORMAT, generator=f"perfsite {version('perfsite')}"))
    for file in prints:
        if file.role is Role.NOTES:
            data.index.notes += _note(sources[file.path], inputs[file.path])
    try:
        links = pairing.link(prints, _declared(settings, prints))
    except pairing.PairingError as error:
        raise PerfsiteError(
            f"{config_file}: [[recording]]: {error}.", list(inputs.values())
        ) from error
    documents.read(data, links, sources, inputs, options)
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


def _died(source: Source) -> tuple[Input, None]:
    return Input(path=source.name, kind=None, status="failed", messages=[tasks.DIED]), None
