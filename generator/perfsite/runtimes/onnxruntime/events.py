"""Decodes the events of an ONNX Runtime profile into columns, one set per session."""

import math
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

import msgspec

from perfsite.files import limits
from perfsite.files.columns import LONGEST_US, Codes, Columns
from perfsite.files.json_document import number
from perfsite.files.json_records import Damage, Records, requote
from perfsite.runtimes.recorded import About

SUFFIX = "_kernel_time"
BETWEEN_SHAPES = b"\0"  # those of the inputs and of the outputs, since no JSON holds it
_FIRST_KEYS = ("cat", "name", "ph", "pid", "tid", "ts", "dur", "args")
_BETWEEN_RUNS_US = 10  # more than rounding, so that no call seems to be of the run before
_NO_POOL = msgspec.Raw(b'""')  # what a session with one thread says of its thread pool
_NO_SHAPES = msgspec.Raw(b"")

# Older versions escape nothing, and 1.11 could end a shape list with a comma.
_NAME = re.compile(r'("name"\s*:\s*)"(.*?)"(?=\s*,\s*"args"\s*:)', re.DOTALL)
_ARG_END = r'(?=\s*(?:,\s*"\w+"\s*:|\}\s*\}))'
_TEXT_ARGS = [
    *(
        re.compile(rf'("{key}"\s*:\s*)"?(.*?)"?{_ARG_END}', re.DOTALL)
        for key in ("parent_name", "shapes", "cache_key")
    ),
    re.compile(rf'("op_name"\s*:\s*)"([^"]*)"{_ARG_END}'),  # a quote in an op type is damage
]
_DANGLING_COMMA = re.compile(r"(?<=[}\[]),(?=\s*\])")

Scalar: TypeAlias = str | int | float | None  # ORT quotes numbers; converters may not


class Args(msgspec.Struct, frozen=True, gc=False):
    op_name: str | None = None
    provider: str | None = None
    node_index: Scalar = None
    graph_index: Scalar = None
    input_type_shape: msgspec.Raw = _NO_SHAPES
    output_type_shape: msgspec.Raw = _NO_SHAPES
    activation_size: Scalar = None
    parameter_size: Scalar = None
    output_size: Scalar = None
    mem_bytes_in_use: float | None = None
    mem_in_use_peak: float | None = None
    mem_arena_held: float | None = None
    thread_scheduling_stats: msgspec.Raw = _NO_POOL
    dropped_event_count: Scalar = None
    parent_name: str | None = None
    parent_ort_event_name: str | None = None
    ort_event_name: str | None = None
    ort_op_name: str | None = None
    stream: Scalar = None
    grid_x: Scalar = None
    record: About | None = None


class Event(msgspec.Struct, gc=False):
    cat: str = ""
    name: str = ""
    pid: Scalar = None
    tid: Scalar = None
    ts: float = 0
    dur: float = math.nan
    args: Args = Args()


class NodeKey(NamedTuple):
    event: str
    op: str | None
    provider: str | None
    position: Scalar


class KernelKey(NamedTuple):
    name: str
    parent: str | None  # the launching event's name
    op: str | None
    stream: Scalar
    has_grid: bool


OperandKey: TypeAlias = tuple[bytes, Scalar, Scalar, Scalar]


class Session:
    """The events of one InferenceSession, in file order."""

    def __init__(self) -> None:
        self.nodes = Columns("ts", "dur", "thread", "key", "operands", "in_use", "peak", "arena")
        self.runs = Columns("ts", "dur", "thread")
        self.kernels = Columns("ts", "dur", "key", "follows")  # the node row before it in the file
        self.node_keys = Codes[tuple[str, str | None, str | None, Scalar]]()
        self.operand_keys = Codes[OperandKey]()
        self.kernel_keys = Codes[KernelKey]()
        self.threads = Codes[tuple[Scalar, Scalar]]()
        self.load_us: float | None = None
        self.initialization_us: float | None = None
        self.about: About | None = None
        self.host_events = 0
        self.has_pool = False
        self.capped = False
        self.dropped: int | None = None
        self.impossible = 0  # events whose time is negative, absent or absurd

    def extend(self, later: "Session") -> None:
        """Takes in the events that follow in the file."""
        threads = self.threads.merged(later.threads)
        later.kernels["follows"][:] += len(self.nodes)
        self.kernels.extend(later.kernels, key=self.kernel_keys.merged(later.kernel_keys))
        keys = self.node_keys.merged(later.node_keys)
        operands = self.operand_keys.merged(later.operand_keys)
        self.nodes.extend(later.nodes, thread=threads, key=keys, operands=operands)
        self.runs.extend(later.runs, thread=threads)
        self.host_events += later.host_events
        self.has_pool |= later.has_pool
        self.impossible += later.impossible
        self.about = later.about or self.about
        if later.initialization_us is not None:
            self.initialization_us = later.initialization_us
        if later.capped:
            self.capped, self.dropped = True, later.dropped

    def move_to(self, start: float) -> float:
        """Shifts its events to after `start`, and returns when the last ends."""
        tables = [table for table in (self.nodes, self.runs, self.kernels) if len(table)]
        first = min((table["ts"].min() for table in tables), default=0)
        for table in tables:
            table["ts"][:] += start + _BETWEEN_RUNS_US - first
        return max((float((t["ts"] + t["dur"]).max()) for t in tables), default=start)

    def add_nodes(self, events: list[Event]) -> None:
        """Column by column, which is quicker than row by row."""
        args = [event.args for event in events]
        self.has_pool |= any(b"main_thread" in bytes(a.thread_scheduling_stats) for a in args[:1])
        positions = [a.graph_index if a.node_index is None else a.node_index for a in args]
        keys = [
            self.node_keys[event.name, a.op_name, a.provider, position]
            for event, a, position in zip(events, args, positions, strict=True)
        ]
        operands = [
            self.operand_keys[
                BETWEEN_SHAPES.join((a.input_type_shape, a.output_type_shape)),
                a.activation_size,
                a.parameter_size,
                a.output_size,
            ]
            for a in args
        ]
        self.nodes.add_columns(
            [event.ts for event in events],
            [event.dur for event in events],
            [self.threads[event.pid, event.tid] for event in events],
            keys,
            operands,
            [a.mem_bytes_in_use for a in args],
            [a.mem_in_use_peak for a in args],
            [a.mem_arena_held for a in args],
        )

    def add_kernel(self, event: Event, follows: int) -> None:
        args = event.args
        key = KernelKey(
            name=event.name,
            parent=args.parent_name or args.ort_event_name or args.parent_ort_event_name,
            op=args.op_name or args.ort_op_name,
            stream=args.stream,
            has_grid=number(args.grid_x) > 0,
        )
        self.kernels.add([event.ts, event.dur, self.kernel_keys[key], follows])

    def add_session_event(self, event: Event) -> None:
        if event.name == "model_run":
            self.runs.add([event.ts, event.dur, self.threads[event.pid, event.tid]])
        elif event.name.startswith("model_loading"):
            self.load_us = event.dur
        elif event.name == "session_initialization":
            self.initialization_us = event.dur
        elif event.name == "profile_truncated":
            self.capped = True
            self.dropped = integer(event.args.dropped_event_count)


def decode(
    chunks: Iterable[bytes], is_enough: Callable[[Session], bool] = lambda _: False
) -> tuple[list[Session], Damage]:
    """A console log holds one profile per session; a second model load starts the next.

    It stops early if the first session `is_enough`.
    """
    records = Records(Event, _FIRST_KEYS, _repair)
    sessions = [Session()]
    for batch in records.batches(chunks):
        _add(batch, sessions)
        limits.check_nodes(len(sessions[-1].node_keys))
        if is_enough(sessions[0]):
            break
    return sessions, records.damage


def _add(events: list[Event], sessions: list[Session]) -> None:
    session = sessions[-1]
    nodes: list[Event] = []
    for event in events:
        category = event.cat
        is_node = category in ("Node", "Op")
        if is_node:
            session.host_events += 1
            if not event.name.endswith(SUFFIX) or event.args.op_name is None:
                continue
        elif category == "Session":
            if event.name.startswith("model_loading") and session.load_us is not None:
                session.add_nodes(nodes)
                sessions.append(session := Session())
                nodes = []
            session.host_events += 1
        elif category != "Kernel" and (category != "Api" or event.name.count("&") < 2):
            session.about = event.args.record or session.about
            continue
        if not (0 <= event.dur < LONGEST_US and math.isfinite(event.ts)):
            session.impossible += 1
        elif is_node:
            nodes.append(event)
        elif category == "Session":
            session.add_session_event(event)
        else:
            session.add_kernel(event, len(session.nodes) + len(nodes) - 1)
    session.add_nodes(nodes)


def _repair(text: str) -> str:
    head, mark, args = text.partition(',"args" : ')
    if not mark:
        return _DANGLING_COMMA.sub("", requote(text, _NAME))
    for pattern in _TEXT_ARGS:
        args = requote(args, pattern)
    return requote(head + mark, _NAME) + _DANGLING_COMMA.sub("", args)


def integer(value: Scalar) -> int | None:
    return int(found) if 0 <= (found := number(value)) < 2**62 else None
