"""Keeps documents in a temporary file, so that memory does not grow with their number."""

import os
import weakref
from contextlib import suppress
from functools import cached_property, partial
from io import FileIO
from tempfile import TemporaryFile
from threading import Lock

from perfsite.schema.document import Document

_IN_MEMORY_BYTES = 10_000_000  # a small build writes no such file


class Spool:
    """Its file has no name, and goes when the last of its documents does."""

    def __init__(self) -> None:
        self._starts: dict[bytes, int] = {}  # by digest, since pages share their columns
        self._seen_bytes = 0
        self._lock = Lock()  # tasks are sent to workers from another thread

    def keep(self, content: bytes) -> Document:
        """A document that cannot be written, as on a full disk, stays in memory."""
        document = Document(content)
        self._seen_bytes += document.size
        if self._seen_bytes > _IN_MEMORY_BYTES and document.digest not in self._starts:
            with suppress(OSError), self._lock:
                start = self._file.seek(0, os.SEEK_END)
                if self._file.write(content) == document.size:
                    self._starts[document.digest] = start
        if document.digest in self._starts:
            document.read = partial(self._read, self._starts[document.digest], document.size)
        return document

    @cached_property
    def _file(self) -> FileIO:
        file = TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def _read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)
