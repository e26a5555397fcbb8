"""perfsite lint: the findings of one model."""

from collections.abc import Sequence
from pathlib import Path

from perfsite.pipeline import loading
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.schema import Model


def run(model: Path, recordings: Sequence[Path]) -> Model:
    """With recordings, the findings are ranked by the time of the one that ran this model."""
    if model.is_dir():
        raise PerfsiteError(f"{model}: it is a folder. Name one ONNX model.")
    data = loading.read_plainly([model])
    if not data.index.models:
        raise PerfsiteError(f"{model}: it is not an ONNX model.")
    entry = data.index.models[0]
    if recordings:
        digest = data.index.inputs[0].sha256
        data = loading.read_plainly([model, *recordings])
        paths = {item.path for item in data.index.inputs if item.sha256 == digest}
        found = next((e for e in data.index.models if e.id in paths and e.recording), None)
        if found is None:
            raise PerfsiteError(
                f"{recordings[0]}: it is no recording of {model}; their nodes or shapes differ."
            )
        entry = found
    return data.documents[entry.data].decode(Model)
