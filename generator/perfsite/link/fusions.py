"""What each fused op can be made of. It stands in where no optimised graph shows it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Fusion:
    core: frozenset[str]  # it has exactly one of these
    before: frozenset[str]  # what it can absorb on the way in: an op, or op>reader
    after: frozenset[str]  # and on the way out

    def takes(self, op: str | None, reader: str | None) -> bool:
        return op in self.before or f"{op}>{reader}" in self.before

    def holds(self, op: str) -> bool:
        return any(op in part.split(">") for part in (*self.before, *self.after))


_ACTIVATIONS = "Relu Clip LeakyRelu Sigmoid Tanh HardSigmoid HardSwish Elu Selu Softplus"
# A normalisation is made of common ops, so each is tied to the op that must read it.
_NORM = (
    "Mul>Add Div>Mul Cast>Mul Div>Cast Sub>Div Sqrt>Div Add>Sqrt ReduceMean>Add Pow>ReduceMean "
    "Sub>Pow Cast>Pow Sub>Cast ReduceMean>Sub"
)
_SKIP = f"{_NORM} Add>Sub Add>Pow Add>LayerNormalization Add>Add"
_SCALED = "Div Mul Add Cast Reciprocal"
_HEADS = "MatMul Add Reshape Transpose Div Mul Where Cast Split"
# Runtime ops; core; before; after.
_TABLE = (
    ("Conv FusedConv NhwcFusedConv", "Conv", "Pad", f"BatchNormalization Mul Add Sum {_ACTIVATIONS}"),
    ("Gemm", "Gemm MatMul", "Transpose", "Add Sum BatchNormalization"),
    ("FusedGemm", "Gemm MatMul", "Transpose", f"Add Sum {_ACTIVATIONS}"),
    ("FusedMatMul", "MatMul", "Transpose Mul Div", "Mul Div"),
    ("MatMulIntegerToFloat", "MatMulInteger", "Mul", "Cast Mul Add"),
    ("DynamicQuantizeMatMul", "MatMulInteger", "DynamicQuantizeLinear Mul", "Cast Mul Add"),
    ("MatMulNBits", "MatMul MatMulNBits", "", "Add"),
    ("Gelu", "Erf", "Div Mul", "Add Mul"),
    ("BiasGelu", "Erf Gelu", "Div Mul Add", "Add Mul"),
    ("FastGelu", "Tanh Erf Gelu", "Pow Mul Add Div", "Add Mul"),
    ("QuickGelu", "Sigmoid", "Mul", "Mul"),
    ("LayerNormalization SimplifiedLayerNormalization", "Sqrt", _NORM, _SCALED),
    ("SkipLayerNormalization SkipSimplifiedLayerNormalization", "Sqrt LayerNormalization", _SKIP, _SCALED),
    ("EmbedLayerNormalization", "Sqrt LayerNormalization", f"{_SKIP} Gather>Add", _SCALED),
    ("Attention MultiHeadAttention", "Softmax", _HEADS, "MatMul Transpose Reshape Cast"),
    ("BiasSoftmax", "Softmax", "Add", ""),
    ("BiasDropout", "Dropout", "Add", "Add"),
    ("MaxPool AveragePool", "MaxPool AveragePool", "Pad", ""),
)  # fmt: skip
_FUSIONS = {
    op: Fusion(*(frozenset(part.split()) for part in parts))
    for ops, *parts in _TABLE
    for op in ops.split()
}


def of(op: str | None) -> Fusion | None:
    if op and op.startswith(("QLinear", "QGemm")):
        core = frozenset({op.removeprefix("QLinear").removeprefix("Q")})
        return Fusion(
            core, frozenset({"DequantizeLinear"}), frozenset({"QuantizeLinear", "Relu", "Clip"})
        )
    return _FUSIONS.get(op or "")
