"""A folder of intermediate JSON in memory: adding to it, and merging another into it."""

import gzip
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

import msgspec
from msgspec.structs import replace

from perfsite.schema import Entry, Index, Measurement, Model, OpCounts, naming
from perfsite.schema.document import Document
from perfsite.schema.tuning import Tuning

INDEX, HISTORY = "index.json", "history.json"
_PLAIN, _COMPACT = ".json", ".json.gz"
_LEVEL = 6  # 9 takes twice as long, for 6 % less
Section: TypeAlias = Literal[
    "recordings", "models", "op_counts", "tunings", "comparisons", "sweeps"
]
SHAPES: dict[Section, type[Measurement | Model | OpCounts | Tuning]] = {
    "recordings": Measurement,
    "models": Model,
    "op_counts": OpCounts,
    "tunings": Tuning,
}


@dataclass(slots=True)
class Data:
    index: Index
    documents: dict[str, Document] = field(default_factory=dict)  # by Entry.data; never compressed
    suffix: str = _PLAIN  # of their paths

    def add(
        self,
        section: Section,
        identity: str,
        sources: list[str],
        document: Document,
        title: str | None = None,
    ) -> Entry:
        path = self.place(section, identity)
        self.entries(section).append(
            entry := Entry(id=identity, sources=sources, data=path, title=title)
        )
        self.documents[path] = document
        return entry

    def place(self, section: Section, identity: str) -> str:
        return f"{section}/{naming.file_stem(identity)}{self.suffix}"

    def compact(self) -> None:
        """Has every entry's document written compressed, and those that are added later."""
        self.suffix = _COMPACT
        for section in get_args(Section):
            for entry in self.entries(section):
                document = self.documents.pop(entry.data)
                entry.data = self.place(section, entry.id)
                self.documents[entry.data] = document

    def entries(self, section: Section) -> list[Entry]:
        entries: list[Entry] = getattr(self.index, section)
        return entries

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Reads one document at a time, or compresses them on all cores."""
        compact = [path for path in self.documents if path.endswith(_COMPACT)]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            yield from zip(compact, pool.map(self._compress, compact), strict=True)
        for path, document in self.documents.items():
            if not path.endswith(_COMPACT):
                yield path, document.read()
        yield INDEX, msgspec.json.format(msgspec.json.encode(self.index)) + b"\n"

    def _compress(self, path: str) -> bytes:
        return gzip.compress(self.documents[path].read(), _LEVEL, mtime=0)


def merge(data: Data, other: Data, lead: str, name: str) -> list[Entry]:
    """Adds another's documents, with `lead` before their paths. `name` settles a clash of ids."""
    added = []
    for section in SHAPES:
        known = {entry.id: entry for entry in data.entries(section)}
        for entry in other.entries(section):
            document, identity = other.documents[entry.data], lead + entry.id
            if identity in known and data.documents[known[identity].data] == document:
                continue
            if identity in known:  # the same file, analysed with other options
                identity = f"{name}/{identity}"
            moved = replace(
                entry,
                id=identity,
                data=data.place(section, identity),
                title=identity.removesuffix(entry.id) + (entry.title or entry.id),
                sources=[lead + source for source in entry.sources],
                model=entry.model and lead + entry.model,
                optimized=entry.optimized and lead + entry.optimized,
                engine=entry.engine and lead + entry.engine,
                trace=entry.trace and lead + entry.trace,
                recording=entry.recording and lead + entry.recording,
            )
            data.entries(section).append(moved)
            data.documents[moved.data] = document
            added.append(moved)
    repeats = [[lead + pattern for pattern in patterns] for patterns in other.index.repeats]
    data.index.repeats += [patterns for patterns in repeats if patterns not in data.index.repeats]
    return added


def merge_settings(index: Index, other: Index, lead: str) -> None:
    """Adds all of an index that `merge` does not, so that a new field needs no line here."""
    index.inputs += [replace(item, path=lead + item.path) for item in other.inputs]
    index.notes += [replace(note, path=lead + note.path) for note in other.notes]
    for name in Index.__struct_fields__:
        if name in (*get_args(Section), "benchmarks", "repeats", "inputs", "notes"):
            continue
        own, theirs = getattr(index, name), getattr(other, name)
        if isinstance(own, list):
            own += [item for item in theirs if item not in own]
        elif own is None:
            setattr(index, name, theirs)
