"""perfsite record: from models and functions to folders of inputs.

Nothing is written unless every process succeeds.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import product
from pathlib import Path, PurePosixPath

from perfsite.commands.record import account, depth, folder, rounds, sweep
from perfsite.commands.record.account import Account
from perfsite.commands.record.earlier import SIDES
from perfsite.commands.record.rounds import Taken
from perfsite.commands.record.targets import Target, name_folders
from perfsite.pipeline.options import Options, Progress
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.recorder import PYTHON, Wanted
from perfsite.schema.outputs import ROUNDING

__all__ = ["Target", "Wanted", "check", "read_wanted", "record", "record_in_turns", "run"]

_PROMPT_TOKENS = "32"
_LENGTHS = re.compile(r"[1-9]\d{0,6}(,[1-9]\d{0,6})*")


def run(texts: Sequence[str], path: Path, given: Options) -> Account:
    """Records one target, or several in turns, of which the first is the baseline."""
    targets = list(map(Target.parse, texts))
    names: Sequence[str] = name_folders(targets)
    if given.against or given.against_python:
        if len(targets) != 1:
            raise PerfsiteError("--against takes one target. In a race, name the baseline first.")
        baseline = Target.parse(given.against) if given.against else targets[0]
        python = given.against_python or baseline.python
        targets, names = [replace(baseline, python=python), *targets], SIDES
    check(targets, given)
    wanted, sweeps = read_wanted(given), given.sweep or ()
    if not targets[1:]:
        return account.of_one(
            record(targets[0], path, wanted, given.progress, sweeps), wanted, path
        )
    by_name = dict(zip(names, targets, strict=True))
    found = record_in_turns(by_name, path, wanted, given.time_budget, given.progress, sweeps)
    return account.of_turns(found, by_name, path)


def read_wanted(given: Options) -> Wanted:
    return Wanted(
        iterations=given.iterations,
        repeats=given.repeats,
        shapes=given.shape or [],
        inputs=given.input or [],
        providers=given.provider or ["CPU"],
        threads=given.threads,
        optimization=given.optimization,
        force=given.force,
        runtime=given.runtime,
        generate=given.generate or 0,
        prompts=list(map(int, (given.prompt_tokens or _PROMPT_TOKENS).split(","))),
        timeout=given.timeout,
    )


def check(targets: Sequence[Target], given: Options) -> None:
    """Refuses options that do not go together, and a runtime that is not installed."""
    if not targets:
        raise PerfsiteError("Name a model or a function to record.")
    runtimes = {own.runtime or given.runtime for own in targets}
    for runtime in runtimes - {PYTHON}:
        if find_spec(runtime) is None:
            extra = "record" if runtime == "onnxruntime" else runtime
            raise PerfsiteError(
                f"Recording needs {runtime}. Install it, or perfsite with its {extra} extra."
            )
    if given.generate and runtimes != {"onnxruntime"}:
        raise PerfsiteError(
            "--generate needs a model, and a runtime that profiles each run: onnxruntime."
        )
    if given.prompt_tokens is not None and not (
        given.generate and _LENGTHS.fullmatch(given.prompt_tokens)
    ):
        raise PerfsiteError("Write --prompt-tokens as 16,128, beside --generate.")
    unused = [name for name in ("shape", "input", "provider") if getattr(given, name)]
    if runtimes == {PYTHON} and unused:
        raise PerfsiteError(f"--{unused[0]} is for models. A function chooses that for itself.")


def record(
    target: Target,
    path: Path,
    wanted: Wanted,
    progress: Progress = lambda *_: None,
    sweeps: Sequence[str] = (),
) -> dict[str, Taken]:
    """Records one target, in one process after another, into a folder for each point of `sweeps`.

    Each repeat goes through all the points, so that a busy spell does not fall on one of them.
    """
    points = sweep.expand(sweeps, wanted, has_model=not target.function)
    order = list(product(range(wanted.repeats), points))
    with folder.replacing(path, dict.fromkeys(points, target), wanted) as found:
        for done, (_, place) in enumerate(order):
            progress("Recording", done, len(order))
            rounds.run_alone(target, points[place], found.setdefault(place, Taken()))
    return found


def record_in_turns(
    targets: Mapping[str, Target],
    path: Path,
    wanted: Wanted,
    seconds: float,
    progress: Progress = lambda *_: None,
    sweeps: Sequence[str] = (),
) -> dict[str, list[Taken]]:
    """Records each target into the folder of its key. Each point of `sweeps` has turns of its own."""
    every = list(targets.values())
    points = sweep.expand(sweeps, wanted, has_model=not all(own.function for own in every))
    places = {point: [str(PurePosixPath(name, point)) for name in targets] for point in points}
    planned = {place: own for row in places.values() for place, own in zip(row, every, strict=True)}
    found = {}
    with folder.replacing(path, planned, wanted) as taken:
        for point, asked in points.items():
            sides = found[point] = rounds.take(every, asked, seconds, progress)
            for place, side in zip(places[point], sides, strict=True):
                _follow_error((every[0], planned[place]), (sides[0], side), asked, progress)
                taken[place] = side
    return found


def _follow_error(
    targets: tuple[Target, Target], sides: tuple[Taken, Taken], wanted: Wanted, progress: Progress
) -> None:
    """Finds where a model whose outputs differ goes wrong. The recording stands without that."""
    exact = sides[1].outputs.exact.get(sides[0].outputs.id)
    if exact is None or any(own.function for own in targets):
        return
    if any(own.fault or (own.error or 0) > ROUNDING["fp32"] for own in exact.differences):
        progress("Following the error", 0, 1)
        try:
            exact.depth = depth.measure(*targets, wanted)
        except PerfsiteError as error:
            sides[1].profiles[0].loaded.remarks.append(f"The error was not followed: {error}")
