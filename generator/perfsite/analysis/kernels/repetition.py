"""Finds the longest stretch of launches that repeats back to back."""

from dataclasses import dataclass

import numpy as np

from perfsite.domain import Flags, Ints

_WORD = 4  # launches; their distances suggest the periods to try
_MOST_PERIODS = 60


@dataclass(frozen=True, slots=True)
class Repetition:
    start: int
    period: int
    length: int  # with a last repeat that breaks off

    @property
    def repeats(self) -> int:
        return self.length // self.period


def find(names: Ints, fewest: int) -> Repetition | None:
    """Of those with `fewest` repeats, the longest. Of equally long ones, that of the shortest period."""
    found = (_measure(names, period) for period in _suggest_periods(names, fewest))
    enough = [own for own in found if own.repeats >= fewest]
    return max(enough, key=lambda own: (own.length, -own.period), default=None)


def _suggest_periods(names: Ints, fewest: int) -> list[int]:
    """The distances from each word to its next occurrence, by how much they could cover."""
    if len(names) < max(_WORD, fewest) + 1:
        return []
    windows = np.lib.stride_tricks.sliding_window_view(names, _WORD)
    words = windows @ (int(names.max()) + 1) ** np.arange(_WORD)  # an overflow only adds a guess
    order = np.argsort(words, kind="stable")
    distances = np.diff(order)[np.diff(words[order]) == 0]
    periods, counts = np.unique(distances[distances * fewest <= len(names)], return_counts=True)
    best: list[int] = periods[np.argsort(-periods * counts, kind="stable")].tolist()
    return best[:_MOST_PERIODS]


def _measure(names: Ints, period: int) -> Repetition:
    start, matches = find_longest_run(names[period:] == names[:-period])
    return Repetition(start, period, matches + period)


def find_longest_run(flags: Flags) -> tuple[int, int]:
    """The start and the length of the first longest stretch of true values."""
    breaks = np.flatnonzero(np.concatenate([[True], ~flags, [True]]))
    longest = np.diff(breaks).argmax()
    return int(breaks[longest]), int(breaks[longest + 1] - breaks[longest]) - 1
