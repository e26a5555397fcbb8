import numpy as np
import pytest

import perfsite
from support.data import by_id
from support.models import model

IMAGE, TOKENS = "float[2, 4, 8, 8] x", "float[2, 5, 16] x"
BYTES = {"s": np.float32(1), "z": np.uint8(0)}


@pytest.mark.parametrize(
    ("inputs", "body", "weights", "macs"),
    [
        (IMAGE, "y = Conv<group=2>(x, w)", {"w": (6, 2, 3, 3)}, 2 * 6 * 36 * 2 * 9),
        (
            IMAGE,
            'y = com.microsoft.FusedConv<activation="Relu">(x, w)',
            {"w": (6, 4, 1, 1)},
            2 * 6 * 64 * 4,
        ),
        (IMAGE, "y = ConvTranspose<strides=[2,2]>(x, w)", {"w": (4, 3, 2, 2)}, 2 * 4 * 64 * 3 * 4),
        (
            "uint8[1, 4, 8, 8] x",
            "y = QLinearConv(x, s, z, w, s, z, s, z)",
            {"w": np.zeros((6, 4, 1, 1), np.uint8), **BYTES},
            6 * 64 * 4,
        ),
        (TOKENS, "y = MatMul(x, w)", {"w": (16, 7)}, 2 * 5 * 16 * 7),
        ("float[5, 16] x", "y = MatMul(x, w)", {"w": (3, 16, 7)}, 3 * 5 * 16 * 7),
        ("float[16, 5] x", "y = Gemm<transA=1, transB=1>(x, w)", {"w": (7, 16)}, 5 * 16 * 7),
        (
            TOKENS,
            "y = com.microsoft.MatMulNBits<K=16, N=7>(x, w)",
            {"w": (7, 1, 8)},
            2 * 5 * 16 * 7,
        ),
        (TOKENS, 'y = Einsum<equation="...ik,...jk->...ij">(x, x)', {}, 2 * 5 * 5 * 16),
        (
            TOKENS,
            "y = LSTM<hidden_size=3>(x, w, r)",
            {"w": (1, 12, 16), "r": (1, 12, 3)},
            10 * 12 * (16 + 3),
        ),
        (
            TOKENS,
            "y = com.microsoft.Attention(x, w)",
            {"w": (16, 48)},
            10 * 16 * 48 + 2 * 2 * 5 * 5 * 16,
        ),
        (TOKENS, "y = com.microsoft.MultiHeadAttention(x, x, x)", {}, 2 * 2 * 5 * 5 * 16),
        (
            TOKENS,
            "g = com.microsoft.BiasGelu(x, b) p = com.microsoft.FusedMatMul<transB=1>(g, g) y = MatMul(p, x)",
            {"b": (16,)},
            2 * 2 * 5 * 5 * 16,
        ),
    ],
)
def test_macs(doc, inputs, body, weights, macs):
    assert doc(model(f"({inputs}) => (y)", body, **weights))["macs"] == macs


def test_unknown_stays_unknown_with_the_share_covered(doc):
    result = doc(
        model(
            "(float[N, 4] x, float[2, 4] v) => (y, z)",
            "y = MatMul(x, w) z = MatMul(v, w)",
            w=(4, 3),
        )
    )
    assert by_id(result, "macs") == {"y": None, "z": 24}
    assert (result["macs"], result["known_macs"], result["macs_covered"]) == (None, 24, 0.5)


FUNCTION = '<domain: "local", opset_import: ["" : 19]> Square <t> (a, k) => (b) {{ {} }}'


def test_each_call_of_a_function_has_its_own_body_and_shapes(doc):
    function = FUNCTION.format("n = Relu(a) [product] b = Gemm<transB: int = @t>(n, k)")
    body = "h = local.Square<t=0>(x, w) y = local.Square<t=1>(h, w)"
    result = doc(model("(float[2, 4] x) => (y)", body, function, w=(4, 3)))
    assert [(n["id"], n["macs"]) for n in result["subgraph_nodes"] if n["macs"]] == [
        ("h>product", 24),
        ("y>product", 24),
    ]
    assert (result["macs"], result["outputs"][0]["shape"]) == (48, [2, 4])


def test_a_function_that_calls_itself_is_refused(doc):
    with pytest.raises(perfsite.PerfsiteError) as error:
        doc(
            model(
                "(float[2] x) => (y)",
                "y = local.Square(x, x)",
                FUNCTION.format("b = local.Square(a, k)"),
            )
        )
    assert "calls itself" in error.value.inputs[0].messages[0]
