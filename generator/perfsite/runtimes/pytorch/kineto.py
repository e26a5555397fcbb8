"""Reads the Chrome trace that torch.profiler (Kineto) writes, from 2021 on, for CUDA and ROCm."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeAlias

import msgspec
import numpy as np

from perfsite.domain import Capture, Gap, InputError, Work
from perfsite.domain.timeline import ON_HOST
from perfsite.files import json_records, limits, text
from perfsite.files.columns import Columns
from perfsite.files.json_document import without_trailing_commas
from perfsite.files.json_records import Damage, Records, requote
from perfsite.files.source import Source
from perfsite.runtimes import rows as gpu_rows
from perfsite.runtimes.declaration import Splitting
from perfsite.runtimes.pytorch import ID, frames, operators, traits
from perfsite.runtimes.recorded import HEADER_FIELD, About

_WORK = {
    "kernel": Work.KERNEL, "Kernel": Work.KERNEL,
    "gpu_memcpy": Work.COPY, "Memcpy": Work.COPY,
    "gpu_memset": Work.FILL, "Memset": Work.FILL,
}  # fmt: skip
_LAUNCHES = frozenset(
    ("cuda_runtime", "cuda_driver", "xpu_runtime", "xpu_driver", "privateuse1_runtime", "Runtime")
)
_OPERATORS = frozenset(("cpu_op", "Operator"))
_MERGED = re.compile(r"\[[^\]]*\]|rank ?\d+", re.IGNORECASE)
_FIRST_KEYS = ("ph", "name", "cat", "args", "pid", "tid", "ts", "dur", "bp")
_CATEGORY = re.compile(
    rb'"cat"\s*:\s*"(kernel|gpu_mem(cpy|set)|(cuda|xpu)_runtime|cpu_op|user_annotation|python_function)"'
)
_OLD_CATEGORY = re.compile(rb'"cat"\s*:\s*"(Kernel|Operator|Runtime)"')
_HEADER = re.compile(rb'"(device|compute)Properties"\s*:|"distributedInfo"\s*:|"PyTorch Profiler')
_EVENTS = re.compile(rb'"traceEvents"\s*:\s*(?=\[)')
_BARE = re.compile(rb"\s*(?=\[\s*\{)")
_EVENT_START = re.compile(rb'\{\s*"ph"\s*:')
_NAME = re.compile(r'("name"\s*:\s*)"(.*?)"(?=\s*,\s*"(?:pid|ph|cat|ts|tid|args)"\s*:)', re.DOTALL)
_ARGS = re.compile(r'("args"\s*:\s*\{)(.*?)(?=\}\s*\}\s*(?:,?\s*$|\]))', re.DOTALL)
_KEPT_ARG = re.compile(r'"(?:device|stream|correlation|[Ee]xternal id)"\s*:\s*\d+')
_VERSIONS = {"cuda_runtime_version": "CUDA runtime", "hip_runtime_version": "HIP runtime"}
_DECODER = json.JSONDecoder(strict=False)

_ABSENT = msgspec.Raw()
_CPU = 0  # the device type of an allocation

Id: TypeAlias = int | str | None


class _KinetoArgs(msgspec.Struct, frozen=True, gc=False):
    device: Id = None
    stream: Id = None
    correlation: int = -1
    operator: int = msgspec.field(default=-1, name="External id")
    old_operator: int = msgspec.field(default=-1, name="external id")
    dims: msgspec.Raw = msgspec.field(default=_ABSENT, name="Input Dims")
    types: msgspec.Raw = msgspec.field(default=_ABSENT, name="Input type")
    strides: msgspec.Raw = msgspec.field(default=_ABSENT, name="Input Strides")
    values: msgspec.Raw = msgspec.field(default=_ABSENT, name="Concrete Inputs")
    allocated: float = msgspec.field(default=math.nan, name="Total Allocated")
    reserved: float = msgspec.field(default=math.nan, name="Total Reserved")
    allocator: Id = msgspec.field(default=None, name="Device Type")
    allocator_device: Id = msgspec.field(default=None, name="Device Id")


class _KinetoEvent(msgspec.Struct, gc=False):
    ph: str = ""
    cat: str = ""
    name: str = ""
    pid: Id = None
    tid: Id = None
    ts: float = math.nan
    dur: float = math.nan
    args: _KinetoArgs | None = None


_NO_ARGS = _KinetoArgs()


def sniff(head: bytes) -> bool:
    if not head.lstrip().startswith((b"{", b"[")) and b'"traceEvents"' not in head:
        return False
    if b'"schemaVersion"' in head and _HEADER.search(head):
        return True
    old = _OLD_CATEGORY.search(head) and b'"traceEvents"' in head
    return bool(old or _CATEGORY.search(head)) and b'"ph"' in head


class Part:
    """What one stretch of the file holds: its events, and the text around them."""

    def __init__(self, source: Source) -> None:
        self.rows = gpu_rows.Rows()
        self._before = self._after = b""
        records = Records(_KinetoEvent, _FIRST_KEYS, _repair, mixed=True)
        for batch in records.batches(self._find_events(json_records.as_array(source))):
            _add(batch, self.rows)
            limits.check_nodes(len(self.rows.names))
        self.damage = records.damage

    def _find_events(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Passes the chunks on from the array of events, and keeps the file's start and end."""
        head = b""
        for chunk in chunks:
            self._before = head = head + chunk
            if match := _BARE.match(head, text.json_start(head)) or _EVENTS.search(head):
                self._before, self._after = head[: match.start()], head[match.end() :]
                yield self._after
                break
            if len(head) > limits.RECORD_BYTES:
                raise limits.record_too_large()
        for chunk in chunks:
            is_short = len(chunk) < limits.SNIFF_BYTES
            self._after = self._after[-limits.SNIFF_BYTES :] + chunk if is_short else chunk
            yield chunk

    def extend(self, later: "Part") -> None:
        self.rows.extend(later.rows)
        later.rows = gpu_rows.Rows()  # frees them
        self.damage.add(later.damage)
        self._after = later._after

    def field(self, key: str) -> Any:
        """One of the root's other fields, which can stand before or after the events."""
        for around in (self._before, self._after[-limits.SNIFF_BYTES :]):
            if match := re.search(rb'"%s"\s*:\s*' % key.encode(), around):
                rest = around[match.end() :][: limits.SNIFF_BYTES].decode(errors="replace")
                try:
                    return _DECODER.raw_decode(without_trailing_commas(rest))[0]
                except (ValueError, RecursionError):
                    return None
        return None


def read(source: Source) -> list[Capture]:
    return join(source, [Part(source)])


def join(_: Source, parts: Sequence[Part]) -> list[Capture]:
    whole, *later = parts
    for part in later:
        if not whole.damage.has_tail:
            whole.extend(part)
    rows, damage = whole.rows, whole.damage
    if not (rows.work or rows.operators or rows.annotations or rows.launches or rows.modules):
        raise InputError(
            "It holds no complete operator or GPU event. Run the model inside torch.profiler.profile, "
            "and copy the file once export_chrome_trace() has returned."
        )
    _keep_ranks_apart(rows.work)
    if not rows.launches and rows.mirrors:
        _launch_on_device(rows)
    timeline, gaps = gpu_rows.timeline(rows, describe=operators.describe)
    capture = Capture(runtime=ID, timeline=timeline, gaps=[*_gaps(damage), *gaps])
    if rows.operators and not rows.work and (host := timeline.host) and not host.launches:
        host.provider = operators.find_provider(host.described, rows.allocators)
        capture.traits = traits.ON_HOST if host.provider == "CPU" else traits.QUEUED
    if damage.repaired:
        capture.remarks.append(
            f"{damage.repaired:,} of its events were not valid JSON and were repaired."
        )
    gpus = _list_gpus(whole)
    timeline.device_names = _device_names(gpus, set(timeline.device.tolist()))
    if len(counts := {_count(gpu.get("numSms")) for gpu in gpus}) == 1 and None not in counts:
        capture.facts[gpu_rows.MULTIPROCESSORS] = str(counts.pop())
    if isinstance(job := whole.field("distributedInfo"), dict):
        capture.rank, capture.world_size = (_count(job.get(k)) for k in ("rank", "world_size"))
    for key, label in _VERSIONS.items():
        if version := _count(whole.field(key)):
            capture.facts[label] = _version(version)
    with suppress(TypeError, KeyError, msgspec.ValidationError):  # it is not from perfsite record
        about = msgspec.convert(whole.field(HEADER_FIELD)["args"]["record"], About)
        about.facts |= capture.facts
        about.add_to(capture)
    return [capture]


def _add(events: list[_KinetoEvent], rows: gpu_rows.Rows) -> None:
    threads, labels = rows.threads, rows.labels
    for event in events:
        if event.ph != "X":
            if event.name == "[memory]" and (args := event.args):
                rows.allocators.add(args.allocator)
                rows.memory.add([event.ts, _find_allocator(args), args.allocated, args.reserved])
            continue
        category = event.cat
        if category == "python_function":
            if found := frames.parse(event.name):
                label, is_module = found
                table = rows.modules if is_module else rows.frames
                table.add([event.ts, event.dur, labels[label], threads[event.pid, event.tid]])
            continue
        args = event.args or _NO_ARGS
        operator = args.operator if args.operator >= 0 else args.old_operator
        if category in _OPERATORS and not event.name.startswith("ProfilerStep"):
            thread = threads[event.pid, event.tid]
            call = rows.calls[_identify_call(event.name, args)]
            rows.operators.add([event.ts, event.dur, labels[event.name], thread, operator, call])
        elif category in _LAUNCHES:
            thread = threads[event.pid, event.tid]
            asks, rank = gpu_rows.classify_call(event.name), _find_rank(event.pid)
            rows.launches.add([event.ts, thread, rank, args.correlation, operator, asks])
        elif category in _WORK:
            device = args.device if type(args.device) is int else _number(args.device, event.pid)
            stream = args.stream if type(args.stream) is int else _number(args.stream, event.tid)
            name, kind, rank = rows.names[event.name], _WORK[category], _find_rank(event.pid)
            rows.work.add([event.ts, event.dur, name, kind, device, stream, rank, args.correlation])
        elif category == "user_annotation" or category in _OPERATORS:
            thread = threads[event.pid, event.tid]
            rows.annotations.add([event.ts, event.dur, labels[event.name], thread])
        elif category == "gpu_user_annotation":
            rows.mirrors.add([event.ts, event.dur, labels[event.name], _number(event.pid)])


def _find_allocator(args: _KinetoArgs) -> int:
    return ON_HOST if args.allocator == _CPU else max(_number(args.allocator_device), 0)


def _identify_call(name: str, args: _KinetoArgs) -> gpu_rows.Call:
    """Most operators only make views, and what those are given does not matter."""
    if not args.dims or not operators.has_work(name):
        return (name,)
    return name, operators.BETWEEN_LISTS.join((args.dims, args.types, args.strides, args.values))


@lru_cache(maxsize=1024)
def _find_rank(pid: Id) -> int:
    """A tool that merges ranks puts a label such as [TP01] before each one's process ids."""
    label = _MERGED.match(pid) if isinstance(pid, str) else None
    return int("".join(re.findall(r"\d", label[0]))[:15] or -1) if label else -1


def _keep_ranks_apart(work: Columns) -> None:
    """Each rank may call its own GPU 0. They are then numbered by rank."""
    if work["process"].max(initial=-1) < 0:
        return
    rank_and_device = np.stack([work["process"], work["device"]], 1)
    pairs, which = np.unique(rank_and_device, axis=0, return_inverse=True)
    if len(pairs) > len(np.unique(pairs[:, 1])):
        work["device"][:] = which.ravel()


def _number(*choices: Id) -> int:
    """The first that holds a number, as "stream 7" does."""
    found = (re.search(r"\d{1,15}", str(choice)) for choice in choices)
    return next((int(match[0]) for match in found if match), -1)


def _launch_on_device(rows: gpu_rows.Rows) -> None:
    """With no launches in the file, only the annotations' copies on the GPU can place the work."""
    work = rows.work
    links = range(1, len(work) + 1)
    rows.annotations = Columns("start", "duration", "name", "thread")
    for start, duration, name, device in zip(*rows.mirrors.columns(), strict=True):
        rows.annotations.add([start, duration, name, rows.threads[f"GPU {device:.0f}", 0]])
    for start, device, link in zip(work["start"], work["device"], links, strict=True):
        rows.launches.add([start, rows.threads[f"GPU {device:.0f}", 0], -1, link, -1, 0])
    work["link"][:] = links


def _list_gpus(whole: Part) -> list[dict[str, Any]]:
    listed = whole.field("deviceProperties") or whole.field("computeProperties")
    return [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []


def _device_names(gpus: list[dict[str, Any]], used: set[int]) -> dict[int, str]:
    """ROCm numbers its events' devices differently, so one name for all GPUs goes to any."""
    names = {
        _count(item.get("id")): item["name"].encode(errors="replace").decode()
        for item in gpus
        if isinstance(item.get("name"), str) and item["name"]
    }
    only = next(iter(names.values())) if len(set(names.values())) == 1 else None
    return {device: name for device in used if (name := names.get(device, only))}


def _count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**53 else None


def _version(number: int) -> str:
    """CUDA writes 12.4 as 12040, and HIP 6.2 as 602 and five more digits."""
    if number >= 10**7:
        return f"{number // 10**7}.{number // 10**5 % 100}"
    return f"{number // 1000}.{number % 1000 // 10}"


def _gaps(damage: Damage) -> Iterator[Gap]:
    if damage.cut_off:
        yield Gap(
            "truncated",
            "The file is cut off. Kineto writes GPU events last, so many of them can be missing.",
            "Let export_chrome_trace() return before the process exits or the file is copied.",
        )
    yield from damage.describe_tail()
    if damage.restarts:
        yield Gap(
            "damaged-events",
            "Several traces follow one another in it, and are read as one.",
            "Save each trace in a file of its own.",
        )
    if damage.lost:
        yield Gap(
            "damaged-events",
            f"{damage.lost:,} of its events cannot be read, and are left out.",
            "Use the file as PyTorch wrote it, or record again.",
        )


def _repair(event: str) -> str:
    """Kineto escapes neither names nor arguments. Of the arguments, only a few numbers matter."""

    def kept(args: re.Match[str]) -> str:
        numbers = ",".join(_KEPT_ARG.findall(args[2]))
        loses_its_launch = "correlation" in args[2] and "correlation" not in numbers
        return args[0] if loses_its_launch else args[1] + numbers

    return _ARGS.sub(kept, requote(event, _NAME), count=1)


splitting = Splitting(_EVENT_START, Part, join)
