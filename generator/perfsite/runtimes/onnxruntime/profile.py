"""Reads an ONNX Runtime profile, as a JSON file or as printed to a browser's console."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeAlias

import numpy as np

from perfsite.domain import Capture, Clues, Gap, InputError, Sample, Timings
from perfsite.files import json_records, limits
from perfsite.files.json_records import Damage
from perfsite.files.source import Source
from perfsite.runtimes.declaration import Splitting
from perfsite.runtimes.onnxruntime import ID, calls, events, kernels, naming, webgpu
from perfsite.schema import Memory

EVENT_CAP = 1_000_000
_OUTLINE_PIECE_BYTES, _OUTLINE_PIECES = 1 << 17, 32
_CATEGORY = re.compile(rb'"cat"\s*:\s*"(Session|Node|Op)"')
_MARK = re.compile(
    rb'_kernel_time"|_fence_before"|"model_loading_|"session_initialization"|"model_run"'
)
_EVENT_START = re.compile(rb'\{\s*"cat"\s*:')
_DURATION = re.compile(rb'"dur"\s*:\s*"?[-\d]')


def sniff(head: bytes) -> bool:
    return all(pattern.search(head) for pattern in (_CATEGORY, _MARK, _DURATION))


def outline(source: Source) -> Clues:
    """From the first events only."""
    pieces = islice(source.chunks(_OUTLINE_PIECE_BYTES), _OUTLINE_PIECES)
    session = events.decode(pieces, _is_outlined)[0][0]
    return replace(_outline(session), process=_find_process(session))


def _is_outlined(session: events.Session) -> bool:
    """One run has enough names. A file without the loading must show whether it has a second."""
    if session.load_us is None:
        return len(session.runs) > 1
    return len(session.runs) > 0 or len(session.node_keys) >= limits.NAME_SAMPLE


def _find_process(session: events.Session) -> str | None:
    """A profile of a whole session starts with its loading. One of a single run does not."""
    loaded = session.load_us is not None or session.initialization_us is not None
    if loaded or len(session.runs) > 1 or not session.threads:
        return None
    pid, _ = next(iter(session.threads))
    return str(pid)


def logged_outline(source: Source) -> Clues:
    """It has its own GPU times, so it offers no names to pair others by."""
    return Clues(samples=_outline(events.decode(source.chunks())[0][0]).samples)


def _outline(session: events.Session) -> Clues:
    keys = islice(session.node_keys, limits.NAME_SAMPLE)
    nodes = [naming.describe(events.NodeKey(*key)) for key in keys]
    return Clues(
        names=tuple(node.name for node in nodes if node.provider in ("Js", "WebGpu")),
        samples=tuple(
            Sample(n.name, n.op, n.aliases if n.source_nodes else (), bool(n.fusion)) for n in nodes
        ),
    )


def is_console_with_profile(source: Source) -> bool:
    """A console prints the profile last, after any number of GPU lines."""
    return webgpu.is_console(source.head()) and any(map(sniff, source.chunks()))


def console_outline(source: Source) -> Clues:
    return webgpu.outline(read(source)[0])


Part: TypeAlias = tuple[list[events.Session], Damage, webgpu.Log]


def read(source: Source) -> list[Capture]:
    return _captures(*decode(source))


def decode(source: Source) -> Part:
    log = webgpu.Log()
    return *events.decode(log.watch(json_records.as_array(source))), log


def join(source: Source, parts: Sequence[Part]) -> list[Capture]:
    """A file with more than one session, or with a browser's lines, is read again whole."""
    (sessions, damage, log), *later = parts
    if log or any(others or own[1:] or own[0].load_us is not None for own, _, others in later):
        return read(source)
    for [session], harm, _ in later:
        if damage.has_tail:
            break
        sessions[-1].extend(session)
        damage.add(harm)
    return _captures(sessions, damage, log)


def join_runs(parts: Sequence[Part]) -> Capture:
    """Files that hold one run each, and count time from its start, as the one process that they are."""
    whole, damage, end = events.Session(), Damage(), 0.0
    for sessions, harm, _ in parts:
        for session in sessions:
            end = session.move_to(end)
            whole.extend(session)
        damage.add(harm)
    return _capture(whole, damage, last=True)


def _captures(sessions: list[events.Session], damage: Damage, log: webgpu.Log) -> list[Capture]:
    sessions = [session for session in sessions if session.host_events]
    if not sessions:
        if log:
            return [log.capture()]
        raise InputError(
            "It holds no complete profile event. "
            "Call session.end_profiling() before the process exits, and copy the file after that."
        )
    captures = [_capture(session, damage, session is sessions[-1]) for session in sessions]
    if log and len(captures) == 1 and captures[0].graph.nodes:
        captures[0].dispatches = log.dispatches()
        captures[0].gaps += log.gaps()
    elif log:
        captures.append(log.capture())
        captures[-1].remarks.append("Its GPU lines cannot be tied to one session and stand apart.")
    return captures


def _capture(session: events.Session, damage: Damage, last: bool) -> Capture:
    cut_off = damage.cut_off and last
    graph, timings, rows = calls.find_calls(session, cut_off)
    dispatches = kernels.dispatches(session)
    capture = Capture(
        runtime=ID,
        graph=graph,
        timings=timings,
        dispatches=dispatches,
        timeline=None if dispatches else kernels.timeline(session, timings, rows),
        on_one_thread=not session.has_pool,
        load_us=session.load_us,
        initialization_us=session.initialization_us,
        memory=list(_memory(session)),
        gaps=[*_gaps(session, timings, cut_off, damage.lost), *damage.describe_tail()],
    )
    if session.about:
        session.about.add_to(capture)
    if damage.repaired:
        capture.remarks.append(
            f"{damage.repaired:,} of its events were not valid JSON (older ONNX Runtime versions "
            "do not escape names) and were repaired."
        )
    return capture


def _gaps(session: events.Session, timings: Timings, cut_off: bool, lost: int) -> Iterator[Gap]:
    stray = len(session.nodes) - len(timings.calls)
    tail = f" {stray:,} node events of an unfinished iteration are left out." if stray else ""
    if cut_off:
        yield Gap(
            "truncated",
            f"The file is cut off; its {session.host_events:,} complete events are used.{tail}",
            "Let session.end_profiling() return before the process exits or the file is copied.",
        )
    if unreadable := lost + session.impossible:
        yield Gap(
            "damaged-events",
            f"{unreadable:,} of its events cannot be read or have an impossible time, and are left out.",
            "Use the file as ONNX Runtime wrote it, or record again.",
        )
    if session.capped or session.host_events == EVENT_CAP:
        dropped = f"{session.dropped:,} later events" if session.dropped else "later events"
        yield Gap(
            "event-cap",
            f"ONNX Runtime reached its event limit and dropped {dropped}.{tail}",
            "Profile fewer iterations; no setting raises the limit.",
        )
    if not len(timings.iterations):
        yield Gap(
            "no-iterations",
            "The profile ends before the first inference.",
            "Call session.run() before session.end_profiling().",
        )


def _memory(session: events.Session) -> Iterator[Memory]:
    """Each provider has an allocator of its own. One that keeps no statistics reports 0."""
    providers = np.array([key[2] or "" for key in session.node_keys], dtype=object)
    key = session.nodes.ints("key")
    for provider in dict.fromkeys(providers):
        rows = (providers == provider)[key]
        peak, arena = (
            events.integer(float(np.fmax.reduce(session.nodes[column][rows], initial=0)))
            for column in ("peak", "arena")
        )
        if peak:
            yield Memory(
                provider=naming.provider_name(provider), peak_bytes=peak, arena_bytes=arena or None
            )


splitting = Splitting(_EVENT_START, decode, join, join_runs)
