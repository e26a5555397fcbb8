"""Records the winner afresh against the original, so that its gain is not the luckiest of many trials."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from perfsite.commands import record
from perfsite.commands.record import Target, Wanted, rounds
from perfsite.commands.tune.search import LEAST_GAIN, Search
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.runtimes.onnxruntime import recipes
from perfsite.schema.tuning import MARGIN, ORIGINAL, Best, Trial
from perfsite.schema.units import change, fine_percent

MODEL, SETTINGS, SCRIPT = FILES = ("best.onnx", "session.json", "remake.py")
_MOST_PROVED = 3  # more would be a search of their own, on the samples that only check
_SECONDS = 60  # of turns, at most; a model that is slow to load needs as much for six rounds
_PROFILED_RUNS = 15


def prove(search: Search, wanted: Wanted) -> list[tuple[str, bytes]]:
    """Sets the tuning's best, if there is one, and gives the files of the result."""
    found, original = search.found, search.workshop.original
    wanted, place = replace(wanted, iterations=_PROFILED_RUNS), search.workshop.scratch / "proof"
    hopeful = [
        own
        for own in found.trials
        if (found.compare(own) or 0) <= -LEAST_GAIN and (own.error or 0) <= MARGIN * found.max_error
    ]
    hopeful.sort(key=lambda own: own.latency_us or 0)
    for trial in hopeful[:_MOST_PROVED]:
        mixture = search.recall(trial)
        try:
            with search.workshop.make(mixture) as target:
                found.best = _record(search, trial, target, wanted, place)
                content = target.path.read_bytes()
        except PerfsiteError as error:
            found.remarks.append(f"{trial.title}: {search.tell_failure(error)}")
            continue
        if recipes.FIXED_SHAPES in mixture.recipes:
            found.remarks.append(f"{MODEL} takes only the shapes that it was tuned on.")
        script = search.workshop.write_script(mixture).encode()
        return [
            (MODEL, content),
            (SETTINGS, _write_settings(target.adapt(wanted))),
            (SCRIPT, script),
            *_read(place),
        ]
    record.record(original, place / ORIGINAL, replace(wanted, force=True), search.progress)
    return [own for own in _read(place) if own[0].startswith(f"{ORIGINAL}/")]


def _record(search: Search, trial: Trial, target: Target, wanted: Wanted, place: Path) -> Best:
    """Raises if it is not really faster, or not within the limit."""
    targets = {ORIGINAL: search.workshop.original, "best": target}
    seconds = min(_SECONDS, search.count_left() / 2)
    [(old, new)] = record.record_in_turns(targets, place, wanted, seconds, search.progress).values()
    differences = new.outputs.exact[old.outputs.id].differences
    if any(own.error is None for own in differences):
        raise PerfsiteError("On other samples its outputs were broken.")
    worst, paired = max(differences, key=lambda own: own.error or 0), rounds.weigh(old, new)
    if (worst.error or 0) > search.found.max_error:
        raise PerfsiteError(f"On other samples its error was {fine_percent(worst.error)}.")
    if not paired or paired.interval[1] >= 0:
        span = f" ({' to '.join(map(change, paired.interval))})" if paired else ""
        raise PerfsiteError(f"Recorded afresh, it was not shown to be faster{span}.")
    low, high = paired.interval
    return Best(
        trial=trial.id,
        change=round(paired.change, 4),
        interval=(round(low, 4), round(high, 4)),
        error=worst.error or 0,
        cosine=worst.cosine,
    )


def _write_settings(wanted: Wanted) -> bytes:
    """By the names that ONNX Runtime gives them."""
    from perfsite.recorder.on_onnxruntime import name_providers  # it loads the runtime

    settings = {
        "intra_op_num_threads": wanted.threads or 0,
        "graph_optimization_level": f"ORT_ENABLE_{wanted.optimization.upper()}",
        "providers": name_providers(wanted.providers),
    }
    return json.dumps(settings, indent=2).encode() + b"\n"


def _read(place: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted(place.glob("*/[!.]*")):
        yield path.relative_to(place).as_posix(), path.read_bytes()
