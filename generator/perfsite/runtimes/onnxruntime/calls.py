"""Turns a session's node events into distinct nodes and their calls."""

import msgspec
import numpy as np
from msgspec.structs import replace

from perfsite.domain import Calls, Graph, Ints, Operand, Operands, Timings
from perfsite.domain.indexing import count_turns, find_distinct, find_latest, group_rows
from perfsite.domain.providers import queues_work
from perfsite.files import limits
from perfsite.runtimes.onnxruntime import naming, nesting, runs
from perfsite.runtimes.onnxruntime.events import (
    BETWEEN_SHAPES,
    SUFFIX,
    NodeKey,
    OperandKey,
    Session,
    integer,
)

_CONTROL_FLOW = ("If", "Loop", "Scan")
_SHAPES = msgspec.json.Decoder(list[dict[str, list[int]]], strict=False)


def find_calls(session: Session, cut_off: bool) -> tuple[Graph, Timings, Ints]:
    """Gives the nodes, their calls, and the session's row behind each call.

    Calls outside any run, such as the tail of a cut-off file, are left out.
    """
    keys = [NodeKey(*key) for key in session.node_keys]
    stamps = session.nodes["ts"]
    placed = len(session.runs) > 0 or len(stamps) < 2 or bool(np.ptp(stamps))
    if not placed:  # a file that was written without start times has only its order
        stamps = np.cumsum(session.nodes["dur"] + 1) - session.nodes["dur"]
    order = np.argsort(stamps, kind="stable")
    start, duration = stamps[order], session.nodes["dur"][order]
    thread, key = session.nodes.ints("thread")[order], session.nodes.ints("key")[order]
    encloses = np.array([k.op in _CONTROL_FLOW for k in keys], np.bool_)
    parent = nesting.enclosing(start, duration, thread, key, encloses[key])
    depth, root = nesting.ancestry(parent)
    inner = np.bincount(parent[parent >= 0], duration[parent >= 0], len(key))

    top = depth == 0
    outer, ambiguous = (start[top], thread[top], key[top]), False
    if len(session.runs) or not top.any():
        iterations = runs.recorded(session.runs)
        top_run, ambiguous = runs.assign(iterations, *outer)
    else:
        repeats = not (cut_off and session.initialization_us is not None)
        iterations, top_run = runs.infer(*outer, repeats)
    run = top_run[np.cumsum(top)[root] - 1]
    kept = np.flatnonzero(run >= 0)

    ordinal = _ordinals(keys, key, parent, run)
    graph, node = _identify(keys, key, ordinal, parent, depth, kept)
    top &= run >= 0
    replays = any(queues_work(n.provider) for n in graph.nodes)
    iterations.failed = runs.stopped_short(
        len(iterations), run[top], node[top], duration[top], replays
    )
    calls = Calls(
        node=node[kept],
        iteration=run[kept],
        thread=thread[kept],
        depth=depth[kept],
        start=start[kept],
        duration=duration[kept],
        self_time=np.maximum(duration - inner, 0)[kept],
        operands=session.nodes["operands"][order[kept]].astype(np.int64),
        memory=session.nodes["in_use"][order[kept]],
    )
    operands = [_operands(operand_key) for operand_key in session.operand_keys]
    timings = Timings(iterations, calls, operands, placed=placed, ambiguous=ambiguous)
    return graph, timings, order[kept]


def _ordinals(keys: list[NodeKey], key: Ints, parent: Ints, run: Ints) -> Ints:
    """Tells apart nodes with neither name nor index (2019) by their turn within one graph."""
    blank = np.array([k.event == SUFFIX and k.position is None for k in keys], np.bool_)
    if not blank.any():
        return np.zeros(len(key), np.int64)
    scope = len(key) + 1 + run  # or, in a subgraph, the row that began this pass through it
    for holder, body in group_rows(parent).items():
        if holder >= 0:
            scope[body] = body[find_latest(runs.restarts(key[body]))]
    return np.where(blank[key], count_turns(scope * len(keys) + key), 0)


def _identify(
    keys: list[NodeKey], key: Ints, ordinal: Ints, parent: Ints, depth: Ints, kept: Ints
) -> tuple[Graph, Ints]:
    """Names and indexes repeat between graphs, so a node is its key within its enclosing node."""
    node = np.full(len(key) + 1, -1)  # the last entry answers for parent -1
    described = [naming.describe(k) for k in keys]
    graph = Graph()
    for level in range(int(depth[kept].max(initial=-1)) + 1):
        rows = kept[depth[kept] == level]
        _, turn = find_distinct(key[rows] * (ordinal.max() + 1) + ordinal[rows])
        first, codes = find_distinct((node[parent[rows]] + 1) * (turn.max() + 1) + turn)
        node[rows] = codes + len(graph.nodes)
        limits.check_nodes(len(graph.nodes) + len(first))
        for row in rows[first]:
            own, holder = described[key[row]], int(node[parent[row]]) if level else None
            graph.nodes.append(replace(own, parent=holder, attributes=dict(own.attributes)))
    return graph, node[:-1]


def _operands(key: OperandKey) -> Operands:
    shapes, *sizes = key
    inputs, outputs = shapes.split(BETWEEN_SHAPES)
    return Operands(_tensors(inputs), _tensors(outputs), *map(integer, sizes))


def _tensors(text: bytes) -> tuple[Operand, ...]:
    try:
        entries = _SHAPES.decode(text)
    except (msgspec.DecodeError, UnicodeDecodeError):  # absent before 1.11
        return ()
    return tuple(
        Operand(dtype=dtype.lower(), shape=tuple(dims))
        for entry in entries
        for dtype, dims in entry.items()
    )
