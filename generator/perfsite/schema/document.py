"""The content of a file that perfsite writes, which need not stay in memory."""

import hashlib
from collections.abc import Callable
from typing import TypeVar

import msgspec

T = TypeVar("T")


class Document:
    """Equal content makes equal documents. One that is sent to another process takes it along."""

    def __init__(self, content: bytes, digest: bytes = b"") -> None:
        self.digest = digest or hashlib.sha256(content).digest()
        self.size = len(content)
        self.read: Callable[[], bytes] = lambda: content  # a `Spool` puts its own in its place

    def decode(self, shape: type[T]) -> T:
        return msgspec.json.decode(self.read(), type=shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Document) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __reduce__(self) -> tuple[object, ...]:
        return Document, (self.read(), self.digest)


def encode(value: object) -> Document:
    """Gives a value as JSON."""
    return Document(msgspec.json.encode(value))
