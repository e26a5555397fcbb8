"""From a trace's rows of numbers to a timeline: checks the times and finds each launch."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from perfsite.analysis.kernels.kernel_names import COPY, FILL
from perfsite.domain import Flags, Floats, Gap, Host, Ints, Ranges, RawNode, Timeline, Work
from perfsite.domain.indexing import find_latest, group_rows, look_up
from perfsite.domain.timeline import Allocator
from perfsite.files import limits
from perfsite.files.columns import LONGEST_US, Codes, Columns
from perfsite.files.folders import strip_label
from perfsite.schema import Traits

Call: TypeAlias = tuple[str] | tuple[str, bytes]  # an operator's name, and what the file says of it

_HOUR_US = 3.6e9
_MOST_BYTES = 2**62  # more is a fault in the file
MULTIPROCESSORS = "Multiprocessors"
_KERNEL_CALL = re.compile(r"Launch\w*Kernel|KernelLaunch")
_SPAN = ("start", "duration", "name")
_OVERRUN = 10  # times a kernel's usual length; those that really overlap in a stream keep theirs


class Asks(IntEnum):
    NOTHING = 0
    KERNEL = 1
    GRAPH = 2
    CAPTURE = 3  # kernels are recorded into a graph from here on, and not run
    CAPTURE_END = 4
    WAIT = 5  # the host goes on when the GPU is done


@lru_cache(maxsize=1024)
def classify_call(name: str) -> Asks:
    for word, asks in (
        ("GraphLaunch", Asks.GRAPH),
        ("BeginCapture", Asks.CAPTURE),
        ("EndCapture", Asks.CAPTURE_END),
        ("Synchronize", Asks.WAIT),
    ):
        if word in name:
            return asks
    return Asks.KERNEL if _KERNEL_CALL.search(name) else Asks.NOTHING


class Rows:
    """Times are microseconds from any origin. An id or a link that is absent is -1.

    `link` ties work to its launch within a process, and `operator` a launch to its operator.
    `asks` is what a call on the host gives the GPU to do.
    """

    def __init__(self) -> None:
        self.work = Columns(*_SPAN, "kind", "device", "stream", "process", "link")
        self.launches = Columns("start", "thread", "process", "link", "operator", "asks")
        self.operators = Columns(*_SPAN, "thread", "operator", "call")
        self.annotations = Columns(*_SPAN, "thread")
        self.mirrors = Columns(*_SPAN, "device")  # the annotations' copies on the GPU
        self.modules = Columns(*_SPAN, "thread")
        self.frames = Columns(*_SPAN, "thread")
        self.memory = Columns("start", "device", "used", "reserved")
        self.allocators: set[object] = set()  # the types of device that memory was taken on
        self.calls = Codes[Call]()
        self.names = Codes[str]()  # of work
        self.labels = Codes[str]()  # of ranges
        self.threads = Codes[tuple[object, object]]()  # process and thread

    def extend(self, later: "Rows") -> None:
        self.work.extend(later.work, name=self.names.merged(later.names))
        labels, threads = self.labels.merged(later.labels), self.threads.merged(later.threads)
        calls = self.calls.merged(later.calls)
        self.allocators |= later.allocators
        for name, table in vars(self).items():
            if isinstance(table, Columns) and table is not self.work:
                table.extend(getattr(later, name), name=labels, thread=threads, call=calls)


def work_named(name: str, copy: re.Pattern[str] = COPY, fill: re.Pattern[str] = FILL) -> Work:
    """The kind of work that a name stands for, in the formats that have no category."""
    return Work.COPY if copy.match(name) else Work.FILL if fill.match(name) else Work.KERNEL


def describe_by_name(call: Call) -> RawNode:
    return RawNode(name := strip_label(call[0]), name)


def timeline(
    rows: Rows,
    in_launch_order: bool = False,
    describe: Callable[[Call], RawNode] = describe_by_name,
) -> tuple[Timeline, list[Gap]]:
    """With `in_launch_order`, the rows are one averaged step and stay as they are."""
    limits.check_nodes(len(rows.names))
    work = rows.work
    possible = _has_time(work) if in_launch_order else _has_stamps(work)
    kept = np.flatnonzero(possible)
    if not in_launch_order:
        kept = kept[np.argsort(work["start"][kept], kind="stable")]
    overrun = 0 if in_launch_order else _clip_overruns(work, kept)
    origin = float(work["start"][kept].min()) if len(kept) else 0.0
    launch, thread = _launches(rows, kept)
    turn = np.zeros(len(kept))
    for members in group_rows(work["device"][kept]).values():
        own = launch[members]
        own[: np.isfinite(own).argmax()] = -np.inf  # it preceded the capture
        # Work with no launch goes right after what ran before it on its device.
        launch[members], turn[members] = own, own[find_latest(~np.isnan(own))]
    order = np.argsort(np.where(np.isnan(turn), 0, turn), kind="stable")
    kept, launch, thread = kept[order], launch[order], thread[order]
    streams, stream = np.unique(work["stream"][kept], return_inverse=True)
    processes, labels = Codes[object](), list(map(strip_label, rows.labels))
    asks, asked_at = rows.launches["asks"], rows.launches["start"] - origin
    captured = _find_captured(rows.launches)
    wanted, lost = _find_lost(rows, captured)
    found = Timeline(
        names=list(rows.names),
        streams=["" if number < 0 else f"{number:.0f}" for number in streams],
        name=_whole(work["name"][kept]),
        kind=_whole(work["kind"][kept]),
        device=_whole(work["device"][kept]),
        stream=stream,
        start=(work["start"][kept] - origin).round(3),
        duration=work["duration"][kept],
        node=np.full(len(kept), -1),
        iteration=np.full(len(kept), -1),
        host=Host(
            launch=launch - origin,
            thread=thread,
            process=np.array([processes[process] for process, _ in rows.threads], np.int64),
            operators=_host_ranges(rows.operators, labels, origin),
            annotations=_host_ranges(rows.annotations, labels, origin),
            modules=_host_ranges(rows.modules, labels, origin),
            frames=_host_ranges(rows.frames, labels, origin),
            described=list(map(describe, rows.calls)),
            description=_whole(rows.operators["call"][_has_time(rows.operators)]),
            memory=_list_allocators(rows.memory, origin),
            waits=np.sort(asked_at[asks == Asks.WAIT]),
            launches=int(wanted.sum()),
            lost=asked_at[lost],
            lost_graphs=asked_at[lost & (asks == Asks.GRAPH)],
            captured=asked_at[captured],
            replays=asked_at[wanted & (asks == Asks.GRAPH)],
        ),
        averaged=in_launch_order,
        set_aside=len(work) - len(kept),
    )
    return found, _list_gaps(found.set_aside, overrun)


def _list_allocators(events: Columns, origin: float) -> dict[int, Allocator]:
    start, device, used, reserved = events.columns()
    rows = np.flatnonzero(np.isfinite(start) & (used >= 0) & (used < _MOST_BYTES))
    rows = rows[np.argsort(start[rows], kind="stable")]
    reserved = np.where((reserved >= 0) & (reserved < _MOST_BYTES), reserved, 0)
    return {
        number: Allocator(start[rows[own]] - origin, used[rows[own]], reserved[rows[own]])
        for number, own in group_rows(device[rows]).items()
    }


def _list_gaps(set_aside: int, shortened: int) -> list[Gap]:
    causes = []
    if set_aside:
        causes.append(
            f"{set_aside:,} of its GPU events have an impossible time, such as a start and a "
            "duration of 0, and are set aside."
        )
    if shortened:
        causes.append(
            f"{shortened:,} of its GPU events last far beyond the next one on their stream, "
            "and are taken to end at its start."
        )
    remedy = "Their times are unsure; record again."
    return [Gap("impossible-times", " ".join(causes), remedy)] if causes else []


def _clip_overruns(work: Columns, kept: Ints) -> int:
    """Shortens each event that outlasts the next on its stream, at many times its usual length."""
    rows = kept[np.lexsort((work["stream"][kept], work["device"][kept]))]
    start, duration, name = (work[column][rows] for column in ("start", "duration", "name"))
    in_one_stream = (np.diff(work["stream"][rows]) == 0) & (np.diff(work["device"][rows]) == 0)
    outlasts_next = (np.diff(start + duration) < 0) & (np.diff(start) > 0)
    suspects = np.flatnonzero(in_one_stream & outlasts_next)
    medians = {code: np.median(duration[name == code]) for code in np.unique(name[suspects])}
    usual = np.array([medians[code] for code in name[suspects]])
    wrong = suspects[duration[suspects] > _OVERRUN * usual]
    work["duration"][rows[wrong]] = start[wrong + 1] - start[wrong]
    return len(wrong)


def _find_captured(calls: Columns) -> Flags:
    """Which calls record a kernel or a graph into a graph."""
    asks, start = calls["asks"], calls["start"]
    opened, closed = (np.sort(start[asks == kind]) for kind in (Asks.CAPTURE, Asks.CAPTURE_END))
    is_open = np.searchsorted(opened, start) > np.searchsorted(closed, start)
    return is_open & np.isin(asks, (Asks.KERNEL, Asks.GRAPH))


def _find_lost(rows: Rows, captured: Flags) -> tuple[Flags, Flags]:
    """Which calls launch a kernel or a graph, and for which of those the file has no work."""
    calls, work = rows.launches, rows.work
    wanted = np.isin(calls["asks"], (Asks.KERNEL, Asks.GRAPH)) & ~captured
    wanted &= (calls["link"] > 0) & np.isfinite(calls["start"])
    lost = np.zeros(len(calls), np.bool_)
    for process in np.unique(calls["process"][wanted]):
        own = wanted & (calls["process"] == process)
        ran = work["link"][np.isin(work["process"], (process, -1))]
        lost[own] = ~np.isin(calls["link"][own], ran)
    return wanted, lost


def _whole(values: Floats) -> Ints:
    return np.clip(values, -1, 2**53).astype(np.int64)


def _has_stamps(work: Columns) -> Flags:
    """A profiler that lost a stamp writes 0, so the event starts at 0 or lasts since the epoch."""
    start, duration = work["start"], work["duration"]
    possible: Flags = _has_time(work) & ((start != 0) | (duration != 0))
    if (stamped := start[possible & (start != 0)]).size:
        extent = 10 * np.ptp(stamped) + _HOUR_US
        possible &= (duration < extent) & ((start != 0) | (stamped.min() < extent))
    return possible


def _launches(rows: Rows, kept: Ints) -> tuple[Floats, Ints]:
    """When and on which thread each row was launched. Links repeat between processes."""
    calls = rows.launches
    launch, thread = np.full(len(kept), np.nan), np.full(len(kept), -1)
    process, link = rows.work["process"][kept], rows.work["link"][kept]
    usable = np.flatnonzero((calls["link"] > 0) & np.isfinite(calls["start"]))
    usable = usable[np.argsort(calls["start"][usable], kind="stable")]
    threads = _launching_threads(rows)
    for number, members in group_rows(process).items():
        own = usable if number < 0 else usable[calls["process"][usable] == number]
        if not len(own):
            continue
        found = look_up(link[members], calls["link"][own])
        early = (link[members] > 0) & (link[members] < calls["link"][own].min())
        launch[members] = np.where(found >= 0, calls["start"][own[found]], np.nan)
        launch[members[early]] = -np.inf
        thread[members] = np.where(found >= 0, threads[own[found]], -1)
    return launch, thread


def _launching_threads(rows: Rows) -> Ints:
    """Some profilers number a launch's thread differently from its operator's, which counts."""
    calls, operators = rows.launches, rows.operators
    if not len(operators):
        return _whole(calls["thread"])
    found = look_up(calls["operator"], operators["operator"])
    offset = calls["start"] - operators["start"][found]
    inside = (found >= 0) & (calls["operator"] > 0)
    inside &= (offset >= 0) & (offset <= operators["duration"][found])
    strange = ~np.isin(calls["thread"], operators["thread"])
    return _whole(np.where(inside & strange, operators["thread"][found], calls["thread"]))


def _has_time(ranges: Columns) -> Flags:
    duration = ranges["duration"]
    return (duration >= 0) & (duration < LONGEST_US) & (np.abs(ranges["start"]) < 1e17)


def _host_ranges(table: Columns, labels: list[str], origin: float) -> Ranges:
    kept = _has_time(table)
    start, duration, name, thread = (table[column][kept] for column in (*_SPAN, "thread"))
    return Ranges(labels, _whole(name), _whole(thread), start - origin, duration)


_ADVICE = {
    "single-sample": "Record at least 10 steps.",
    "unfused-kernels": "Fuse them, with a compiler or with fused kernels.",
    "gpu-idle": "It waits for the host. Replay the step as a CUDA graph, or use a larger batch.",
}


def describe_trace(name: str, advice: dict[str, str]) -> Traits:
    """The traits that every profiler of GPU kernels has."""
    return Traits(
        name=name,
        clock="device",
        has_graph=False,
        node="kernel",
        op="class",
        iteration="step",
        multiprocessors_fact=MULTIPROCESSORS,
        settings=["CUDA runtime", "HIP runtime"],
        advice=_ADVICE | advice,
    )
