"""Watches the models that a function's file loads and calls, with no change to that file."""

import hashlib
import os
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from perfsite.recorder import PARTS, Request, Used

PYTORCH = "pytorch"  # the folder of the one trace that holds all of PyTorch's parts
MARK = "_perfsite_model"  # the attribute in which a session holds its `Watched`


class Call(NamedTuple):
    """One call of a part, in microseconds from the start of its request."""

    part: str
    folder: str  # of its own profile, if it has one
    start: float
    duration: float

    def rename(self, name: str) -> "Call":
        return self._replace(part=name, folder=name)


@dataclass
class Watched:
    """A model, however often it was loaded. Its first session is the one that is profiled."""

    used: Used
    folder: Path
    session: Any = None
    finish: Callable[[], None] | None = None  # writes its profile
    wall_us: list[float] = field(default_factory=list)  # of that session's calls
    cold_us: dict[str, float] = field(default_factory=dict)  # of OpenVINO's layers, in the first


class Watcher:
    def __init__(self, request: Request) -> None:
        self.request = request
        self._models: dict[str, Watched] = {}  # by the name of each one's folder
        self._calls: list[Call] = []
        self._start = 0

    def add(self, runtime: str, source: object) -> Watched:
        """Gives the model of a path, of a file's content, or of an object that has neither."""
        if isinstance(source, str | os.PathLike):
            source = Path(source).absolute()
        content = source if isinstance(source, bytes) else str(source).encode()
        key = hashlib.sha256(runtime.encode() + content).hexdigest()[:16]
        if key not in self._models:
            (folder := Path(self.request.folder, PARTS, key)).mkdir(parents=True)
            used = Used("model")
            if isinstance(source, Path):
                used.name = source.parent.name if source.stem == "model" else source.stem
                used.model = str(source) if source.suffix.lower() == ".onnx" else None
            elif isinstance(source, bytes):
                (folder / "source.onnx").write_bytes(source)
                used.model = "source.onnx"  # in its folder
            self._models[key] = Watched(used, folder)
        return self._models[key]

    def begin_request(self) -> list[Call]:
        """Gives the list to which its calls will be added."""
        self._calls, self._start = [], time.perf_counter_ns()
        return self._calls

    def read_clock(self) -> float:
        return (time.perf_counter_ns() - self._start) / 1000

    def note_call(self, model: Watched, start: float) -> None:
        """Notes a call that ends now."""
        model.wall_us.append(duration := self.read_clock() - start)
        self._calls.append(Call("", model.folder.name, start, duration))

    def name_models(self, variables: Mapping[str, Any]) -> dict[str, str]:
        """Names each after the file's variable that holds it, or else after its own file."""
        names: dict[str, str] = {}
        for key, model in self._models.items():
            held = (name for name, value in variables.items() if value is model.session)
            base = re.sub(r"[^\w-]", "_", next(held, model.used.name))[:60] or "model"
            taken = {PYTORCH, *map(str.lower, names.values())}  # some systems ignore the case
            numbered = (f"{base}-{number}" for number in range(2, len(taken) + 3))
            names[key] = next(own for own in (base, *numbered) if own.lower() not in taken)
        return names

    def finish(self, names: Mapping[str, str]) -> list[Used]:
        """Leaves the profile of each model that ran in a folder of its name."""
        ran = {key: own for key, own in self._models.items() if own.wall_us and own.finish}
        for key, model in ran.items():
            assert model.finish
            model.finish()
            model.used.name = names[key]
            model.folder.rename(model.folder.with_name(names[key]))
        return [model.used for model in ran.values()]
