"""What a node is, whatever number an exporter or a runtime gave it."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeAlias

from perfsite.schema import PRODUCT_CLASSES, Node
from perfsite.schema.builds import KeptNode

Sides: TypeAlias = tuple[list[Node], list[Node]]  # the baseline's and the candidate's, in order

_NUMBER = re.compile(r"(?:_token)?_\d+|(?<![.\d])\d+$")  # the 0 of layer.0 belongs to a module


@lru_cache(maxsize=1 << 16)
def strip_numbers(name: str) -> str:
    """The name's stem: node_MatMul for node_MatMul_243, and /layer.0/Add for /layer.0/Add_1."""
    return _NUMBER.sub("", name)


def is_product(node: Node | KeptNode) -> bool:
    return node.op_class in PRODUCT_CLASSES


def describe_op(node: Node) -> str | None:
    """Its op. A product goes by its class, which stays when it is fused or quantised."""
    return node.op_class if is_product(node) else node.kind


def describe_size(node: Node) -> str | None:
    """Its op and its shapes, if known. A product stays the same with others fused into it."""
    inputs, outputs = ([tensor.dims for tensor in side] for side in (node.inputs, node.outputs))
    if not node.op or not any(inputs):
        return None
    if is_product(node):
        return f"{node.op_class} {inputs[0]} {(node.layer and node.macs) or outputs[:1]}"
    return f"{node.kind} {inputs} {outputs}"


def count_products(nodes: Iterable[Node]) -> dict[str, int]:
    """How many products there are of each size."""
    return dict(Counter(filter(None, map(describe_size, filter(is_product, nodes)))))
