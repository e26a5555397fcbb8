"""Reads `nsys export --type sqlite`.

An export also holds the profiled process's environment, command line and output. Only the columns
named here are read, and of the strings only those that kernels and NVTX ranges refer to.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from itertools import islice
from pathlib import PurePath
from typing import TypeAlias

import numpy as np

from perfsite.domain import Capture, Clues, Floats, Gap, InputError, Work
from perfsite.files.source import Source
from perfsite.runtimes import engines
from perfsite.runtimes import rows as gpu_rows
from perfsite.runtimes.nsight import ID, layers

_Column: TypeAlias = str | tuple[str, ...]  # a tuple stands for the first of them with a value

_ACTIVITY = "CUPTI_ACTIVITY_KIND_"
_MARKS = ("StringIds", "META_DATA_EXPORT", "EXPORT_META_DATA", "NVTX_EVENTS", _ACTIVITY)
_COPIES = {
    1: "HtoD",
    2: "DtoH",
    8: "DtoD",
    9: "HtoH",
    10: "PtoP",
    11: "HtoD",
    12: "DtoH",
    13: "DtoD",
}
_NAMED_BY = {
    "KERNEL": (Work.KERNEL, ("demangledName", "shortName", "mangledName")),
    "MEMCPY": (Work.COPY, ("copyKind",)),
    "MEMSET": (Work.FILL, ()),
    "GRAPH_TRACE": (Work.GRAPH, ("graphId",)),
}
_BATCH = 100_000
# torch.autograd.profiler.emit_nvtx() puts these after an operator's name.
_OPERATOR = re.compile(r", (?:seq|op_id|sizes|input_op_ids) ?= ?")

has_magic = True


def sniff(head: bytes) -> bool:
    return head.startswith(b"SQLite format 3\0")


def confirm(source: Source) -> bool:
    """Whether the database has any of an export's tables."""
    try:
        with _opened(source) as database:
            return any(name.startswith(_MARKS) for name in database.tables)
    except InputError:
        if any(mark.encode() in source.head() for mark in _MARKS):
            raise
        return False


def outline(source: Source) -> Clues:
    """Gives the source nodes that TensorRT's layers name, by which a model is found."""
    rows = gpu_rows.Rows()
    with _opened(source) as database:
        texts = database.select("NVTX_EVENTS", "text", "textId")
        if any(_read_label(database, *own).startswith(layers.INFERENCE) for own in texts):
            _add_ranges(database, rows)
    layers.add(rows)
    nodes = layers.make_graph(rows).nodes
    names = (name for node in nodes for name in node.source_nodes or node.scope_hints)
    return engines.outline([], names, [])


def read(source: Source) -> list[Capture]:
    rows = gpu_rows.Rows()
    with _opened(source) as database:
        unnamed = sum(_add_work(database, rows, activity) for activity in _NAMED_BY)
        _add_launches(database, rows)
        _add_ranges(database, rows)
        layers.add(rows)
        timeline, gaps = gpu_rows.timeline(rows, describe=layers.describe)
        timeline.device_names = {
            number: str(name)
            for number, name in database.select("TARGET_INFO_GPU", "id", "name")
            if isinstance(number, int) and name
        }
        versions = [
            str(value)
            for table in ("META_DATA_EXPORT", "EXPORT_META_DATA")
            for name, value in database.select(table, "name", "value")
            if name == "EXPORT_PRODUCT_VERSION"
        ]
    facts = {"Nsight Systems": versions[0]} if versions else {}
    if unnamed:
        cause = f"{unnamed:,} kernels have no name in the StringIds table, and are shown by number."
        gaps.append(Gap("unnamed-kernels", cause, "Export it again, with every table."))
    return [Capture(ID, layers.make_graph(rows), timeline=timeline, facts=facts, gaps=gaps)]


class _Database:
    """Any table or column may be missing. Views are ignored, since one can run for ever."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        listed = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        self.tables = sorted(name for (name,) in listed if re.fullmatch(r"\w+", str(name)))
        self.string = cache(self._string)

    def select(self, table: str, *columns: _Column) -> Iterator[tuple[object, ...]]:
        """The rows of a table, with NULL for the columns that it lacks."""
        if table not in self.tables:
            return iter(())
        present = {row[1] for row in self._connection.execute(f'PRAGMA table_info("{table}")')}

        def term(column: _Column) -> str:
            choices = (column,) if isinstance(column, str) else column
            usable = [c for c in choices if re.split(r"\W", c)[0] in present]
            return f"coalesce({', '.join([*usable, 'NULL', 'NULL'])})"

        return self._connection.execute(f'SELECT {", ".join(map(term, columns))} FROM "{table}"')

    def read_activity(self, kind: str, *columns: _Column) -> Iterator[Floats]:
        """The newest version of an activity's table, in batches of columns with NaN for NULL."""
        versions = (t for t in self.tables if re.fullmatch(rf"{_ACTIVITY}{kind}(_V\d)?", t))
        table = max(versions, default="")
        rows = self.select(table, *columns)
        while batch := list(islice(rows, _BATCH)):
            try:
                yield np.array(batch, np.float64).T
            except ValueError as error:
                message = f"{table} holds text in a column of numbers. Export it again."
                raise InputError(message) from error

    def _string(self, number: object) -> str | None:
        if "StringIds" not in self.tables:
            return None
        row = self._connection.execute(
            "SELECT value FROM StringIds WHERE id = ?", (number,)
        ).fetchone()
        return None if row is None or row[0] is None else str(row[0])


@contextmanager
def _opened(source: Source) -> Iterator[_Database]:
    """`immutable` keeps SQLite from locking the file or writing a journal beside it."""
    with source.on_disk() as path:
        try:
            address = f"{make_uri(path.absolute())}?mode=ro&immutable=1"
            with closing(sqlite3.connect(address, uri=True)) as connection:
                connection.text_factory = lambda text: text.decode(errors="replace")
                yield _Database(connection)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise InputError(
                f"The database is cut off or damaged ({error}). Copy or export it again."
            ) from error


def make_uri(path: PurePath) -> str:
    """SQLite refuses a server's name as the authority, so that of a UNC path goes into the path."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else f"file:////{uri.removeprefix('file://')}"


def _ids(values: Floats) -> Floats:
    return np.nan_to_num(values, nan=-1, posinf=-1, neginf=-1)


def _add_work(database: _Database, rows: gpu_rows.Rows, activity: str) -> int:
    """Returns how many kernels have no name."""
    kind, named_by = _NAMED_BY[activity]
    columns = ("start", "end - start", "deviceId", "streamId", "globalPid >> 24", "correlationId")
    unnamed = 0
    for start, duration, *ids, key in database.read_activity(activity, *columns, named_by):
        keys, which, counts = np.unique(_ids(key), return_inverse=True, return_counts=True)
        names = [_name(database, kind, int(number)) for number in keys]
        unnamed += sum(int(count) for name, count in zip(names, counts, strict=True) if not name)
        codes = [rows.names[name or f"kernel {k:.0f}"] for name, k in zip(names, keys, strict=True)]
        rows.work.add_columns(
            start / 1000, duration / 1000, np.array(codes)[which], kind, *map(_ids, ids)
        )
    return unnamed


def _name(database: _Database, kind: Work, key: int) -> str | None:
    if kind is Work.KERNEL:
        return database.string(key)
    if kind is Work.GRAPH:
        return f"CUDA graph {key}" if key >= 0 else "CUDA graph"
    return "Memset" if kind is Work.FILL else f"Memcpy {_COPIES.get(key, '')}".strip()


def _add_launches(database: _Database, rows: gpu_rows.Rows) -> None:
    columns = ("start", "globalTid >> 24", "globalTid & 16777215", "correlationId", "nameId")
    for start, *ids in database.read_activity("RUNTIME", *columns):
        process, thread, link, key = map(_ids, ids)
        threads = [rows.threads[own] for own in zip(process.tolist(), thread.tolist(), strict=True)]
        keys, which = np.unique(key, return_inverse=True)
        asks = np.array([gpu_rows.classify_call(database.string(int(own)) or "") for own in keys])
        rows.launches.add_columns(start / 1000, threads, process, link, -1, asks[which])


def _read_label(database: _Database, text: object, text_id: object) -> str:
    return str(text or database.string(text_id) or "")


def _add_ranges(database: _Database, rows: gpu_rows.Rows) -> None:
    """Marks and the names of domains have no end."""
    columns = ("start", "end - start", "text", "textId", "globalTid >> 24", "globalTid & 16777215")
    for start, duration, text, text_id, process, thread in database.select("NVTX_EVENTS", *columns):
        if not isinstance(start, int | float) or not isinstance(duration, int | float):
            continue
        name, *suffix = _OPERATOR.split(_read_label(database, text, text_id), maxsplit=1)
        row = [start / 1000, duration / 1000, rows.labels[name], rows.threads[process, thread]]
        if suffix and not name.startswith("ProfilerStep"):
            rows.operators.add([*row, -1, rows.calls[name,]])
        elif name:
            rows.annotations.add(row)
