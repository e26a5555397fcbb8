"""Plain data that readers produce, the same for every runtime. Times are microseconds."""

from perfsite.domain.capture import Capture, Gap, InputError, Memory, Model
from perfsite.domain.fingerprint import Fingerprint, Role
from perfsite.domain.graph import Graph, Node, Operands, Tensor
from perfsite.domain.timeline import Dispatches, Timeline, Work
from perfsite.domain.timings import Averages, Calls, Flags, Floats, Ints, Iterations, Timings

__all__ = [
    "Averages",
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
    "Memory",
    "Model",
    "Node",
    "Operands",
    "Role",
    "Tensor",
    "Timeline",
    "Timings",
    "Work",
]
