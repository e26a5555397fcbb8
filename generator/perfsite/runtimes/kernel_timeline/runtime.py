"""Reads the timelines of TensorRT-LLM's layer-wise benchmarks: means in nanoseconds, in launch order."""

import math
import re

from perfsite.files import json_document
from perfsite.plugin import Capture, InputError, Reader, Role, Runtime, Source
from perfsite.runtimes import rows as gpu_rows
from perfsite.runtimes.kernel_timeline import ID

_TIMELINE = re.compile(rb'"timeline"\s*:\s*\[\s*(\]|\{\s*"(name|duration|end)")')


def _sniff(head: bytes) -> bool:
    match = _TIMELINE.search(head[:65536])
    if match is None or match[1] == b"]":
        return match is not None and b'"name"' in head and head.lstrip().startswith(b"[")
    return b'"duration"' in head and b'"end"' in head


def _read(source: Source) -> list[Capture]:
    root = json_document.load(source)
    entries = root if isinstance(root, list) else [root]
    return [_capture(entry, number) for number, entry in enumerate(entries, 1)]


def _capture(entry: object, number: int) -> Capture:
    if not isinstance(entry, dict) or not isinstance(items := entry.get("timeline"), list):
        raise InputError(f'Entry {number} has no "timeline" list. Write the file again.')
    rows = gpu_rows.Rows()
    for place, item in enumerate(items, 1):
        if not isinstance(item, dict) or not isinstance(name := item.get("name"), str):
            raise InputError(f"Item {place} of entry {number} has no name. Write the file again.")
        duration, end = _microseconds(item.get("duration")), _microseconds(item.get("end"))
        kind = gpu_rows.work_named(name)
        rows.work.add([end - duration, duration, rows.names[name], kind, 0, -1, -1, -1])
    timeline, gaps = gpu_rows.timeline(rows, in_launch_order=True)
    label = entry["name"] if isinstance(entry.get("name"), str) else None
    return Capture(runtime=ID, label=label or None, timeline=timeline, gaps=gaps)


def _microseconds(value: object) -> float:
    return ns / 1000 if abs(ns := json_document.number(value)) < 1e20 else math.nan


RUNTIME = Runtime(
    ID,
    gpu_rows.describe_trace("Kernel timeline", {}),
    readers=(Reader("timeline", "Kernel timeline", Role.KERNELS, _sniff, _read),),
)
