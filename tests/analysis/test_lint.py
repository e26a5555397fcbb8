"""Each lint rule fires, and a near miss does not."""

import numpy as np
import pytest

from support.data import rules
from support.models import model

SIGNATURE = "(float[4, 4] x, float[4, 4] v) => (float[4, 4] y)"
NORM = "m = ReduceMean(x) d = Sub(x, m) p = Pow(d, s) r = ReduceMean(p) "
NORM += "e = Add(r, s) q = Sqrt(e) y = Div(d, q)"
QDQ = "q = QuantizeLinear(x, s) d = DequantizeLinear(q, s)"
CUBE = "p = Pow(x, s) c = Mul(p, s) a = Add(x, c) m = Mul(a, s) "
CUBE += "t = Tanh(m) o = Add(t, s) y = Mul(x, o)"
CASES = [
    ("aten-op", "y = local.ATen(x)", "ATen = Relu(x) y = Relu(ATen)", "y"),
    ("python-op", "y = local.PythonOp(x)", "y = local.Python(x)", "y"),
    ("memcpy-op", "y = MemcpyToHost(x)", "y = Identity(x)", "y"),
    ("cast-op", "y = Cast<to=1>(x)", "y = CastLike(x, v)", "y"),
    (
        "bias-dropout-fusion",
        "a = Add(x, v) y = Dropout(a, s)",
        "a = Add(s, s) y = Dropout(x, a)",
        "y",
    ),
    ("bias-softmax-fusion", "a = Add(x, v) y = Softmax(a)", "a = Softmax(x) y = Add(a, v)", "y"),
    (
        "cast-round-trip",
        "a = Cast<to=10>(x) y = Cast<to=1>(a)",
        "a = Cast<to=7>(x) y = Cast<to=1>(a)",
        "ay",
    ),
    (
        "cancelling-transposes",
        "a = Transpose<perm=[1,2,0]>(x) y = Transpose<perm=[2,0,1]>(a)",
        "a = Transpose<perm=[1,2,0]>(x) y = Transpose<perm=[1,2,0]>(a)",
        "ay",
    ),
    (
        "cancelling-transposes",
        "a = Transpose(x) y = Transpose<perm=[1,0]>(a)",
        "a = Transpose(x) y = Transpose<perm=[0,1]>(a)",
        "ay",
    ),
    (
        "idle-qdq",
        f"{QDQ} y = MatMul(d, w)",
        f"{QDQ} k = QuantizeLinear(w, s) e = DequantizeLinear(k, s) y = MatMul(d, e)",
        "qd",
    ),
    (
        "float64",
        "a = Cast<to=11>(x) y = Cast<to=1>(a)",
        "a = Cast<to=10>(x) y = Cast<to=1>(a)",
        "ay",
    ),
    (
        "dead-nodes",
        "a = Neg(x) b = Neg(a) y = Relu(x)",
        "a = Neg(x) y = If(s) <then_branch = t () => (z) { z = Neg(a) }>",
        "ab",
    ),
    (
        "shape-arithmetic",
        "a = Shape(x) b = Abs(a) y = Reshape(v, b)",
        "a = Abs(w) y = Add(v, a)",
        "ab",
    ),
    ("decomposed-layernorm", NORM, NORM.replace("Sub", "Add"), "mdpreqy"),
    (
        "decomposed-gelu",
        "d = Div(x, s) e = Erf(d) a = Add(e, s) y = Mul(x, a)",
        "d = Div(x, s) y = Erf(d)",
        "deay",
    ),
    ("decomposed-gelu", CUBE, CUBE.replace("Pow(x, s)", "Neg(x)"), "camtoy"),
    (
        "decomposed-attention",
        "a = MatMul(x, v) b = Div(a, s) c = Softmax(b) y = MatMul(c, v)",
        "a = MatMul(x, w) b = Div(a, s) c = Softmax(b) y = MatMul(c, v)",
        "acy",
    ),
]


@pytest.mark.parametrize(("rule", "hit", "miss", "flagged"), CASES, ids=[case[0] for case in CASES])
def test_rule(doc, rule, hit, miss, flagged):
    def lint(body):
        return rules(doc(model(SIGNATURE, body, s=np.float32(2), w=(4, 4))))

    assert lint(hit)[rule]["nodes"] == list(flagged)
    assert rule not in lint(miss)


def test_subgraphs_and_functions_are_checked(doc):
    function = (
        '<domain: "local", opset_import: ["" : 19]> F (a) => (b) { [deep] b = Cast<to=1>(a) }'
    )
    body = "f = local.F(x) y = If(f) <then_branch = t () => (z) { [inner] z = Cast<to=1>(x) }>"
    assert rules(doc(model(SIGNATURE, body, function)))["cast-op"]["nodes"] == ["deep", "inner"]
