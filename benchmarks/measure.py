"""Times whole processes, and watches the memory of all their children."""

import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median

import psutil


@dataclass(frozen=True, slots=True)
class Command:
    arguments: Sequence[object]
    prepare: Callable[[], object] = lambda: None  # before each run, and not timed


@dataclass(frozen=True, slots=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of resident memory, summed over all processes
    earlier: "Cost | None" = None  # of the same command in an earlier release


def side_by_side(commands: Mapping[str, Command], runs: int) -> dict[str, Cost]:
    """The commands take turns, so that a change in the machine's pace reaches them all."""
    rounds = [{name: _once(command) for name, command in commands.items()} for _ in range(runs)]
    return {
        name: Cost(
            median(r[name].seconds for r in rounds), median(r[name].megabytes for r in rounds)
        )
        for name in commands
    }


def _once(command: Command) -> Cost:
    command.prepare()
    arguments, start, peak = list(map(str, command.arguments)), time.perf_counter(), 0
    process = psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    family: list[psutil.Process] = [process]
    looks = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            if (looks := looks + 1) % 10 == 0:
                family = [process, *process.children(recursive=True)]
            peak = max(
                peak, sum(member.memory_info().rss for member in family if member.is_running())
            )
        time.sleep(0.01)
    if process.returncode:
        raise RuntimeError(f"{' '.join(arguments)} exited with status {process.returncode}")
    return Cost(time.perf_counter() - start, peak / 1e6)
