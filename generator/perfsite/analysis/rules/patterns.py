"""Finds patterns in a model's graph. Each function yields the nodes to flag."""

from collections.abc import Iterator

from perfsite.domain.wiring import Wiring

_Q, _DQ = "QuantizeLinear", "DequantizeLinear"
_PRODUCTS = ("Conv", "ConvTranspose", "MatMul", "Gemm")
_QUANTISABLE = (
    *_PRODUCTS, "Add", "Mul", "Concat", "MaxPool", "AveragePool", "GlobalAveragePool", "Resize", "Sigmoid",
    "LeakyRelu", "Softmax", "Reshape", "Transpose", "Squeeze", "Unsqueeze", "Flatten", "Gather", "Split",
    "Slice", "Where", "Pad", "Relu", "Clip",
)  # fmt: skip
_BETWEEN_PRODUCTS = ("Div", "Mul", "Add", "Where", "Cast", "Reshape", "Dropout", "Identity")


def of_type(wiring: Wiring, *ops: str) -> Iterator[int]:
    return (index for index, node in enumerate(wiring.nodes) if node.op in ops)


def after_add(wiring: Wiring, op: str) -> Iterator[int]:
    return (index for index in of_type(wiring, op) if wiring.op(wiring.writer(index)) == "Add")


def cast_round_trips(wiring: Wiring) -> Iterator[int]:
    """Through an integer or a boolean a float is rounded on purpose, so that is no round trip."""
    for second in of_type(wiring, "Cast"):
        first = wiring.writer(second)
        if first is None or wiring.op(first) != "Cast":
            continue
        sides = (
            wiring.nodes[first].operands.inputs,
            wiring.nodes[first].operands.outputs,
            wiring.nodes[second].operands.outputs,
        )
        start, middle, end = ((side[0].dtype or "") if side else "" for side in sides)
        rounds = middle == "bool" or (_is_float(start) and not _is_float(middle))
        if start and start == end != middle and not rounds:
            yield from (first, second)


def _is_float(dtype: str) -> bool:
    return "float" in dtype or dtype == "double"


def cancelling_transposes(wiring: Wiring) -> Iterator[int]:
    for second in of_type(wiring, "Transpose"):
        first = wiring.writer(second)
        if first is None or wiring.op(first) != "Transpose":
            continue
        one, other = (
            wiring.nodes[i].attributes.get("perm", "").split(", ") for i in (first, second)
        )
        rank = max(len(one), len(other))
        reverse = [str(axis) for axis in reversed(range(rank))]  # what no perm means
        one, other = (reverse if perm == [""] else perm for perm in (one, other))
        moved = dict(zip(map(str, range(rank)), one, strict=False))
        if [moved.get(axis) for axis in other] == reverse[::-1]:
            yield from (first, second)


def idle_qdq_pairs(wiring: Wiring) -> Iterator[int]:
    """A pair is of use if the op on either side of it has all its operands quantised."""

    def runs_quantised(index: int | None) -> bool:
        if index is None or wiring.op(index) not in _QUANTISABLE:
            return False
        slots = 2 if wiring.op(index) in (*_PRODUCTS, "Add", "Mul") else 1
        return all(wiring.op(wiring.writer(index, slot)) == _DQ for slot in range(slots))

    def absorbs(reader: int) -> bool:
        """Only a product gains from quantised inputs when its own result stays a float."""
        ends_quantised = (
            wiring.feeds(wiring.feeds(reader, "Relu", "Clip") or reader, _Q) is not None
        )
        return runs_quantised(reader) and (wiring.op(reader) in _PRODUCTS or ends_quantised)

    for quantise in of_type(wiring, _Q):
        backs = [i for i in wiring.after[quantise] if wiring.op(i) == _DQ]
        writer = wiring.writer(quantise)
        for _ in range(3):  # past a fused activation, bias or normalisation
            if (
                writer is not None
                and not runs_quantised(writer)
                and wiring.op(writer) in ("Relu", "Clip", "Add", "BatchNormalization")
            ):
                writer = wiring.writer(writer)
        useful = runs_quantised(writer) or any(
            absorbs(r) for back in backs for r in wiring.after[back]
        )
        if backs and not useful and quantise not in wiring.constant:
            yield from (quantise, *backs)


def layer_norms(wiring: Wiring) -> Iterator[list[int]]:
    for root in of_type(wiring, "Sqrt"):
        epsilon = wiring.fed_by(root, "Add")
        variance = wiring.fed_by(epsilon, "ReduceMean")
        square = wiring.fed_by(variance, "Pow", "Mul")
        centred = wiring.fed_by(wiring.fed_by(square, "Cast") or square, "Sub")
        found = [
            wiring.fed_by(centred, "ReduceMean"),
            centred,
            square,
            variance,
            epsilon,
            root,
            wiring.feeds(root, "Div"),
        ]
        if None not in found:
            scale = wiring.feeds(found[-1], "Mul")
            yield [i for i in (*found, scale, wiring.feeds(scale, "Add")) if i is not None]


def gelus(wiring: Wiring) -> Iterator[list[int]]:
    """x · (1 + erf(x / √2)) / 2, or its tanh form, which holds a cube."""
    for curve in of_type(wiring, "Erf", "Tanh"):
        scaled, shifted = wiring.fed_by(curve, "Div", "Mul"), wiring.feeds(curve, "Add")
        found = [scaled, curve, shifted, wiring.feeds(shifted, "Mul")]
        if wiring.op(curve) == "Tanh":
            inner = wiring.fed_by(scaled, "Add")
            terms = (
                [i for i in wiring.before[inner] if wiring.op(i) == "Mul"]
                if inner is not None
                else []
            )
            found += [
                inner,
                next((i for i in terms if wiring.fed_by(i, "Pow", "Mul") is not None), None),
            ]
        if None not in found:
            yield [i for i in (*found, wiring.feeds(found[3], "Mul")) if i is not None]


def attentions(wiring: Wiring) -> Iterator[list[int]]:
    """A product of two activations, a softmax, and another product."""

    def product(start: int, links: dict[int, list[int]]) -> int | None:
        near = [start]
        for _ in range(5):
            near = [other for index in near for other in links[index]][:32]
            if products := [
                index for index in near if wiring.op(index) in ("MatMul", "FusedMatMul")
            ]:
                return products[0]
            near = [index for index in near if wiring.op(index) in _BETWEEN_PRODUCTS]
        return None

    stored = {tensor.name for tensor in wiring.graph.constants}
    for softmax in of_type(wiring, "Softmax"):
        scores, mixed = product(softmax, wiring.before), product(softmax, wiring.after)
        if scores is not None and mixed is not None:
            weighted = any(t.name in stored for t in wiring.nodes[scores].operands.inputs)
            if not weighted and wiring.constant.isdisjoint(wiring.before[scores]):
                yield [scores, softmax, mixed]


def doubles(wiring: Wiring) -> Iterator[int]:
    for index, node in enumerate(wiring.nodes):
        tensors = (*node.operands.inputs, *node.operands.outputs)
        if index not in wiring.constant and any(tensor.dtype == "double" for tensor in tensors):
            yield index


def dead(wiring: Wiring) -> Iterator[int]:
    """A node with no outputs is there for its effect, and what a dead node encloses goes with it."""
    for index, node in enumerate(wiring.nodes):
        if (
            index not in wiring.live
            and node.operands.outputs
            and (node.parent is None or node.parent in wiring.live)
        ):
            yield index
