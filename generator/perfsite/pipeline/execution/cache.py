"""Keeps the results of tasks between builds, in the user's cache folder.

A key covers all that a result depends on: the task, perfsite's own files, and the versions
of its libraries and plug-ins. An entry carries a checksum over its key and content, so a damaged
one is only a miss.
"""

import hashlib
import os
import sys
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

import msgspec

from perfsite.pipeline.store.spool import Spool
from perfsite.rendering.site import assets
from perfsite.rendering.site.resources import CONTENT, DEFAULT_THEME, cache_folder, digest_of
from perfsite.runtimes import plugins
from perfsite.schema.document import Document

T = TypeVar("T")
_MOST_BYTES = 2 << 30
_LIBRARIES = (
    "perfsite", "altair", "jinja2", "markdown", "msgspec", "nh3", "numpy", "onnx",
    "pygraphviz", "rapidfuzz",
)  # fmt: skip


@cache
def code_version() -> str:
    """It changes with any edit, so a checkout between releases is as safe as a release."""
    own = [
        digest_of(Path(__file__).parents[2], "*.py"),
        digest_of(DEFAULT_THEME),
        digest_of(CONTENT),
        assets.read_vega().path,
        *map(plugins.name_package, plugins.list_installed()),
    ]
    return _hashed([*own, *sys.version_info[:2], *map(version, _LIBRARIES)])


def key(*parts: object) -> str:
    return _hashed([code_version(), *parts])


def _hashed(parts: list[object]) -> str:
    content = msgspec.msgpack.encode(parts, enc_hook=_identify, order="deterministic")
    return hashlib.sha256(content).hexdigest()


def _identify(part: Document | partial[object] | Path) -> object:
    if isinstance(part, Document):
        return part.digest
    if isinstance(part, partial):
        return part.func.__module__, part.func.__name__, part.args
    return os.fsencode(part)


class Cache:
    """One that cannot be read or written is as good as none."""

    def __init__(self, enabled: bool) -> None:
        enabled = enabled and not os.environ.get("PERFSITE_NO_CACHE")
        self._folder = cache_folder() / "results" if enabled else None
        self._written = 0
        self._spool = Spool()

    def get(self, name: str, shape: type[T]) -> T | None:
        if self._folder is None:
            return None
        with suppress(OSError, msgspec.DecodeError):
            stored = memoryview((self._folder / name).read_bytes())
            if stored[:32] == _checksum(name, stored[32:]):
                with suppress(OSError):
                    os.utime(self._folder / name)
                return self._decode(stored[32:], shape)
        return None

    def put(self, name: str, result: T, shape: type[T]) -> T:
        """Returns the result as `get` would, so that a build is the same with and without a cache."""
        try:
            content = msgspec.msgpack.encode(result, enc_hook=lambda document: document.read())
        except (UnicodeEncodeError, OverflowError):
            return result
        if self._folder:
            with suppress(OSError):
                self._write(self._folder / name, _checksum(name, content) + content)
        return self._decode(content, shape)

    def _decode(self, content: bytes | memoryview, shape: type[T]) -> T:
        """The result's documents leave memory here."""
        return msgspec.msgpack.decode(
            content, type=shape, dec_hook=lambda _, own: self._spool.keep(own)
        )

    def _write(self, path: Path, content: bytes) -> None:
        if not self._written:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._written += len(content)
        draft = path.with_name(f"{uuid4().hex}.part")
        try:
            draft.write_bytes(content)
            draft.replace(path)
        except OSError:
            draft.unlink(missing_ok=True)

    def trim(self) -> None:
        """Removes the entries that were used least lately. A build looks with a chance that grows
        with what it wrote, since listing a full cache takes longer than a small build."""
        if self._folder is None or self._written < uuid4().int % (_MOST_BYTES // 20) + 1:
            return
        with suppress(OSError):
            entries = sorted(
                ((e.stat().st_mtime, e.stat().st_size, e.path) for e in os.scandir(self._folder)),
                reverse=True,
            )
            total = 0
            for _, size, path in entries:
                if (total := total + size) > _MOST_BYTES:
                    Path(path).unlink(missing_ok=True)


def _checksum(name: str, content: bytes | memoryview) -> bytes:
    found = hashlib.sha256(name.encode())
    found.update(content)
    return found.digest()
