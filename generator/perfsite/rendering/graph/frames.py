"""The frames around the bodies of If, Loop and Scan nodes, and of function calls."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from perfsite.rendering.graph.layout import FRAME_MARGIN, Body, Pair
from perfsite.rendering.graph.skeleton import Joint

_DEEPEST = 8  # frames within frames; deeper bodies join the one around them


class Frame(Struct, array_like=True):
    holder: int  # the node whose body it is
    left: int
    top: int
    right: int
    bottom: int


def find_bodies(boxes: Mapping[int, int], nodes: Sequence[Joint]) -> list[Body]:
    """The outermost ones. `boxes` leads from a node to its box."""
    top = Body(-1, [], [])
    known: dict[int, Body] = {}
    for index, box in boxes.items():
        body = top
        for holder in list(_list_holders(index, nodes))[::-1][:_DEEPEST]:
            if holder not in known:
                body.inner.append(known.setdefault(holder, Body(holder, [], [])))
            body = known[holder]
        body.boxes.append(box)
    return top.inner


def _list_holders(index: int, nodes: Sequence[Joint]) -> Iterator[int]:
    """From the inside out. Each comes before its body, so damaged data cannot go round in circles."""
    while (holder := nodes[index].parent) is not None and holder < index:
        yield (index := holder)


def draw(body: Body, centres: Sequence[Pair], sizes: Sequence[Pair]) -> list[Frame]:
    """The body's own frame, and then those within it."""
    inner = [frame for own in body.inner for frame in draw(own, centres, sizes)]
    corners = [corner for f in inner for corner in ((f.left, f.top), (f.right, f.bottom))]
    for box in body.boxes:
        (x, y), (width, height) = centres[box], sizes[box]
        corners += [(x - width // 2, y - height // 2), (x + width // 2, y + height // 2)]
    across, down = zip(*corners, strict=True)
    left, top = min(across) - FRAME_MARGIN, min(down) - FRAME_MARGIN
    right, bottom = max(across) + FRAME_MARGIN, max(down) + FRAME_MARGIN
    return [Frame(body.number, left, top, right, bottom), *inner]
