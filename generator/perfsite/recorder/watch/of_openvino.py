"""Profiles the OpenVINO models that a function's file compiles."""

import os
from functools import wraps
from pathlib import Path
from typing import Any

import openvino

from perfsite.recorder.on_openvino import VERSION, choose_threads, read_layer_times, write_profile
from perfsite.recorder.watch import MARK, Watched, Watcher

_START = "_perfsite_start"


def watch(watcher: Watcher) -> None:
    """With profiling off it sets only the threads, and leaves every run as it is."""
    request, core = watcher.request, openvino.Core
    read_model, compile_model = core.read_model, core.compile_model
    paths: dict[int, tuple[Any, Path]] = {}  # of the models that were read, which it keeps alive

    @wraps(read_model)
    def read_watched(self: Any, model: Any, *rest: Any, **more: Any) -> Any:
        found = read_model(self, model, *rest, **more)
        if request.is_profiled and isinstance(model, str | os.PathLike):
            paths[id(found)] = found, Path(model).absolute()
        return found

    @wraps(compile_model)
    def compile_watched(
        self: Any, model: Any, device_name: Any = None, config: Any = None, **more: Any
    ) -> Any:
        settings = choose_threads(request, device_name)
        settings |= (config or {}) | ({"PERF_COUNT": True} if request.is_profiled else {})
        compiled = compile_model(self, model, device_name, settings, **more)
        if request.is_profiled:
            is_path = isinstance(model, str | os.PathLike)
            source = model if is_path else paths.get(id(model), (None, id(model)))[1]
            setattr(compiled, MARK, watched := watcher.add("openvino", source))
            if watched.session is None:
                _describe(watched, compiled)
        return compiled

    core.read_model, core.compile_model = read_watched, compile_watched
    if request.is_profiled:
        _time_requests(watcher)


def _describe(model: Watched, compiled: Any) -> None:
    model.session = compiled
    model.finish = lambda: write_profile(compiled, model.wall_us, model.cold_us, model.folder)
    device = ", ".join(map(str, compiled.get_property("EXECUTION_DEVICES")))
    model.used.facts = {"Device": device, "OpenVINO": VERSION}
    model.used.on_cpu = device == "CPU"
    if "INFERENCE_NUM_THREADS" in compiled.get_property("SUPPORTED_PROPERTIES"):
        model.used.threads = compiled.get_property("INFERENCE_NUM_THREADS") or None


def _time_requests(watcher: Watcher) -> None:
    """A compiled model's own call goes through a request too. Those of a queue are not seen."""
    kind, create = openvino.InferRequest, openvino.CompiledModel.create_infer_request
    infer, start_async, wait = kind.infer, kind.start_async, kind.wait

    def create_watched(self: Any) -> Any:
        setattr(inference := create(self), MARK, getattr(self, MARK, None))
        return inference

    def end(self: Any) -> None:
        model, start = getattr(self, MARK, None), vars(self).pop(_START, None)
        if model and start is not None:
            watcher.note_call(model, start)
            if len(model.wall_us) == 1:
                model.cold_us = read_layer_times(self)

    def infer_timed(self: Any, *arguments: Any, **keywords: Any) -> Any:
        setattr(self, _START, watcher.read_clock())
        outputs = infer(self, *arguments, **keywords)
        end(self)
        return outputs

    def start_timed(self: Any, *arguments: Any, **keywords: Any) -> None:
        setattr(self, _START, watcher.read_clock())
        start_async(self, *arguments, **keywords)

    def wait_timed(self: Any) -> None:
        wait(self)
        end(self)

    openvino.CompiledModel.create_infer_request = create_watched
    kind.infer, kind.start_async, kind.wait = infer_timed, start_timed, wait_timed
