"""How far a group must move to count as changed.

Drift is not quite uniform. A neighbour on the same core or cache slows some kinds of work more than
others, so a group that does the same work on both sides must also stand out from its like.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from perfsite.relate.evidence import HOT, LEAST_CHANGE
from perfsite.relate.subject import Floats
from perfsite.schema import PRODUCT_CLASSES
from perfsite.schema.comparison import Group

# Between identical processes, products have moved by up to 1.44 after drift, and others by 1.77.
_MOST_FOR_PRODUCTS, _MOST_FOR_OTHERS = 1.6, 2.2
_LEAST_ALONE = 0.015  # of the time; a smaller group with no twin must move by the most
_SCATTERS = 5
_PEERS = 30


def of_pools(
    groups: Sequence[Group],
    work: Sequence[Hashable],
    pools: list[list[int]],
    times: Floats,
    moved: Floats,
) -> Floats:
    """A logarithm for each statistic of `moved` and each pool.

    Groups with equal `work` are twins, as in a model's repeated layers.
    """
    usable = np.flatnonzero(
        [g.same_work and bool(g.baseline_us and g.candidate_us) for g in groups]
    )
    light = np.array([group.op_class not in PRODUCT_CLASSES for group in groups])
    twins: dict[Hashable, list[int]] = defaultdict(list)
    for row in usable.tolist():
        twins[work[row]].append(row)
    ranked = usable[np.argsort(-times[usable], kind="stable")]
    hot, peers = ranked[times[ranked] >= HOT * times.sum()], ranked[light[ranked]][:_PEERS]
    floor = np.log(LEAST_CHANGE)

    def least(row: int) -> Floats | float:
        if others := [twin for twin in twins[work[row]] if twin != row]:
            shift: Floats = np.sign(moved[0, row]) * np.median(moved[:, others], axis=1)
            return np.maximum(shift, 0) + float(floor)
        if times[row] < _LEAST_ALONE * times.sum():
            return np.inf
        rest, like = moved[0, hot[hot != row]], moved[0, peers[peers != row]]
        scatter = _SCATTERS * np.percentile(np.abs(rest), 75) if len(rest) > 1 else 0
        common = abs(np.median(like)) if light[row] and len(like) > 3 else 0
        return float(max(floor + common, scatter))

    found = np.full((len(moved), len(pools)), floor)
    for at, rows in enumerate(pools):
        if all(groups[row].same_work for row in rows):
            most = np.log(_MOST_FOR_OTHERS if light[rows].any() else _MOST_FOR_PRODUCTS)
            found[:, at] = most if rows[1:] else np.minimum(least(rows[0]), most)
    return found
