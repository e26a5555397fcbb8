"""The output folder of a recording, in which it takes the place of the earlier one."""

import gzip
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias
from uuid import uuid4

import msgspec

from perfsite.commands.record import earlier, graphs, pace, peaks
from perfsite.commands.record.earlier import MODEL, OPTIMIZED
from perfsite.commands.record.process import Profiled
from perfsite.commands.record.rounds import Taken
from perfsite.commands.record.targets import Target
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.pipeline.paths import real
from perfsite.pipeline.store import output
from perfsite.pipeline.store.ownership import RECORDING_MANIFEST, Listing, list_as_found
from perfsite.recorder import PARTS, RecordError, Wanted
from perfsite.recorder.feeds import list_samples
from perfsite.runtimes.recorded import HEADER_FIELD, About
from perfsite.schema.footprint import Footprint

_Files: TypeAlias = Iterator[tuple[str, bytes]]  # the path and the content of each
_REQUESTS = b'[{"cat": "Request"'


@contextmanager
def replacing(
    path: Path, targets: Mapping[str, Target], wanted: Wanted
) -> Iterator[dict[str, Taken]]:
    """Refuses at once what it could not write, and writes when the block has succeeded.

    `targets` gives that of each place: a subfolder, or "" for the folder itself. The block fills
    in what was taken for each.
    """
    models = {place: own.path for place, own in targets.items() if not own.function}
    scrubbed = {model: graphs.copy_scrubbed(model) for model in dict.fromkeys(models.values())}
    copies = {}
    for place, model in models.items():
        if not _is_in(path / place, model):
            copies[place] = scrubbed[model]
            if other := next((own for own in scrubbed if _is_in(path / place, own)), None):
                raise PerfsiteError(
                    f"{other}: the other side is written to its folder. Choose another output."
                )
    planned = {_join(place, MODEL) for place in copies}
    for place, target in targets.items():
        planned |= {_join(place, _name_profile(number + 1)) for number in range(wanted.repeats)}
        if target.adapt(wanted).runtime == "onnxruntime":
            planned.add(_join(place, OPTIMIZED))
    inputs = list_inputs(list(scrubbed), wanted)
    list_earlier = partial(_list_earlier, taken=list(targets) if wanted.force else [])
    with output.opened(path, RECORDING_MANIFEST, list_earlier) as out:
        out.check(inputs, wanted.force, planned)
        yield (taken := dict[str, Taken]())
        for place, side in taken.items():
            out.stage(_list_side(place, targets[place], side, copies.get(place)))
        out.check(inputs, wanted.force)  # a file may have come while it measured
        out.commit()


def _is_in(folder: Path, model: Path) -> bool:
    return real(folder) in (real(model.parent), real(model).parent)


def list_inputs(models: Sequence[Path], wanted: Wanted) -> set[Path]:
    """Every file that the recording reads. A link counts, and so does what it leads to."""
    try:
        files = [*models, *(path for sample in list_samples(wanted.inputs) for _, path in sample)]
    except RecordError as error:
        raise PerfsiteError(str(error)) from error
    files += [path for model in models for path in graphs.list_weight_files(model)]
    return {own for path in files for own in (real(path), real(path.parent) / path.name)}


def _list_earlier(folder: Path, taken: Sequence[str]) -> Listing:
    """The folder's own recording, and any separate one in a subfolder that is `taken` by force."""
    listing = earlier.list_files(folder)
    for place in filter(None, taken):
        own = earlier.list_files(folder / place)
        own |= list_as_found(folder / place, [RECORDING_MANIFEST])
        listing |= {_join(place, name): digests for name, digests in own.items()}
    return listing


def _list_side(place: str, target: Target, side: Taken, model: bytes | None) -> _Files:
    """A target's files, and those of a function's models below them."""
    first = side.profiles[0]
    for name, part in first.parts.items():
        profiles = [own.parts[name] for own in side.profiles if name in own.parts]
        yield from _list_place(_join(place, PARTS, name), profiles, part.model, About())
    in_parts = sum(own.file_bytes for own in first.parts.values()) or None
    file_bytes = in_parts if target.function else graphs.count_bytes(target.path)
    sketches = side.outputs.finish(target.function, bool(first.loaded.made_up))
    shared = About(turns=side.turns, sketches=sketches, footprint=Footprint(file_bytes=file_bytes))
    yield from _list_place(place, side.profiles, model, shared)


def _list_place(
    place: str, profiles: Sequence[Profiled], model: bytes | None, shared: About
) -> _Files:
    """Each profile carries all that is `shared`, so that any may be lost."""
    found = {MODEL: model, OPTIMIZED: profiles[0].optimized}
    files = {name: content for name, content in found.items() if content}
    shared.series, shared.place = uuid4().hex, place
    shared.graphs = {name: hashlib.sha256(own).hexdigest() for name, own in files.items()}
    shared.peaks = peaks.measure(profiles[0].threads) if profiles[0].loaded.on_cpu else None
    for number, profile in enumerate(profiles, 1):
        files[_name_profile(number)] = gzip.compress(_with_header(profile, shared), 6, mtime=0)
    return ((_join(place, name), content) for name, content in files.items())


def _join(*names: str) -> str:
    return str(PurePosixPath(*names))


def _name_profile(number: int) -> str:
    return f"profile-{number}.json.gz"


def _with_header(profile: Profiled, shared: About) -> bytes:
    """Trace viewers pass over a metadata event, so the file stays an ordinary profile."""
    about = msgspec.structs.replace(
        shared,
        unprofiled_us=profile.unprofiled.wall_us,
        pace=pace.measure(profile.unprofiled, profile.loaded.probe),
        footprint=msgspec.structs.replace(
            shared.footprint, **vars(profile.spent) if profile.spent else {}
        ),
        inputs=profile.loaded.inputs,
        made_up=profile.loaded.made_up,
        is_batch_assumed=profile.loaded.is_batch_assumed,
        facts=profile.loaded.facts | {"Recorded with": f"perfsite {version('perfsite')}"},
    )
    event: dict[str, Any] = {
        "cat": "Record",
        "ph": "M",
        "pid": 0,
        "tid": 0,
        "ts": 0,
        "dur": 0,
        "name": "perfsite",
        "args": {"record": msgspec.to_builtins(about)},
    }
    if profile.events.startswith(_REQUESTS):  # one event, whose first bytes tell its format
        [own] = json.loads(profile.events)
        return json.dumps([own | {"args": event["args"] | own["args"]}]).encode()
    header = json.dumps(event).encode()
    if profile.events.lstrip().startswith(b"{"):  # PyTorch's is an object, with room for a field
        return b'{"%s": %s,' % (HEADER_FIELD.encode(), header) + profile.events.partition(b"{")[2]
    return b"[\n" + header + b"," + profile.events.partition(b"[")[2]
