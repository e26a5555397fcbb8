"""Student's quantiles agree with SciPy's, and the cuts of a row are the best of all."""

from itertools import combinations, pairwise

import numpy as np
import pytest

from perfsite.relate.stats import segments, student


@pytest.mark.parametrize(
    ("freedom", "rate", "quantile"),
    [
        (1, 0.005, 127.32134),
        (2, 0.05, 4.3026527),
        (5, 0.005, 4.7733406),
        (10, 0.0001, 6.2110509),
        (81, 1e-06, 5.294527),
    ],
)
def test_quantiles_are_those_of_scipy(freedom, rate, quantile):
    assert student.find_quantile(freedom, rate) == pytest.approx(quantile, rel=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_no_other_cuts_cost_less(seed):
    chance = np.random.default_rng(seed)
    values = chance.normal(size=12) + np.repeat(chance.normal(0, 2, 3), 4)

    def cost(cuts):
        parts = [values[low:high] for low, high in pairwise([0, *cuts, 12])]
        return sum(own.var() * len(own) + 1.5 if len(own) >= 3 else np.inf for own in parts)

    every = (cuts for count in range(4) for cuts in combinations(range(1, 12), count))
    rows, penalties = np.array([values, values]), np.array([1.5, 1e9])
    assert segments.find_cuts(rows, penalties, 3) == [list(min(every, key=cost)), []]
