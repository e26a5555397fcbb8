"""A folder of intermediate JSON in memory: adding to it, loading it and merging several."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias, TypeVar

import msgspec

from perfsite.pipeline import naming
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.schema import FORMAT, Entry, Index, Model, OpCounts, Recording

INDEX = "index.json"
Section: TypeAlias = Literal["recordings", "models", "op_counts"]
T = TypeVar("T")


@dataclass(slots=True)
class Data:
    index: Index
    documents: dict[str, bytes] = field(default_factory=dict)  # by Entry.data

    def add(
        self,
        section: Section,
        identity: str,
        sources: list[str],
        document: bytes,
        title: str | None = None,
    ) -> Entry:
        path = f"{section}/{naming.file_stem(identity)}.json"
        self.entries(section).append(
            entry := Entry(id=identity, sources=sources, data=path, title=title)
        )
        self.documents[path] = document
        return entry

    def entries(self, section: Section) -> list[Entry]:
        index = self.index
        return {
            "recordings": index.recordings,
            "models": index.models,
            "op_counts": index.op_counts,
        }[section]

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield from self.documents.items()
        yield INDEX, msgspec.json.format(msgspec.json.encode(self.index)) + b"\n"


class _Header(msgspec.Struct):
    format: int


def load(folders: Sequence[Path]) -> Data:
    """One or more data folders, or sites, as one.

    Paths stay as they are unless two folders use one for different files. Then each folder's name leads.
    """
    found = list({(f := _data_folder(given)).resolve(): f for given in folders}.values())
    if not found:
        raise PerfsiteError("Name at least one folder of intermediate JSON.")
    indexes = [_index(folder) for folder in found]
    digests: dict[str, str | None] = {}
    clash = any(
        digests.setdefault(item.path, item.sha256) != item.sha256
        for index in indexes
        for item in index.inputs
    )
    places = [Path(os.path.abspath(folder)) for folder in found]  # noqa: PTH100
    leads = [label.removesuffix("/data") + "/" if clash else "" for label in naming.labels(places)]
    title = next((index.title for index in indexes if index.title), None)
    data = Data(Index(format=FORMAT, generator=indexes[0].generator, title=title))
    for folder, index, lead in zip(found, indexes, leads, strict=True):
        _merge(data, folder, index, lead)
    data.index.inputs = sorted(
        {i.path: i for i in data.index.inputs}.values(), key=lambda i: naming.natural(i.path)
    )
    data.index.notes = list({note.path: note for note in data.index.notes}.values())
    for entries in (data.index.recordings, data.index.models):
        entries.sort(key=lambda entry: naming.natural(entry.id))
    return data


def _merge(data: Data, folder: Path, index: Index, lead: str) -> None:
    data.index.inputs += [msgspec.structs.replace(i, path=lead + i.path) for i in index.inputs]
    data.index.peaks += [peaks for peaks in index.peaks if peaks not in data.index.peaks]
    data.index.notes += [msgspec.structs.replace(n, path=lead + n.path) for n in index.notes]
    sections: tuple[tuple[Section, list[Entry], type[Recording | Model | OpCounts]], ...]
    sections = (
        ("recordings", index.recordings, Recording),
        ("models", index.models, Model),
        ("op_counts", index.op_counts, OpCounts),
    )
    for section, entries, shape in sections:
        known = {entry.id: entry for entry in data.entries(section)}
        for entry in entries:
            path = folder / entry.data
            if not path.resolve().is_relative_to(folder.resolve()):
                raise PerfsiteError(f"{folder / INDEX}: {entry.data} leads outside the folder.")
            document, identity = _bytes(path), lead + entry.id
            _decode(path, document, shape)
            if identity in known and data.documents[known[identity].data] == document:
                continue
            if identity in known:  # the same file, analysed with other options
                identity = f"{naming.printable(folder.resolve().name)}/{identity}"
            title = identity.removesuffix(entry.id) + (entry.title or entry.id)
            added = data.add(
                section, identity, [lead + source for source in entry.sources], document, title
            )
            links = (entry.model, entry.optimized, entry.recording)
            added.model, added.optimized, added.recording = (link and lead + link for link in links)


def _data_folder(given: Path) -> Path:
    for folder in (given, given / "data", given.parent if given.name == INDEX else given):
        if (folder / INDEX).is_file():
            return folder
    raise PerfsiteError(
        f"{given}: it holds no {INDEX}. Give render the output of perfsite analyze, "
        "or use perfsite build for raw inputs."
    )


def _index(folder: Path) -> Index:
    path = folder / INDEX
    content = _bytes(path)
    if (found := _decode(path, content, _Header).format) != FORMAT:
        raise PerfsiteError(
            f"{path}: it has format {found}, and this version reads format {FORMAT}. Upgrade perfsite."
        )
    return _decode(path, content, Index)


def _bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise PerfsiteError(f"{path}: {error.strerror}. Run perfsite analyze again.") from error


def _decode(path: Path, content: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise PerfsiteError(
            f"{path}: it is damaged ({error}). Run perfsite analyze again."
        ) from error
