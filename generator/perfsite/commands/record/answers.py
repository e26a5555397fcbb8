"""Takes the outputs of running targets: a sketch of each to keep, and in turns their exact differences.

One sample's outputs are in memory at a time, besides the first's.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from perfsite.commands.record.process import Process
from perfsite.recorder import Answer, results, sketch
from perfsite.recorder.results import Tensors
from perfsite.relate.compare.outputs import NOT_FINITE, divide
from perfsite.schema.naming import pair_names
from perfsite.schema.outputs import Difference, Exact, Sketch, Sketches, Tokens

_FEWEST_VALUES = 64  # of an output that is sketched
_VALUES_A_NUMBER = 4  # so that far too few numbers are kept to solve for an output
_OTHER_NUMBERS = 4  # of a sketch, besides its sums
_BINS = 16 * sketch.SUMS  # they are folded into as many sums as the largest sample allows
_SCORES = ("logit", "prob", "score")


@dataclass(slots=True)
class _Tally:
    """One output over the samples so far."""

    first: NDArray[Any]
    count: int = 0
    largest: int = 0
    non_finite: int = 0
    squares: float = 0
    own_error: float = 0
    bins: NDArray[np.float64] = field(default_factory=lambda: np.zeros(_BINS))

    def add(self, array: NDArray[Any], seed: int) -> None:
        summed = sketch.add_up(array, seed, _BINS)
        self.count, self.largest = self.count + array.size, max(self.largest, array.size)
        self.non_finite += summed.non_finite
        self.squares += summed.norm**2
        self.bins += summed.sums

    def finish(self, name: str) -> Sketch:
        kind = self.first.dtype
        found = Sketch(
            name=name,
            precision=f"fp{8 * kind.itemsize}" if kind.kind == "f" else None,
            shape=list(self.first.shape),
            count=self.count,
            non_finite=self.non_finite,
            own_error=_round(self.own_error),
        )
        if self.largest >= _FEWEST_VALUES:
            size = min(sketch.SUMS, self.largest // _VALUES_A_NUMBER - _OTHER_NUMBERS)
            found.norm = float(f"{self.squares**0.5:.9g}")
            sums = np.bincount(np.arange(_BINS) % size, self.bins) / (found.norm or 1)
            found.sums = sums.round(8).tolist()
        return found


@dataclass(slots=True)
class OutputDistance:
    """One output of two targets, over the samples so far."""

    name: str
    old: float = 0  # these three are sums of squares
    new: float = 0
    apart: float = 0
    rows: int = 0
    rows_alike: int = 0  # in the place of their largest value
    is_newly_infinite: bool = False
    is_reshaped: bool = False

    def add(self, old: NDArray[Any], new: NDArray[Any]) -> None:
        if old.shape != new.shape:
            self.is_reshaped = True
            return
        self.is_newly_infinite |= bool((np.isfinite(old) & ~np.isfinite(new)).any())
        one, other = sketch.make_finite(old), sketch.make_finite(new)
        self.old += float(one @ one)
        self.new += float(other @ other)
        self.apart += float(np.square(one - other).sum())
        are_scores = old.ndim <= 2 or any(word in self.name.lower() for word in _SCORES)
        if are_scores and old.dtype.kind == "f" and old.ndim and old.shape[-1] > 1:
            alike = np.asarray(old.argmax(axis=-1) == new.argmax(axis=-1))
            self.rows, self.rows_alike = self.rows + alike.size, self.rows_alike + int(alike.sum())

    def finish(self) -> Difference:
        if self.is_reshaped or self.is_newly_infinite:
            return Difference(name=self.name, fault=NOT_FINITE if self.is_newly_infinite else None)
        lengths = self.old**0.5 * self.new**0.5
        return Difference(
            name=self.name,
            error=_round(divide(self.apart**0.5, self.old**0.5)),
            cosine=round((self.old + self.new - self.apart) / 2 / lengths, 6) if lengths else None,
            top_class=round(self.rows_alike / self.rows, 4) if self.rows else None,
        )


def add_distances(known: dict[str, OutputDistance], old: Tensors, new: Tensors) -> None:
    """Adds one sample, for each output that has a counterpart."""
    for name, other in pair_names(list(old), list(new)).items():
        known.setdefault(name, OutputDistance(name)).add(old[name], new[other])


class Collector:
    """The outputs of one side."""

    def __init__(self) -> None:
        self.id, self.keys = uuid4().hex, list[str]()
        self.exact: dict[str, Exact] = {}
        self._tallies: dict[str, _Tally] = {}

    def add(self, answer: Answer) -> Tensors:
        """The inputs seed the sums, so that whoever lacks them does not even know what was added up."""
        self.keys.append(answer.key)
        seed = int(_hash("seed", str(len(self.keys)), answer.key), 16)
        outputs = results.unpack(answer)
        for name, array in outputs.items():
            self._tallies.setdefault(name, _Tally(array)).add(array, seed)
        return outputs

    def repeat(self, running: Process) -> None:
        """Runs the first sample again, to see whether it differs from itself."""
        for name, array in results.unpack(running.answer(0)).items():
            if tally := self._tallies.get(name):
                (distance := OutputDistance(name)).add(tally.first, array)
                error = distance.finish().error
                tally.own_error = max(tally.own_error, 1 if error is None else error)

    def finish(self, function: str, is_made_up: bool) -> Sketches:
        """Functions of one name count as having the same inputs."""
        return Sketches(
            id=self.id,
            inputs=_hash("inputs", function, *self.keys),
            samples=len(self.keys),
            is_made_up=is_made_up,
            outputs=[tally.finish(name) for name, tally in self._tallies.items()],
            exact=self.exact,
        )


def collect(running: Sequence[Process], sides: Sequence[Collector], generates: bool) -> None:
    """Runs every sample on each side, and holds each side against each other on the same inputs."""
    pairs = list(permutations(range(len(sides)), 2))
    distances: dict[tuple[int, int], dict[str, OutputDistance]] = {pair: {} for pair in pairs}
    tokens: list[list[list[list[int]]]] = [[] for _ in sides]
    for sample in range(running[0].describe().samples):
        outputs = [side.add(own.answer(sample)) for own, side in zip(running, sides, strict=True)]
        for (old, new), known in distances.items():
            add_distances(known, outputs[old], outputs[new])
        for own, texts in zip(running, tokens, strict=True) if generates and pairs else ():
            texts.append(own.list_tokens(sample))
    for (old, new), known in distances.items():
        if sides[old].keys == sides[new].keys:
            sides[new].exact[sides[old].id] = Exact(
                differences=[own.finish() for own in known.values()],
                tokens=_compare_tokens(tokens[old], tokens[new]) if generates else None,
            )
    for own, side in zip(running, sides, strict=True):
        side.repeat(own)


def _compare_tokens(old: list[list[list[int]]], new: list[list[list[int]]]) -> Tokens:
    """Each has, for each sample, the tokens of each step."""
    different = (
        step
        for texts in zip(old, new, strict=True)
        for step, (one, other) in enumerate(zip(*texts, strict=True), 1)
        if one != other
    )
    return Tokens(len(old[0]), min(different, default=None))


def _hash(*parts: str) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:32]


def _round(error: float) -> float:
    return float(f"{error:.4g}")
