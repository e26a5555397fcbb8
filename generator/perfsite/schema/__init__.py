"""The intermediate JSON. Times are microseconds; what is unknown is null.

A released field keeps its name and meaning. A new one needs a default, so that older folders open.
"""

from perfsite.schema.common import Finding, Kernel, Node, Rollup, Spread, Stats, Tensor, main_class
from perfsite.schema.index import FORMAT, Entry, Index, Input, Note, Status
from perfsite.schema.model import Model
from perfsite.schema.recording import (
    Bin,
    Budget,
    Device,
    Iterations,
    Memory,
    Point,
    Recording,
    Samples,
    ShapeGroup,
    State,
    Step,
)

__all__ = [
    "FORMAT",
    "Bin",
    "Budget",
    "Device",
    "Entry",
    "Finding",
    "Index",
    "Input",
    "Iterations",
    "Kernel",
    "Memory",
    "Model",
    "Node",
    "Note",
    "Point",
    "Recording",
    "Rollup",
    "Samples",
    "ShapeGroup",
    "Spread",
    "State",
    "Stats",
    "Status",
    "Step",
    "Tensor",
    "main_class",
]
