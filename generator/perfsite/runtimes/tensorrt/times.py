"""Reads the latency of each query: `trtexec --exportTimes`."""

import math
import re
from collections.abc import Sequence

import msgspec
import numpy as np

from perfsite.domain import Capture, Gap, InputError, Phase, Queries, Results
from perfsite.files.columns import LONGEST_US, Columns
from perfsite.files.json_records import Damage, Records, split_runs
from perfsite.files.source import Source
from perfsite.runtimes import engines
from perfsite.runtimes.tensorrt import ID

sniff = re.compile(rb'\s*\[\s*\{[^{}]*"computeMs"\s*:').match

_FIRST_KEYS = ("startEnqMs", "startComputeMs", "startInMs", "startH2dMs", "computeMs")
_PHASES: tuple[Phase, ...] = ("compute", "host", "enqueue", "h2d", "d2h")
_STAMP_DIGITS = 6
_WARMUP_US = 200_000  # by default. Up to 8.4 the file includes those queries


class _Query(msgspec.Struct, rename="camel", gc=False):
    compute_ms: float
    latency_ms: float = math.nan
    start_compute_ms: float = math.nan
    start_enq_ms: float = math.nan
    end_enq_ms: float = math.nan
    h2d_ms: float = msgspec.field(default=math.nan, name="h2dMs")
    d2h_ms: float = msgspec.field(default=math.nan, name="d2hMs")
    # TensorRT 7 says In and Out, and puts the enqueue stamps under In.
    in_ms: float | None = None
    out_ms: float = math.nan
    start_in_ms: float = math.nan
    end_in_ms: float = math.nan


def read(source: Source) -> list[Capture]:
    records = Records(_Query, _FIRST_KEYS)
    queries = list(records.read(source))
    return [_read_run(*run) for run in split_runs(queries, records.damage)]


def _list_phases(q: _Query) -> tuple[float, ...]:
    if q.in_ms is None:
        return q.compute_ms, q.latency_ms, q.end_enq_ms - q.start_enq_ms, q.h2d_ms, q.d2h_ms
    enqueue = math.nan if math.isnan(q.start_enq_ms) else q.end_in_ms - q.start_in_ms
    return q.compute_ms, q.latency_ms, enqueue, q.in_ms, q.out_ms


def _read_run(queries: Sequence[_Query], damage: Damage) -> Capture:
    rows = Columns("start", *_PHASES)
    for query in queries:
        if 0 <= query.compute_ms * 1000 < LONGEST_US:
            rows.add([query.start_compute_ms, *_list_phases(query)])
        else:
            damage.lost += 1
    if not rows:
        raise InputError("It lists no query. Let trtexec finish, with --exportTimes.")
    start = engines.to_microseconds(rows["start"])
    phases = {phase: engines.to_microseconds(rows[phase]) for phase in _PHASES}
    # Enqueue time is a difference of stamps with six digits, which can be too coarse to show it.
    grain = 10 ** (math.floor(math.log10(np.fmax.reduce(start, initial=1))) + 1 - _STAMP_DIGITS)
    if not np.median(np.nan_to_num(phases["enqueue"])) >= 5 * grain:
        del phases["enqueue"]
    capture = Capture(runtime=ID, benchmark=Results(Queries(start, phases, _WARMUP_US)))
    capture.gaps += damage.describe_tail()
    if damage.cut_off or damage.lost:
        cause = f"The file is cut off or damaged; its {len(rows):,} complete queries are used."
        capture.gaps.append(Gap("truncated", cause, "Export it again with --exportTimes."))
    return capture
