"""One process of a recording: reads a request on stdin, and leaves its files and reply.json."""

import json
import platform
import re
import sys
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any

import msgspec
import onnxruntime

from perfsite.recorder import RecordError, Reply, Request, feeds

_WARMUP = 5  # before the runs with profiling off
_CPP_PLACE = re.compile(r" ?[^\s:]+\.(?:cc|cpp|h):\d+ [^(]*\(.*?\)(?: const)? (?=[A-Z])")
_LEVELS = {
    "none": "ORT_DISABLE_ALL",
    "basic": "ORT_ENABLE_BASIC",
    "extended": "ORT_ENABLE_EXTENDED",
    "all": "ORT_ENABLE_ALL",
}


def record(request: Request, reply: Reply) -> None:
    session = _session(request, _options(request))
    values = feeds.make(session.get_inputs(), request.shapes, request.inputs, reply.remarks)
    latencies = _timed(session, values, _WARMUP + request.iterations)[_WARMUP:]
    reply.latency_us = median(latencies)
    types = {
        item.name: item.type.removeprefix("tensor(").removesuffix(")")
        for item in session.get_inputs()
    }
    about = {
        "series": request.series,
        "unprofiled_us": latencies,
        "inputs": [(name, types[name], array.shape) for name, array in values.items()],
        "facts": _facts(request),
    }
    del session
    if request.save_graph:
        _save_graph(request, reply)
    options = _options(request)
    options.enable_profiling = True
    options.profile_file_prefix = str(Path(request.folder, "raw"))
    session = _session(request, options)
    _timed(session, values, request.iterations)
    # Trace viewers pass over a metadata event, so the file stays an ordinary profile.
    event = {
        "cat": "Record",
        "ph": "M",
        "pid": 0,
        "tid": 0,
        "ts": 0,
        "dur": 0,
        "name": "perfsite",
        "args": {"record": about},
    }
    events = Path(session.end_profiling()).read_bytes().partition(b"[")[2]
    Path(request.folder, "profile.json").write_bytes(
        b"[\n" + json.dumps(event).encode() + b"," + events
    )


def _options(request: Request) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # errors come back as exceptions
    options.intra_op_num_threads = request.threads or 0
    options.graph_optimization_level = getattr(
        onnxruntime.GraphOptimizationLevel, _LEVELS[request.optimization]
    )
    return options


def _session(request: Request, options: Any) -> Any:
    """ONNX Runtime would fall back to the CPU in silence, and the figures would be the CPU's."""
    available = {
        name.lower().removesuffix("executionprovider"): name
        for name in onnxruntime.get_available_providers()
    }
    providers = []
    for name in request.providers:
        if (key := name.lower().removesuffix("executionprovider")) not in available:
            raise RecordError(
                f"--provider {name}: this ONNX Runtime has only {', '.join(available.values())}."
            )
        providers.append(available[key])
    session = onnxruntime.InferenceSession(request.model, options, providers)
    if missing := [name for name in providers if name not in session.get_providers()]:
        raise RecordError(f"{missing[0]} could not be started. Check its drivers and libraries.")
    session.disable_fallback()
    return session


def _timed(session: Any, values: feeds.Feeds, count: int) -> list[float]:
    latencies = []
    for _ in range(count):
        start = time.perf_counter_ns()
        try:
            session.run(None, values)
        except Exception as error:
            raise RecordError(
                f"It fails on its inputs ({_brief(error)}). Set them with --shape or --input."
            ) from error
        latencies.append((time.perf_counter_ns() - start) / 1000)
    return latencies


def _save_graph(request: Request, reply: Reply) -> None:
    options, path = _options(request), Path(request.folder, "optimized.onnx")
    options.optimized_model_filepath = str(path)
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", "weights"
    )
    try:
        _session(request, options)
    except Exception as error:  # a provider that compiles subgraphs cannot save them
        path.unlink(missing_ok=True)
        reply.remarks.append(f"The optimised graph could not be saved ({_brief(error)}).")


def _facts(request: Request) -> dict[str, str]:
    cpu = platform.processor() or platform.machine()
    with suppress(OSError):
        if named := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            cpu = named[1]
    return {
        "ONNX Runtime": onnxruntime.__version__,
        "Graph optimisation": request.optimization,
        "Threads": str(request.threads or "default"),
        "CPU": cpu,
        "System": f"{platform.system()} on {platform.machine()}, Python {platform.python_version()}",
        "Recorded with": f"perfsite {version('perfsite')}",
    }


def _brief(error: Exception) -> str:
    return _CPP_PLACE.sub(" ", " ".join(str(error).split()))[:400].rstrip(".")


def main() -> None:
    request, reply = msgspec.json.decode(sys.stdin.buffer.read(), type=Request), Reply()
    try:
        record(request, reply)
    except RecordError as error:
        reply.error = str(error)
    except Exception as error:
        reply.error = f"ONNX Runtime cannot run it ({_brief(error)})."
    Path(request.folder, "reply.json").write_bytes(msgspec.json.encode(reply))


if __name__ == "__main__":
    main()
