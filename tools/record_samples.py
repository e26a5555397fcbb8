"""Records the real ONNX Runtime samples: python tools/record_samples.py inputs/"""

import gzip
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from onnxruntime.quantization import quantize_dynamic
from sample_model import VOCABULARY, encoder


def record(model: Path, lengths: list[int], target: Path) -> None:
    options = onnxruntime.SessionOptions()
    options.enable_profiling = True
    options.intra_op_num_threads = 1
    options.profile_file_prefix = str(model.with_suffix(""))
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    random = np.random.default_rng(0)
    for length in lengths:
        session.run(None, {"tokens": random.integers(VOCABULARY, size=(1, length))})
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(gzip.compress(Path(session.end_profiling()).read_bytes(), mtime=0))


def copy_without_weights(model: Path, target: Path) -> None:
    """The weights go to an external file, which is not kept."""
    light = model.with_suffix(".light")
    onnx.save(
        onnx.load(model),
        light,
        "protobuf",
        save_as_external_data=True,
        location=f"{model.stem}.bin",
    )
    target.write_bytes(light.read_bytes())


def main(folder: Path) -> None:
    with TemporaryDirectory() as scratch:
        fp32, int8 = Path(scratch, "fp32.onnx"), Path(scratch, "int8.onnx")
        onnx.save(encoder(), fp32)
        quantize_dynamic(fp32, int8, op_types_to_quantize=["MatMul"])
        record(fp32, [128] * 40, folder / "encoder/fp32/profile.json.gz")
        record(int8, [128] * 40, folder / "encoder/int8/profile.json.gz")
        record(fp32, [32, 256] * 15, folder / "encoder/two-lengths/profile.json.gz")
        copy_without_weights(fp32, folder / "encoder/model.onnx")
        copy_without_weights(int8, folder / "encoder/int8/model.onnx")
    (folder / "encoder/README.md").write_text(
        "A three-layer transformer encoder with random weights, made by `tools/record_samples.py`.\n"
        f"These are real recordings, from ONNX Runtime {onnxruntime.__version__} on one CPU thread.\n"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
