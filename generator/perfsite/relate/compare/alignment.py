"""Pairs two sequences in order. docs/comparing.md gives the reasoning.

Each element has a token at three levels of likeness, closest first. The alignment has the highest
score: a weight for each pair by its level, less a cost for each unbroken run of pairs.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq

Key: TypeAlias = tuple[Hashable, Hashable, Hashable]  # None pairs with nothing
Tokens: TypeAlias = NDArray[np.int32]  # levels × elements
Pair: TypeAlias = tuple[int, int]
Row: TypeAlias = tuple[int | None, int | None, int | None]  # an index on each side, and the level

_WEIGHTS = (12, 9, 4)  # one equal name outweighs two pairs by class
_FOREIGN_WEIGHTS = (6, 5, 4)  # where few names are equal, those few are probably accidents
_RUN_COST = 2
_NEVER = -(10**8)
_MOST_CELLS = 9_000_000
_WINDOW = 300
_FIRM_RUN = 16


def tokens(one: Sequence[Key], other: Sequence[Key]) -> tuple[Tokens, Tokens]:
    """Equal keys get equal numbers, and None one that the other side lacks."""
    codes: dict[Hashable, int] = {}

    def side(keys: Sequence[Key], nothing: int) -> Tokens:
        rows = [
            [nothing if k is None else codes.setdefault(k, len(codes) + 2) for k in key]
            for key in keys
        ]
        return np.array(rows, np.int32).reshape(-1, 3).T

    return side(one, 0), side(other, 1)


def align(a: Tokens, b: Tokens) -> list[Row]:
    """Every element once, in order. Between two pairs, the first side's own come first."""
    pairs = list(_pairs(a, b))
    levels = (a[:, [i for i, _ in pairs]] == b[:, [j for _, j in pairs]]).argmax(axis=0).tolist()
    rows: list[Row] = []
    i = j = 0
    ends = a.shape[1], b.shape[1]
    for (next_i, next_j), level in zip([*pairs, ends], [*levels, None], strict=True):
        rows += [(at, None, None) for at in range(i, next_i)]
        rows += [(None, at, None) for at in range(j, next_j)]
        rows.append((next_i, next_j, level))
        i, j = next_i + 1, next_j + 1
    return rows[:-1]


def in_common(a: Tokens, b: Tokens, level: int) -> int:
    """How many can be paired at this level or a closer one, at least."""
    return int(LCSseq.similarity(*_at_level(a, b, level)))


def _at_level(a: Tokens, b: Tokens, level: int) -> tuple[list[int], list[int]]:
    """What has no token at this level keeps that of the level before."""
    one, other = a[0], b[0]
    for at in range(1, level + 1):
        one, other = np.where(a[at] > 1, a[at], one), np.where(b[at] > 1, b[at], other)
    return one.tolist(), other.tolist()


def _pairs(a: Tokens, b: Tokens) -> Iterator[Pair]:
    if not a.size or not b.size:
        return
    if (whole := _contained(a[0], b[0])) is not None:
        yield from whole
        return
    common = [in_common(a, b, level) for level in range(3)]
    weights = _FOREIGN_WEIGHTS if 2 * common[1] < common[2] else _WEIGHTS
    cuts = [(0, 0), (a.shape[1], b.shape[1])]
    if a.shape[1] * b.shape[1] > _MOST_CELLS:
        level = next(level for level in range(3) if common[level] >= 0.9 * max(common))
        cuts[1:1] = _cuts(*_at_level(a, b, level))
    for (i, j), (end_i, end_j) in pairwise(cuts):
        yield from ((i + x, j + y) for x, y in _window(a[:, i:end_i], b[:, j:end_j], weights))


def _contained(a: Tokens, b: Tokens) -> list[Pair] | None:
    """One side's names may occur in the other unbroken, which nothing can beat."""
    short, long = sorted((a, b), key=len)
    needle, text = short.tobytes(), long.tobytes()
    at = text.find(needle)
    while at > 0 and at % short.itemsize:
        at = text.find(needle, at + 1)
    if at < 0:
        return None
    offset = at // short.itemsize
    return [(k, k + offset) if short is a else (k + offset, k) for k in range(len(short))]


def _cuts(a: list[int], b: list[int]) -> list[Pair]:
    """Places that a longest common subsequence passes, within long runs of it where it has any."""
    cuts = [(0, 0)]
    for block in LCSseq.editops(a, b).as_matching_blocks():
        firm = block.size >= _FIRM_RUN
        margin = _FIRM_RUN // 2 if firm else 0
        for at in range(margin, block.size - margin + firm, _FIRM_RUN):
            cells = (block.a + at - cuts[-1][0] + 1) * (block.b + at - cuts[-1][1] + 1)
            if cells >= (_WINDOW if firm else 3 * _WINDOW) ** 2:
                cuts.append((block.a + at, block.b + at))
    return cuts[1:]


def _window(a: Tokens, b: Tokens, weights: tuple[int, ...]) -> list[Pair]:
    rows, columns = a.shape[1], b.shape[1]
    if rows > columns:
        return [(i, j) for j, i in _window(b, a, weights)]
    if not rows or (whole := _contained(a[0], b[0])) is not None:
        return whole if rows and whole else []
    if rows * columns <= _MOST_CELLS:
        return _best(a, b, weights)
    # A long stretch that no guide crosses has few pairs to give, so it is halved.
    i, j = rows // 2, columns // 2
    later = _window(a[:, i:], b[:, j:], weights)
    return _window(a[:, :i], b[:, :j], weights) + [(i + x, j + y) for x, y in later]


def _best(a: Tokens, b: Tokens, weights: tuple[int, ...]) -> list[Pair]:
    """`ending` scores the alignments whose last pair is at a cell, and `best` all up to it."""
    rows, columns = a.shape[1], b.shape[1]
    ending = np.full((rows + 1, columns + 1), _NEVER, np.int32)
    best = np.zeros((rows + 1, columns + 1), np.int32)
    gains: dict[tuple[int, ...], Tokens] = {}
    for i, key in enumerate(map(tuple, a.T.tolist())):
        if (gain := gains.get(key)) is None:
            gain = gains[key] = np.full(columns, _NEVER, np.int32)
            for level in (2, 1, 0):
                gain[b[level] == key[level]] = weights[level]
        here, running = ending[i + 1, 1:], best[i + 1, 1:]
        np.maximum(ending[i, :-1], best[i, :-1] - _RUN_COST, out=here)
        here += gain
        np.maximum.accumulate(np.maximum(here, best[i, 1:]), out=running)
    pairs: list[Pair] = []
    i, j, in_run = rows, columns, False
    while i and j and (in_run or best[i, j]):
        if not in_run and best[i, j] == best[i, j - 1]:
            j = int(np.searchsorted(best[i], best[i, j]))
        elif not in_run and best[i, j] == best[i - 1, j]:
            i -= 1
        else:
            i, j = i - 1, j - 1
            pairs.append((i, j))
            in_run = ending[i, j] >= best[i, j] - _RUN_COST
    return pairs[::-1]
