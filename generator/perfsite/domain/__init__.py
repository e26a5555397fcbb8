"""Plain data that readers produce, the same for every runtime. Times are microseconds."""

from perfsite.domain.benchmark import Benchmark, Phase, Queries
from perfsite.domain.capture import Capture, Gap, InputError, Memory, Model
from perfsite.domain.fingerprint import Fingerprint, Outline, Role
from perfsite.domain.graph import Graph, Layer, Node, Operands, Tensor
from perfsite.domain.timeline import Dispatches, Timeline, Work
from perfsite.domain.timings import Averages, Calls, Flags, Floats, Ints, Iterations, Timings

__all__ = [
    "Averages",
    "Benchmark",
    "Calls",
    "Capture",
    "Dispatches",
    "Fingerprint",
    "Flags",
    "Floats",
    "Gap",
    "Graph",
    "InputError",
    "Ints",
    "Iterations",
    "Layer",
    "Memory",
    "Model",
    "Node",
    "Operands",
    "Outline",
    "Phase",
    "Queries",
    "Role",
    "Tensor",
    "Timeline",
    "Timings",
    "Work",
]
