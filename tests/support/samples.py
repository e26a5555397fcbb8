"""One small synthetic file of every text format."""

import json

from support import gpu
from support.ort import Profile, floats, gpu_line, node
from support.tensorrt import chain, layers_text, log_text, profile_text, summary_line, times_text


def samples(a="a", b="b"):
    """`a` and `b` go wherever a format has a name."""
    loop = node(
        "loop",
        4,
        "Loop",
        body=[node(b, 9, provider="CUDA", inputs=floats(2), kernels=[(a, 5)])] * 2,
    )
    cell = '"' + a.replace('"', '""') + '"'
    spans = [
        {"name": name, "ph": "X", "ts": 0, "dur": 5, "pid": "e Engine Execution"} for name in (a, b)
    ]
    trace = gpu.stepped([[(a, 30), (b, 5)]] * 3, deviceProperties=[{"id": 0, "name": b}])
    trace.add("python_function", f"nn.Module: {a}_0", 0, 9).step(b, 0.25, 1)
    return {
        "ort-profile": Profile().runs(3, node(a, 5, inputs=floats(2)), loop).text(),
        "webgpu-console": (gpu_line(f"1|Conv|{a}|Conv2D", 9000) + gpu_line(f"2|Relu|{b}|Relu", 400))
        * 3,
        "webgpu-timestamps": json.dumps([{"name": name, "time": 5} for name in (a, b, a, b)]),
        "trt-layers": layers_text(chain(a, b, "c")),
        "trt-profile": profile_text([(json.dumps(a)[1:-1], 1), (json.dumps(b)[1:-1], 2)]),
        "trt-times": times_text([1, 2, 3]),
        "torch-trt-trace": json.dumps(spans),
        "trex-metadata": '{"performance_summary": {"Throughput": 9.0, "GPU Compute Time": [1, 9, 3, 2, 4]}}',
        "trtexec-log": log_text(
            f"[I] Selected Device: {b}",
            "[I] Throughput: 5 qps",
            summary_line("GPU Compute Time", 2),
            "[I] Input binding for x with dimensions 1x2",
            "[I] === Profile (200 iterations ) ===",
            "[I] Time(ms) Avg.(ms) Time(%) Layer",
            f"[I] 2.00 1.00 100.0 {a}",
            "[I] 2.00 1.00 100.0 Total",
        ),
        "kineto": trace.text(),
        "timeline": gpu.timeline([a, b, a], [a], name=b),
        "nsys-trace": gpu.TRACE_CSV.replace("relu_kernel", cell),
        "nsys-summary": gpu.SUMMARY_CSV.replace("relu_kernel", cell),
        "op-counts": f"op_type,dur,count\nConv,900.5,10\n{cell},100,5\n",
    }


SAMPLES = samples()
JSON = [kind for kind, text in SAMPLES.items() if text[0] in "[{"]
TABLES = ["nsys-trace", "nsys-summary", "op-counts"]
