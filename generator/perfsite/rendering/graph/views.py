"""Turns each group of a partition into a laid-out view. The page's scripts label and colour it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, TypeAlias

import msgspec
from msgspec import Struct

from perfsite.rendering.graph import frames, layout
from perfsite.rendering.graph.frames import Frame
from perfsite.rendering.graph.partition import Region, partition
from perfsite.rendering.graph.skeleton import Skeleton

_NODE, _GROUP, _PILL = (224, 46), (224, 56), (200, 36)
_WEIGHTS_LINE = 15
_MOST_STUBS = 16
_MOST_DRAWN_EDGES = 3000
_REMEMBERED = 16  # a model has up to four graphs, and pages come in no order

Kind: TypeAlias = Literal["node", "group", "input", "output", "stub"]
Side: TypeAlias = Literal["in", "out"]
End: TypeAlias = Region | int | tuple[Side, "Region | int | str | None"]
Slot: TypeAlias = tuple[int, int]  # a node, and a place among its inputs followed by its outputs


class Box(Struct, omit_defaults=True):
    kind: Kind
    box: tuple[int, int, int, int] = (0, 0, 0, 0)  # centre and size
    node: int | None = None  # what it is, or for a stub where it leads
    view: int | None = None
    side: Side | None = None  # of a stub
    tensor: str | None = None  # of an input or an output, unless it stands for several


class Edge(Struct, array_like=True):
    source: int
    target: int
    route: list[int]
    tensors: list[Slot]


class View(Struct):
    key: str
    title: str
    parent: int | None
    items: list[Box]
    edges: list[Edge]
    simple: bool
    hidden_edges: int
    frames: list[Frame]


@lru_cache(maxsize=_REMEMBERED)
def encode(graph: Skeleton) -> msgspec.Raw:
    """Its views as JSON. A graph that many pages show is drawn once."""
    return msgspec.Raw(msgspec.json.encode(draw(graph)))


def draw(graph: Skeleton) -> list[View]:
    """The whole graph's view comes first."""
    builder = _ViewBuilder(graph)
    return [builder.view(group) for group in builder.place]


class _ViewBuilder:
    def __init__(self, graph: Skeleton) -> None:
        self.graph, self.nodes = graph, graph.joints
        self.holder: dict[Region | int, Region] = {}
        groups = [partition(self.nodes, graph.noun)]
        for group in groups:
            self.holder |= dict.fromkeys(group.items, group)
            groups += [item for item in group.items if isinstance(item, Region)]
        self.place = {group: place for place, group in enumerate(groups)}
        self.before: dict[int, list[int]] = defaultdict(list)
        self.after: dict[int, list[int]] = defaultdict(list)
        edges, writers = list(graph.edges), {writer for writer, _ in graph.edges}
        for index, node in enumerate(self.nodes):
            if node.parent is not None and index not in writers:  # the last node of a subgraph
                edges.append((index, node.parent))  # returns to the one that holds it
        for writer, reader in edges:
            self.before[reader].append(writer)
            self.after[writer].append(reader)

    def view(self, group: Region) -> View:
        links = self._links(group)
        outer = list(dict.fromkeys(end for link in links for end in link if isinstance(end, tuple)))
        ends: list[End] = [
            *(e for e in outer if e[0] == "in"),
            *group.items,
            *(e for e in outer if e[0] == "out"),
        ]
        position = {end: at for at, end in enumerate(ends)}
        items = [self._item(end) for end in ends]
        drawn = list(links.items())[:_MOST_DRAWN_EDGES]
        pairs = [(position[writer], position[reader]) for (writer, reader), _ in drawn]
        sizes = [self._size(end) for end in ends]
        boxes = {end: at for end, at in position.items() if isinstance(end, int)}
        bodies = frames.find_bodies(boxes, self.nodes)
        placed = layout.lay_out(sizes, pairs, bodies)
        framed = [] if placed.simple or not pairs else bodies
        for item, place, size in zip(items, placed.places, sizes, strict=True):
            item.box = (*place, *size)
        edges = [
            Edge(*pair, route, list(tensors.values()))
            for pair, route, (_, tensors) in zip(pairs, placed.routes, drawn, strict=True)
        ]
        return View(
            group.key,
            group.title,
            self.place[self.holder[group]] if group in self.holder else None,
            items,
            edges,
            placed.simple,
            len(links) - len(drawn),
            [own for body in framed for own in frames.draw(body, placed.places, sizes)],
        )

    def _links(self, group: Region) -> dict[tuple[End, End], dict[str | None, Slot]]:
        """The tensors between each pair of things in the view, stubs and terminals included."""
        shown = {
            m: item
            for item in group.items
            for m in (item.members if isinstance(item, Region) else (item,))
        }
        outside = {o for m in shown for o in (*self.before[m], *self.after[m]) if o not in shown}
        coarse = len(outside) > _MOST_STUBS
        trail = set(self._ancestors(group))
        links: dict[tuple[End, End], dict[str | None, Slot]] = defaultdict(dict)

        def stub(side: Side, index: int) -> End:
            if not coarse:
                return side, index
            return side, next(i for i in self._ancestors(index) if self.holder[i] in trail)

        for index, item in shown.items():
            for writer in self.before[index]:
                if (other := shown[writer] if writer in shown else stub("in", writer)) != item:
                    links[other, item] |= self._between(writer, index)
            for reader in self.after[index]:
                if reader not in shown:
                    links[item, stub("out", reader)] |= self._between(index, reader)
            node, single = self.nodes[index], isinstance(item, int)
            for at, name in enumerate(node.reads):
                if name in self.graph.inputs:
                    links[("in", name if single else None), item][name] = index, at
            for at, name in enumerate(node.writes, len(node.reads)):
                if name in self.graph.outputs:
                    links[item, ("out", name if single else None)][name] = index, at
        return links

    def _ancestors(self, item: Region | int) -> Iterator[Region | int]:
        yield item
        while item in self.holder:
            yield (item := self.holder[item])

    def _between(self, writer: int, reader: int) -> dict[str | None, Slot]:
        """If no name tells which tensors pass, it is the writer's first."""
        written = list(enumerate(self.nodes[writer].writes, len(self.nodes[writer].reads)))
        passed = [(at, name) for at, name in written if name in self.nodes[reader].reads]
        return {name: (writer, at) for at, name in passed or written[:1]}

    def _item(self, end: End) -> Box:
        if isinstance(end, int):
            return Box("node", node=end)
        if isinstance(end, Region):
            return Box("group", view=self.place[end])
        side, target = end
        if isinstance(target, int):
            return Box("stub", node=target, side=side)
        if isinstance(target, Region):
            return Box("stub", view=self.place[target], side=side)
        return Box("input" if side == "in" else "output", tensor=target)

    def _size(self, end: End) -> tuple[int, int]:
        if isinstance(end, int):
            return _NODE[0], _NODE[1] + _WEIGHTS_LINE * self.nodes[end].has_weights
        return _GROUP if isinstance(end, Region) else _PILL
