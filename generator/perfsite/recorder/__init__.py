"""Runs a model under ONNX Runtime's profiler, in a process of its own."""

import msgspec


class Request(msgspec.Struct, kw_only=True):
    """What one process is to do."""

    model: str
    folder: str  # for profile.json, and optimized.onnx if that is wanted
    series: str
    iterations: int
    shapes: list[str]
    inputs: list[str]
    providers: list[str]
    threads: int | None
    optimization: str
    save_graph: bool


class Reply(msgspec.Struct, kw_only=True):
    error: str | None = None
    remarks: list[str] = []
    latency_us: float | None = None  # the median, with profiling off


class RecordError(Exception):
    """The message gives the cause and the way out."""
