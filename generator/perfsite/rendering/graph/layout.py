"""Places boxes and routes edges, top to bottom. Sizes are pixels, and places are centres.

The choice of method depends on counts and never on the clock, so a build can be repeated.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock
from typing import TypeAlias

from perfsite.schema.common import group_by

Pair: TypeAlias = tuple[int, int]

_DPI = 72
_GAP_X, _GAP_Y = 26, 40
_ARROW = 7
FRAME_MARGIN = 22  # room for a label above, and for a caption below
_ROW_WIDTH = 1800
_MOST_EDGES = 900
_MOST_CROSSED_RANKS = 9000  # Graphviz adds a hidden node for each rank that an edge passes
_QUICK_CROSSED_RANKS = 1500
_ONE_AT_A_TIME = Lock()  # Graphviz is not safe in the threads of a Dask worker


@dataclass(slots=True)
class Body:
    """The boxes inside one If, Loop, Scan or function call."""

    number: int
    boxes: list[int]
    inner: "list[Body]"


@dataclass(slots=True)
class Placement:
    places: list[Pair]
    routes: list[list[int]]  # per edge, x and y of a Bézier spline's points
    simple: bool


def lay_out(sizes: Sequence[Pair], edges: Sequence[Pair], bodies: Sequence[Body] = ()) -> Placement:
    """Boxes should come roughly in execution order. A body's stay together, unless it is `simple`."""
    rank = _ranks(len(sizes), edges)
    crossed = sum(abs(rank[target] - rank[source]) for source, target in edges)
    linked = sorted({box for edge in edges for box in edge})
    simple = len(edges) > _MOST_EDGES or crossed > _MOST_CROSSED_RANKS
    places: dict[int, Pair] = {}
    routes: list[list[int]] = []
    if simple:
        rows = group_by(linked, rank.__getitem__)
        _stack([rows[level] for level in sorted(rows)], sizes, places)
        routes = [_curve(places[a], sizes[a], places[b], sizes[b]) for a, b in edges]
    elif edges:
        long = _too_long(edges, rank, crossed)
        centres, splines = _graphviz(
            linked, sizes, [edge for edge in edges if edge not in long], bodies
        )
        places |= centres
        routes = [
            splines.get((a, b)) or _around(places[a], sizes[a], places[b], sizes[b])
            for a, b in edges
        ]
    _stack([[box for box in range(len(sizes)) if box not in places]], sizes, places)
    return Placement([places[box] for box in range(len(sizes))], routes, simple)


def _ranks(count: int, edges: Sequence[Pair]) -> list[int]:
    """Longest paths, ignoring edges that lead back."""
    rank = [0] * count
    for source, target in sorted(edges):
        if source < target:
            rank[target] = max(rank[target], rank[source] + 1)
    return rank


def _too_long(edges: Sequence[Pair], rank: list[int], crossed: int) -> set[Pair]:
    """The longest edges, until Graphviz can place the rest quickly. A mask that every layer reads
    would otherwise cost it a second."""
    found = set()
    for length, edge in sorted(((abs(rank[b] - rank[a]), (a, b)) for a, b in edges), reverse=True):
        if crossed <= _QUICK_CROSSED_RANKS or length < 4:
            break
        found.add(edge)
        crossed -= length
    return found


def _around(source: Pair, source_size: Pair, target: Pair, target_size: Pair) -> list[int]:
    """Down the right-hand side, clear of the boxes between."""
    (x1, y1), (x2, y2) = source, target
    x1, x2 = x1 + source_size[0] // 2, x2 + target_size[0] // 2 + _ARROW
    lane, bend = max(x1, x2) + 2 * _GAP_X, _GAP_Y if y2 > y1 else -_GAP_Y
    top, bottom = [lane, y1 + bend], [lane, y2 - bend]
    return [x1, y1, lane, y1, lane, y1, *top, *top, *bottom, *bottom, lane, y2, lane, y2, x2, y2]


def _stack(rows: list[list[int]], sizes: Sequence[Pair], places: dict[int, Pair]) -> None:
    """Puts centred rows below what is placed already. A long row wraps."""
    top = max((y + sizes[box][1] // 2 + _GAP_Y for box, (_, y) in places.items()), default=0)
    across = [x for x, _ in places.values()] or [0]
    middle = (min(across) + max(across)) // 2
    for row in filter(None, rows):
        pitch = max(sizes[box][0] for box in row) + _GAP_X
        most = max(1, min(_ROW_WIDTH // pitch, 4 + len(row) // 8))
        for line in (row[at : at + most] for at in range(0, len(row), most)):
            height = max(sizes[box][1] for box in line)
            for place, box in enumerate(line):
                places[box] = (middle + (2 * place + 1 - len(line)) * pitch // 2, top + height // 2)
            top += height + _GAP_Y


def _curve(source: Pair, source_size: Pair, target: Pair, target_size: Pair) -> list[int]:
    (x1, y1), (x2, y2) = source, target
    y1, y2 = y1 + source_size[1] // 2, y2 - target_size[1] // 2 - _ARROW
    return [x1, y1, x1, y1 + _GAP_Y // 2, x2, y2 - _GAP_Y // 2, x2, y2]


def _graphviz(
    boxes: list[int], sizes: Sequence[Pair], edges: Sequence[Pair], bodies: Sequence[Body]
) -> tuple[dict[int, Pair], dict[Pair, list[int]]]:
    """Only numbers go in, so no name from a file reaches Graphviz and no font is needed."""
    lines = [
        f"digraph {{ nodesep={_GAP_X / _DPI:.3f}; ranksep={_GAP_Y / _DPI:.3f}; nslimit=4; mclimit=0.5;",
        f'node [shape=box, fixedsize=true, label=""]; edge [arrowsize={_ARROW / 10}];',
        *(
            f"{box} [width={sizes[box][0] / _DPI:.3f}, height={sizes[box][1] / _DPI:.3f}];"
            for box in boxes
        ),
        *(_write_cluster(body, set(boxes)) for body in bodies),
        *(f"{source} -> {target};" for source, target in edges),
        "}",
    ]
    return _run_dot("\n".join(lines))


def _write_cluster(body: Body, known: set[int]) -> str:
    inner = " ".join(_write_cluster(own, known) for own in body.inner)
    boxes = " ".join(f"{box};" for box in body.boxes if box in known)
    return f"subgraph cluster{body.number} {{ margin={FRAME_MARGIN + 2}; {boxes} {inner} }}"


@lru_cache(maxsize=512)
def _run_dot(text: str) -> tuple[dict[int, Pair], dict[Pair, list[int]]]:
    """Repeated modules are laid out once."""
    import pygraphviz

    with _ONE_AT_A_TIME:
        graph = pygraphviz.AGraph(string=text)
        plain: bytes = graph.draw(format="plain", prog="dot")
        graph.close()
    rows = [line.split() for line in plain.decode().replace("\\\n", "").splitlines()]
    height = float(rows[0][3])

    def point(x: str, y: str) -> Pair:
        return round(float(x) * _DPI), round((height - float(y)) * _DPI)

    places = {int(row[1]): point(row[2], row[3]) for row in rows if row[0] == "node"}
    splines = {
        (int(row[1]), int(row[2])): [
            n for at in range(int(row[3])) for n in point(row[4 + 2 * at], row[5 + 2 * at])
        ]
        for row in rows
        if row[0] == "edge"
    }
    return places, splines
