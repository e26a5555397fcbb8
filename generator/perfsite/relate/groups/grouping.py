"""Sorts the nodes of two graphs into groups that do the same job. Each node lands in exactly one."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from disjoint_set import DisjointSet

from perfsite.relate.groups import likeness, modules, numbering, structure
from perfsite.relate.groups.likeness import Sides
from perfsite.schema import Measurement, Model, Node, SourceTie
from perfsite.schema.common import group_by
from perfsite.schema.measurement import OUTSIDE
from perfsite.schema.naming import pair_names

Keys: TypeAlias = list[list[Hashable]]  # for each node of one side and then of the other

_STORED = re.compile(r"(^|/)Constant(_\d+)?(_output_\d+)?$|[._](weight|bias)$")
_MOST_EDGES = 200_000
_ALONE = "The model"  # as a part, where it was recorded by itself


@dataclass(frozen=True, slots=True)
class Cell:
    """A group, as indexes into each side's nodes."""

    sides: tuple[list[int], list[int]]
    label: str | None = None  # where no node's name would do


@dataclass(frozen=True, slots=True)
class Lineage:
    """One side's nodes, with what is known of where they came from."""

    nodes: list[Node]
    source: SourceTie | None = None
    model: Model | None = None
    regions: list[int | None] | None = None  # join its model's nodes with those of another model


def connect(keys: Iterable[Iterable[Hashable]]) -> list[list[int]]:
    """The indexes of the items that share keys, directly or through others, in order."""
    joined, first = DisjointSet[int](), dict[Hashable, int]()
    for index, own in enumerate(items := list(keys)):
        for key in own:
            if (earlier := first.setdefault(key, index)) != index:
                joined.union(index, earlier)
    return list(group_by(range(len(items)), joined.find).values())


def drop_stored(names: Iterable[str]) -> list[str]:
    """Without those of weights and constants."""
    return [name for name in names if not _STORED.search(name)]


def by_kernel(baseline: list[Node], candidate: list[Node]) -> list[Cell]:
    """By name, then by short name, then by class: each takes what both sides have left."""
    left = [list(range(len(baseline))), list(range(len(candidate)))]
    cells = []
    levels: tuple[Callable[[Node], str | None], ...] = (
        lambda node: node.name,
        lambda node: node.op,
        lambda node: None if node.op_class == "other" else node.op_class,
    )
    for level, key in enumerate(levels):
        found: dict[str | None, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, nodes in enumerate((baseline, candidate)):
            for index in left[side]:
                found[key(nodes[index])][side].append(index)
        left = [[], []]
        for name, sides in found.items():
            if name is not None and all(sides):
                cells.append(Cell(sides, (None, name, f"Other {name} kernels")[level]))
            else:
                left = [left[0] + sides[0], left[1] + sides[1]]
    return cells + [Cell(([i], [])) for i in left[0]] + [Cell(([], [i])) for i in left[1]]


def by_part(docs: tuple[Measurement, Measurement]) -> list[Cell]:
    """A request's parts pair by name and then by order, and what is outside them with its like.

    A model that was recorded by itself is one part.
    """
    (one, old), (other, new) = map(_list_parts, docs)
    names = pair_names(list(old), list(new))
    cells = [Cell((one, other), OUTSIDE)]
    for name, own in old.items():
        cells.append(Cell((own, new.pop(names[name]) if name in names else []), name or _ALONE))
    return cells + [Cell(([], own), name or _ALONE) for name, own in new.items()]


def _list_parts(doc: Measurement) -> tuple[list[int], dict[str, list[int]]]:
    """The places of the nodes outside its parts, which come first, and of those of each part."""
    places = list(range(len(doc.nodes)))
    if not doc.traits.has_parts:
        return [], {"": places}
    return places[:1], {doc.nodes[at].id: [at] for at in places[1:]}


def by_module(nodes: Sides) -> list[Cell]:
    """What a runtime inserted is in no module, and forms groups by kind."""
    split, every, cells = len(nodes[0]), [*nodes[0], *nodes[1]], []
    for members in connect(modules.list_keys(nodes)):
        sides = [m for m in members if m < split], [m - split for m in members if m >= split]
        first = every[members[0]]
        cells.append(Cell(sides, None if first.classes else f"{first.kind or 'Other'} (no module)"))
    return cells


def by_source(graphs: tuple[Lineage, Lineage]) -> list[Cell]:
    """By the source nodes that they share, and else by structure.

    What is left goes with the rest of its module, and what a runtime inserted forms groups by kind.
    """
    nodes = graphs[0].nodes, graphs[1].nodes
    split, every = len(nodes[0]), [*nodes[0], *nodes[1]]
    keys, settled = _list_keys(graphs)
    if len(settled) < len(every):
        tie_by_structure(nodes, keys, settled)
        _tie_within_modules(nodes, keys, settled)
    cells = []
    for members in connect(keys):
        sides = [m for m in members if m < split], [m - split for m in members if m >= split]
        kinds = [every[at].kind or "Other" for at in members if _is_added(every[at])]
        cells.append(Cell(sides, f"{kinds[0]} (no source)" if kinds else None))
    return cells


def find_ties(keys: Keys, split: int) -> list[int | None]:
    """A number for each node, equal in those that share keys. None: no node of the other side does."""
    ties: list[int | None] = [None] * len(keys)
    for number, members in enumerate(connect(keys)):
        for member in members if members[0] < split <= members[-1] else ():
            ties[member] = number
    return ties


def tie_by_structure(nodes: Sides, keys: Keys, settled: Container[int] = ()) -> None:
    """Adds a key for each pair that structure makes of the nodes that are neither tied nor settled."""
    every, split = [*nodes[0], *nodes[1]], len(nodes[0])
    products = {at for at, node in enumerate(every) if likeness.is_product(node)}
    ties: list[Hashable] = list(find_ties(keys, split))
    # A product that is tied only through what was fused into it still lacks its counterpart.
    with_product = {(ties[at], at < split) for at in products}
    for at, tie in enumerate(ties):
        if at in settled:
            ties[at] = ("alone", at) if tie is None else tie
        elif at in products and (tie, at >= split) not in with_product:
            ties[at] = None
    for pair in structure.pair(nodes, ties):
        for at in pair:
            keys[at].append(("pair", pair))


def _tie_within_modules(nodes: Sides, keys: Keys, settled: Container[int]) -> None:
    """Joins a module's unpaired nodes with each other, and with its pairs whose ops differ.

    Those may have taken over their work. Several products of one module still stay apart.
    """
    split, every, homes = len(nodes[0]), [*nodes[0], *nodes[1]], structure.list_homes(nodes)
    unpaired: dict[structure.Module, list[int]] = defaultdict(list)
    changed: dict[structure.Module, list[int]] = defaultdict(list)
    for members in connect(keys):
        core = max(members, key=lambda at: likeness.is_product(every[at]))
        one = Counter(every[at].kind for at in members if at < split)
        other = Counter(every[at].kind for at in members if at >= split)
        if not homes[core] or one == other or _is_added(every[core]):
            continue
        if one and other:
            changed[homes[core]].append(core)
        elif core not in settled:
            unpaired[homes[core]].append(core)
    for module, places in unpaired.items():
        small = [at for at in changed[module] if not likeness.is_product(every[at])]
        has_several_products = len(changed[module]) > len(small) + 1
        for at in places + (small if has_several_products else changed[module]):
            keys[at].append(("module", module))


def _is_added(node: Node) -> bool:
    return node.inserted and not node.source_nodes


def _list_keys(graphs: tuple[Lineage, Lineage]) -> tuple[Keys, set[int]]:
    """Each node's keys, and the places of those that need no search for a counterpart.

    A name that is not trusted ties only the nodes of its own side.
    """
    has_models = all(graph.model for graph in graphs)
    names = [
        [[] if has_models and node.sources else _list_names(node, graph) for node in graph.nodes]
        for graph in graphs
    ]
    named = (
        {name: node for node, own in zip(graph.nodes, side, strict=True) for name in own}
        for graph, side in zip(graphs, names, strict=True)
    )
    trusted = numbering.find_trusted(*named)
    added = {node.kind for graph in graphs for node in graph.nodes if _is_added(node)}
    keys: Keys = []
    settled = set()
    for side, graph in enumerate(graphs):
        for node, own in zip(graph.nodes, names[side], strict=True):
            sure: list[Hashable] = []
            if has_models and node.sources:
                sure = _list_regions(node, graph)
            elif _is_added(node) or (not own and not node.sources and node.kind in added):
                sure = [("kind", node.kind)]  # only a model tells that a Transpose was inserted
            if sure:
                settled.add(len(keys))
            by_name = [name if name in trusted else (side, name) for name in own]
            unshared = [(side, index) for index in _list_sources(node, graph)]
            keys.append([*(sure or by_name or unshared)])
    return keys, settled


def _list_names(node: Node, graph: Lineage) -> list[str]:
    """Those of its sources, and its own unless that is only its op and a runtime's counter."""
    if _is_added(node) or (node.identity[0] == node.op and node.source_nodes in ([], [node.id])):
        return []
    if graph.source and node.sources:
        names = [graph.source.ids[index] for index in _list_sources(node, graph)]
    elif node.parent and node.id != node.name:  # branches can use one name for different nodes
        names = [node.id]
    else:
        names = drop_stored(node.source_nodes) or node.source_nodes or [node.id]
    return [*names, f"{node.op} {node.id}"] if node.identity[0] == node.id != node.op else names


def _list_sources(node: Node, graph: Lineage) -> list[int]:
    """Constants tie nothing together, unless a node has no other source."""
    tie = graph.source
    return [index for index in node.sources if tie and tie.ops[index] != "Constant"] or node.sources


def _list_regions(node: Node, graph: Lineage) -> list[Hashable]:
    """Those of its sources that the other model has too. Two sides of one model go by their ids."""
    own, regions = _list_sources(node, graph), graph.regions or []
    if graph.source and len(regions) != len(graph.source.ids):
        return [graph.source.ids[index] for index in own]
    return [regions[index] for index in own if regions[index] is not None]


def edges(
    graphs: tuple[Lineage, Lineage], docs: tuple[Measurement, Measurement], cells: list[Cell]
) -> list[tuple[int, int]]:
    """The flow between groups: from each side's model if it has one, else from its own graph.

    What is in no group, or in one by kind, is passed through.
    """
    found: set[tuple[int, int]] = set()
    for side, (graph, doc) in enumerate(zip(graphs, docs, strict=True)):
        members = [
            (at, graph.nodes[i])
            for at, cell in enumerate(cells)
            if not cell.label
            for i in cell.sides[side]
        ]
        if graph.model and graph.source:
            place = {index: at for at, node in members for index in node.sources}
            links = graph.model.edges
        else:
            by_id = {node.id: at for at, node in members}
            place = {i: by_id[node.id] for i, node in enumerate(doc.nodes) if node.id in by_id}
            links = doc.edges
        found.update(_contracted(links, place, known={at for pair in found for at in pair}))
    return sorted(found)[:_MOST_EDGES]


def _contracted(
    links: list[tuple[int, int]], place: dict[int, int], known: set[int]
) -> Iterator[tuple[int, int]]:
    """Writers come before their readers, so one pass carries each group to all that it reaches.

    Edges between `known` groups are there already.
    """
    feeding: dict[int, set[int]] = defaultdict(set)
    for writer, reader in sorted(links, key=lambda link: link[1]):
        before = {place[writer]} if writer in place else feeding[writer]
        if reader not in place:
            feeding[reader] |= before if len(feeding[reader]) < 8 else set()
            continue
        for group in before - {place[reader]}:
            if group not in known or place[reader] not in known:
                yield group, place[reader]
