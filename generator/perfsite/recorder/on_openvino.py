"""Runs a model under OpenVINO, with the settings that it chooses for latency."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from perfsite.recorder import CUT_PROFILE, RecordError, Request, Used, bfloat16, sketch
from perfsite.recorder.model import ModelRunner
from perfsite.recorder.results import Tensors
from perfsite.recorder.runner import write_event

# Importing OpenVINO would report that to its makers, if it found this package.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino  # noqa: E402

VERSION = openvino.get_version().partition("-")[0]


class OpenVinoRunner(ModelRunner):
    def __init__(self, request: Request, report_progress: Callable[[], None]) -> None:
        super().__init__(request, report_progress)
        if request.optimization != "all" or request.providers[1:]:
            raise RecordError("OpenVINO takes no --optimization, and one --provider: its device.")
        self._core, self._device = openvino.Core(), request.providers[0].upper()
        devices = self._core.available_devices
        if self._device.partition(".")[0] not in {name.partition(".")[0] for name in devices}:
            raise RecordError(
                f"--provider {self._device}: this OpenVINO has only {', '.join(devices)}."
            )
        self.loaded.on_cpu = self._device == "CPU"
        self.loaded.facts = {"OpenVINO": VERSION, "Device": self._device}
        self._for_any_shape: Any = None
        self._has_run, self._cold_us = False, dict[str, float]()  # with the profiler on

    def load(self) -> None:
        self._model = self._core.read_model(self.request.model)
        used = {name for item in self._model.inputs for name in item.names}  # it drops unread ones
        self.values = {name: value for name, value in self.values.items() if name in used}
        self._model.reshape(
            {name: openvino.PartialShape(list(value.shape)) for name, value in self.values.items()}
        )
        self._inference = self._compile(self._model)

    def _compile(self, model: Any, is_profiled: bool = False) -> Any:
        settings = choose_threads(self.request, self._device)
        settings |= {"PERFORMANCE_HINT": "LATENCY", "PERF_COUNT": is_profiled}
        return self._core.compile_model(model, self._device, settings).create_infer_request()

    def prepare(self) -> None:
        if self.is_profiling and self._has_run and not self._cold_us:
            self._cold_us = read_layer_times(self._inference)
        _give(self._inference, self.values)

    def infer(self) -> None:
        self._inference.infer(share_outputs=True)
        self._has_run = self.is_profiling

    def compute(self, values: Tensors) -> Tensors:
        values = {name: values[name] for name in self.values}
        if all(values[name].shape == own.shape for name, own in self.values.items()):
            return _compute(self._inference, values)
        self._for_any_shape = self._for_any_shape or self._compile(self.request.model)
        return _compute(self._for_any_shape, values)

    def compute_within(self, names: list[str], patch: bytes) -> Tensors:
        self._inference, model = None, self._model.clone()
        known = {name for op in model.get_ops() for port in op.outputs() for name in port.names}
        model.add_outputs([name for name in names if name in known])
        return _compute(self._compile(model), self.values, names)

    def read_device_bytes(self) -> int | None:
        if not self._device.startswith("GPU"):
            return None
        return int(sum(self._core.get_property(self._device, "GPU_MEMORY_STATISTICS").values()))

    def start_profile(self, save_graph: bool) -> None:
        self._inference = self._for_any_shape = None  # a large model may not fit in memory twice
        self._inference = self._compile(self._model, is_profiled=True)
        self.wall_us, self.is_profiling = [], True

    def end_profile(self) -> list[Used]:
        compiled = self._inference.get_compiled_model()
        write_profile(compiled, self.wall_us, self._cold_us, Path(self.request.folder))
        return []


def choose_threads(request: Request, device: str | None) -> dict[Any, Any]:
    """The settings for a device's threads."""
    settings: dict[Any, Any] = {}
    if device == "CPU" and request.threads:
        settings["INFERENCE_NUM_THREADS"] = request.threads
    if device == "CPU" and request.others:  # or two sides hold one core
        settings["ENABLE_CPU_PINNING"] = False
    return settings


def read_layer_times(inference: Any) -> dict[str, float]:
    """After the first run these are the cold times, which the averages go on to hold."""
    return {row.node_name: row.real_time.total_seconds() * 1e6 for row in inference.profiling_info}


def write_profile(
    compiled: Any, wall_us: list[float], cold_us: dict[str, float], folder: Path
) -> None:
    """The execution graph holds each layer's average, so it is the profile."""
    openvino.serialize(compiled.get_runtime_model(), path := folder / "graph.xml")
    graph = path.read_text(encoding="utf-8")
    if not graph.rstrip().endswith("</net>"):
        raise RecordError(CUT_PROFILE)
    write_event(folder, "OpenVINO", latency_us=wall_us, cold_us=cold_us, exec_graph=graph)


def _give(inference: Any, values: Tensors) -> None:
    """Python's `infer` would convert and copy the inputs within the run."""
    for name, value in values.items():
        tensor = inference.get_tensor(name)
        if tuple(tensor.shape) != value.shape:
            tensor.shape = openvino.Shape(list(value.shape))
        if tensor.element_type == openvino.Type.bf16:
            tensor.data.view("uint16")[...] = bfloat16.to_bits(value)
        elif tensor.element_type == openvino.Type.string:
            tensor.str_data = value.astype(str)
        else:
            tensor.data[...] = value


def _compute(inference: Any, values: Tensors, wanted: Sequence[str] = ()) -> Tensors:
    """An output can have several names, of which those that are `wanted` count."""
    _give(inference, values)
    inference.infer(share_outputs=True)
    outputs: Tensors = {}
    for port in inference.get_compiled_model().outputs:
        data = inference.get_tensor(port).data
        is_bfloat16 = port.element_type == openvino.Type.bf16
        array = bfloat16.from_bits(data) if is_bfloat16 else sketch.to_numbers(data.copy())
        outputs |= dict.fromkeys(port.names & set(wanted) or [port.any_name], array)
    return outputs
