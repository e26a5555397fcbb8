"""The multiply-adds and bytes of one of PyTorch's operators, from its inputs alone."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeAlias

from msgspec.structs import replace

from perfsite.domain import Operand, Operands
from perfsite.runtimes.pytorch import formulas
from perfsite.runtimes.pytorch.formulas import Argument, Effort, Given

_Formula: TypeAlias = Callable[[Given], Effort]

_MOST = 2**62
_SDP = "scaled_dot_product"

# Each formula's operators, and what it calls their arguments, in the order of PyTorch's schema.
# Only named tensors are read, which leaves out an `out=`. _ skips an argument, and ! marks one that
# makes the work unknown if it is given, such as the offsets of sequences of several lengths.
# An overload is told by its exact name and its number of arguments, as in _linear_pointwise/5.
_SIGNATURES: dict[_Formula, dict[str, str]] = {
    formulas.broadcast: {
        "neg abs exp log sqrt rsqrt erf sin cos tanh sigmoid relu gelu silu elu leaky_relu hardtanh "
        "hardswish hardsigmoid mish reciprocal": "x",
        "add sub rsub mul div pow clamp_min maximum minimum": "x y",
        "clamp where masked_fill addcmul addcdiv": "x y z",
    },
    formulas.normalize: {"softmax log_softmax safe_softmax": "x"},
    formulas.multiply: {
        "mm bmm matmul mv dot vdot": "a b",
        "addmm baddbmm addmv addmm_activation": "bias a b",
        "qlinear_pointwise": "a _ _ b",
    },
    formulas.multiply_and_sum: {"addbmm": "bias a b"},
    formulas.multiply_integers: {"int_mm": "a b"},
    formulas.multiply_scaled: {
        "scaled_mm": "a b a_scale b_scale bias _ dtype",
        "scaled_mm_v2": "a b _ _ _ _ _ _ bias dtype",
    },
    formulas.multiply_groups: {"grouped_mm scaled_grouped_mm scaled_grouped_mm_v2": "a b"},
    formulas.apply_weight: {
        "linear mkldnn_linear linear_pointwise": "x weight bias",
        "_linear_pointwise/5": "x other weight bias",
        "mkl_linear": "x _ weight bias",
        "weight_int8pack_mm": "x weight scales",
    },
    formulas.apply_packed_weight: {
        "weight_int4pack_mm weight_int4pack_mm_for_cpu": "x weight _ scales",
        "weight_int4pack_mm_with_scales_and_zeros": "x weight _ scales zeros",
        "dyn_quant_matmul_4bit": "x weight _ _ columns",
    },
    formulas.recur: {
        "cudnn_rnn miopen_rnn": "x weights",
        "mkldnn_rnn_layer": "x input_weight state_weight",
    },
    formulas.convolve: {
        "convolution convolution_overrideable": (
            "x weight bias stride padding dilation transposed output_padding groups"
        ),
        "cudnn_convolution": "x weight padding stride dilation",
        "cudnn_convolution_relu miopen_convolution_relu": "x weight bias stride padding dilation",
        "cudnn_convolution_add_relu miopen_convolution_add_relu": (
            "x weight other _ bias stride padding dilation"
        ),
        "slow_conv2d_forward slow_conv3d_forward": "x weight _ bias stride padding",
        "mkldnn_convolution convolution_pointwise": "x weight bias padding stride dilation",
        "_convolution_pointwise/13": "x other weight bias padding stride dilation",
        "_convolution_pointwise_/13": "other x weight bias padding stride dilation",
        "qconv_pointwise qconv2d_pointwise": "x _ _ weight _ _ bias stride padding dilation",
        "qconv2d_pointwise/22": "x _ _ weight _ _ other bias stride padding dilation",
    },
    formulas.convolve_backward: {
        "convolution_backward": "grad x weight _ _ _ _ transposed _ _ wanted",
    },
    # The flag for a causal mask is named after the corner that the mask's diagonal meets.
    formulas.attend: {
        f"{_SDP}_attention {_SDP}_fused_attention_overrideable": "q k v mask _ top_left",
        f"{_SDP}_efficient_attention {_SDP}_cudnn_attention": "q k v mask _ _ top_left",
        f"{_SDP}_flash_attention": "q k v _ bottom_right",
        f"{_SDP}_flash_attention_for_cpu": "q k v _ top_left mask",
        f"{_SDP}_efficient_attention_backward": "grad q k v mask out _ _ _ _ _ top_left",
        f"{_SDP}_cudnn_attention_backward": "grad q k v out _ _ _ mask ! ! _ _ _ top_left",
        f"{_SDP}_flash_attention_backward": "grad q k v out _ ! ! _ _ _ bottom_right",
        f"{_SDP}_flash_attention_for_cpu_backward": "grad q k v out _ _ top_left mask",
    },
    formulas.attend_by_token: {
        "flash_attention_forward": "q k v ! ! _ _ _ bottom_right _ _ ! ! !",
        "flash_attention_backward": "grad q k v out _ ! ! _ _ _ bottom_right _ _ _ ! !",
        "efficient_attention_forward": "q k v mask ! ! _ _ _ mask_type _ _ ! !",
        "efficient_attention_backward": "grad q k v mask out ! ! _ _ _ _ _ _ mask_type _ _ _ !",
    },
}
_BY_NAME = {
    name: (formula, signature)
    for formula, signatures in _SIGNATURES.items()
    for names, signature in signatures.items()
    for name in names.split()
}
_BY_CLASS: dict[str, tuple[_Formula, str]] = {
    "norm": (formulas.normalize, "x a b c d"),  # its weights and statistics, in any order
    "reduce": (formulas.reduce, "x"),
}
ELEMENTWISE = [name for name, (formula, _) in _BY_NAME.items() if formula is formulas.broadcast]


def measure(name: str, op_class: str, arguments: Sequence[Argument]) -> Operands | None:
    """None where the work is unknown. Each tensor counts as read or written once.

    `name` has no namespace.
    """
    with suppress(LookupError, ValueError, ZeroDivisionError):
        if name == "copy_":
            (target,), (source,) = (own.tensors for own in arguments[:2])
            return Operands((target, source), (target,), source.size, 0, target.size)
        formula, given = _bind(name, op_class, arguments)
        effort, inputs = formula(given), list_tensors(list(given.values()))
        # A product's later inputs can be scales, masks or packed weights, of any type.
        dtype = effort.dtype or (inputs[0] if effort.macs else max(inputs, key=_weigh_type)).dtype
        outputs = tuple(Operand(dtype=dtype, shape=shape) for shape in effort.outputs)
        read = sum(own.size or 0 for own in inputs) - effort.unread_bytes
        written = sum(own.size or 0 for own in outputs)
        if all(0 <= count < _MOST for count in (read, written, effort.macs or 0)):
            return Operands(inputs, outputs, read, 0, written, effort.macs)
    return None


def list_tensors(arguments: Sequence[Argument]) -> tuple[Operand, ...]:
    return tuple(tensor for own in arguments for tensor in own.tensors)


def _bind(name: str, op_class: str, arguments: Sequence[Argument]) -> tuple[_Formula, Given]:
    """Finds an operator's formula, and names its arguments for it."""
    if name.startswith("triton_tem_") and op_class == "matmul":
        return formulas.multiply_in_template, {"buffers": Argument(list_tensors(arguments))}
    overload = _BY_NAME.get(f"{name}/{len(arguments)}")
    formula, signature = overload or _BY_NAME.get(name.strip("_")) or _BY_CLASS[op_class]
    pairs = list(zip(signature.split(), arguments, strict=False))
    if any(_is_given(own) for role, own in pairs if role == "!"):
        raise ValueError("Its work depends on what a trace does not hold.")
    return formula, {role: own for role, own in pairs if role not in ("_", "!")}


def _is_given(argument: Argument) -> bool:
    """An empty tensor and a window of -1 stand for None."""
    return any(own.elements for own in argument.tensors) or argument.text not in ("", "-1")


def _weigh_type(tensor: Operand) -> int:
    return replace(tensor, shape=(8,), stored_bytes=None).size or 0
