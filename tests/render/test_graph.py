import random
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perfsite.rendering.graph import layout, skeleton, views
from perfsite.schema import Node, Tensor


def drawing(count, edges, module=lambda index: []):
    nodes = [
        Node(id=str(i), name=str(i), op="Add", module=module(i), time_us=1.0) for i in range(count)
    ]
    return views.draw(skeleton.extract(nodes, edges))


def chain(count):
    return [(i, i + 1) for i in range(count - 1)]


def overlap(a, b):
    return abs(a[0] - b[0]) < (a[2] + b[2]) / 2 - 1 and abs(a[1] - b[1]) < (a[3] + b[3]) / 2 - 1


def test_up_to_400_nodes_are_one_picture():
    assert len(drawing(400, chain(400))) == 1
    assert len(drawing(401, chain(401))) > 1


@settings(max_examples=12)
@given(st.integers(401, 1500), st.integers(0, 99), st.sampled_from([1, 3, 400]))
def test_every_node_is_reachable_once_and_no_boxes_overlap(count, seed, modules):
    dice = random.Random(seed)
    edges = sorted(
        {*chain(count), *((dice.randrange(count), dice.randrange(count)) for _ in range(30))}
        - {(i, i) for i in range(count)}
    )
    result = drawing(
        count, edges, lambda i: [f"m{i * modules // count}", f"s{i % 2}"][: dice.randrange(3)]
    )

    def walk(index):
        view = result[index]
        assert len(view.items) < 400
        assert not any(overlap(a.box, b.box) for a, b in combinations(view.items, 2))
        own = [item.node for item in view.items if item.kind == "node"]
        inner = [item.view for item in view.items if item.kind == "group"]
        assert all(at > index and result[at].parent == index for at in inner)
        return own + [node for at in inner for node in walk(at)]

    assert sorted(walk(0)) == list(range(count))
    assert len({view.key for view in result}) == len(result)


def test_an_edge_that_leaves_a_view_gets_a_stub_to_its_node():
    result = drawing(600, chain(600), lambda i: [f"m{i // 100}"])
    [view] = [own for own in result if own.title == "m1"]
    stubs = [(item.side, item.node) for item in view.items if item.kind == "stub"]
    assert stubs == [("in", 99), ("out", 200)]


@pytest.mark.parametrize(("count", "simple"), [(10, False), (60, True)])
def test_too_many_edges_fall_back_to_the_simple_layout(count, simple):
    edges = list(combinations(range(count), 2))
    result = layout.lay_out([(100, 40)] * count, edges)
    assert (result.simple, len(result.routes)) == (simple, len(edges))
    assert all(result.places[a][1] < result.places[b][1] for a, b in edges)


def test_a_body_is_framed_with_its_own_nodes_alone():
    parents = [None, None, "1", "1", "3", "3", None]
    ops = ["Add", "Loop", "Add", "If", "Add", "Add", "Add"]
    nodes = [
        Node(id=str(i), name=f"n{i}", op=op, parent=parent)
        for i, (op, parent) in enumerate(zip(ops, parents, strict=True))
    ]
    [view] = views.draw(skeleton.extract(nodes, [(0, 1), (0, 2), (2, 3), (1, 6)]))
    held = {
        own.holder: [
            item.node
            for item in view.items
            if own.left < item.box[0] < own.right and own.top < item.box[1] < own.bottom
        ]
        for own in view.frames
    }
    assert held == {1: [2, 3, 4, 5], 3: [4, 5]}


def test_other_times_and_shapes_of_a_graph_get_the_drawing_that_was_made():
    def encode(size):
        tensors = [Tensor(name="x", shape=[size])]
        nodes = [Node(id=n, name=n, op="Add", outputs=tensors, time_us=size) for n in "ab"]
        return views.encode(skeleton.extract(nodes, [(0, 1)]))

    assert encode(1) is encode(2)
