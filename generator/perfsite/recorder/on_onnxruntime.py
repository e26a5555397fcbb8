"""Runs a model under ONNX Runtime."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from perfsite.recorder import (
    CUT_PROFILE,
    RecordError,
    Request,
    Runs,
    Used,
    feeds,
    generation,
    results,
)
from perfsite.recorder.binding import Binding, to_array
from perfsite.recorder.model import ModelRunner
from perfsite.recorder.results import Tensors
from perfsite.recorder.runner import brief

_LED_STEPS = 8  # of generation whose logits are kept; the second already reads the cache
_LEVELS = {
    "none": "ORT_DISABLE_ALL",
    "basic": "ORT_ENABLE_BASIC",
    "extended": "ORT_ENABLE_EXTENDED",
    "all": "ORT_ENABLE_ALL",
}


class OnnxRuntimeRunner(ModelRunner):
    def load(self) -> None:
        request = self.request
        self._binding = Binding(_session(request, _options(request)))
        self.loaded.on_cpu = self._binding.session.get_providers() == ["CPUExecutionProvider"]
        self.loaded.facts = {
            "ONNX Runtime": onnxruntime.__version__,
            "Graph optimisation": request.optimization,
        }
        if not self.loaded.on_cpu:
            self.loaded.facts["Outputs end on"] = self._binding.device
        self._loop, self._has_results = None, False
        if request.generate:
            outputs = self._binding.output_names
            self._loop = generation.Loop(self.values, outputs, request.generate, request.prompts)

    def prepare(self) -> None:
        if self._loop and self._has_results:
            self._loop.advance(self._binding.list_results(), to_array)
        self._binding.prepare(self.values)

    def infer(self) -> None:
        self._binding.run()
        self._has_results = True

    def compute(self, values: Tensors) -> Tensors:
        if self._loop:
            steps = self._generate(values, min(_LED_STEPS, self.request.generate), is_led=True)
            return {"logits": np.concatenate(list(steps), axis=1)}
        return _compute(self._binding, values)

    def list_tokens(self, sample: int) -> list[list[int]]:
        """Gives each step's tokens, in greedy generation from one sample."""
        steps = self._generate(feeds.make(self.request, sample).values, self.request.generate)
        return [logits.argmax(axis=-1).ravel().tolist() for logits in steps]

    def _generate(
        self, values: Tensors, count: int, is_led: bool = False
    ) -> Iterator[NDArray[Any]]:
        loop = generation.Loop(values, self._binding.output_names, count)
        for _ in range(count):
            self._binding.prepare(values)
            self._binding.run()
            yield loop.advance(self._binding.list_results(), to_array, is_led).copy()
            self.report_progress()

    def compute_within(self, names: list[str], patch: bytes) -> Tensors:
        if self._loop:
            self._loop.restart()
        vars(self).pop("_binding", None)  # a large model may not fit in memory twice
        model, options = Path(self.request.model), _options(self.request)
        folder = str(model.parent)
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", folder
        )
        return _compute(
            Binding(_session(self.request, options, model.read_bytes() + patch)), self.values
        )

    def run(self, count: int) -> Runs:
        if self._loop:
            self._loop.restart()
            self._has_results = False
        return super().run(count)

    def start_profile(self, save_graph: bool) -> None:
        if self._loop:
            self._loop.restart()  # its cache is in the old session's memory
        del self._binding  # a large model may not fit in memory twice
        options, folder = _options(self.request), Path(self.request.folder)
        if save_graph:
            load = partial(_session, self.request, options)
            self.loaded.remarks += save_optimized(load, options, folder)
        self.report_progress()
        options = _options(self.request)
        options.enable_profiling, options.profile_file_prefix = True, str(folder / "raw")
        self._binding = Binding(_session(self.request, options))
        self.wall_us, self.is_profiling = [], True

    def end_profile(self) -> list[Used]:
        keep_profile(self._binding.session, Path(self.request.folder), len(self.wall_us))
        return []


def _compute(binding: Binding, values: Tensors) -> Tensors:
    binding.prepare(values)
    binding.run()
    found: Tensors = {}
    for item, own in zip(binding.session.get_outputs(), binding.list_results(), strict=True):
        found |= results.flatten(
            item.name, to_array(own) if item.type.startswith("tensor(") else own
        )
    return found


def keep_profile(session: Any, folder: Path, runs: int) -> None:
    check_profile(profile := Path(session.end_profiling()), runs)
    profile.rename(folder / "profile.json")


def check_profile(profile: Path, runs: int) -> None:
    """Raises unless it is whole. ONNX Runtime says nothing if it cannot write or keep its events."""
    held, line = 0, b""
    with suppress(FileNotFoundError), profile.open("rb") as stream:
        for line in stream:
            held += b'"model_run"' in line
    if line.strip() != b"]":
        raise RecordError(CUT_PROFILE)
    if held < runs:
        raise RecordError(
            f"Its profile holds {held:,} of {runs:,} runs, since ONNX Runtime keeps only a million "
            "events. Lower --iterations, or the tokens and prompts of --generate."
        )


def _options(request: Request) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # errors come back as exceptions
    options.graph_optimization_level = getattr(
        onnxruntime.GraphOptimizationLevel, _LEVELS[request.optimization]
    )
    return set_threads(options, request)


def set_threads(options: Any, request: Request) -> Any:
    """Gives the options back. A number that they already have stays."""
    options.intra_op_num_threads = options.intra_op_num_threads or request.threads or 0
    if request.others:  # or the pool spins on after a run, on another side's core
        options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def name_providers(given: list[str]) -> list[str]:
    """Spells each as ONNX Runtime does, such as CUDAExecutionProvider for cuda."""
    available = {
        name.lower().removesuffix("executionprovider"): name
        for name in onnxruntime.get_available_providers()
    }
    providers = []
    for name in given:
        if (key := name.lower().removesuffix("executionprovider")) not in available:
            raise RecordError(
                f"--provider {name}: this ONNX Runtime has only {', '.join(available.values())}."
            )
        providers.append(available[key])
    return providers


def _session(request: Request, options: Any, content: bytes | None = None) -> Any:
    """ONNX Runtime would fall back to the CPU in silence, and the figures would be the CPU's."""
    providers = name_providers(request.providers)
    session = onnxruntime.InferenceSession(content or request.model, options, providers)
    if missing := [name for name in providers if name not in session.get_providers()]:
        raise RecordError(f"{missing[0]} could not be started. Check its drivers and libraries.")
    session.disable_fallback()
    return session


def save_optimized(load: Callable[[], object], options: Any, folder: Path) -> list[str]:
    """Has `load`, which makes a session with these options, save its graph. Gives any remark."""
    options.optimized_model_filepath = str(path := folder / "optimized.onnx")
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", "weights"
    )
    try:
        load()
    except Exception as error:  # a provider that compiles subgraphs cannot save them
        path.unlink(missing_ok=True)
        return [f"The optimised graph could not be saved ({brief(error)})."]
    finally:
        options.optimized_model_filepath = ""
        (folder / "weights").unlink(missing_ok=True)  # the profile may need the space
    return []
