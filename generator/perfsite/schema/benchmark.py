"""The benchmark: one target under one set of labels, measured by one or more recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec

from perfsite.schema import recording
from perfsite.schema.common import Finding
from perfsite.schema.comparison import Launches
from perfsite.schema.document import Document
from perfsite.schema.footprint import Footprint
from perfsite.schema.index import Entry
from perfsite.schema.latency import Latency, find_middle
from perfsite.schema.measurement import Labels, Measurement, RequestPart, Turns
from perfsite.schema.serving import Serving
from perfsite.schema.trace import Usage


@dataclass(frozen=True, slots=True, kw_only=True)
class Outline:
    """The little about a benchmark that matching it with others, and listing it, needs."""

    runtime: str = ""  # its name
    graph: str = ""  # a digest of its nodes and their shapes, which repeats share
    labels: Labels = field(default_factory=dict)
    conditions: dict[str, str] = field(default_factory=dict)
    by_class: dict[str, float] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)  # the time of each source node
    inserted_us: float = 0  # in nodes that the runtime added, which tell nothing about the model
    rank: int | None = None
    of_kernels: bool = False
    series: str | None = None  # shared by the processes of one perfsite record
    turns: Turns | None = None
    damaged: bool = False  # it is cut off, or some of it failed
    failed: bool = False  # an inference failed, or there was none
    made_up: str | None = None  # a sentence, if perfsite record made up its inputs
    nodes_us: float | None = None  # per iteration
    items: float | None = None  # that it gets through in the time of its latency
    device: str | None = None
    precision: str | None = None
    by_op: dict[str, float] = field(default_factory=dict)
    by_module: dict[str, float] = field(default_factory=dict)
    # Time by the classes of a module and of those around it.
    modules: dict[str, float] = field(default_factory=dict)
    is_eager: bool = False  # it is a framework's own run
    products: dict[str, int] = field(default_factory=dict)  # how many it has of each size
    step: Launches | None = None  # of a kernel trace: the first launches, without times
    timings: frozenset[int] = frozenset()  # of a kernel trace: digests of runs of its durations
    world_size: int | None = None
    usage: Usage | None = None
    footprint: Footprint = field(default_factory=Footprint)
    findings: list[Finding] = field(default_factory=list)  # about speed, without their nodes
    serving: Serving | None = None  # without its single requests
    is_request: bool = False
    parts: list[RequestPart] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """The names of a model's nodes and tensors."""

    words: frozenset[str]
    parameters: int | None


@dataclass(frozen=True, slots=True)
class Benchmark:
    """It goes by its first recording's id. Its recordings stay encoded until `measure`."""

    entries: list[Entry]
    title: str
    outline: Outline
    latencies: dict[str, Latency] = field(default_factory=dict)  # by scenario, the main one first
    documents: list[Document] = field(default_factory=list)
    model: Document | None = None  # that it ran
    vocabulary: Vocabulary | None = None  # of that model
    parts: dict[str, "Benchmark"] = field(default_factory=dict)  # of a request, by their folders

    @property
    def entry(self) -> Entry:
        return self.entries[0]

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def ids(self) -> list[str]:
        return [entry.id for entry in self.entries]

    @property
    def sources(self) -> list[str]:
        return [source for entry in self.entries for source in entry.sources]

    @property
    def latency(self) -> Latency:
        """That of its main scenario."""
        return next(iter(self.latencies.values()), Latency())

    @property
    def items_per_second(self) -> float | None:
        items, latency_us = self.outline.items, self.latency.us
        return round(1e6 * items / latency_us, 3) if items and latency_us else None

    @property
    def has_times(self) -> bool:
        return self.latency.us is not None or any(self.outline.by_class.values())

    def pack(self) -> "Benchmark":
        """Leaves out what only matching needs, since a task may be sent to another process."""
        outline = Outline(graph=self.outline.graph, damaged=self.outline.damaged)
        return replace(self, outline=outline, vocabulary=None, parts={})

    def measure(self) -> dict[str, Measurement]:
        """Gives a measurement for each scenario, the main one first."""
        every = [doc for document in self.documents for doc in recording.decode(document)]
        return {
            key: combine([doc for doc in every if doc.scenario == key], latency.scale)
            for key, latency in self.latencies.items()
        }


def combine(processes: Sequence[Measurement], scale: float = 1) -> Measurement:
    """Makes a benchmark's measurement of a scenario from those of its recordings.

    Its latency and footprint are over all of them. All else is the middle one's, so that its figures
    fit together.
    """
    middle = processes[find_middle([own.latency.explained_us for own in processes])]
    footprint = Footprint.collect(own.footprint for own in processes)
    return msgspec.structs.replace(
        middle, processes=list(processes), scale=scale, footprint=footprint
    )
