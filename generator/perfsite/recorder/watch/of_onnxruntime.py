"""Profiles the ONNX Runtime sessions that a function's file creates."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any

import onnxruntime

from perfsite.recorder.on_onnxruntime import keep_profile, save_optimized, set_threads
from perfsite.recorder.watch import MARK, Watcher

_RUNS = ("run", "run_with_iobinding", "run_with_ort_values")


def watch(watcher: Watcher) -> None:
    """With profiling off it sets only the threads, and leaves every run as it is."""
    kind, request = onnxruntime.InferenceSession, watcher.request
    create = kind.__init__

    @wraps(create)
    def create_watched(
        self: Any, path_or_bytes: Any, sess_options: Any = None, *rest: Any, **more: Any
    ) -> None:
        options = set_threads(sess_options or onnxruntime.SessionOptions(), request)
        load = partial(create, self, path_or_bytes, options, *rest, **more)
        if not request.is_profiled:
            load()
            return
        setattr(self, MARK, model := watcher.add("onnxruntime", path_or_bytes))
        if model.session is not None:
            load()
            return
        if request.saves_graphs and not options.optimized_model_filepath:  # or it saves its own
            save_optimized(load, options, model.folder)
        _load_profiled(load, options, model.folder)
        # At its limit of events, the runs before it are enough.
        model.session, model.finish = self, partial(keep_profile, self, model.folder, runs=0)
        model.used.threads = options.intra_op_num_threads or None
        model.used.on_cpu = self.get_providers() == ["CPUExecutionProvider"]
        model.used.facts = {"ONNX Runtime": onnxruntime.__version__}

    kind.__init__ = create_watched
    for name in _RUNS if request.is_profiled else ():
        setattr(kind, name, _time(getattr(kind, name), watcher))


def _load_profiled(load: Callable[[], None], options: Any, folder: Path) -> None:
    """The file may use its options for another session, so they are put back."""
    before = options.enable_profiling, options.profile_file_prefix
    options.enable_profiling, options.profile_file_prefix = True, str(folder / "raw")
    try:
        load()
    finally:
        options.enable_profiling, options.profile_file_prefix = before


def _time(run: Callable[..., Any], watcher: Watcher) -> Callable[..., Any]:
    @wraps(run)
    def run_timed(self: Any, *arguments: Any, **keywords: Any) -> Any:
        start = watcher.read_clock()
        outputs = run(self, *arguments, **keywords)
        if model := getattr(self, MARK, None):
            watcher.note_call(model, start)
        return outputs

    return run_timed
