"""Spells out the kernels that TensorRT generates, whose names list their ops cut to four letters."""

import re

_WORDS = {
    "Cas": "Cast", "Conc": "Concat", "Con": "Concat", "Eql": "Equal", "Fc": "FC", "Gath": "Gather",
    "Gat": "Gather", "Grid": "GridSample", "Gtr": "Greater", "Lt": "Less", "Maxr": "ReduceMax",
    "Minr": "ReduceMin", "Mea": "Mean", "Mha": "MHA", "Mov": "Move", "Rel": "Relu",
    "Repl": "Replicate", "Rep": "Replicate", "Res": "Reshape", "Resh": "Reshape", "Resi": "Resize",
    "Rou": "Round", "Roun": "Round", "Sca": "Scatter", "Scat": "Scatter", "Sel": "Select",
    "Sele": "Select", "Sig": "Sigmoid", "Sigm": "Sigmoid", "Silu": "SiLU", "Sli": "Slice",
    "Slic": "Slice", "Sqr": "Sqrt", "Topk": "TopK", "Tra": "Transpose", "Tran": "Transpose",
}  # fmt: skip
_CUT_SHORT = "Etc"
_GENERATED = re.compile(r"__myl_(?:bb\d+_\d+_)?([A-Z][A-Za-z0-9]*)")
_LIBRARY = re.compile(r"_((?:gemm_)?mha(?:_v\d+)?|gemm)(?:_|$)")
_CAMEL = re.compile(r"[A-Z][a-z0-9]*")

# Searched in the ops joined by spaces, without the casts and reshapes between them.
_IDIOMS = (
    ("Attention", r"\bMHA\b"),
    ("LayerNorm", r"Mean Sub Mul Mean"),
    ("RMSNorm", r"(?<!Sub )Mul Mean Add Sqrt Div"),
    ("Softmax", r"(ReduceMax|Max) Sub Exp Sum"),
    ("GELU", r"Div Erf Add Mul"),
    ("SiLU", r"Neg Exp Add Div Mul|SiLU"),
    ("Quantize", r"Mul (Min Max|Max Min) Round"),
    ("Clip", r"Max Min(?! Round)"),
)
_MOVES = {"Reshape", "Transpose", "Slice", "Move", "Concat", "Replicate", "Gather", "Scatter"}
_SAMPLERS = {"GridSample", "Resize"}
_REDUCTIONS = {"Sum", "Mean", "ReduceMax", "ReduceMin", "TopK"}
_NORMS = ("LayerNorm", "RMSNorm", "Softmax")


def ops(tactic: str, name: str) -> list[str]:
    """From the tactic, else from the layer's name. Empty if neither lists any."""
    for text in (tactic, name):
        if match := _GENERATED.match(text):
            return [_WORDS.get(word, word) for word in _CAMEL.findall(match[1])]
        if match := _LIBRARY.match(text):
            return ["Gemm" if word == "gemm" else word.upper() for word in match[1].split("_")]
    return []


def idioms(words: list[str]) -> tuple[str, ...]:
    text = " ".join(word for word in words if word not in ("Cast", "Reshape"))
    return tuple(name for name, pattern in _IDIOMS if re.search(pattern, text))


def purpose(words: list[str]) -> tuple[str, str]:
    """What the kernel is mainly for, in a word or two, and its op class."""
    found, used = idioms(words), set(words) - {_CUT_SHORT}
    if "Attention" in found:
        return "Attention", "attention"
    if norms := [idiom for idiom in found if idiom in _NORMS]:
        return norms[0], "norm"
    if used & {"FC", "Gemm"}:
        return "Gemm", "matmul"
    if "Quantize" in found:
        return "Quantize", "convert"
    if samplers := sorted(used & _SAMPLERS):
        return samplers[0], "movement"
    if used & _REDUCTIONS:
        return "Reduction", "reduce"
    if used <= _MOVES | {"Cast"}:
        return ("Cast", "convert") if "Cast" in used else ("Data movement", "movement")
    return next(iter(found), "Elementwise"), "elementwise"
