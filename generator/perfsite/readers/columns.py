"""Helpers for gathering events into columns."""

import hashlib
from collections.abc import Hashable, Iterable
from typing import TypeVar

K = TypeVar("K", bound=Hashable)

LONGEST_US = 1e13  # four months; a longer duration is a fault in the file


class Codes(dict[K, int]):
    """Numbers each key when it is first looked up. Iterating gives the keys by number."""

    def __missing__(self, key: K) -> int:
        self[key] = code = len(self)
        return code


def sequence_digest(names: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(names).encode()).hexdigest()
