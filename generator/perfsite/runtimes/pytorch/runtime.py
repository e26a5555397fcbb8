"""PyTorch's profiler: its format and its advice on precision."""

from perfsite.analysis.rules.precision import Lowering, make_rules
from perfsite.domain import Role
from perfsite.plugin import Reader, Runtime
from perfsite.runtimes.declaration import NearMiss
from perfsite.runtimes.pytorch import ID, kineto, traits

_INT8 = """\
from torchao import quantization as q  # pip install torchao

q.quantize_(model, q.Int8DynamicActivationInt8WeightConfig())
model = torch.compile(model)  # without this, small inputs get slower"""

_RULES = make_rules(
    Lowering(
        ("fp32",),
        "int8",
        lambda doc, item: not doc.has_gpu_times and item.name.endswith("aten::linear"),
        "Quantise the linear layers' weights to int8, which needs no calibration.",
        _INT8,
    ),
    Lowering(
        ("fp32", "tf32"),
        "fp16",
        lambda doc, _: doc.has_gpu_times,
        "Run them in fp16, or in bf16 if values overflow.",
        'with torch.autocast("cuda", dtype=torch.float16):\n    outputs = model(*inputs)',
    ),
)

RUNTIME = Runtime(
    ID,
    traits.ON_GPU,
    readers=(Reader.of(kineto, "kineto", "PyTorch trace", Role.KERNELS),),
    rules=_RULES,
    near_misses=(
        NearMiss(
            rb'"pid"\s*:\s*"(CPU|CUDA) functions"',
            "It is from torch.autograd.profiler, which names no kernels. Record it with torch.profiler.",
        ),
        NearMiss(rb'"traceEvents"', "It is a Chrome trace, but not from PyTorch or ONNX Runtime."),
    ),
)
