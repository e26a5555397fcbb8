"""Reads two reports of `nsys stats`, as CSV or text: cuda_gpu_trace and cuda_gpu_kern_sum."""

import re

import numpy as np

from perfsite.domain import Averages, Capture, Gap, Graph, InputError, RawNode, Work
from perfsite.files import limits, tables
from perfsite.files.columns import LONGEST_US, Codes
from perfsite.files.source import Source
from perfsite.runtimes import rows as gpu_rows
from perfsite.runtimes.nsight import ID

_MICROSECONDS = {"ns": 1e-3, "us": 1, "µs": 1, "μs": 1, "ms": 1e3, "s": 1e6}
_DEVICE = re.compile(r"(.*?)\s*\((\d{1,9})\)")
# The summaries of NVTX ranges, of MPI calls and of mixed categories have one of these columns.
_OF_OTHER_SUMMARIES = {"category", "style", "source"}


def _drop_unit(title: str) -> str:
    return "%" if "%" in title else title.partition("(")[0].strip()


def _is_summary(names: list[str]) -> bool:
    has_totals = {"total time", "instances", "name"} <= set(names)
    return has_totals and _OF_OTHER_SUMMARIES.isdisjoint(names)


TRACE = tables.Layout(lambda names: {"start", "duration", "grdx", "name"} <= set(names), _drop_unit)
SUMMARY = tables.Layout(_is_summary, _drop_unit)


def read_trace(source: Source) -> list[Capture]:
    report = tables.Cells(source, TRACE, "start", "duration", "grdx", "device", "strm", "name")
    start_unit, unit = _find_unit(report, "start"), _find_unit(report, "duration")
    rows, devices = gpu_rows.Rows(), Codes[str]()
    for start, duration, grid, device, stream, name in report:
        kind = Work.KERNEL if grid not in ("", "None") else gpu_rows.work_named(name)
        span = _parse_time(report, start, start_unit), _parse_time(report, duration, unit)
        stream_id = report.number(stream, whole=True) if stream[:1].isdecimal() else -1
        rows.work.add([*span, rows.names[name], kind, devices[device], stream_id, -1, -1])
    if not rows.work:
        raise InputError("It lists no GPU work. Profile with nsys profile --trace=cuda.")
    found = [_DEVICE.fullmatch(text) for text in devices]
    numbers = [int(m[2]) if m and all(found) else place for place, m in enumerate(found)]
    rows.work["device"][:] = np.array(numbers)[rows.work["device"].astype(np.int64)]
    timeline, gaps = gpu_rows.timeline(rows)
    names = (match[1] if match else text for match, text in zip(found, devices, strict=True))
    timeline.device_names = {n: name for n, name in zip(numbers, names, strict=True) if name}
    return [Capture(runtime=ID, timeline=timeline, gaps=_list_gaps(report) + gaps)]


def read_summary(source: Source) -> list[Capture]:
    report = tables.Cells(source, SUMMARY, "total time", "instances", "name", "%")
    unit = _find_unit(report, "total time")
    totals: dict[str, tuple[float, int]] = {}
    stated = 0.0  # the least whole that the rows' percentages allow
    for total, instances, name, share in report:
        time_us, count = _parse_time(report, total, unit), report.number(instances, whole=True)
        if not (0 <= time_us < LONGEST_US and 0 <= count < 1e15):
            raise report.fault("its time or count is impossible. Write the report again.")
        if percent := re.fullmatch(r"(\d{1,3})(?:[.,]\d*)?%?", share):  # it may be rounded down
            stated = max(stated, time_us * 100 / (int(percent[1]) + 1))
        before = totals.get(name, (0, 0))
        totals[name] = before[0] + time_us, before[1] + int(count)
        limits.check_nodes(len(totals))
    if not totals:
        raise InputError("It lists no kernel. Profile with nsys profile --trace=cuda.")
    times, counts = (np.array(column) for column in zip(*totals.values(), strict=True))
    averages = Averages(list(totals), None, times, np.full(len(times), np.nan), True, counts)
    graph = Graph([RawNode(name, None) for name in totals])
    gaps = _list_gaps(report)
    if not gaps and times.sum() < stated:
        cause = "Its percentages show that rows are missing, so totals are too low."
        gaps.append(Gap("truncated", cause, "Write the whole report again."))
    return [Capture(ID, graph, averages=averages, gaps=gaps)]


def _find_unit(report: tables.Cells, column: str) -> float:
    """A column's unit in microseconds. --timeunit changes it, and only the header tells."""
    titles = dict(zip(report.header.names, report.header.titles, strict=True))
    unit = titles[column].partition("(")[2].rstrip(") ").replace("sec", "s")
    if unit not in _MICROSECONDS:
        raise InputError(
            f"Its {column} column has no known unit. Write it again with nsys stats --timeunit ns."
        )
    return _MICROSECONDS[unit]


def _parse_time(report: tables.Cells, text: str, unit: float) -> float:
    """In microseconds. Only nanoseconds are whole numbers."""
    return report.number(text, whole=unit < 1) * unit


def _list_gaps(report: tables.Cells) -> list[Gap]:
    if not (lines := report.misfits):
        return []
    cause = f"{len(lines):,} of its rows are cut off or damaged, the first on line {lines[0]:,}."
    return [Gap("damaged-events", cause, "They are left out. Write the report again.")]
