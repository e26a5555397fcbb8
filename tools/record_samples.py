"""Records the real ONNX Runtime samples with perfsite record: python tools/record_samples.py inputs/"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import onnxruntime
from onnxruntime.quantization import quantize_dynamic
from sample_model import encoder

_OPTIONS = ("--shape", "tokens=1x128", "--threads", "1", "--iterations", "25")


def main(folder: Path) -> None:
    shutil.rmtree(folder / "encoder", ignore_errors=True)
    with TemporaryDirectory() as scratch:
        models = {name: Path(scratch, f"{name}.onnx") for name in ("before", "after", "int8")}
        onnx.save(encoder(), models["before"])
        onnx.save(encoder(widened=1), models["after"])
        quantize_dynamic(models["before"], models["int8"], op_types_to_quantize=["MatMul"])
        for name, model in models.items():
            command = [sys.executable, "-m", "perfsite", "record", str(model), *_OPTIONS]
            subprocess.run([*command, "-o", str(folder / "encoder" / name)], check=True)
    (folder / "encoder/README.md").write_text(
        "A three-layer transformer encoder with random weights, made by `tools/record_samples.py`.\n"
        "In `after`, the feed-forward part of layer 1 is half as wide again; `int8` is `before`, quantised.\n"
        f"These are real recordings, from ONNX Runtime {onnxruntime.__version__} on one CPU thread.\n"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
