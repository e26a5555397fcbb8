"""Makes the models of trials. Recipes run in processes of their own, so that a crash costs one trial."""

import hashlib
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from perfsite.commands.record import Target, Wanted
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.recorder import feeds
from perfsite.runtimes.onnxruntime.recipes import COPY, NEEDS, Recipe, write_lines

_SCRIPT = '''\
"""Makes a tuned model from its original. It needs onnx and onnxruntime.

    python remake.py ORIGINAL.onnx TUNED.onnx{usage}
"""
import os, sys, tempfile
{needs}
source, target, *files = map(os.path.abspath, sys.argv[1:])
{data}
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
{lines}
    os.chdir(os.path.dirname(target))
'''
_SAMPLES = """\
import numpy
names = [own.name for own in onnx.load(source, load_external_data=False).graph.input]
samples = [dict(numpy.load(own)) if own.endswith(".npz") else {names[0]: numpy.load(own)} for own in files]"""


@dataclass(frozen=True, slots=True)
class Mixture:
    """Recipes in the order of their use, and the nodes that the last of them leaves in float."""

    recipes: tuple[Recipe, ...] = ()
    in_float: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        name = "+".join(own.id for own in self.recipes)
        mark = hashlib.sha256(repr(sorted(self.in_float)).encode()).hexdigest()[:8]
        return f"{name}-{mark}" if self.in_float else name

    def add(self, recipe: Recipe, in_float: Iterable[str] = ()) -> "Mixture":
        return Mixture((*self.recipes, recipe), tuple(in_float))


class Workshop:
    def __init__(self, original: Target, scratch: Path, wanted: Wanted) -> None:
        self.original, self.scratch, self.wanted = original, scratch, wanted

    @cached_property
    def shapes(self) -> dict[str, list[int]] | None:
        """The inputs' shapes, if all samples have the same."""
        first, *others = (
            {name: list(shape) for name, _, shape in own.loaded.inputs}
            for own in self._make_samples()
        )
        return first if all(own == first for own in others) else None

    @contextmanager
    def make(self, mixture: Mixture) -> Iterator[Target]:
        """Gives its model with its settings. A narrowed one's file lasts for the block."""
        target = Target(self.keep(mixture))
        for own in mixture.recipes:
            target = replace(
                target,
                threads=own.threads or target.threads,
                optimization=own.optimization or target.optimization,
            )
        try:
            yield target
        finally:
            if any(own.ops for own in mixture.recipes):
                target.path.unlink(missing_ok=True)

    def keep(self, mixture: Mixture) -> Path:
        """Makes a model for as long as the search goes on, from that of all its steps but the last."""
        steps = tuple(own for own in mixture.recipes if own.lines)
        path = self.scratch / f"{Mixture(steps, mixture.in_float).id or COPY.id}.onnx"
        if not path.exists():
            source = self.keep(Mixture(steps[:-1])) if steps else self.original.path.absolute()
            self._run(steps[-1] if steps else COPY, mixture.in_float, source, path)
        return path

    def write_script(self, mixture: Mixture) -> str:
        """The script that makes it from the original, with no perfsite."""
        return self._write((COPY, *mixture.recipes), mixture.in_float)

    def _write(self, recipes: tuple[Recipe, ...], in_float: tuple[str, ...]) -> str:
        lines, data = write_lines(recipes, "source", "target", "in_float"), []
        if "in_float" in lines:
            data += ["in_float = [", *(f"    {name!a}," for name in in_float), "]"]
            data.append(
                'in_float += [f"{name}_MatMul" for name in in_float]  # what a Gemm becomes'
            )
        if "shapes.items" in lines:
            data.append(f"shapes = {self.shapes!a}")
        if calibrates := "samples" in lines:
            data.append(_SAMPLES)
        return _SCRIPT.format(
            usage=" SAMPLE.npz..." * calibrates,
            needs=NEEDS,
            data="\n".join(data),
            lines="\n".join(f"    {line}".rstrip() for line in lines.splitlines()),
        )

    def _run(self, recipe: Recipe, in_float: tuple[str, ...], source: Path, target: Path) -> None:
        command: list[str | Path] = [sys.executable, "-P", "-", source, target]
        command += self._sample_files if "samples" in recipe.lines else []
        script, seconds = self._write((recipe,), in_float).encode(), self.wanted.timeout
        try:
            subprocess.run(command, input=script, capture_output=True, check=True, timeout=seconds)
            return
        except subprocess.TimeoutExpired:
            cause = f"it took more than {seconds:g} s"
        except subprocess.CalledProcessError as error:
            said = error.stderr.decode(errors="replace").strip().splitlines()
            cause = said[-1] if said else f"it died with status {error.returncode}"
        target.unlink(missing_ok=True)
        raise PerfsiteError(f"ONNX Runtime's tool failed: {cause}")

    @cached_property
    def _sample_files(self) -> list[Path]:
        paths = [self.scratch / f"sample-{number}.npz" for number in self.wanted.picked]
        for path, own in zip(paths, self._make_samples(), strict=True):
            np.savez(path, allow_pickle=False, **own.values)
        return paths

    def _make_samples(self) -> Iterator[feeds.Feeds]:
        request = self.original.make_request(self.wanted)
        return (feeds.make(request, at) for at in range(len(self.wanted.picked)))
