"""What running an ONNX model takes under any runtime: its feeds, and the tensors that come out."""

import zlib
from abc import abstractmethod
from collections.abc import Callable

from perfsite.recorder import (
    Answer,
    RecordError,
    Request,
    Summed,
    feeds,
    generation,
    results,
    sketch,
)
from perfsite.recorder.results import Tensors
from perfsite.recorder.runner import Runner, brief


class ModelRunner(Runner):
    def __init__(self, request: Request, report_progress: Callable[[], None]) -> None:
        super().__init__(request, report_progress)
        timed = feeds.make(request)
        self.values, self.loaded = timed.values, timed.loaded

    @abstractmethod
    def compute(self, values: Tensors) -> Tensors:
        """Gives the outputs for any inputs. bfloat16 becomes float32."""

    @abstractmethod
    def compute_within(self, names: list[str], patch: bytes) -> Tensors:
        """Loads it anew with these tensors as outputs, as appending `patch` to its file would make them."""

    def explain(self, error: BaseException) -> str:
        return f"It fails on its inputs ({brief(error)}). Set them with --shape or --input."

    def answer(self, sample: int) -> Answer:
        """A language model's cache is left out: it is large, and shows in the logits."""
        own = feeds.make(self.request, sample)
        try:
            outputs = self.compute(own.values)
        except Exception as error:
            files = ", ".join(str(path) for _, path in feeds.pick_samples(self.request)[sample])
            raise RecordError(f"It fails on the sample {files} ({brief(error)}).") from error
        if generation.is_language_model(self.request.signature.inputs):
            outputs = {name: own for name, own in outputs.items() if not generation.is_cache(name)}
        return results.pack(own.key, outputs)

    def sketch_within(self, labels: dict[str, str], patch: str) -> dict[str, Summed]:
        """Sketches some floating-point tensors. Each has a label, which its counterpart shares."""
        tensors = self.compute_within(list(labels), bytes.fromhex(patch))
        return {
            label: sketch.add_up(tensors[name], zlib.crc32(label.encode()))
            for name, label in labels.items()
            if name in tensors and tensors[name].dtype.kind == "f"
        }
