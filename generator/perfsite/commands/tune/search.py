"""The search: first recipes that change no answer, then narrower types, spent where they buy most time."""

import math
import os
import re
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import psutil

from perfsite.commands.tune import sensitivity
from perfsite.commands.tune.bench import Bench
from perfsite.commands.tune.sensitivity import Weighted
from perfsite.commands.tune.workshop import Mixture, Workshop
from perfsite.files.folders import strip_label
from perfsite.pipeline.options import Progress
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.runtimes.onnxruntime import recipes
from perfsite.runtimes.onnxruntime.recipes import Recipe
from perfsite.schema.outputs import ROUNDING
from perfsite.schema.tuning import MARGIN, ORIGINAL, Sensitivity, Trial, Tuning
from perfsite.schema.units import fine_percent, plural

LEAST_GAIN = 0.03  # less is within the noise of a trial's few turns
# The shares of the time budget by which each step ends. The proof has the rest.
_EXACT, _WHOLE, _NODES, _MIXED = 0.15, 0.35, 0.65, 0.85
_TRIES = 4  # to bring a mixture's error up to the limit
_BEYOND = (0.8, 0.9, 0.5)  # shares of all the time to be saved, for the front beyond the limit
_COPIES_IN_MEMORY = 8  # of a model, while a tool converts it
_MOST_AT_ONCE = 8


class Search:
    def __init__(
        self, found: Tuning, workshop: Workshop, bench: Bench, seconds: float, progress: Progress
    ) -> None:
        self.found, self.workshop, self._bench = found, workshop, bench
        self.seconds, self.progress, self._start = seconds, progress, time.monotonic()
        self._trial_seconds = 0.0  # of the last one

    def count_left(self, share: float = 1) -> float:
        """The seconds until that share of the budget is used."""
        return self._start + share * self.seconds - time.monotonic()

    def run(self) -> None:
        self._measure_original()
        base = Mixture()
        for recipe in self._list_exact():
            if self._may_try(base.add(recipe), _EXACT) and self._helps(base.add(recipe), base):
                base = base.add(recipe)
        ready = base.add(recipes.PREPARE)
        try:
            nodes = sensitivity.list_weighted(self.workshop.keep(ready))
        except PerfsiteError:
            self._try(ready)  # for its row, with the reason
            return
        tried = [self._try_family(family, ready, base) for family in self._list_families(nodes)]
        gaining = [own for own in tried if own]
        for useful in sorted(gaining, key=lambda own: self._find_time(ready.add(own[0]))):
            self._mix(useful, ready, [own for own in nodes if own.op in useful[0].ops])

    def recall(self, trial: Trial) -> Mixture:
        """Gives the mixture of a trial, which may be from an earlier run."""
        known = {own.id: own for own in (*self._list_exact(), *recipes.NARROWING)}
        steps = [known[name] for name in trial.recipes]
        if steps[-1].ops:
            steps.insert(-1, recipes.PREPARE)
        return Mixture(tuple(steps), tuple(trial.in_float))

    def tell_failure(self, error: PerfsiteError) -> str:
        """Its message, with no folder in it."""
        in_scratch = rf"{re.escape(str(self.workshop.scratch))}\S*?(: |\s|$)"
        return strip_label(re.sub(in_scratch, "", str(error)))[:300]

    def _measure_original(self) -> None:
        if not self.found.trials:
            first = Trial(id=ORIGINAL, recipes=[], title="The original")
            self._bench.measure_original(first)
            self.found.trials.append(first)
        if (error := self.found.trials[0].error or 0) > ROUNDING["fp32"]:
            self.found.remarks.append(
                f"The original differs from itself by {fine_percent(error)} between runs."
            )

    def _list_exact(self) -> Iterator[Recipe]:
        wanted, inputs = self._bench.wanted, self.workshop.original.signature.inputs
        if wanted.threads is None and self._bench.loaded.on_cpu:
            cores = psutil.cpu_count(logical=False) or 1
            yield from map(recipes.use_threads, sorted({1, cores // 2} - {0, cores}, reverse=True))
        is_free = any(isinstance(size, str) for own in inputs for size in own.shape or ())
        # Without --shape, the user has not said that the model only ever gets these.
        if is_free and wanted.shapes and self.workshop.shapes:
            yield recipes.FIXED_SHAPES
        yield recipes.FUSIONS
        yield from recipes.LEVELS

    def _list_families(self, nodes: Sequence[Weighted]) -> Iterator[Sequence[Recipe]]:
        families: list[Sequence[Recipe]] = [[recipes.HALF]]
        if self._bench.loaded.on_cpu:
            families = [recipes.DYNAMIC_FAMILY, recipes.BLOCK_FAMILY]
            if not self.found.is_made_up:
                families.insert(0, recipes.STATIC_FAMILY)
            elif any(own.op == "Conv" for own in nodes):
                self.found.remarks.append(
                    "Convolutions need real samples to calibrate on, so they stay in float."
                )
        return (family for family in families if any(own.op in family[0].ops for own in nodes))

    def _try_family(self, family: Sequence[Recipe], ready: Mixture, base: Mixture) -> list[Recipe]:
        """Narrows all nodes. Gives the recipes that gain, with the most gain for the error first."""
        useful = {}
        for recipe in family:
            mixture = ready.add(recipe)
            if self._may_try(mixture, 1 if recipe is family[0] else _WHOLE):
                trial, before = self._try(mixture), self._find_time(base)
                if trial.latency_us and (gain := 1 - trial.latency_us / before) >= LEAST_GAIN:
                    useful[recipe] = (trial.error or 0) / gain
        return sorted(useful, key=useful.__getitem__)

    def _mix(self, useful: Sequence[Recipe], ready: Mixture, nodes: Sequence[Weighted]) -> None:
        """Leaves the touchiest nodes in float, until the outputs are within the limit."""
        limit, lead = MARGIN * self.found.max_error, useful[0]
        beyond = [own for own in useful if (self._try(ready.add(own)).error or 0) > limit]
        if not beyond or not (ranked := sensitivity.rank(self._weigh_nodes(ready, lead, nodes))):
            return

        def narrow(recipe: Recipe, blocks: Sequence[Sensitivity]) -> Mixture:
            chosen = {name for block in blocks for name in block.nodes}
            return ready.add(recipe, [own.name for own in nodes if own.name not in chosen])

        def measure(recipe: Recipe, blocks: Sequence[Sensitivity]) -> float:
            error = self._measure_error(narrow(recipe, blocks))
            return math.inf if error is None else error

        def fit(recipe: Recipe) -> None:
            if taken := sensitivity.fit(ranked, limit, partial(measure, recipe), _TRIES):
                self._try(narrow(recipe, taken))

        fit(beyond[0])
        for share in _BEYOND:
            if self._may_try(mixture := narrow(lead, _take_share(ranked, share)), _MIXED):
                self._try(mixture)
        for recipe in beyond[1:]:
            if self.count_left(_MIXED) > _TRIES * self._trial_seconds:
                fit(recipe)

    def _weigh_nodes(
        self, ready: Mixture, recipe: Recipe, nodes: Sequence[Weighted]
    ) -> list[Sensitivity]:
        """Narrows each alone. If there is no time for that, it takes blocks, and halves the worst."""
        names = {own.name for own in nodes}
        known = [own for own in self.found.sensitivities if names.issuperset(own.nodes)]
        if known and {name for own in known for name in own.nodes} == names:
            return known
        if self.count_left(_MIXED) < 0:
            return []
        saved_us, workers = self._measure_savings(ready, recipe, nodes), self._count_workers()

        def weigh(block: Sequence[Weighted]) -> Sensitivity:
            mixture = ready.add(recipe, [own.name for own in nodes if own not in block])
            return sensitivity.describe(recipe.id, block, saved_us, self._measure_error(mixture))

        with ThreadPoolExecutor(workers) as pool:
            start = time.monotonic()
            list(pool.map(weigh, ([own] for own in nodes[:workers])))
            affordable = int(workers * self.count_left(_NODES) / (time.monotonic() - start))
            count = len(nodes) if affordable >= len(nodes) - workers else max(2, affordable // 2)
            blocks = list(pool.map(weigh, sensitivity.split(nodes, count)))
            while self.count_left(_NODES) > 0 and any(own.nodes[1:] for own in blocks):
                halves = []
                for block in sensitivity.list_coarse(blocks)[: max(1, workers // 2)]:
                    blocks.remove(block)
                    held = [own for own in nodes if own.name in block.nodes]
                    halves += sensitivity.split(held, 2)
                blocks += pool.map(weigh, halves)
        self.found.sensitivities += blocks
        return blocks

    def _measure_savings(
        self, ready: Mixture, recipe: Recipe, nodes: Sequence[Weighted]
    ) -> dict[str, float]:
        """A profile has its own overhead, so they are scaled to what narrowing all nodes gained."""
        self._report("Timing each node")
        whole, found = ready.add(recipe), dict[str, float]()
        make = self.workshop.make
        with suppress(PerfsiteError), make(ready) as wide, make(whole) as narrow:
            place = self.workshop.scratch / f"profiles-{recipe.id}"
            found = sensitivity.measure_savings((wide, narrow), nodes, self._bench.wanted, place)
        if sum(found.values()) <= 0:
            self.found.remarks.append(
                "The nodes could not be timed one by one, so each counts alike."
            )
            found = {own.name: 1.0 for own in nodes}
        gain_us = self._find_time(Mixture(ready.recipes[:-1])) - self._find_time(whole)
        return {name: us * gain_us / sum(found.values()) for name, us in found.items()}

    def _count_workers(self) -> int:
        each_bytes = _COPIES_IN_MEMORY * (self.found.trials[0].file_bytes or 1)
        fitting = psutil.virtual_memory().available // each_bytes
        cores = (os.cpu_count() or 1) if self._bench.loaded.on_cpu else 1
        return int(max(1, min(fitting, cores, _MOST_AT_ONCE)))

    def _measure_error(self, mixture: Mixture) -> float | None:
        """None if it fails."""
        if mixture.id not in self.found.errors:
            self._report("Weighing errors")
            error = None
            with suppress(PerfsiteError), self.workshop.make(mixture) as target:
                error = self._bench.measure_error(target)
            self.found.errors[mixture.id] = error
        return self.found.errors[mixture.id]

    def _may_try(self, mixture: Mixture, share: float) -> bool:
        is_known = any(own.id == mixture.id for own in self.found.trials)
        return is_known or self.count_left(share) > self._trial_seconds / 2

    def _helps(self, mixture: Mixture, base: Mixture) -> bool:
        rounding = max(ROUNDING["fp32"], 2 * (self.found.trials[0].error or 0))
        is_right = (self._try(mixture).error or 0) <= rounding
        return is_right and self._find_time(mixture) < (1 - LEAST_GAIN) * self._find_time(base)

    def _find_time(self, mixture: Mixture) -> float:
        trial = self._try(mixture) if mixture.recipes else self.found.trials[0]
        return trial.latency_us or math.inf

    def _try(self, mixture: Mixture) -> Trial:
        """Gives a mixture's trial, and takes it if there is none yet."""
        if known := next((own for own in self.found.trials if own.id == mixture.id), None):
            return known
        shown = [own for own in mixture.recipes if own is not recipes.PREPARE] or [recipes.PREPARE]
        title = ", ".join(own.title for own in shown)
        title += f", with {plural(len(mixture.in_float), 'node')} in float" * bool(mixture.in_float)
        trial = Trial(
            id=mixture.id,
            recipes=[own.id for own in shown],
            title=title,
            in_float=list(mixture.in_float),
        )
        self._report(f"Trying {shown[-1].id}")
        start = time.monotonic()
        try:
            with self.workshop.make(mixture) as target:
                self._bench.measure(trial, target, self._find_time(Mixture()))
        except PerfsiteError as error:
            trial.failure = self.tell_failure(error)
        self._trial_seconds = time.monotonic() - start
        self.found.trials.append(trial)
        return trial

    def _report(self, stage: str) -> None:
        passed = int(self.seconds - self.count_left())
        self.progress(f"{stage}, seconds", passed, round(self.seconds))


def _take_share(ranked: Sequence[Sensitivity], share: float) -> list[Sensitivity]:
    """The first blocks, which together save that share of all the time to be saved."""
    taken, left = [], share * sum(own.saved_us for own in ranked)
    for own in ranked:
        if left > 0:
            taken.append(own)
            left -= own.saved_us
    return taken
