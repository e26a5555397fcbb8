"""Helpers for gathering events into columns."""

import hashlib
from array import array
from collections.abc import Hashable, Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from perfsite.domain import Floats, Ints

K = TypeVar("K", bound=Hashable)

LONGEST_US = 1e13  # four months; a longer duration is a fault in the file


class Codes(dict[K, int]):
    """Numbers each key when it is first looked up. Iterating gives the keys by number."""

    def __missing__(self, key: K) -> int:
        self[key] = code = len(self)
        return code

    def merged(self, other: "Codes[K]") -> list[int]:
        """Takes in another's keys, and gives their numbers here."""
        return [self[key] for key in other]


def sequence_digest(names: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(names).encode()).hexdigest()


class Columns:
    """Rows of numbers with named columns."""

    def __init__(self, *columns: str) -> None:
        self._columns = columns
        self._cells = array("d")
        self.add = self._cells.fromlist  # it takes a row a third sooner than `extend`

    def __len__(self) -> int:
        return len(self._cells) // len(self._columns)

    def __getitem__(self, column: str) -> Floats:
        cells = np.frombuffer(self._cells, dtype=np.float64)
        return cells[self._columns.index(column) :: len(self._columns)]

    def ints(self, column: str) -> Ints:
        return self[column].astype(np.int64)

    def columns(self) -> list[Floats]:
        return [self[column] for column in self._columns]

    def add_columns(self, *columns: ArrayLike | list[float | None]) -> None:
        """Many rows at once. A single number stands for a whole column, and None for NaN."""
        numbers = [np.asarray(column, np.float64) for column in columns]
        cells = np.stack(np.broadcast_arrays(*numbers), axis=1)
        self._cells.frombytes(cells.ravel().view(np.uint8).data)

    def extend(self, other: "Columns", **recoded: ArrayLike) -> None:
        """Adds another's rows. `recoded` gives some columns a new number for each of theirs."""
        columns = {name: other[name] for name in self._columns}
        for name in recoded.keys() & columns.keys():
            columns[name] = np.asarray(recoded[name])[other.ints(name)]
        self.add_columns(*columns.values())
