"""Reads the settings and the latency: benchmark_report, as CSV or JSON, from either tool.

The console gives the same values under like names.
"""

import re
from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath

from perfsite.domain import Capture, Gap, InputError, Operand, Results
from perfsite.files import json_document
from perfsite.files.columns import LONGEST_US
from perfsite.files.source import Source
from perfsite.runtimes.openvino import ID

_TITLE = re.compile(
    rb'^"?(Command line parameters|Configuration setup)[";,\t]*\r?$', re.MULTILINE | re.IGNORECASE
)
_JSON_KEY = re.compile(rb'"(cmd_options|configuration_setup)"\s*:\s*\{')
_ROW = re.compile(r'^"?([^;,\t"\n]+)"?[;,\t]"?(.*)', re.MULTILINE)
_SHAPE = re.compile(r"'?([^\s,'\[\]{}]*)'?(?:: )?[\[{]([\d,]+)[\]}]")
_PERCENTILE = re.compile(r"(?:latency \()?(\d{1,3}) percentile\)?")

# The other names of each value: in the report of the Python tool and of the C++ one, as CSV and
# as JSON, and on the console. They are in lower case, with no dashes before and no unit after.
_SYNONYMS = {
    "model": ("m", "path_to_model"),
    "device": ("target device", "target_device"),
    "requests": ("number of parallel infer requests", "nireq"),
    "nstreams": ("number_streams",),
    "nthreads": ("number_threads",),
    "hint": ("perf_hint",),
    "batch": ("batch size", "batch_size"),
    "counters": ("pc", "perf_counts", "pcsort", "perf_counts_sort", "exec_graph_path"),
    "read model": ("read model time", "read_model_time", "read network time", "read network"),
    "compile model": (
        "compile model time", "compile_model_time", "load_model_time", "load network time",
        "load_network_time", "load network",
    ),
    "first inference": ("first inference time", "first_inference_time"),
    "count": ("total number of iterations", "iterations_num"),
    "duration": ("total execution time", "execution_time"),
    "median": ("latency", "median latency", "latency_median"),
    "mean": ("avg latency", "average latency", "latency_avg", "average", "avg"),
    "min": ("min latency", "latency_min"),
    "max": ("max latency", "latency_max"),
}  # fmt: skip
_KEYS = {name: key for key, names in _SYNONYMS.items() for name in names}
_STATISTICS = ("median", "mean", "min", "max", "p90", "p95", "p99")

BATCH = "Batch"
REQUESTS = "Requests at once"
SHAPES = "Shapes in turn"
STATISTIC = "Latency given as"
FIRST_RUN = "First inference (ms)"
_FACTS = {
    "version": "OpenVINO",
    "device": "Device",
    "api": "API",
    "requests": REQUESTS,
    "nstreams": "Streams",
    "nthreads": "Threads",
    "hint": "Performance hint",
    "infer_precision": "Inference precision",
}
SETTINGS = [*(label for label in _FACTS.values() if label != REQUESTS), SHAPES, STATISTIC]


def sniff(head: bytes) -> bool:
    return bool(_TITLE.search(head[:4096]) or _JSON_KEY.search(head))


def read(source: Source) -> list[Capture]:
    if not _JSON_KEY.search(head := source.head()):
        rows = _ROW.findall(head.decode(errors="replace"))
        return [capture((key, value.rstrip('";,\t\r')) for key, value in rows)]
    root = json_document.load(source)
    if not isinstance(root, dict):
        raise InputError("It is not a whole report. Run benchmark_app again.")
    pairs = []
    for name in ("cmd_options", "configuration_setup", "execution_results"):
        if isinstance(section := root.get(name), dict):
            # With -pcseq, the Python tool writes the last shape's figures over those of them all.
            lost = ("avg latency", "min latency", "max latency") if "group" in section else ()
            pairs += [(key, str(value)) for key, value in section.items() if key not in lost]
    return [capture(pairs)]


def capture(pairs: Iterable[tuple[str, str]]) -> Capture:
    """Makes a capture of a run's keys and values, whose times are in milliseconds."""
    values = _collect(pairs)
    facts = {label: values[key][:200] for key, label in _FACTS.items() if values.get(key)}
    found = Capture(ID, facts=facts)
    if model := values.get("model"):
        found.facts["Model"] = PureWindowsPath(model).name
    found.load_us = _parse(values, "read model", 1000)
    found.initialization_us = _parse(values, "compile model", 1000)
    _add_results(found, values)
    _add_inputs(found, values)
    if "error" in values:
        found.gaps.append(
            Gap("run-failed", "benchmark_app ended in an error.", "Its console says why.")
        )
    elif _parse(values, "throughput") is None:
        found.gaps.append(
            Gap("truncated", "It ends before the results.", "Let benchmark_app finish.")
        )
    return found


def _collect(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Gives each value its one key. The last counts, as what was run follows what was asked for."""
    values: dict[str, str] = {}
    for written, value in pairs:
        name = written.lower().lstrip("-").strip()
        if name == "duration (ms)":  # only the limit that was set
            continue
        key = _KEYS.get(name := name.removesuffix("(ms)").strip(), name)
        if rank := _PERCENTILE.fullmatch(key):
            key = f"p{rank[1]}"
        if key not in _STATISTICS or "group" not in values:  # from there on they are one shape's
            values[key] = value.strip()
    if (boundary := values.get("percentile_boundary", "50")) != "50" and "median" in values:
        values[f"p{boundary}"] = values.pop("median")  # the C++ tool's JSON misnames it
    return values


def _add_results(found: Capture, values: Mapping[str, str]) -> None:
    """The stated throughput is of frames, so that of inferences comes from the duration."""
    latency = {name: us for name in _STATISTICS if (us := _parse(values, name, 1000))}
    if "median" not in latency and "mean" in latency:
        latency["median"], found.facts[STATISTIC] = latency["mean"], "mean"
    if first_ms := _parse(values, "first inference"):
        found.facts[FIRST_RUN] = str(first_ms)
    count, duration_ms = _parse(values, "count"), _parse(values, "duration")
    found.benchmark = Results(
        summaries={"compute": latency} if "median" in latency else {},
        count=int(count) if count else None,
        throughput=round(1000 * count / duration_ms, 6) if count and duration_ms else None,
        profiled="counters" in values or values.get("report_type", "no_counters") != "no_counters",
    )


def _add_inputs(found: Capture, values: Mapping[str, str]) -> None:
    """Adds the shapes and the batch, unless several shapes took turns."""
    shapes = values.get("data_shape") or values.get("shape", "")
    turns = max((run.count("[") for run in re.findall(r"(?:\[[\d,]+\])+", shapes)), default=1)
    if (turns := int(_parse(values, "shapes in turn") or turns)) > 1:
        found.facts[SHAPES], found.mixes_shapes = str(turns), True
        return
    found.graph.inputs = [
        Operand(name or None, None, tuple(int(dim[:18]) for dim in dims.split(",") if dim))
        for name, dims in _SHAPE.findall(shapes)
    ]
    batch, frames = _parse(values, "batch"), _parse(values, "throughput")
    if not batch and frames and found.benchmark and found.benchmark.throughput:
        batch = frames / found.benchmark.throughput
    if batch and round(batch) > 1:  # it also says 1 where it cannot tell which axis is the batch
        found.facts[BATCH] = str(round(batch))


def _parse(values: Mapping[str, str], key: str, unit: float = 1) -> float | None:
    """benchmark_app never groups digits, so a comma is a spreadsheet's decimal mark."""
    try:
        value = float(values.get(key, "").replace(",", ".")) * unit
    except ValueError:
        return None
    return round(value, 3) if 0 <= value < LONGEST_US else None
