"""Sorts the nodes of a series' builds into groups that do the same job in each, and times those."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from perfsite.relate.groups import causes, grouping, likeness
from perfsite.relate.groups.grouping import Lineage
from perfsite.relate.match.names import number_repeats
from perfsite.relate.stats import Floats
from perfsite.schema import Node, Tensor
from perfsite.schema.builds import KeptNode
from perfsite.schema.naming import natural

Layout: TypeAlias = list[KeptNode]  # the nodes of one build. Equal ones are one object


@dataclass(frozen=True, slots=True)
class Grouped:
    groups: list[KeptNode]  # each one's core in the last build that has it, with all its sources
    times: Floats  # builds × groups, with 0 where a build lacks the group
    present: NDArray[np.bool_]  # likewise
    members: list[list[list[KeptNode]]]  # for each build, each group's nodes

    def select(self, builds: list[int]) -> "Grouped":
        members = [self.members[row] for row in builds]
        return Grouped(self.groups, self.times[builds], self.present[builds], members)

    def find_cause(self, group: int, before: int, after: int) -> str | None:
        """How the files say that its work differs between two builds."""
        one, other = self.members[before][group], self.members[after][group]
        if one is other or not (one or other):
            return None
        return causes.find(*([causes.Deed.of_kept(node) for node in side] for side in (one, other)))


def gather(layouts: Sequence[Layout], node_us: Sequence[Floats]) -> Grouped:
    """Both have an entry for each build."""
    distinct = {id(layout): layout for layout in layouts}
    latest = {id(layout): times for layout, times in zip(layouts, node_us, strict=True)}
    every = [node for layout in distinct.values() for node in layout]
    connected = grouping.connect(_list_keys(layouts))
    owners = np.zeros(len(every), np.int64)
    for number, places in enumerate(connected):
        owners[places] = number
    ends = np.cumsum([len(layout) for layout in distinct.values()])
    owner = dict(zip(distinct, np.split(owners, ends[:-1]), strict=True))
    members = {key: _sort(distinct[key], owner[key], latest[key], len(connected)) for key in owner}
    present = {key: np.bincount(own, None, len(connected)) > 0 for key, own in owner.items()}
    last: dict[int, list[KeptNode]] = {}
    for key in dict.fromkeys(id(layout) for layout in reversed(layouts)):
        last |= {at: nodes for at, nodes in enumerate(members[key]) if nodes and at not in last}
    times = [
        np.bincount(owner[id(layout)], own, len(connected))
        for layout, own in zip(layouts, node_us, strict=True)
    ]
    return Grouped(
        _name_all(last),
        np.array(times, np.float64),
        np.array([present[id(layout)] for layout in layouts]),
        [members[id(layout)] for layout in layouts],
    )


def _list_keys(layouts: Sequence[Layout]) -> grouping.Keys:
    """Groups each layout with the build's before it, as a comparison would, or with its equal.

    Gives keys for the nodes of each distinct layout.
    """
    keys: dict[int, grouping.Keys] = {}
    graphs: dict[int, Lineage] = {}
    places: dict[int, list[int]] = {}  # in its layout, of each node of a graph
    outlines: dict[Hashable, int] = {}
    for before, layout in pairwise([layouts[0], *layouts]):
        if (own := id(layout)) in keys:
            continue
        places[own] = sorted(range(len(layout)), key=lambda at: _rank(layout[at]))
        graphs[own] = Lineage([revive(layout[at]) for at in places[own]])
        first = outlines.setdefault(tuple(map(_outline, graphs[own].nodes)), own)
        keys[own] = [[] for _ in layout]
        for turn, at in enumerate(places[own]):
            keys[own][at].append(("equal", first, turn))
        if first == own:
            cells = grouping.by_source((graphs[id(before)], graphs[own]))
            for number, cell in enumerate(cells):
                for side, turns in zip((id(before), own), cell.sides, strict=True):
                    for turn in turns:
                        keys[side][places[side][turn]].append((own, number))
    return [own for layout in keys.values() for own in layout]


def _rank(node: KeptNode) -> tuple[int, object]:
    """In a build that kept no order, the numbers in the names give one."""
    return node.order, natural(node.id)


def revive(node: KeptNode) -> Node:
    """As much of a node as pairing needs."""
    inputs, outputs = (
        [Tensor(shape=[*node.aspects[side].split("×")])] if side in node.aspects else []
        for side in ("input", "output")
    )
    return Node(
        id=node.id,
        name=node.id,
        op=node.op,
        op_class=node.op_class,
        module=node.module,
        inputs=inputs,
        outputs=outputs,
        source_nodes=node.source_nodes,
        inserted=not node.source_nodes,
    )


def _outline(node: Node) -> Hashable:
    """What stays the same from one process to the next."""
    sources = (name for name in node.source_nodes if name != node.id)
    return node.identity[0], node.op, likeness.describe_size(node), *node.module, *sources


def _sort(
    layout: Layout, owners: NDArray[np.int64], times: Floats, count: int
) -> list[list[KeptNode]]:
    """Each group's nodes, the slowest first."""
    found: list[list[KeptNode]] = [[] for _ in range(count)]
    for at in np.argsort(-times, kind="stable").tolist():
        found[owners[at]].append(layout[at])
    return found


def _name_all(last: dict[int, list[KeptNode]]) -> list[KeptNode]:
    """`last` has the latest builds' groups first, which keep an id that an older one had too."""
    cores = list(map(_find_core, last.values()))
    ids = number_repeats(core.id for core in cores)
    named = {at: replace(core, id=name) for at, core, name in zip(last, cores, ids, strict=True)}
    return [named[at] for at in sorted(named)]


def _find_core(nodes: list[KeptNode]) -> KeptNode:
    """The product among them, or else the slowest, with the sources of them all."""
    core = max(nodes, key=likeness.is_product)
    sources = (name for node in (core, *nodes) for name in node.source_nodes)
    return replace(core, source_nodes=list(dict.fromkeys(sources)))
