"""A loaded target, and what can be asked of it: timed runs, its costs, its outputs and a profile."""

import json
import platform
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from perfsite.recorder import (
    CUT_PROFILE,
    Answer,
    Loaded,
    RecordError,
    Request,
    Runs,
    Spent,
    Used,
    memory,
    probe,
)

_WARMUP = 5  # before the runs with profiling off
_CPP_PLACE = re.compile(r" ?[^\s:]+\.(?:cc|cpp|h):\d+ [^(]*\(.*?\)(?: const)? (?=[A-Z])")
# Of runs between two probes. The caches that a probe displaces then cost them under 1%.
_PROBE_EVERY_US = 3000


class Runner(ABC):
    """Times a target. A subclass loads and runs it."""

    loaded: Loaded

    def __init__(self, request: Request, report_progress: Callable[[], None]) -> None:
        self.request = request
        self.report_progress = report_progress  # after each load and each inference
        self.wall_us: list[float] = []  # of each run since the model was last loaded
        self.is_profiling = False
        self._bare_bytes: int | None = None
        self.imported_bytes, self.imported_us = 0, 0.0  # by runtimes that a function's file imports
        self._load_us = self._first_run_us = 0.0

    @abstractmethod
    def load(self) -> None: ...

    @abstractmethod
    def prepare(self) -> None:
        """Does what comes before each inference, and is not timed."""

    @abstractmethod
    def infer(self) -> None: ...

    @abstractmethod
    def answer(self, sample: int) -> Answer:
        """Runs it once more, for its outputs."""

    @abstractmethod
    def start_profile(self, save_graph: bool) -> None:
        """Loads the model again with the profiler on."""

    @abstractmethod
    def end_profile(self) -> list[Used]:
        """Leaves a JSON list of events as profile.json. A function also gives the models that it ran."""

    @abstractmethod
    def explain(self, error: BaseException) -> str:
        """Says why an inference failed."""

    def read_device_bytes(self) -> int | None:
        return None

    def start(self) -> None:
        """Loads it and warms it up."""
        self._bare_bytes, start = memory.read_peak_bytes(), time.perf_counter_ns()
        self.load()
        self._load_us = (time.perf_counter_ns() - start) / 1000 - self.imported_us
        self.report_progress()
        self._first_run_us = self.run(_WARMUP).wall_us[0]

    def measure_costs(self) -> Spent:
        peak, bare = memory.read_peak_bytes(), self._bare_bytes
        above = peak - bare - self.imported_bytes if peak and bare else None
        return Spent(above, self.read_device_bytes(), self._load_us, self._first_run_us)

    def describe(self) -> Loaded:
        self.loaded.facts |= {
            "Threads": str(self.request.threads or "default"),
            "CPU": _name_cpu(),
            "System": f"{platform.system()} on {platform.machine()}, Python {platform.python_version()}",
        }
        self.loaded.probe = probe.NAME
        return self.loaded

    def run(self, count: int) -> Runs:
        runs = Runs()
        for done in range(1, count + 1):
            try:
                self.prepare()
                cpu = time.process_time_ns()
                caller = time.thread_time_ns()
                wall = time.perf_counter_ns()
                self.infer()
            except (Exception, SystemExit) as error:
                raise RecordError(self.explain(error)) from error
            runs.wall_us.append((time.perf_counter_ns() - wall) / 1000)
            runs.caller_us.append((time.thread_time_ns() - caller) / 1000)
            runs.cpu_us.append((time.process_time_ns() - cpu) / 1000)
            self._probe(runs, is_last=done == count)
            self.report_progress()
        self.wall_us += runs.wall_us
        return runs

    def _probe(self, runs: Runs, is_last: bool) -> None:
        """Times the probe if it is due. It stands for the runs since the one before.

        It tells the pace of one core, so it is of no use with more threads or another device.
        In turns it waits for the turn's end, or it could disturb one side more than the other.
        """
        if self.is_profiling or self.request.threads != 1 or not self.loaded.on_cpu:
            return
        since = runs.wall_us[len(runs.probe_us) :]
        if is_last or (sum(since) > _PROBE_EVERY_US and not self.request.others):
            runs.probe_us.extend([probe.measure_us()] * len(since))


def write_event(folder: Path, category: str, **arguments: object) -> None:
    """Writes a profile that is one event."""
    try:
        (folder / "profile.json").write_text(json.dumps([{"cat": category, "args": arguments}]))
    except OSError as error:
        raise RecordError(CUT_PROFILE) from error


def _name_cpu() -> str:
    with suppress(OSError):
        if named := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return named[1]
    return platform.processor() or platform.machine()


def brief(error: BaseException) -> str:
    """The runtime's message, without its place in the C++ source."""
    return _CPP_PLACE.sub(" ", " ".join(str(error).split()))[:400].rstrip(".")
