"""Cuts rows of values into level stretches, by optimal partitioning (Jackson and others, 2005)."""

import numpy as np

from perfsite.relate.stats import Floats


def find_cuts(rows: Floats, penalties: Floats, shortest: int) -> list[list[int]]:
    """Gives for each row the places of the cuts that leave the least squared error.

    Each cut costs its row's penalty. The rows are searched together, which is quicker.
    """
    count = rows.shape[1]
    sums = np.pad(np.cumsum(rows - rows.mean(axis=1, keepdims=True), axis=1), ((0, 0), (1, 0)))
    # The least cost of the values before each place, less their squares, which no cut changes.
    least, last_cut = np.full(sums.shape, np.inf), np.zeros(sums.shape, np.int64)
    least[:, 0] = 0
    lengths = np.arange(count, shortest - 1, -1.0)
    for end in range(shortest, count + 1):
        starts = end - shortest + 1  # the number of places where the last stretch can start
        totals = sums[:, [end]] - sums[:, :starts]
        costs = least[:, :starts] - totals**2 / lengths[-starts:]
        last_cut[:, end], least[:, end] = costs.argmin(axis=1), costs.min(axis=1) + penalties
    return [_trace_back(own.tolist()) for own in last_cut]


def _trace_back(last_cut: list[int]) -> list[int]:
    cuts, end = [], len(last_cut) - 1
    while end := last_cut[end]:
        cuts.append(end)
    return cuts[::-1]
