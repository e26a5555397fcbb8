"""Runs a model or a function in a process of its own that takes orders line by line.

That process may be another Python, so this package needs only Python 3.10 and the runtime.
"""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, field
from itertools import chain
from typing import Literal

RuntimeName = Literal["onnxruntime", "openvino"]
Optimization = Literal["none", "basic", "extended", "all"]
PYTHON = "python"  # the runtime of a function
PARTS = "parts"  # the folder that has one for each model of a function
RUNTIMES = {"onnxruntime": "ONNX Runtime", "openvino": "OpenVINO"}  # by their packages
PROGRESS_SECONDS = 0.5  # between reports of progress, so that they do not disturb quick runs
MORE_SPACE = "Free some temporary space, or set TMPDIR to a folder that has more."
CUT_PROFILE = f"Its profile was cut off as it was written. {MORE_SPACE}"


@dataclass(frozen=True)
class ModelInput:
    """An input as its model declares it."""

    name: str
    type: str  # such as float or int64
    shape: list[int | str] | None  # a free dimension is a name; None if even the rank is free
    rows: int | None = None  # of the smallest table that its values index, such as a vocabulary


@dataclass(frozen=True)
class Signature:
    inputs: list[ModelInput]  # but for those that have a default
    settled: dict[str, int]  # the free dimensions whose size the graph fixes


def name_axis(name: str, axis: int) -> str:
    """What stands for a free dimension to which the model gives no name."""
    return f"{name}[{axis}]"


@dataclass(frozen=True)
class Wanted:
    """The options of perfsite record."""

    iterations: int = 50
    repeats: int = 3
    shapes: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    picked: list[int] = field(default_factory=list)  # the numbers of the samples to run, if not all
    providers: list[str] = field(default_factory=lambda: ["CPU"])
    threads: int | None = None
    optimization: Optimization = "all"
    force: bool = False
    runtime: str = "onnxruntime"
    generate: int = 0  # tokens for each prompt; with 0, every run has the same inputs
    prompts: list[int] = field(default_factory=list)  # their lengths
    timeout: float = 600  # seconds, for one load or one inference
    keywords: dict[str, bool | int | float | str] = field(default_factory=dict)  # of a sweep

    @property
    def runs(self) -> int:
        """In generation, whole passes over the prompts; two or more, so that each is seen warm."""
        if not self.generate:
            return self.iterations
        one_pass = self.generate * len(self.prompts)
        return one_pass * max(2, self.iterations // one_pass)


@dataclass(frozen=True, kw_only=True)
class Request(Wanted):
    """What one process is to load, and how. It is the first line of its input."""

    model: str  # or the Python file
    function: str = ""
    is_profiled: bool = False  # from the start, as a function must be
    saves_graphs: bool = False
    signature: Signature
    folder: str = ""  # for profile.json and optimized.onnx
    others: list[Signature]  # of those that it takes turns with, so its threads rest between runs


@dataclass
class Loaded:
    """What a process says of the model that it has loaded."""

    # The name, type and shape of each input, and the shapes of those with made-up values.
    inputs: list[tuple[str, str, tuple[int, ...]]] = field(default_factory=list)
    made_up: dict[str, list[tuple[int, ...]]] = field(default_factory=dict)
    is_batch_assumed: bool = False
    remarks: list[str] = field(default_factory=list)
    samples: int = 1  # of inputs. The first is timed
    facts: dict[str, str] = field(default_factory=dict)
    probe: str = ""  # the name of its probe
    on_cpu: bool = True  # no other provider takes part, and it waits for nothing else
    has_runtime: bool = True  # whose profiler could be turned on


@dataclass(frozen=True)
class Runs:
    """The times of some inferences, in microseconds."""

    wall_us: list[float] = field(default_factory=list)
    cpu_us: list[float] = field(default_factory=list)  # of all the process's threads
    caller_us: list[float] = field(default_factory=list)  # CPU time of the thread that called
    probe_us: list[float] = field(default_factory=list)  # CPU time of the next probe, if one ran

    def select(self, is_kept: Callable[[int], bool]) -> "Runs":
        """Keeps the runs at some places."""
        return Runs(*([us for at, us in enumerate(own) if is_kept(at)] for own in astuple(self)))

    @staticmethod
    def join(parts: "Sequence[Runs]") -> "Runs":
        return Runs(*(list(chain(*own)) for own in zip(*map(astuple, parts), strict=True)))


@dataclass(frozen=True)
class Spent:
    """What a process has taken so far, besides the time of its runs."""

    peak_bytes: int | None
    device_bytes: int | None
    load_us: float
    first_run_us: float


@dataclass(frozen=True)
class Answer:
    """The outputs for one sample."""

    key: str  # a digest of the inputs, which seeds the sketches and so is never stored
    outputs: dict[str, bytes]  # each in NumPy's format. None is ever written to a file


@dataclass(frozen=True)
class Summed:
    """A sketch of a tensor within a model."""

    count: int
    non_finite: int
    norm: float
    sums: list[float]


@dataclass
class Used:
    """A model that a function ran. Its profile is in a folder of its name."""

    name: str
    model: str | None = None  # its ONNX file
    threads: int | None = None
    on_cpu: bool = True
    facts: dict[str, str] = field(default_factory=dict)


class RecordError(Exception):
    """The message gives the cause and the way out."""
