"""perfsite tune: tries the advice on a model, and hands back the fastest that is still right."""

import hashlib
from contextlib import ExitStack, suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import msgspec

from perfsite.commands import record
from perfsite.commands.record import Target, Wanted, graphs, process
from perfsite.commands.record.folder import list_inputs
from perfsite.commands.tune import proof
from perfsite.commands.tune.bench import Bench
from perfsite.commands.tune.search import Search
from perfsite.commands.tune.workshop import Workshop
from perfsite.pipeline.options import Options
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.pipeline.store import output, ownership
from perfsite.pipeline.store.ownership import TUNING_MANIFEST
from perfsite.recorder import Loaded
from perfsite.recorder.feeds import list_samples
from perfsite.schema import FORMAT
from perfsite.schema.tuning import Tuning
from perfsite.schema.units import size

TUNING = "tune.json"
_MOST_BYTES = 2**31  # of one protobuf message, which ONNX Runtime's tools load and save
_MOST_CHOOSING = 8  # samples; each is run for every trial and every node
_MADE_UP_SAMPLES = 4


def run(model: Path, folder: Path, max_error: float, seconds: float, options: Options) -> Tuning:
    """`max_error` is a fraction. An interrupt leaves the trials so far in the folder."""
    original = Target(model)
    record.check([original], options)
    if (weight := graphs.count_bytes(model)) >= _MOST_BYTES:
        raise PerfsiteError(
            f"{model}: it takes {size(weight)}, and tune takes up to {size(_MOST_BYTES)}."
        )
    wanted = record.read_wanted(options)
    inputs, planned = list_inputs([model], wanted), {TUNING, *proof.FILES}
    choosing, checking = _split_samples(wanted)
    with ExitStack() as stack:
        out = stack.enter_context(output.opened(folder, TUNING_MANIFEST, _list_earlier))
        out.check(inputs, options.force, planned)
        scratch = stack.enter_context(process.make_scratch())
        running = stack.enter_context(process.start(original, choosing, [original]))
        bench = Bench(original, choosing, running)
        key, earlier = _make_key(model, inputs, choosing, bench.loaded), _read_earlier(folder)
        found = Tuning(perfsite_tune=FORMAT, model=model.name, max_error=max_error, key=key)
        found.is_made_up, found.is_held_out = bool(bench.loaded.made_up), choosing != checking
        if earlier and earlier.key == key:
            found.trials = [own for own in earlier.trials if not own.failure]
            found.sensitivities, found.errors = earlier.sensitivities, earlier.errors
        workshop = Workshop(original, scratch, choosing)
        search = Search(found, workshop, bench, seconds, options.progress)
        files: list[tuple[str, bytes]] = []
        try:
            search.run()
            running.close()
            files = proof.prove(search, checking)
            found.is_complete = True
        except (KeyboardInterrupt, SystemExit):
            found, files = _salvage(found, earlier, folder)
            raise
        finally:
            if found.trials and (found.is_complete or files or not (earlier and earlier.best)):
                found.mark_front()
                document = msgspec.json.format(msgspec.json.encode(found)) + b"\n"
                out.stage([*files, (TUNING, document)])
                out.check(inputs, options.force)
                out.commit()
    return found


def _split_samples(wanted: Wanted) -> tuple[Wanted, Wanted]:
    """Every other sample chooses, up to a few. The rest only check the winner."""
    count = len(list_samples(wanted.inputs)) if wanted.inputs else _MADE_UP_SAMPLES
    choosing = list(range(0, count, 2))[:_MOST_CHOOSING]
    checking = [number for number in range(count) if number not in choosing]
    return replace(wanted, picked=choosing), replace(wanted, picked=checking or choosing)


def _make_key(model: Path, inputs: set[Path], wanted: Wanted, loaded: Loaded) -> str:
    digests = sorted(filter(None, map(ownership.hash_file, inputs)))
    settings = wanted.shapes, wanted.picked, wanted.providers, loaded.facts, version("perfsite")
    return hashlib.sha256(repr((model.name, digests, settings)).encode()).hexdigest()[:32]


def _list_earlier(folder: Path) -> ownership.Listing:
    return ownership.list_written(folder, TUNING_MANIFEST, lambda _: ())


def _read_earlier(folder: Path) -> Tuning | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((folder / TUNING).read_bytes(), type=Tuning)
    return None


def _salvage(
    found: Tuning, earlier: Tuning | None, folder: Path
) -> tuple[Tuning, list[tuple[str, bytes]]]:
    """An earlier result for this model stays as it is, and gains the new trials."""
    found.best = None
    if not (earlier and earlier.is_complete and earlier.key == found.key):
        return found, []
    earlier.trials, earlier.errors = found.trials, found.errors
    earlier.sensitivities = found.sensitivities
    return earlier, [
        (name, (folder / name).read_bytes())
        for name, digests in _list_earlier(folder).items()
        if name != TUNING and ownership.hash_file(folder / name) in digests
    ]
