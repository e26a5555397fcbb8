"""Writes the synthetic TensorRT sample: python tools/synthetic_engine.py FOLDER

The files have the form that trtexec writes. The engine does not exist and the times are made up.
"""

import json
import math
import random
import sys
from pathlib import Path
from typing import Any

FORMATS = {
    "fp32": "Row major linear FP32",
    "fp16": "Channel major FP16 format where channel % 8 == 0",
    "int8": "Thirty-two wide channel vectorized row major Int8 format",
}
Json = dict[str, Any]


class Engine:
    def __init__(self) -> None:
        self.layers: list[Json] = []
        self.times_ms: list[float] = []

    def add(
        self,
        sources: list[str],
        kind: str,
        inputs: list[Json],
        output: Json,
        macs: int = 0,
        **fields: Any,
    ) -> Json:
        output = {"Name": f"{sources[-1]}_output_0", **output}
        metadata = "\x1e".join(f"[ONNX Layer: {source}]" for source in sources)
        self.layers.append({
            "Name": " + ".join(sources), "LayerType": kind, "Inputs": inputs, "Outputs": [output],
            "StreamId": 0, "Metadata": metadata, **fields,
        })  # fmt: skip
        moved = sum(math.prod(tensor["Dimensions"]) for tensor in (*inputs, output))
        self.times_ms.append(round(0.004 + moved / 5e8 + macs / 9e10, 6))
        return output

    def quantize(self, scope: str, x: Json) -> Json:
        return self.add(
            [f"{scope}/QuantizeLinear"],
            "Reformat",
            [x],
            tensor(x["Dimensions"], "int8"),
            Origin="QDQ",
        )

    def conv(self, scope: str, inputs: list[Json], maps: int, dtype: str, stride: int = 1) -> Json:
        batch, channels, height, width = inputs[0]["Dimensions"]
        dims = [batch, maps, height // stride, width // stride]
        fused = ["Conv", *["Add"] * (len(inputs) - 1), "Relu"]
        return self.add(
            [f"{scope}/{op}" for op in fused], "CaskConvolution", inputs, tensor(dims, dtype),
            math.prod(dims) * channels * 9, ParameterType="Convolution", Kernel=[3, 3], OutMaps=maps,
            Stride=[stride] * 2, Groups=1, Weights={"Type": "Int8", "Count": maps * channels * 9},
            TacticName="sm80_xmma_fprop_implicit_gemm_interleaved_i8i8_i8i32_f32_tensor16x8x32",
        )  # fmt: skip


def tensor(dims: list[int], dtype: str) -> Json:
    return {"Location": "Device", "Dimensions": dims, "Format/Datatype": FORMATS[dtype]}


def residual_network(layers: int) -> Engine:
    """About that many layers. Its residual additions are left unquantised, a common mistake."""
    engine = Engine()
    x = engine.quantize("/stem", {"Name": "image", **tensor([16, 3, 128, 128], "fp32")})
    x = engine.conv("/stem", [x], 32, "fp16", stride=2)
    blocks = max(1, round((layers - 9) / 9))
    for stage, maps in enumerate((64, 128, 256)):
        x = engine.conv(
            f"/stage.{stage}/down", [engine.quantize(f"/stage.{stage}/down", x)], maps, "fp16", 2
        )
        for block in range(blocks):
            scope = f"/stage.{stage}/block.{block}"
            inner = engine.conv(f"{scope}/conv1", [engine.quantize(scope, x)], maps, "int8")
            x = engine.conv(f"{scope}/conv2", [inner, x], maps, "fp16")
    pooled = {"Name": "features", **tensor([16, 256, 1, 1], "fp16")}
    engine.add(["/head/GlobalAveragePool"], "CaskPooling", [x], pooled, ParameterType="Pooling")
    return engine


def write(engine: Engine, folder: Path, queries: int = 200) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rows: list[Json] = [{"count": queries}]
    rows += [
        {"name": layer["Name"], "timeMs": round(ms * queries, 4), "averageMs": ms, "medianMs": ms}
        for layer, ms in zip(engine.layers, engine.times_ms, strict=True)
    ]
    noise, now, times = random.Random(0), 200.0, []
    for _ in range(queries):
        ms = round(0.85 * sum(engine.times_ms) * noise.gauss(1, 0.006), 6)
        times.append(
            {
                "startComputeMs": round(now, 3),
                "h2dMs": 0.13,
                "computeMs": ms,
                "d2hMs": 0.004,
                "latencyMs": round(ms + 0.134, 6),
            }
        )
        now += ms

    def lines(items: list[Json]) -> str:
        return "[\n" + ",\n".join(map(json.dumps, items)) + "\n]"

    (folder / "layers.json").write_text(
        f'{{"Layers": {lines(engine.layers)},\n"Bindings": ["image", "features"]}}\n'
    )
    (folder / "profile.json").write_text(lines(rows) + "\n")
    (folder / "times.json").write_text(lines(times) + "\n")


if __name__ == "__main__":
    write(residual_network(27), Path(sys.argv[1]))
    Path(sys.argv[1], "README.md").write_text(
        "**Synthetic.** `tools/synthetic_engine.py` wrote these files in trtexec's formats. "
        "The engine does not exist, and its times and the device's peaks are made up.\n"
    )
