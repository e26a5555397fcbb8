"""Keeps documents in a temporary file, so that memory does not grow with their number."""

import os
import weakref
from functools import partial
from tempfile import SpooledTemporaryFile, gettempdir
from threading import Lock

from perfsite.pipeline.outcome import PerfsiteError
from perfsite.schema.document import Document

_IN_MEMORY_BYTES = 10_000_000  # a small build writes no such file


class Spool:
    """Its file has no name, and goes when the last of its documents does."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._starts: dict[bytes, int] = {}  # by digest, since pages share their columns
        self._lock = Lock()  # tasks are sent to workers from another thread
        weakref.finalize(self, self._file.close)

    def keep(self, content: bytes) -> Document:
        document = Document(content)
        if document.digest not in self._starts:
            self._starts[document.digest] = self._write(content)
        document.read = partial(self._read, self._starts[document.digest], document.size)
        return document

    def _write(self, content: bytes) -> int:
        try:
            with self._lock:
                start = self._file.seek(0, os.SEEK_END)
                self._file.write(content)
                self._file.flush()
        except OSError as error:
            raise PerfsiteError(
                f"{gettempdir()}: cannot write a temporary file: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from error
        return start

    def _read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)
