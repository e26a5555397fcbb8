"""The intermediate JSON. Times are microseconds; what is unknown is null.

A released field keeps its name and meaning. A new one needs a default, so that older folders open.
"""

from perfsite.schema.common import (
    PRODUCT_CLASSES,
    Finding,
    Kernel,
    Layer,
    Node,
    Rollup,
    Spread,
    Stats,
    Tensor,
    has_device_times,
    main_class,
    precision,
)
from perfsite.schema.index import FORMAT, Entry, Index, Input, Note, Peaks, Status
from perfsite.schema.model import Model, OpCount, OpCounts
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
    Source,
    State,
    Step,
)

__all__ = [
    "FORMAT",
    "PRODUCT_CLASSES",
    "Bin",
    "Budget",
    "Device",
    "Entry",
    "Finding",
    "Index",
    "Input",
    "Iterations",
    "Kernel",
    "Layer",
    "Memory",
    "Model",
    "Node",
    "Note",
    "OpCount",
    "OpCounts",
    "Peaks",
    "Point",
    "Recording",
    "Rollup",
    "Samples",
    "ShapeGroup",
    "Source",
    "Spread",
    "State",
    "Stats",
    "Status",
    "Step",
    "Tensor",
    "has_device_times",
    "main_class",
    "precision",
]
