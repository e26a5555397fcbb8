"""Cuts a row of values into level stretches, by optimal partitioning (Jackson and others, 2005)."""

import numpy as np

from perfsite.relate.stats import Floats


def find_cuts(values: Floats, penalty: float, shortest: int) -> list[int]:
    """Gives the places of the cuts that leave the least squared error, with a penalty for each."""
    count = len(values)
    sums = np.concatenate([[0], np.cumsum(values - values.mean())])
    # The least cost of the values before each place, less their squares, which no cut changes.
    least, last_cut = np.full(count + 1, np.inf), np.zeros(count + 1, np.int64)
    least[0] = 0
    lengths = np.arange(count, shortest - 1, -1.0)
    for end in range(shortest, count + 1):
        starts = end - shortest + 1  # the number of places where the last stretch can start
        costs = least[:starts] - (sums[end] - sums[:starts]) ** 2 / lengths[-starts:]
        last_cut[end] = best = costs.argmin()
        least[end] = costs[best] + penalty
    cuts, end = [], count
    while end := int(last_cut[end]):
        cuts.append(end)
    return cuts[::-1]
