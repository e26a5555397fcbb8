"""The MACs and bytes of each kind of operator.

The arguments are in the order in which PyTorch 2.13 records them, and the MACs agree with
torch.utils.flop_counter wherever that counts an operator in full.
"""

import json

import pytest

from perfsite.runtimes.pytorch import operators
from support.gpu import GEMM, Kineto

SDP = "_scaled_dot_product"
QKV = "2x4x6x8 2x4x10x8 2x4x10x8"  # 6 queries and 10 keys, in 8 heads of 8
BY_TOKEN = "2x6x4x8 2x10x4x8 2x10x4x8"
MORE_QUERIES = "2x4x10x8 2x4x6x8 2x4x6x8"
GRADIENTS = f"2x4x6x8 {QKV} 2x4x6x8 2x4x6"
FORWARD, BACKWARD = 8 * 2 * 8, 8 * 5 * 8  # for each pair of a query and a key
TOP_LEFT, BOTTOM_RIGHT = sum(range(1, 7)), sum(range(5, 11))
CONV = 2 * 6 * 5 * 5 * 4 * 9
MACS = {
    "mm 3x5 5x7 3x7": 105,
    "addmm 7x 3x5 5x7 1 1 3x7": 105,
    "addmm - 3x5 5x7 1 1": 105,
    "addmm_ 3x7 3x5 5x7 1 1": 105,
    "baddbmm 2x3x7 2x3x5 2x5x7 1 1 2x3x7": 210,
    "addbmm 3x7 2x3x5 2x5x7 1 1": 210,
    "_addmm_activation 7x 3x5 5x7 1 1 True": 105,
    "addmv 3x 3x5 5x 1 1": 15,
    "dot 5x 5x": 5,
    "matmul 2x1x3x5 4x5x7": 840,
    "matmul 5x 2x5x7": 70,
    "mm 3x5 6x7": None,
    "_int_mm 32x16 16x8": 4096,
    "_scaled_mm 16x32 32x48 - - - - 15 False": 24576,
    "_scaled_mm_v2 16x32 32x48 - [0] [] - [0] [] - 15 [] False": 24576,
    "_grouped_mm 24x16 2x16x32 2x - -": 24 * 16 * 32,
    "_grouped_mm 2x8x16 2x16x32 - - -": 2 * 8 * 16 * 32,
    "_grouped_mm 2x8x16 16x32 2x - -": 8 * 16 * 32,
    "_weight_int8pack_mm 3x32 16x32 16x": 1536,
    "_weight_int4pack_mm_for_cpu 3x64 32x32 32 2x32x2": 6144,
    "_weight_int4pack_mm 3x128 4x1x32x4 32 4x32x2": 3 * 128 * 32,
    "_dyn_quant_matmul_4bit 3x64 528x 64 64 16": 3072,
    "mkldnn_linear 2x6x16 8x16 8x": 1536,
    "mkldnn::_linear_pointwise 2x6x16 8x16 8x - [] -": 1536,
    "mkldnn::_linear_pointwise 2x6x16 2x6x8 8x16 8x -": 1536,
    "mkl::_mkl_linear 2x144 1459233x1 8x144 - 2": 2304,
    "onednn::qlinear_pointwise 3x16 1. 0 16x8 8x 8x - 1. 0 6 - [] -": 384,
    "quantized::linear_dynamic 2x6x16 - True": None,
    "quantized::conv2d 2x4x9x9 - 1. 0": None,
    "mkldnn_rnn_layer 6x2x16 32x16 32x8 32x16 32x8 2x8 2x8 False [] 2 8 1 False": 9216,
    "_cudnn_rnn 6x2x16 32x16+32x8+32x+32x 4 832x 1x2x8 1x2x8 2 8 0 1": 9216,
    "_cudnn_rnn 6x2x16 - 4 832x 8x2x8 8x2x8 2 8 0 8": None,
    "convolution 2x4x9x9 6x2x3x3 6x [2,2] [1,1] [1,1] False [0,0] 2": CONV // 2,
    "cudnn_convolution 2x4x9x9 6x4x3x3 [1,1] [2,2] [1,1] 1": CONV,
    "cudnn_convolution_relu 2x4x9x9 6x4x3x3 6x [2,2] [1,1] [1,1] 1": CONV,
    "_slow_conv2d_forward 2x4x9x9 6x4x3x3 [3,3] - [2,2] [1,1]": CONV,
    "mkldnn::_convolution_pointwise 2x4x9x9 6x4x3x3 - [1,1] [2,2] [1,1] 1 - [] -": CONV,
    "mkldnn::_convolution_pointwise 2x4x9x9 2x6x5x5 6x4x3x3 - [1] [2] [1] 1 - - - [] -": CONV,
    "mkldnn::_convolution_pointwise_ 2x6x5x5 2x4x9x9 6x4x3x3 - [1] [2] [1] 1 - - - [] -": CONV,
    "onednn::qconv_pointwise 2x4x9x9 1. 0 6x4x3x3 6x 6x - [2,2] [1,1] [1,1] 1": CONV,
    "convolution_backward 2x6x5x5 2x4x9x9 6x4x3x3 - - - - False - 1 [True,True,True]": 2 * CONV,
    "convolution_backward 2x6x5x5 2x4x9x9 6x2x3x3 - - - - False - 2 [False,True,True]": CONV // 2,
    "convolution_backward 2x3x11x11 2x4x5x5 4x3x3x3 - - - - True - 1 [True,True,False]": 10800,
    "convolution_backward 2x6x5x5 2x4x9x9 6x4x3x3 - - - - False - 1 [False,False,True]": None,
    f"scaled_dot_product_attention {QKV} - 0. False": 60 * FORWARD,
    f"scaled_dot_product_attention {QKV} - 0. True": TOP_LEFT * FORWARD,
    f"scaled_dot_product_attention {MORE_QUERIES} - 0. True": (TOP_LEFT + 4 * 6) * FORWARD,
    "scaled_dot_product_attention 2x4x6x8 2x2x10x8 2x2x10x4 - 0. False": 60 * 8 * (8 + 4),
    f"scaled_dot_product_attention {QKV} - - -": None,
    f"{SDP}_flash_attention_for_cpu {QKV} 0. True": TOP_LEFT * FORWARD,
    f"{SDP}_flash_attention {QKV} 0. True False": BOTTOM_RIGHT * FORWARD,
    f"{SDP}_flash_attention {MORE_QUERIES} 0. True False": TOP_LEFT * FORWARD,
    f"{SDP}_efficient_attention {QKV} - False 0. True": TOP_LEFT * FORWARD,
    f"{SDP}_cudnn_attention {QKV} - True 0. False False": 60 * FORWARD,
    f"_flash_attention_forward {BY_TOKEN} - - 6 10 0. True False - -1 -1": BOTTOM_RIGHT * FORWARD,
    f"_flash_attention_forward {BY_TOKEN} - - 6 10 0. True False - 2 0": None,
    "_flash_attention_forward 12x4x8 20x4x8 20x4x8 3x 3x 8 12 0. False False": None,
    f"_efficient_attention_forward {BY_TOKEN} - - - - - 0. 1 False": TOP_LEFT * FORWARD,
    f"_efficient_attention_forward {BY_TOKEN} - - - - - 0. 2 False": BOTTOM_RIGHT * FORWARD,
    f"{SDP}_flash_attention_backward {GRADIENTS} - - 6 10 0. False": 60 * BACKWARD,
    f"{SDP}_flash_attention_for_cpu_backward {GRADIENTS} 0. True": TOP_LEFT * BACKWARD,
    f"{SDP}_cudnn_attention_backward {GRADIENTS} - - - - - 6 10 0. True": TOP_LEFT * BACKWARD,
    f"_flash_attention_backward 2x6x4x8 {BY_TOKEN} - - - - 6 10 0. False": 60 * BACKWARD,
    f"_efficient_attention_backward 2x6x4x8 {BY_TOKEN} - - - - 6 10 - 0. - - 0": 60 * BACKWARD,
    "triton_tem_fused_mm_silu_t_0 32x64 20x64 32x20": 32 * 64 * 20,
    "triton_tem_fused_addmm_relu_1 20x 2x16x64 64x20 32x20 32x20": 32 * 64 * 20,
    "triton_tem_fused_mm_2 32x64 80x4 32x20": None,
    "triton_tem_fused_flex_attention_mm_3 2x8x8 2x8x8 2x8x8": None,
    "triton_poi_fused_addmm_4 8x8 8x8 8x8": None,
}


def record(call, *types):
    """A call's name and `args`. A tensor is 3x5 or 3x, + joins a list of them, and - is None."""
    name, *words = call.split()
    dims, kinds, values = [], [], []
    for word in words:
        shapes = [[int(n) for n in own.split("x") if n] for own in word.split("+") if "x" in own]
        dims.append(shapes[0] if len(shapes) == 1 else shapes)
        kinds.append("Scalar" if not shapes else "TensorList" if shapes[1:] else "float")
        values.append("" if shapes or word == "-" else word)
    kinds[: len(types)] = types
    name = name if "::" in name or name.startswith("triton") else f"aten::{name}"
    return name, {"Input Dims": dims, "Input type": kinds, "Concrete Inputs": values}


def describe(call, *types, strides=()):
    name, args = record(call, *types)
    dims, kinds, values = args.values()
    texts = (json.dumps(own).encode() for own in (dims, kinds, strides, values))
    lists = operators.BETWEEN_LISTS.join(texts)
    return operators.describe((name, lists) if operators.has_work(name) else (name,))


def nest(*calls):
    """A trace in which each call holds the next, and the last launches a kernel."""
    trace = Kineto().step(1, 0, 200)
    for depth, (name, args) in enumerate(map(record, calls), 1):
        trace.add("cpu_op", name, depth, 40 - 2 * depth, **args)
    return trace.kernel(GEMM, 15, 20, 100)


@pytest.mark.parametrize("call", MACS)
def test_macs(call):
    assert describe(call).operands.macs == MACS[call]


@pytest.mark.parametrize(
    ("call", "types", "read", "written"),
    [
        ("addmm 7x 3x5 5x7 1 1 3x7", (), 4 * (7 + 15 + 35), 4 * 21),
        ("mul 3x1 1x7 0x", (), 4 * 10, 4 * 21),
        ("_softmax 3x7 1 False 3x7", (), 4 * 21, 4 * 21),
        ("addbmm 3x7 2x3x5 2x5x7 1 1", (), 4 * (21 + 30 + 70), 4 * 21),
        ("_int_mm 32x16 16x8", ["signed char"] * 2, 512 + 128, 4 * 256),
        ("_scaled_mm 4x8 8x2 4x1 1x2 - - 15", ["c10::Float8_e4m3fn"] * 2, 48 + 4 * 6, 2 * 8),
        ("_grouped_mm 2x16 8x16x32 8x", (), 4 * (32 + 2 * 512), 4 * 64),
        ("mkl::_mkl_linear 2x16 99999x1 8x16 - 2", (), 4 * (32 + 128), 4 * 16),
    ],
)
def test_bytes(call, types, read, written):
    found = describe(call, *types).operands
    assert (found.activation_bytes, found.output_bytes) == (read, written)


def test_a_sparse_factor_has_unknown_work_but_a_blocked_one_is_dense():
    assert describe("mm 30x30 30x7", strides=[[], [7, 1]]).operands.macs is None
    assert describe("mkldnn_linear 30x30 7x30", strides=[[], []]).operands.macs == 6300


def test_precision_is_what_a_product_computes_in():
    assert describe("_weight_int8pack_mm 3x32 16x32", "c10::Half", "signed char").dtype == "float16"
    assert describe("quantized::linear_dynamic 2x6x16 - True").dtype == "int8"


@pytest.mark.parametrize(
    ("name", "op_class"),
    [
        ("aten::quantized_lstm", "matmul"),
        ("aten::_thnn_fused_lstm_cell", "other"),
        ("aten::convolution_backward", "conv"),
        ("aten::upsample_bilinear2d_backward", "other"),
        ("triton_poi_fused_convolution_relu_0", "other"),
        ("graph_0_cpp_fused__scaled_dot_product_flash_attention_1", "other"),
    ],
)
def test_class(name, op_class):
    assert operators.describe((name,)).op_class == op_class


@pytest.mark.parametrize("inner", ["_flash_attention_forward", "_some_attention_kernel"])
def test_the_operator_that_launches_has_the_work_and_its_own_shapes(doc, inner):
    outer = f"{SDP}_flash_attention {QKV} 0. False"
    (found,) = doc(nest(outer, f"{inner} {BY_TOKEN} - - 6 10 0. False"))["operators"]
    assert (found["macs"], found["shapes"].split()[0]) == (60 * FORWARD, "float[2,6,4,8]")


def test_a_sum_of_products_counts_once(doc):
    name, args = record("addbmm 3x7 2x3x5 2x5x7 1 1")
    trace = Kineto().step(1, 0, 50).add("cpu_op", name, 1, 40, **args)
    name, args = record("addmm_ 3x7 3x5 5x7 1 1")
    for start in (2, 20):
        trace.add("cpu_op", name, start, 10, **args)
    assert [node["macs"] for node in doc(trace)["nodes"]] == [210]
