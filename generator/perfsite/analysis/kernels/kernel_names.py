"""Short names for GPU kernels, the same whichever tool demangled them."""

import re
from collections import Counter
from collections.abc import Sequence

from perfsite.schema.common import group_by

_LONGEST = 20_000  # characters looked at
_NOISE = re.compile(
    r"\(anonymous namespace\)::|<unnamed>::|\s*\[clone [^\]]*\]|\.kd$|\((?:unsigned )?\w+\)(?=-?\d)"
)
COPY = re.compile(
    r"(?:\[CUDA )?(?:Unified Memory )?memcpy\b(?: ([A-Z])[a-z]*?-?to-?([A-Z]))?", re.IGNORECASE
)
FILL = re.compile(r"(\[CUDA )?memset\b", re.IGNORECASE)
# Kernels that only run the functor or the kernel in their template arguments.
_WRAPPER = re.compile(r"Kernel2?|kernel|device_kernel|kentry|\w*elementwise_\w*kernel\w*")
_HALF_WRAPPER = re.compile(r"reduce_kernel|multi_tensor_apply_kernel|kernelPointwiseApply\d")
_PLUMBING = re.compile(
    r"gpu_\w*kernel\w*|[AB]?(?:Unary|Binary)Functor|ReduceOp|func_wrapper_t|TensorList\w*|OpaqueType"
    r"|enable_sm\w*|[Aa]rray|operator|lambda|instance|const|void|true|false|unsigned|signed|T\d+"
    r"|bool|char|short|int|long|float|double|complex|Half|BFloat16|__half|__nv_\w+|u?int\d+_t"
    r"|\w*OffsetCalculator|(?:Load|Store)With\w+|cublas\w*(?:Params\w*|Batched)"
)
_LEAF = re.compile(r"(?<!\w)[A-Za-z_]\w*(?!\w|::)")
_TENSILE = re.compile(r"(Cijk_[A-Za-z]+_[A-Za-z]+_[A-Z0-9]+)_(?:\w*?_)?(MT\d+x\d+x\d+)")
_MOST_MARKS = 4


def short_name(name: str) -> str:
    """The function without namespaces and arguments; for a wrapper, what it wraps."""
    if copy := COPY.match(name):
        return f"Memcpy {copy[1]}to{copy[2]}" if copy[1] else "Memcpy"
    if FILL.match(name):
        return "Memset"
    if tensile := _TENSILE.match(name):
        return f"{tensile[1]}_{tensile[2]}"
    path, inner = parts(name)
    if not path:
        return name.strip()[:80] or "(unnamed)"
    wrapped = next((word for word in inner if not _PLUMBING.fullmatch(word)), None)
    if _WRAPPER.fullmatch(path[-1]):
        return wrapped or "::".join(path[-2:] if path[-1].lower() == "kernel" else path[-1:])
    return f"{path[-1]}<{wrapped}>" if wrapped and _HALF_WRAPPER.fullmatch(path[-1]) else path[-1]


def parts(name: str) -> tuple[list[str], list[str]]:
    """The function's qualified name, and the names in its template arguments."""
    text = _NOISE.sub("", name[:_LONGEST]).strip()
    if text.startswith("_Z"):
        return _mangled(text)
    if not re.search(r"[<(]|::|^void ", text):
        return [text] if text else [], []
    outer = arguments = ""
    closers: list[str] = []
    for piece in re.split(r"([<>()\[\]{}])", text):
        if piece in ("<", "(", "[", "{"):
            if piece == "(" and not closers and not outer.endswith("decltype") and outer.strip():
                break  # the parameters
            arguments = f"{arguments} " if closers else ""
            closers.append(piece)
        elif piece in (">", ")", "]", "}"):
            closers[-1:] = []
            arguments += " "
        elif not closers:
            outer += piece
            arguments = "" if piece.strip() else arguments
        elif set(closers) == {"<"}:
            arguments += piece
    words = outer.split()
    return list(filter(None, words[-1].split("::"))) if words else [], _LEAF.findall(arguments)


def _mangled(text: str) -> tuple[list[str], list[str]]:
    """Each name follows its length. The function's own come first, with nothing between them."""
    path: list[str] = []
    inner: list[str] = []
    at, number = 0, re.compile(r"[1-9]\d{0,2}(?=[A-Za-z_])")
    while match := number.search(text, at):
        if path and re.search(r"(L[a-z]n?|[ST]|DF)$", text[at : match.start()]):  # a literal
            at = match.end()
            continue
        own = not path or (
            not inner and text.startswith("_ZN") and text[at : match.start()] in ("", "L")
        )
        at = match.end() + int(match[0])
        word = text[match.end() : at]
        if own:
            path.append(word)
        elif not text[at : at + 1].isdigit():
            inner.append(word)
        elif not inner:
            inner.append("void")  # a namespace; the function's name has ended all the same
    return path, inner


def labels(names: Sequence[str]) -> list[str]:
    """Unique short names. Kernels that share one get the words that tell them apart."""
    found = [short_name(name) for name in names]
    namesakes = group_by(range(len(found)), found.__getitem__)
    for short, members in namesakes.items():
        if len(members) > 1:
            marks = _marks([_words(names[index]) for index in members])
            for index, own in zip(members, marks, strict=True):
                found[index] = f"{short} [{', '.join(own)}]" if own else short
    turns = Counter[str]()
    for index in sorted(range(len(found)), key=names.__getitem__):
        label = base = found[index]
        while turns[label]:
            turns[base] += 1
            label = f"{base} #{turns[base]}"
        turns[label] += 1
        found[index] = label
    return found


def _words(name: str) -> list[str]:
    text = _NOISE.sub("", name[:_LONGEST])
    if text.startswith("_Z"):
        return re.findall(r"(?<=L[a-z])\d+|DF16\w|[A-Za-z]{4,}", text)
    words = re.findall(r"\w+(?!\w|::)" if "<" in text else r"[^\W_]+", text)
    return [word for word in words if word not in ("void", "const", "instance", "operator")]


def _marks(members: list[list[str]], depth: int = 0) -> list[list[str]]:
    """For each, its word where they first differ, and so on among those that share that word."""
    marks: list[list[str]] = [[] for _ in members]
    longest = max(map(len, members))
    at = next((i for i in range(longest) if len({tuple(m[i : i + 1]) for m in members}) > 1), None)
    if at is None or depth == _MOST_MARKS:
        return marks
    alike = group_by(range(len(members)), lambda index: "".join(members[index][at : at + 1]))
    for word, indexes in alike.items():
        later = _marks([members[index][at + 1 :] for index in indexes], depth + 1)
        mark = re.sub(r"_?elementwise_kernel_?|^gpu_kernel_", "", word) or "strided"
        for index, rest in zip(indexes, later, strict=True):
            marks[index] = [mark[:24], *rest] if word else rest
    return marks


def uses_tf32(name: str) -> bool:
    """Whether the kernel computes fp32 tensors on tensor cores."""
    return "tf32" in name or "s1688gemm" in name
