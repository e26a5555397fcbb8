"""GPU times from ONNX Runtime Web, and the lines in which a browser's console shows them."""

import math
import re
from collections.abc import Iterable, Iterator

import numpy as np

from perfsite import domain
from perfsite.domain import Capture, Clues, Dispatches, Gap, Operand, Operands, RawNode
from perfsite.domain.timeline import UNNAMED
from perfsite.files import limits
from perfsite.files.columns import Codes, Columns
from perfsite.runtimes.onnxruntime import ID, naming, runs

_LINE = re.compile(
    rb'\[profiling\] kernel \\?"(?P<key>[^\n]{0,4000}?)\\?" (?P<tensors>[^\n"]{0,20000}?)'
    rb"(?:start time: (?P<start>\d{1,18}) ns,? *)?execution time: (?P<ns>\d{1,16}) ns"
)
_MARK = b"[profiling]"
_LABEL = re.compile(r"\[(\w+)\] ?(.*)")
_TENSOR = re.compile(r"(input|output)\[\d+\]: \[([\d,]{0,200})\] \| (\w+)")
_DTYPES = {"float32": "float", "float64": "double"}


class Log:
    """Dispatches in the order they were reported."""

    def __init__(self) -> None:
        self._rows = Columns("start", "dur", "node", "program")
        self._keys = Codes[tuple[str, str, str]]()
        self._programs = Codes[str]()
        self._operands: dict[int, Operands] = {}
        self._lost = 0

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, key: tuple[str, str, str], program: str, start: float, duration: float) -> int:
        """`key` is the kernel id, op type and node name."""
        node = self._keys[key]
        limits.check_nodes(len(self._keys))
        self._rows.add([start, duration, node, self._programs[program or key[1] or key[2]]])
        return node

    def watch(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Pass a console log through, keeping its kernel lines."""
        tail = b""
        for chunk in chunks:
            yield chunk
            if _MARK not in chunk and _MARK not in tail + chunk[: len(_MARK)]:
                tail = (tail + chunk[-len(_MARK) :])[-len(_MARK) :]
                continue
            lines, _, rest = chunk.rpartition(b"\n")
            if lines:
                self._scan(tail + lines)
                tail = b""
            tail = (tail + rest)[-limits.SNIFF_BYTES :]
        self._scan(tail)

    def _scan(self, text: bytes) -> None:
        self._lost += text.count(_MARK + b" kernel ")
        for match in _LINE.finditer(text):
            self._lost -= 1
            key, program = _parse_key(match["key"].decode(errors="replace"))
            start = int(match["start"]) / 1000 if match["start"] else math.nan
            node = self.add(key, program, start, int(match["ns"]) / 1000)
            if node not in self._operands:
                self._operands[node] = _parse_operands(match["tensors"].decode(errors="replace"))

    def gaps(self) -> list[Gap]:
        cause = f"{self._lost:,} of its GPU lines cannot be read, and are left out."
        return [Gap("damaged-events", cause, "Save the console log again.")] * (self._lost > 0)

    def dispatches(self) -> Dispatches:
        launcher, program = self._rows.ints("node"), self._rows.ints("program")
        names = [name or UNNAMED + op for _, op, name in self._keys]
        start, duration = self._rows["start"].copy(), self._rows["dur"].copy()
        return Dispatches(names, list(self._programs), launcher, program, start, duration)

    def capture(self) -> Capture:
        """A recording of GPU time alone. A node's consecutive dispatches are one call."""
        work = self.dispatches()
        opens = np.diff(work.launcher, prepend=-1) != 0
        if len(self._keys) == 1:
            opens = runs.restarts(work.program)
        duration = np.add.reduceat(work.duration, np.flatnonzero(opens))
        node = work.launcher[opens]
        start = work.start[opens]
        placed = bool(np.isfinite(start).all() and (np.diff(start) >= 0).all())
        start = start if placed else np.cumsum(duration) - duration
        zeros = np.zeros(len(node), np.int64)
        iterations, run = runs.infer(start, zeros, node, repeats=True)
        iterations.failed = runs.stopped_short(len(iterations), run, node, duration, False)
        unknown = np.full(len(node), np.nan)
        calls = domain.Calls(node, run, zeros, zeros, start, duration, duration, node, unknown)
        operands = [self._operands.get(code, Operands()) for code in range(len(self._keys))]
        return Capture(
            runtime=ID,
            graph=domain.Graph([_node(op, name) for _, op, name in self._keys]),
            timings=domain.Timings(iterations, calls, operands, basis="device", placed=placed),
            dispatches=work,
            gaps=self.gaps(),
        )


def _node(op: str, name: str) -> RawNode:
    node = RawNode(name=name, op=op or None, provider="Js", aliases=naming.aliases(name, op))
    if name:
        node.source_nodes, node.source_rule = (naming.source_name(name),), "name"
    return node


def _parse_key(text: str) -> tuple[tuple[str, str, str], str]:
    """From 1.17 `id|op|node|program`; before that `id|[op] node`, `[op] node` or `id|op`."""
    identity, _, label = text.partition("|")
    if not identity.isdigit():
        identity, label = "", text
    if match := _LABEL.fullmatch(label):
        op, name, program = match[1], match[2], ""
    else:
        op, _, rest = label.partition("|")
        name, _, program = rest.rpartition("|") if "|" in rest else (rest, "", "")
    return (identity, op, "" if name == identity else name), program


def _parse_operands(text: str) -> Operands:
    sides: dict[str, list[Operand]] = {"input": [], "output": []}
    for side, dims, dtype in _TENSOR.findall(text):
        shape = tuple(int(dim) for dim in dims.split(",") if dim)
        sides[side].append(Operand(dtype=_DTYPES.get(dtype, dtype), shape=shape))
    return Operands(tuple(sides["input"]), tuple(sides["output"]))


def is_console(head: bytes) -> bool:
    return _LINE.search(head) is not None


def outline(capture: Capture) -> Clues:
    names = tuple(node.name for node in capture.graph.nodes if node.name)
    return Clues(names[: limits.NAME_SAMPLE])
