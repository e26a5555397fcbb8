"""What is measured: a model or a function, and how the command line names it."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from perfsite.commands.record.signature import read_signature
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.recorder import PYTHON, RUNTIMES, Request, Signature, Wanted

_FUNCTION = re.compile(r"(.+\.py):(\w+)")


@dataclass(frozen=True)
class Target:
    path: Path  # of a model, or of a function's file
    python: Path = Path(sys.executable)  # that runs it
    function: str = ""
    runtime: str = ""  # if it names its own
    threads: int | None = None  # likewise
    optimization: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Target":
        """Reads MODEL.onnx, MODEL.onnx@RUNTIME or FILE.py:FUNCTION."""
        if found := _FUNCTION.fullmatch(text):
            if not Path(found[1]).is_file():
                raise PerfsiteError(f"{found[1]}: there is no such file.")
            return cls(Path(found[1]), function=found[2], runtime=PYTHON)
        if text.endswith(".py"):
            raise PerfsiteError(f"{text}: name the function to call, as {text}:FUNCTION.")
        path, sign, runtime = text.rpartition("@")
        if not sign or Path(text).exists() or not Path(path).exists():
            return cls(Path(text))
        if runtime not in RUNTIMES:
            raise PerfsiteError(f"{text}: the runtime must be {' or '.join(RUNTIMES)}.")
        return cls(Path(path), runtime=runtime)

    @cached_property
    def signature(self) -> Signature:
        return Signature([], {}) if self.function else read_signature(self.path)

    def adapt(self, wanted: Wanted) -> Wanted:
        """Lays its own settings over those of all targets."""
        own: dict[str, Any] = {
            name: getattr(self, name) for name in ("runtime", "threads", "optimization")
        }
        return replace(wanted, **{name: value for name, value in own.items() if value})

    def make_request(self, wanted: Wanted, others: Sequence["Target"] = ()) -> Request:
        return Request(
            **vars(self.adapt(wanted)),
            model=str(self.path.absolute()),
            function=self.function,
            signature=self.signature,
            others=[own.signature for own in others],
        )

    def __str__(self) -> str:
        return f"{self.path}:{self.function}" if self.function else str(self.path)


def name_folders(targets: Sequence[Target]) -> list[str]:
    """A folder's name for each: its own, with as much of its path as tells it from the others."""
    paths = []
    for own in targets:
        last = [own.path.stem, own.function] if own.function else [f"{own.path.stem}-{own.runtime}"]
        paths.append([own.path.absolute().parent.name, *last])
    for depth in (1, 2, 3):
        names = [re.sub(r"[^\w-]", "_", "-".join(own[-depth:])).strip("-") for own in paths]
        if len(set(map(str.lower, names))) == len(names):
            return names
    return [f"{name}-{number}" for number, name in enumerate(names, 1)]
