"""Traces the PyTorch that a function runs. Its outermost modules are the parts."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from perfsite.recorder import CUT_PROFILE, PARTS, RecordError, Request, Used
from perfsite.recorder.watch import PYTORCH, Call

_STEP, _MODULE = "ProfilerStep#", "nn.Module: "
_WRAPPER = ": OptimizedModule_"  # which torch.compile puts around a module


class TorchTrace:
    """One trace of all the profiled requests, with a step for each."""

    def __init__(self) -> None:
        self.torch: Any = sys.modules["torch"]
        self._profile = self.torch.profiler.profile(record_shapes=True, with_stack=True)
        self._profile.start()

    def finish(self, request: Request, requests: Sequence[list[Call]]) -> list[Used]:
        """Adds PyTorch's calls to each request's. Gives nothing if it only passed tensors around."""
        self._profile.stop()
        (folder := Path(request.folder, PARTS, PYTORCH)).mkdir(parents=True)
        self._profile.export_chrome_trace(str(folder / "profile.json"))
        try:
            events = json.loads((folder / "profile.json").read_bytes(), strict=False)["traceEvents"]
        except (OSError, ValueError) as error:
            raise RecordError(CUT_PROFILE) from error
        spans = sorted((own for own in events if own.get("ph") == "X"), key=lambda own: own["ts"])
        steps = [
            s for s in spans if s.get("cat") == "user_annotation" and s["name"].startswith(_STEP)
        ]
        called = [own for own in spans if own["name"].startswith(_MODULE)]
        modules = list(_list_outermost([own for own in called if _WRAPPER not in own["name"]]))
        if not modules and not any(own.folder for calls in requests for own in calls):
            modules = list(_span_operators(spans, steps))
        for step, calls in zip(steps, requests, strict=False):
            for own in modules:
                if 0 <= (start := own["ts"] - step["ts"]) < step["dur"]:
                    name = re.sub(r"_\d+$", "", own["name"].removeprefix(_MODULE))
                    calls.append(Call(name, PYTORCH, start, own["dur"]))
        if not any(own.folder == PYTORCH for calls in requests for own in calls):
            return []
        on_cpu = not any(own.get("cat") == "kernel" for own in spans)
        facts = {"PyTorch": str(self.torch.__version__)}
        return [Used(PYTORCH, None, self.torch.get_num_threads(), on_cpu, facts)]


def mark_step(trace: TorchTrace | None, number: int) -> AbstractContextManager[Any]:
    return trace.torch.profiler.record_function(f"{_STEP}{number}") if trace else nullcontext()


def synchronize(torch: Any) -> bool:
    """Waits for each kind of device that is in use, and says whether there is one."""
    devices = [torch.cuda, *filter(None, [getattr(torch, "xpu", None)])]
    used = [own for own in devices if own.is_initialized()]
    if sys.platform == "darwin" and torch.backends.mps.is_available():
        used.append(torch.mps)
    for own in used:
        own.synchronize()
    return bool(used)


def _list_outermost(spans: Sequence[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    ends: dict[object, float] = {}  # by thread
    for own in spans:
        if own["ts"] >= ends.get(own["tid"], 0):
            ends[own["tid"]] = own["ts"] + own["dur"]
            yield own


def _span_operators(
    spans: Sequence[dict[str, Any]], steps: Sequence[dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    """With no modules, all from a step's first operator to its last is one part."""
    operators = [own for own in spans if own.get("cat") == "cpu_op"]
    for step in steps:
        if held := [own for own in operators if 0 <= own["ts"] - step["ts"] < step["dur"]]:
            end = max(own["ts"] + own["dur"] for own in held)
            yield {"name": "PyTorch", "ts": held[0]["ts"], "dur": end - held[0]["ts"]}
