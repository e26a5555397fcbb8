"""Disjoint sets."""

from collections import defaultdict
from collections.abc import Hashable, Iterable


def connected(keys: Iterable[Iterable[Hashable]]) -> list[list[int]]:
    """The indexes of the items that share keys, directly or through others, in order."""
    leader: list[int] = []
    first: dict[Hashable, int] = {}

    def root(index: int) -> int:
        while leader[index] != index:
            leader[index] = leader[leader[index]]
            index = leader[index]
        return index

    for index, own in enumerate(keys):
        leader.append(index)
        for key in own:
            one, other = sorted((root(index), root(first.setdefault(key, index))))
            leader[other] = one
    groups: dict[int, list[int]] = defaultdict(list)
    for index in range(len(leader)):
        groups[root(index)].append(index)
    return list(groups.values())
