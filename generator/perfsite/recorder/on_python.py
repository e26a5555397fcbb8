"""Runs a Python function, whose every call is one request."""

import asyncio
import inspect
import sys
import time
import traceback
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

import numpy as np

from perfsite.recorder import (
    RUNTIMES,
    Answer,
    Loaded,
    RecordError,
    Request,
    Runs,
    Used,
    memory,
    results,
    sketch,
)
from perfsite.recorder.runner import Runner, write_event
from perfsite.recorder.watch import Call, Watcher, imports, of_pytorch

# A profile has an event for each node in each call, so a long request is profiled fewer times.
_FEWEST_REQUESTS, _ENOUGH_CALLS = 5, 500
_WAITING = "Waiting for the device"
_LAST_FRAMES = 5
_WATCHED = RUNTIMES | {"torch": "PyTorch"}


class FunctionRunner(Runner):
    def __init__(self, request: Request, report_progress: Callable[[], None]) -> None:
        super().__init__(request, report_progress)
        # It may sleep or wait for another process, so its CPU time says nothing of its latency.
        self.loaded = Loaded(on_cpu=False, has_runtime=False)
        self._watcher = Watcher(request)
        self._trace: of_pytorch.TorchTrace | None = None
        self._requests: list[tuple[float, list[Call]]] = []  # the duration and the calls of each
        self._loop: asyncio.AbstractEventLoop | None = None

    def load(self) -> None:
        imports.watch(_WATCHED, self._import_runtime)
        path = Path(self.request.model)
        sys.path.insert(0, str(path.parent))
        sys.argv = [str(path)]
        spec = spec_from_file_location(path.stem, path)
        assert spec and spec.loader
        self._module = module_from_spec(spec)
        sys.modules.setdefault(path.stem, self._module)
        try:
            spec.loader.exec_module(self._module)
        except (Exception, SystemExit) as error:
            raise RecordError(f"Importing it raised {_tell(error)}") from error
        self._function = _bind(self._module, self.request)

    def _import_runtime(self, module: Any, execute: Callable[[], None]) -> None:
        """What the import itself takes is the bare runtime's, and not the function's."""
        name = module.__name__
        if name == "openvino":  # it would report the import to its makers
            sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
        before, start = memory.read_peak_bytes() or 0, time.perf_counter_ns()
        execute()
        if name in RUNTIMES:
            import_module(f"perfsite.recorder.watch.of_{name}").watch(self._watcher)
        self.imported_bytes += (memory.read_peak_bytes() or 0) - before
        self.imported_us += (time.perf_counter_ns() - start) / 1000
        self.loaded.has_runtime = True
        self.loaded.facts[_WATCHED[name]] = str(module.__version__).partition("-")[0]

    def prepare(self) -> None:
        self._result = None  # freeing the last one is no part of the next request

    def infer(self) -> None:
        if not self.is_profiling:
            self._result = self._call()
            _wait_for_device(self._result)
            return
        with of_pytorch.mark_step(self._trace, len(self._requests)):
            calls = self._watcher.begin_request()
            self._result = self._call()
            returned = self._watcher.read_clock()
            if _wait_for_device(self._result):
                calls.append(Call(_WAITING, "", returned, self._watcher.read_clock() - returned))
            self._requests.append((self._watcher.read_clock(), calls))

    def _call(self) -> Any:
        """A coroutine or a generator has done nothing until it is run to its end."""
        result = self._function()
        if inspect.isasyncgen(result):
            result = _gather(result)
        if inspect.iscoroutine(result):
            self._loop = self._loop or asyncio.new_event_loop()
            return self._loop.run_until_complete(result)
        return list(result) if inspect.isgenerator(result) else result

    def explain(self, error: BaseException) -> str:
        return f"It raised {_tell(error)}"

    def answer(self, sample: int) -> Answer:
        self.run(1)
        keywords = {name: np.array(value) for name, value in self.request.keywords.items()}
        return results.pack(sketch.digest(keywords), results.flatten("result", self._result))

    def read_device_bytes(self) -> int | None:
        torch = sys.modules.get("torch")
        return torch.cuda.max_memory_allocated() if torch and torch.cuda.is_initialized() else None

    def start_profile(self, save_graph: bool) -> None:
        self.is_profiling = True
        self._trace = of_pytorch.TorchTrace() if "torch" in sys.modules else None

    def run(self, count: int) -> Runs:
        if not self.is_profiling:
            return super().run(count)
        for _ in range(count):
            is_long = self._trace or sum(len(own) for _, own in self._requests) >= _ENOUGH_CALLS
            if len(self._requests) < _FEWEST_REQUESTS or not is_long:
                super().run(1)
        return Runs()

    def end_profile(self) -> list[Used]:
        names = self._watcher.name_models(vars(self._module))
        used = self._watcher.finish(names)
        requests = [
            (us, [own.rename(names[own.folder]) if own.folder else own for own in calls])
            for us, calls in self._requests
        ]
        if self._trace:
            used += self._trace.finish(self.request, [calls for _, calls in requests])
        folder = Path(self.request.folder)
        write_event(folder, "Request", function=self.request.function, requests=requests)
        return used


async def _gather(items: Any) -> list[Any]:
    return [item async for item in items]


def _bind(module: Any, request: Request) -> Callable[[], Any]:
    """Gives the function its keywords. It need not take `threads`, which is set around it."""
    function = getattr(module, request.function, None)
    if not callable(function):
        own = (name for name, item in vars(module).items() if inspect.isfunction(item))
        known = [name for name in own if getattr(module, name).__module__ == module.__name__]
        raise RecordError(f"There is no such function. The file has: {', '.join(known) or 'none'}.")
    signature, keywords = inspect.signature(function), dict(request.keywords)
    if "threads" not in signature.parameters:
        keywords.pop("threads", None)
    try:
        signature.bind(**keywords)
    except TypeError as error:
        raise RecordError(
            f"It cannot be called ({error}). It must take no arguments but the keywords of --sweep."
        ) from None
    return partial(function, **keywords)


def _wait_for_device(result: Any) -> bool:
    """Frameworks return while a device still works. Says whether there was one to wait for."""
    torch, jax, cupy = (sys.modules.get(name) for name in ("torch", "jax", "cupy"))
    waited = bool(torch and of_pytorch.synchronize(torch))
    if jax:
        jax.block_until_ready(result)
    if cupy:
        cupy.cuda.Device().synchronize()
    return waited or bool(jax or cupy)


def _tell(error: BaseException) -> str:
    """The exception, with the frames of its traceback that are in the user's own files."""
    libraries = tuple({sys.prefix, sys.base_prefix, str(Path(__file__).parent), "<"})
    frames = [
        f"{Path(frame.filename).name}:{frame.lineno} in {frame.name}: {frame.line}"
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(libraries) and "site-packages" not in frame.filename
    ]
    return "\n".join(
        [f"{type(error).__name__}: {' '.join(str(error).split())}", *frames[-_LAST_FRAMES:]]
    )
