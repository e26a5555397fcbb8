"""Measures models against the original, which stays loaded. It is quick, and only the proof is sure."""

import random
import time
from statistics import median

from perfsite.commands.record import Target, Wanted, graphs, process
from perfsite.commands.record.answers import OutputDistance, add_distances
from perfsite.commands.record.process import Process
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.recorder import results
from perfsite.schema.outputs import Difference
from perfsite.schema.tuning import Trial

_TURNS_SECONDS = 1.5  # for each trial
_FEWEST_TURNS, _RUNS_A_TURN = 4, 2


class Bench:
    def __init__(self, original: Target, wanted: Wanted, running: Process) -> None:
        self.wanted, self.loaded = wanted, running.describe()
        self._original, self._running = original, running
        self._spent = running.measure_costs()
        self._answers = [results.unpack(running.answer(at)) for at in range(len(wanted.picked))]

    def measure_original(self, trial: Trial) -> None:
        """Its error is how far it differs from itself."""
        trial.latency_us = median(self._running.run(_FEWEST_TURNS * _RUNS_A_TURN).wall_us)
        self._complete(trial, self._original, self._running)
        trial.peak_bytes = self._spent.peak_bytes

    def measure(self, trial: Trial, target: Target, original_us: float) -> None:
        with process.start(target, self.wanted, [self._original]) as running:
            running.describe()
            ratio = self._take_turns(running, target.adapt(self.wanted).threads)
            trial.peak_bytes = running.measure_costs().peak_bytes
            self._complete(trial, target, running)
            trial.latency_us = round(ratio * original_us, 3)

    def measure_error(self, target: Target) -> float:
        """It times nothing, so several may run at once."""
        with process.start(target, self.wanted, [self._original]) as running:
            return self._compare(running).error or 0

    def _complete(self, trial: Trial, target: Target, running: Process) -> None:
        worst = self._compare(running)
        trial.error, trial.cosine = worst.error, worst.cosine
        trial.file_bytes = graphs.count_bytes(target.path)

    def _take_turns(self, running: Process, threads: int | None) -> float:
        """Gives its time over the original's. On one thread, CPU time leaves out waits for a core."""
        by_cpu = self.loaded.on_cpu and threads == self.wanted.threads == 1
        ratios, end = list[float](), time.monotonic() + _TURNS_SECONDS
        while len(ratios) < _FEWEST_TURNS or time.monotonic() < end:
            times = {}
            for side in random.sample([self._running, running], 2):
                runs = side.run(_RUNS_A_TURN)
                times[side] = (by_cpu and min(runs.cpu_us)) or min(runs.wall_us)
            ratios.append(times[running] / times[self._running])
        return median(ratios)

    def _compare(self, running: Process) -> Difference:
        """Gives the worst output, and raises if one is broken."""
        distances = {name: OutputDistance(name) for name in self._answers[0]}
        for at, old in enumerate(self._answers):
            add_distances(distances, old, new := results.unpack(running.answer(at)))
            if len(new) < len(old):
                raise PerfsiteError("An output is gone.")
        found = [own.finish() for own in distances.values()]
        for own in found:
            if own.error is None:
                raise PerfsiteError(f"The output {own.name} {own.fault or 'has another shape'}.")
        return max(found, key=lambda own: own.error or 0)
