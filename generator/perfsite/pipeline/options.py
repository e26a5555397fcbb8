"""Every option that the command line and the Python interface share, each declared once."""

import math
import re
from collections.abc import Callable
from dataclasses import Field, dataclass, field, fields
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args, get_origin

from perfsite.pipeline.outcome import PerfsiteError
from perfsite.recorder import Optimization, RuntimeName
from perfsite.schema import naming

Progress: TypeAlias = Callable[[str, int, int], None]  # stage, done, total
_LABEL = re.compile(r"([A-Za-z_][A-Za-z0-9_.-]*)=(.+)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Flag:
    """How an option is offered. Its flag is the field's name, with no- before one that is on."""

    commands: str  # those that take it, between spaces; cli:compare leaves out Python's compare()
    help: str
    metavar: str | None = None
    short: str | None = None
    least: float = -math.inf
    most: float = math.inf


def _offer(default: object, *flag: Any, **more: Any) -> Any:
    return field(default=default, metadata={"flag": Flag(*flag, **more)})


_ALL, _READING = "build analyze render compare", "build analyze compare correlate"
_WRITING, _GATED, _SITES = "build analyze render", "build render cli:compare", "build render"
_RUNNING = "record tune"
_DAY_SECONDS = 86_400


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    warmup: int | None = _offer(
        None,
        f"{_READING} trace-color",
        "Set the first N iterations aside. Default: detected.",
        "N",
        least=0,
    )
    strict: bool = _offer(
        False, f"{_WRITING} cli:compare", "Exit 1 if any input is partial or failed."
    )
    jobs: int | None = _offer(
        None, _ALL, "Worker processes. Default: all cores on large work.", "N", "-j", least=1
    )
    title: str | None = _offer(None, _WRITING, "The site's title.", "TEXT")
    config: Path | None = _offer(
        None, _ALL, "The settings, in place of an input folder's perfsite.toml.", "FILE"
    )
    force: bool = _offer(
        False, f"{_WRITING} {_RUNNING}", "Replace files that perfsite did not write."
    )
    compact: bool = _offer(False, _WRITING, "Store the documents of the JSON gzipped.")
    max_file_size: float | None = _offer(
        None, _READING, "Largest input once unpacked. Default: 32.", "GIB"
    )
    baseline: Path | None = _offer(
        None, _WRITING, "What to compare with: an input, other inputs, or an earlier site.", "PATH"
    )
    label: list[str] | None = _offer(
        None, "build analyze", "A label for all of this job's recordings; repeatable.", "NAME=VALUE"
    )
    fail_on_regression: bool = _offer(
        False, _GATED, "Exit 1 if a verdict is regressed, or outputs are broken."
    )
    fail_on_missing: bool = _offer(
        False, _GATED, "Exit 1 if a recording of the baseline is absent."
    )
    max_slowdown: float | None = _offer(
        None, _GATED, "Exit 1 if a median latency rose by more.", "PERCENT"
    )
    max_error: float | None = _offer(None, _GATED, "Exit 1 if outputs differ by more.", "PERCENT")
    max_memory_growth: float | None = _offer(
        None, _GATED, "Exit 1 if a peak of memory rose by more.", "PERCENT"
    )
    allow_unchecked: bool = _offer(False, _GATED, "Only warn of what a gate could not compare.")
    summary: Path | None = _offer(
        None, "cli:build cli:render", "Also write the gates and comparisons as Markdown.", "FILE"
    )
    history: Path | None = _offer(
        None, _SITES, "Read the earlier builds from this folder, and add this one.", "DIR"
    )
    build_id: str | None = _offer(
        None, _SITES, "This build's name in the history. Default: CI's run, or the commit.", "ID"
    )
    commit: str | None = _offer(None, _SITES, "Its commit. Default: CI's, or git's HEAD.", "SHA")
    date: str | None = _offer(None, _SITES, "Its date. Default: the commit's, or now.", "ISO")
    repository: str | None = _offer(
        None, _SITES, "The web address for links to commits. Default: CI's, or git's.", "URL"
    )
    keep: bool = _offer(
        True,
        _SITES,
        "Hold this build against the history, but do not add it. Pull requests never are.",
    )
    builds: str | None = _offer(
        None, _SITES, "Take the input's folders that match as the builds of a history.", "PATTERN"
    )
    cache: bool = _offer(True, _ALL, "Neither use nor keep earlier results.")
    scheduler: str | None = _offer(
        None, _ALL, "Run on a Dask cluster that sees the same files.", "ADDRESS"
    )
    shape: list[str] | None = _offer(
        None, _RUNNING, "Of an input, as ids=1x128, or of a dimension, as batch=8.", "NAME=DIMS"
    )
    input: list[str] | None = _offer(
        None,
        _RUNNING,
        "Values: an .npz file, NAME=FILE.npy, or a folder of samples. Default: made up.",
        "FILE",
    )
    provider: list[str] | None = _offer(
        None, _RUNNING, "Execution provider; repeatable. Default: CPU.", "NAME"
    )
    threads: int | None = _offer(None, _RUNNING, "Intra-op threads.", "N", least=1)
    timeout: float = _offer(
        600, _RUNNING, "How long a load or one run may take.", "SECONDS", least=1, most=_DAY_SECONDS
    )
    iterations: int = _offer(50, "record", "Profiled runs in each process.", "N", least=1)
    repeats: int = _offer(3, "record", "Separate processes.", "N", least=1)
    optimization: Optimization = _offer("all", "record", "ONNX Runtime's graph optimisation.")
    runtime: RuntimeName = _offer("onnxruntime", "record", "What runs a model that names none.")
    against: str | None = _offer(None, "record", "A baseline to run in turns with it.", "TARGET")
    against_python: Path | None = _offer(
        None, "record", "The Python that runs the baseline.", "PATH"
    )
    time_budget: float = _offer(
        50, "record", "How long to take turns at most.", "SECONDS", least=1, most=_DAY_SECONDS
    )
    sweep: list[str] | None = _offer(
        None, "record", "Values of a dimension, a keyword or threads; repeatable.", "NAME=V,V"
    )
    generate: int | None = _offer(
        None, "record", "Generate greedily, with the KV cache.", "TOKENS", least=4, most=100_000
    )
    prompt_tokens: str | None = _offer(
        None, "record", "The prompts' lengths for --generate. Default: 32.", "N,N"
    )
    step: int | None = None  # these two can differ from one input to the next
    device: int | None = None
    progress: Progress = lambda stage, done, total: None

    @property
    def limit(self) -> int | None:
        """In bytes, if one is given."""
        return max(1, int(self.max_file_size * 2**30)) if self.max_file_size else None

    def read_job(self) -> dict[str, str]:
        """Reads the labels of --label, which tell this job from the others of its build."""
        found: dict[str, str] = {}
        for text in self.label or ():
            if not (parts := _LABEL.fullmatch(naming.printable(text))):
                raise PerfsiteError(f"--label {text}: write it as NAME=VALUE, such as python=3.12.")
            if parts[1] in found:
                raise PerfsiteError(f"--label {text}: {parts[1]} is given twice.")
            found[parts[1]] = parts[2]
        return dict(sorted(found.items()))

    def __post_init__(self) -> None:
        self.read_job()  # so that a wrong label is refused before any work
        for option in fields(self):
            if option.metadata and (value := getattr(self, option.name)) is not None:
                _check_range(option, value)
        if self.max_file_size is not None and not 0 < self.max_file_size < math.inf:
            raise PerfsiteError("--max-file-size must be a number of GiB above 0.")
        for name in ("max_slowdown", "max_error", "max_memory_growth"):
            if not 0 <= (getattr(self, name) or 0) < math.inf:
                raise PerfsiteError(f"--{name.replace('_', '-')} must be a percentage, 0 or more.")
        self._check_history()

    def _check_history(self) -> None:
        given = {"--build-id": self.build_id, "--commit": self.commit, "--date": self.date}
        for flag in (flag for flag, value in given.items() if value is not None):
            if self.builds:
                raise PerfsiteError(
                    f"{flag} names one build, and --builds takes them from folders."
                )
            if not self.history:
                raise PerfsiteError(f"{flag} needs --history.")
        if self.repository and not re.match(r"https?://[^\s\[\]]+$", self.repository):
            raise PerfsiteError(
                "--repository must be a web address, such as https://host/owner/name."
            )
        try:
            datetime.fromisoformat(self.date or "2000-01-01")
        except ValueError as error:
            raise PerfsiteError(
                f"--date {self.date}: write it as 2026-12-07 or 2026-12-07T03:00:00Z."
            ) from error


def _check_range(option: Field[Any], value: object) -> None:
    name, flag = f"--{option.name.replace('_', '-')}", option.metadata["flag"]
    if get_origin(option.type) is Literal and value not in get_args(option.type):
        raise PerfsiteError(f"{name} must be one of {', '.join(get_args(option.type))}.")
    if flag.least > -math.inf and not flag.least <= value <= flag.most:
        upwards = "or more" if flag.most == math.inf else f"to {flag.most:,}"
        raise PerfsiteError(f"{name} must be {flag.least} {upwards}.")


def list_offered(command: str, interface: Literal["cli", "python"]) -> list[Field[Any]]:
    """The options that a command takes. Each has a `Flag` in its metadata."""
    names = {command, f"{interface}:{command}"}
    flagged = (option for option in fields(Options) if option.metadata)
    return [own for own in flagged if names.intersection(own.metadata["flag"].commands.split())]
