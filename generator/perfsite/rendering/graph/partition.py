"""Cuts a graph into a tree of views that are each small enough to lay out and to read."""

from collections.abc import Sequence
from dataclasses import dataclass

from perfsite.rendering.graph.skeleton import Joint
from perfsite.schema.common import group_by

ONE_PICTURE = 400
_VIEW = 150  # items in a view of a larger graph
_LOOSE = 60  # nodes that stand between closed modules
_SMALLEST_MODULE, _SMALLEST_AMONG_MANY = 3, 20  # below that, its nodes are shown instead


@dataclass(eq=False, slots=True)
class Region:
    key: str  # names the view in a URL
    title: str
    members: list[int]  # every node under it
    items: "list[Region | int]"  # what its view shows: closed groups and nodes


def partition(nodes: Sequence[Joint], noun: str) -> Region:
    every = list(range(len(nodes)))
    title = f"All {noun}s"
    if len(nodes) <= ONE_PICTURE:
        return Region("", title, every, list(every))
    return Region("", title, every, _by_module(nodes, every, 0, "", noun))


def _by_module(
    nodes: Sequence[Joint], members: list[int], depth: int, key: str, noun: str
) -> list[Region | int]:
    if len(members) <= _VIEW:
        return list(members)
    modules = group_by(members, lambda index: next(iter(nodes[index].module[depth:]), None))
    if len(modules) == 1 and None not in modules:  # nothing to choose at this level
        return _by_module(nodes, members, depth + 1, f"{key}/{next(iter(modules))}", noun)
    smallest = _SMALLEST_MODULE if len(modules) <= _LOOSE else _SMALLEST_AMONG_MANY
    groups = [
        Region(f"{key}/{name}", name, own, _by_module(nodes, own, depth + 1, f"{key}/{name}", noun))
        for name, own in modules.items()
        if name is not None and len(own) >= smallest
    ]
    closed = {index for group in groups for index in group.members}
    loose = [index for index in members if index not in closed]
    items: list[Region | int] = [*groups, *loose]
    if groups and len(loose) > _LOOSE:
        rest = Region(f"{key}//", f"Other {noun}s", loose, _windows(list(loose), f"{key}//", noun))
        items = [*groups, rest]
    return _windows(sorted(items, key=lambda item: _members(item)[0]), key, noun)


def _windows(items: list[Region | int], key: str, noun: str) -> list[Region | int]:
    """Consecutive items, which in execution order are mostly connected."""
    while len(items) > _VIEW:
        size = -(-len(items) // -(-len(items) // _VIEW))
        items = [_window(items[at : at + size], key, noun) for at in range(0, len(items), size)]
    return items


def _window(items: list[Region | int], key: str, noun: str) -> Region:
    members = sorted(index for item in items for index in _members(item))
    first, last = items[0], items[-1]
    title = f"{noun.capitalize()}s {members[0] + 1:,}–{members[-1] + 1:,}"
    if isinstance(first, Region) and isinstance(last, Region) and "//#" not in first.key:
        title = f"{first.title} to {last.title}"
    return Region(f"{key}//#{members[0] + 1}+{len(members)}", title, members, items)


def _members(item: Region | int) -> list[int]:
    return item.members if isinstance(item, Region) else [item]
