"""Types that recordings and models share."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Annotated, Literal, TypeAlias, TypeVar

from msgspec import Meta, Struct

T = TypeVar("T")
K = TypeVar("K")
Bound: TypeAlias = Literal["arithmetic", "memory"]
Rate: TypeAlias = Annotated[float, Meta(ge=1e-3, le=1e9)]

PRODUCT_CLASSES = ("conv", "matmul", "attention")  # the op classes that have MACs
_PRECISIONS = {"float": "fp32", "float16": "fp16", "bfloat16": "bf16", "double": "fp64"}
_ADDED_NUMBER = re.compile(r"_token_\d+")
_COUNTER = re.compile(r"(?:^|(?<=[._]))\d+(?=$|\.)")


def group_by(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Sorts items into lists by their keys. Both keep the order in which they came."""
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return dict(found)


def block_of(module: list[str]) -> list[str]:
    """The module with repeats folded: layer.0 and layer.1 are both layer.*."""
    return list(map(_folded, module))


def name_place(module: list[str], location: str | None) -> str | None:
    """A place in the model's own terms, if its line of code is known: layer.2.ffn · model.py:216."""
    return location and " · ".join(filter(None, (".".join(module), location)))


@lru_cache(maxsize=4096)
def _folded(part: str) -> str:
    return _COUNTER.sub("*", part)


@lru_cache(maxsize=4096)  # thousands of tensors have a few hundred shapes
def write_type(dtype: str | None, shape: tuple[int | str | None, ...] | None) -> str:
    """Such as float[1,128]."""
    dims = ",".join("?" if dim is None else str(dim) for dim in shape or ())
    return (dtype or "") + ("" if shape is None else f"[{dims}]")


# Those with gc=False come by the thousand and are in no cycle, so the collector need not visit them.
class Tensor(Struct, kw_only=True, gc=False):
    name: str | None = None
    dtype: str | None = None
    shape: list[int | str | None] | None = None
    layout: str | None = None
    constant: bool = False  # known to be a weight or a constant

    @property
    def dims(self) -> str | None:
        if self.shape is None:
            return None
        return "×".join("?" if dim is None else str(dim) for dim in self.shape) or "scalar"

    def __str__(self) -> str:
        return write_type(self.dtype, None if self.shape is None else tuple(self.shape))


class Stats(Struct, kw_only=True):
    """A distribution. A percentile that has too few samples behind it is null."""

    median: float
    count: int | None = None
    mean: float | None = None
    std: float | None = None
    min: float | None = None
    p25: float | None = None
    p75: float | None = None
    p90: float | None = None
    p95: float | None = None
    p99: float | None = None
    max: float | None = None


class Spread(Struct, kw_only=True, gc=False):
    """How a node's time varies between steady iterations."""

    min: float
    p25: float
    p75: float
    max: float


class Layer(Struct, kw_only=True):
    """How a compiler chose to run a node."""

    type: str | None = None  # as the file spells it
    family: str | None = None  # types that do the same job share one
    tactic: str | None = None
    stream: int | None = None
    origin: str | None = None  # why a reformat was inserted
    idioms: list[str] = []  # known patterns within a generated kernel
    tensor_cores: bool | None = None
    profile: int = 0  # the optimisation profile it belongs to


class Peaks(Struct, kw_only=True):
    """The most that a device can do. In perfsite.toml, an empty name stands for any GPU."""

    name: str
    bandwidth_gbs: Rate
    tflops: dict[str, Rate]  # by precision
    source: str = ""  # of these figures


class Node(Struct, kw_only=True, gc=False):
    id: str  # unique in its document; the name wherever that is unique
    name: str
    op: str | None
    op_class: str = "other"
    module: list[str] = []
    classes: list[str] = []  # of the model and of each module down to its own, with their turns
    location: str | None = None  # file.py:216
    parent: str | None = None  # id of the enclosing If, Loop or Scan
    provider: str | None = None
    dtype: str | None = None  # the precision it computes in: fp32, fp16, int8
    inputs: list[Tensor] = []
    outputs: list[Tensor] = []
    activation_bytes: int | None = None
    parameter_bytes: int | None = None
    output_bytes: int | None = None
    macs: int | None = None  # in one call; a multiply-add is one
    flops_per_byte: float | None = None
    flops_per_second: float | None = None
    limit_us: float | None = None  # the least time that its work allows, in all its calls
    limited_by: Bound | None = None
    layer: Layer | None = None
    attributes: dict[str, str] = {}
    source_nodes: list[str] = []
    source_rule: str | None = None  # "name": guessed from the node's own name
    sources: list[int] = []  # with a model: indexes of source_nodes among all its nodes
    inserted: bool = False  # the runtime added it
    executions: int | None = None  # calls in the whole file
    time_us: float | None = None
    time_shared: bool = False  # of a source node: time_us is its share of a fused node's
    mean_us: float | None = None
    median_us: float | None = None
    spread_us: Spread | None = None
    total_us: float | None = None  # with the nodes it encloses
    device_us: float | None = None
    calls: float | None = None  # mean per iteration

    @property
    def kind(self) -> str | None:
        """The op, or for a layer its family, since generated kernels each have an op of their own."""
        return (self.layer and self.layer.family) or self.op

    @property
    def title(self) -> str:
        return name_place(self.module, self.location) or self.id

    @property
    def identity(self) -> tuple[str, ...]:
        """What it is in any process. A runtime numbers the nodes that it adds anew in each."""
        name = _ADDED_NUMBER.sub("", self.id)
        is_numbered = self.inserted or name != self.id
        return (name, *map(str, self.inputs)) if is_numbered else (name,)

    @property
    def total_macs(self) -> int:
        """In all the calls that its time is of, and 0 if they are unknown."""
        return round((self.macs or 0) * (self.calls or 1))

    @property
    def weight(self) -> int:
        """Its say in the class of a group: by its time, or else its MACs, or else as one node."""
        time_us = max(self.time_us or 0, self.device_us or 0)
        return round(1e9 * time_us) + (self.macs or 0) // 1000 + 1

    @property
    def bytes(self) -> int | None:
        """Read and written in one call."""
        if self.activation_bytes is None or self.output_bytes is None:
            return None
        return self.activation_bytes + (self.parameter_bytes or 0) + self.output_bytes

    @property
    def module_class(self) -> str | None:
        return self.classes[-1].partition(".")[0] if self.classes else None

    @property
    def block(self) -> list[str]:
        return block_of(self.module)


class Operator(Struct, kw_only=True):
    """The calls of one operator, from one place, with one set of inputs."""

    name: str
    op_class: str = "other"
    module: list[str] = []
    location: str | None = None
    source_nodes: list[str] = []
    is_layer: bool = False  # of a compiled engine
    shapes: str | None = None  # of its inputs
    dtype: str | None = None
    calls: float = 0  # per step
    time_us: float = 0  # per step: of the kernels that it launched itself, or else its self time
    macs: int | None = None  # in one call. Of nested operators that are one product, one has them
    bytes: int | None = None  # read and written in one call
    limit_us: float | None = None
    limited_by: Bound | None = None
    nodes: list[int] = []  # its kernels, or with no GPU the nodes that hold it
    node_us: list[float] = []  # its own share of each of those, per step
    node_calls: list[float] = []

    @property
    def title(self) -> str:
        return name_place(self.module, self.location) or ".".join(self.module) or self.name


class Kernel(Struct, kw_only=True):
    """Device work of one name, per steady iteration."""

    name: str
    kind: Literal["kernel", "copy", "fill"]
    time_us: float
    calls: float
    nodes: list[str] = []  # ids of the nodes that launch it
    short_name: str | None = None
    op_class: str = "other"


class Rollup(Struct, kw_only=True):
    """Nodes that share a key, added up."""

    key: str | None
    nodes: int
    op_class: str  # the class with most of its time
    calls: float | None = None
    time_us: float | None = None
    device_us: float | None = None
    macs: int | None = None
    members: list[int] = []  # indexes into the document's nodes


class Finding(Struct, kw_only=True):
    rule: str
    kind: Literal["caveat", "speed"]  # a limit of the figures, or time that could be won
    severity: Literal["info", "warning"]
    title: str
    detail: str = ""
    advice: str = ""
    nodes: list[str] = []  # ids
    time_us: float | None = None  # at stake per iteration
    gain_us: float | None = None  # that following the advice would plausibly win per iteration
    gap_us: tuple[float, float] | None = None  # the start and length of the idle time it names
    estimate: str = ""  # how that was worked out
    snippet: str = ""  # a command, or lines of code, to copy
    share: float | None = None  # of node time, 0 to 1
    part: str | None = None  # of a request: the model that it is about
    fixed: bool = False  # of a model: the runtime already does what it asks for
    redundant: bool = False  # another finding or a chart says the same, so pages leave it out

    @property
    def anchor(self) -> str:
        """Its place on a page."""
        return f"{self.rule}-in-{self.part}" if self.part else self.rule


def worth_reading(findings: list[Finding]) -> list[Finding]:
    """Those about speed, less the redundant ones."""
    return [finding for finding in findings if finding.kind == "speed" and not finding.redundant]


def main_class(nodes: list[Node]) -> str:
    """The op class with most of the nodes' time, or without times most of the nodes."""
    if len(nodes) == 1:
        return nodes[0].op_class
    return find_heaviest([node.op_class for node in nodes], [node.weight for node in nodes])


def find_heaviest(keys: Sequence[str], weights: Sequence[int]) -> str:
    """The key with the largest sum of weights."""
    if keys.count(keys[0]) == len(keys):
        return keys[0]
    totals = dict.fromkeys(keys, 0)
    for key, weight in zip(keys, weights, strict=True):
        totals[key] += weight
    return max(totals, key=totals.__getitem__)


@lru_cache(maxsize=256)
def precision(dtype: str | None) -> str | None:
    """A tensor type's short name: fp32 for float, fp8 for any 8-bit float."""
    if dtype and (narrow := re.match(r"float([48])e", dtype)):
        return f"fp{narrow[1]}"
    return _PRECISIONS.get(dtype or "", dtype)


def cost(item: Node | Rollup, on_device: bool) -> float:
    """Its GPU time or its host time, with 0 for one that is unknown."""
    return (item.device_us if on_device else item.time_us) or 0


def has_device_times(nodes: list[Node]) -> bool:
    return any(node.device_us is not None for node in nodes)
