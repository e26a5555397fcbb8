"""Loads the JSON that an earlier run saved, from a folder, a site or an archive of either."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from perfsite.domain import InputError
from perfsite.files.source import Source
from perfsite.pipeline.execution.tasks import required
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.pipeline.paths import absolute, real
from perfsite.pipeline.stages import scan
from perfsite.pipeline.store import migrate
from perfsite.pipeline.store.data import HISTORY, INDEX, SHAPES, Data, merge, merge_settings
from perfsite.pipeline.store.ownership import MANIFEST
from perfsite.pipeline.store.spool import Spool
from perfsite.schema import FORMAT, Index, naming
from perfsite.schema.history import History

_REMEDY = "Run perfsite analyze again."


class _IndexHeader(msgspec.Struct):
    format: int
    inputs: list[object] | None = None


def load_folders(folders: Sequence[Path]) -> Data:
    """One or more data folders, or sites, as one. Comparisons are left to be made again.

    Paths stay as they are unless two folders use one for different files. Then each folder's name leads.
    """
    saved = list({real(own.folder): own for own in map(_located, folders)}.values())
    if not saved:
        raise PerfsiteError("Name at least one folder of intermediate JSON.")
    parts = [_read(item) for item in saved]
    digests: dict[str, str | None] = {}
    clash = any(
        digests.setdefault(item.path, item.sha256) != item.sha256
        for part in parts
        for item in part.index.inputs
    )
    places = [absolute(own.folder) for own in saved]
    leads = [label.removesuffix("/data") + "/" if clash else "" for label in naming.labels(places)]
    data = Data(Index(format=FORMAT))
    for own, part, lead in zip(saved, parts, leads, strict=True):
        merge_settings(data.index, part.index, lead)
        merge(data, part, lead, naming.printable(real(own.folder).name))
    data.index.inputs = sorted(
        {i.path: i for i in data.index.inputs}.values(), key=lambda i: naming.natural(i.path)
    )
    data.index.notes = list({note.path: note for note in data.index.notes}.values())
    for entries in map(data.entries, SHAPES):
        entries.sort(key=lambda entry: (entry.external, naming.natural(entry.id)))
    return data


@dataclass(frozen=True, slots=True)
class _Saved:
    """A data folder, on disk or in an archive."""

    folder: Path
    archived: Mapping[str, Source] | None = None  # by their paths under it

    @contextmanager
    def opened(self, name: str) -> Iterator[bytes]:
        """Gives a file's content. A failure to decode it within the block is put down to it."""
        path = self.folder / name.replace("\0", "")
        inside = self.archived is not None or real(path).is_relative_to(real(self.folder))
        if not inside or Path(name).is_absolute() or ".." in Path(name).parts:
            raise PerfsiteError(f"{self.folder / INDEX}: {name} leads outside the folder.")
        with required(path, _REMEDY):
            source = Source(name, path) if self.archived is None else self.archived.get(name)
            if source is None:
                raise InputError("It is not in the archive.")
            content = b"".join(source.chunks())
        try:
            yield content
        except InputError as error:
            raise PerfsiteError(f"{path}: {error} Upgrade perfsite.") from error
        except (msgspec.DecodeError, ValueError, LookupError, TypeError, RecursionError) as error:
            raise PerfsiteError(f"{path}: it is damaged ({error}). {_REMEDY}") from error


def _read(saved: _Saved) -> Data:
    with saved.opened(INDEX) as content:
        migrate.check_format(msgspec.json.decode(content, type=_IndexHeader).format)
        data = Data(msgspec.json.decode(content, type=Index))
    spool = Spool()
    for section, shape in SHAPES.items():
        for entry in data.entries(section):
            with saved.opened(entry.data) as content:
                if section == "recordings":
                    content = migrate.update_recording(content)
                else:
                    msgspec.json.decode(content, type=shape)
            data.documents[entry.data] = spool.keep(content)
    return data


def read_history(given: Path) -> History:
    saved = _located(given)
    if saved.archived is None and not (saved.folder / HISTORY).exists():
        raise PerfsiteError(f"{given}: it has no history. Build it with --history or --builds.")
    with saved.opened(HISTORY) as content:
        return msgspec.json.decode(content, type=History)


def is_saved(given: Path) -> bool:
    """Whether it is the output of build or analyze, and not raw inputs."""
    try:
        with _located(given).opened(INDEX) as content:
            return msgspec.json.decode(content, type=_IndexHeader).inputs is not None
    except PerfsiteError:
        return any((folder / MANIFEST).is_file() for folder in (given, given / "data"))


def _located(given: Path) -> _Saved:
    for folder in (given, given / "data", given.parent if given.name == INDEX else given):
        if (folder / INDEX).is_file():
            return _Saved(folder)
    inside = scan.contents(given)
    leads = [
        name.removesuffix(INDEX)
        for name in inside
        if re.fullmatch(rf"([^/]+/)?(data/)?{INDEX}", name)
    ]
    if len(leads) == 1:
        archived = {name.removeprefix(leads[0]): source for name, source in inside.items()}
        return _Saved(given / leads[0], archived)
    raise PerfsiteError(
        f"{given}: it holds no {INDEX}. Give render the output of perfsite analyze, "
        "or use perfsite build for raw inputs."
    )
