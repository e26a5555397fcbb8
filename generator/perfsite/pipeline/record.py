"""From a model to a folder of inputs: one process for each repeat, one after another."""

import gzip
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from uuid import uuid4

import msgspec

from perfsite.domain import InputError
from perfsite.pipeline import output
from perfsite.pipeline.options import Progress
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.pipeline.paths import real
from perfsite.pipeline.tasks import Verdict, guarded
from perfsite.readers.onnx import wire
from perfsite.readers.source import Source
from perfsite.recorder import Reply, Request

_OURS = re.compile(r"profile-\d+\.json\.gz|model\.onnx|optimized\.onnx")


@dataclass(frozen=True, slots=True)
class Wanted:
    iterations: int = 50
    repeats: int = 3
    shapes: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    providers: list[str] = field(default_factory=lambda: ["CPU"])
    threads: int | None = None
    optimization: str = "all"
    force: bool = False


def record(
    model: Path, folder: Path, wanted: Wanted, progress: Progress = lambda *_: None
) -> list[Reply]:
    """Nothing is written unless every process succeeds."""
    if find_spec("onnxruntime") is None:
        raise PerfsiteError(
            "Recording needs onnxruntime. Install it, or perfsite with its record extra."
        )
    graph = _without_weights(model)
    files = {} if real(model).parent == real(folder) else {"model.onnx": graph}
    earlier = _replaceable(folder, model, wanted.force)
    series, replies = uuid4().hex, []
    for number in range(1, wanted.repeats + 1):
        progress("Recording", number - 1, wanted.repeats)
        with tempfile.TemporaryDirectory(prefix="perfsite-") as scratch:
            request = Request(
                model=str(model.absolute()), folder=scratch, series=series, iterations=wanted.iterations,
                shapes=wanted.shapes, inputs=wanted.inputs, providers=wanted.providers,
                threads=wanted.threads, optimization=wanted.optimization, save_graph=number == 1,
            )  # fmt: skip
            replies.append(_run(request, model))
            profile = Path(scratch, "profile.json").read_bytes()
            files[f"profile-{number}.json.gz"] = gzip.compress(profile, 6, mtime=0)
            if (optimized := Path(scratch, "optimized.onnx")).exists():
                files["optimized.onnx"] = _without_weights(optimized)
    for name, content in files.items():
        output.write_file(folder / name, content, [model])
    for path in earlier:
        if path.name not in files:
            path.unlink()
    return replies


def _without_weights(model: Path) -> bytes:
    source = Source(model.name, model)
    with guarded(verdict := Verdict()):
        if not wire.is_model(source.head()):
            raise InputError("It is not an ONNX model.")
        with source.open() as stream:
            return wire.without_weights(stream)
    raise PerfsiteError(f"{model}: {verdict.messages[0]}")


def _replaceable(folder: Path, model: Path, force: bool) -> list[Path]:
    """The files of an earlier recording. One of their names on a user's own model is refused."""
    if folder.is_file():
        raise PerfsiteError(f"{folder}: it is a file. Choose another output folder.")
    found = [
        p for p in sorted(folder.glob("*")) if _OURS.fullmatch(p.name) and real(p) != real(model)
    ]
    for path in found if not force else ():
        ours = False
        with guarded(Verdict()):
            if path.suffix == ".onnx":
                ours = (folder / "profile-1.json.gz").exists() and path.stat().st_size == len(
                    _without_weights(path)
                )
            else:
                ours = b'"name": "perfsite"' in Source(path.name, path).head(200)
        if not ours:
            raise PerfsiteError(
                f"{path}: perfsite did not write this file. "
                "Choose another output folder, or replace it with --force."
            )
    return found


def _run(request: Request, model: Path) -> Reply:
    command = [sys.executable, "-P", "-m", "perfsite.recorder"]
    done = subprocess.run(
        command, input=msgspec.json.encode(request), capture_output=True, check=False
    )
    if not (path := Path(request.folder, "reply.json")).exists():
        last = "".join(done.stderr.decode(errors="replace").strip().splitlines()[-1:])
        raise PerfsiteError(
            f"{model}: the process that ran it died with status {done.returncode}. {last}".strip()
        )
    reply = msgspec.json.decode(path.read_bytes(), type=Reply)
    if reply.error:
        raise PerfsiteError(f"{model}: {reply.error}")
    return reply
