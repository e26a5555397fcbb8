"""Walks a model's graph, in which each tensor has one writer."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import TypeVar

from perfsite.domain.graph import Graph, Operand

T = TypeVar("T")

# Ops that only give a tensor another layout or another type.
_RESHAPING = ("Transpose", "Reshape", "Squeeze", "Unsqueeze")
REFORMING = (*_RESHAPING, "Cast", "QuantizeLinear", "DequantizeLinear")
_NOT_CONSTANT = ("Random", "Bernoulli", "Multinomial", "If", "Loop", "Scan")


def neighbours(
    edges: Iterable[tuple[int, int]],
) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
    """For any node, those that it reads from, and those that read from it."""
    before, after = defaultdict(list), defaultdict(list)
    for writer, reader in edges:
        before[reader].append(writer)
        after[writer].append(reader)
    return before, after


def reach(starts: Iterable[T], step: Callable[[T], Iterable[T]]) -> set[T]:
    """Finds all that any number of steps lead to, the starts included."""
    found, pending = set(), list(starts)
    while pending:
        if (item := pending.pop()) not in found:
            found.add(item)
            pending += step(item)
    return found


class Wiring:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.nodes = graph, graph.nodes
        self.before, self.after = neighbours(graph.edges)

    def op(self, index: int | None) -> str | None:
        return None if index is None else self.nodes[index].op

    def inputs(self, index: int) -> tuple[Operand, ...]:
        return self.nodes[index].operands.inputs

    def outputs(self, index: int) -> tuple[Operand, ...]:
        return self.nodes[index].operands.outputs

    def writer(self, index: int, slot: int = 0) -> int | None:
        """The node that writes one of a node's inputs."""
        inputs = self.inputs(index)
        name = inputs[slot].name if slot < len(inputs) else None
        writers = (i for i in self.before[index] if any(t.name == name for t in self.outputs(i)))
        return next(writers, None)

    def fed_by(self, index: int | None, *ops: str) -> int | None:
        """A node of one of these types that writes any of its inputs."""
        writers = [] if index is None else self.before[index]
        return next((i for i in writers if self.op(i) in ops), None)

    def feeds(self, index: int | None, *ops: str) -> int | None:
        readers = [] if index is None else self.after[index]
        return next((i for i in readers if self.op(i) in ops), None)

    @cached_property
    def by_alias(self) -> dict[str, list[int]]:
        """The nodes that a runtime may know by each name."""
        found: dict[str, list[int]] = {}
        for index, node in enumerate(self.nodes):
            for name in node.aliases:
                found.setdefault(name, []).append(index)
        return found

    @cached_property
    def constant(self) -> set[int]:
        """Nodes whose result depends on no input."""
        return self._closure(())

    @cached_property
    def foldable(self) -> set[int]:
        """Nodes whose result depends at most on the inputs' shapes."""
        return self._closure(("Shape", "Size"))

    def _closure(self, seeds: Collection[str]) -> set[int]:
        fixed = {tensor.name for tensor in self.graph.constants} | {None}
        found = set()
        for index, node in enumerate(self.nodes):
            op = node.op or ""
            reads_fixed = all(tensor.name in fixed for tensor in node.operands.inputs)
            if op in seeds or (reads_fixed and not op.startswith(_NOT_CONSTANT)):
                found.add(index)
                fixed.update(tensor.name for tensor in node.operands.outputs)
        return found

    @cached_property
    def live(self) -> set[int]:
        """Nodes that some output depends on."""
        results: dict[int | None, list[int]] = defaultdict(list)
        for index, node in enumerate(self.nodes):
            if node.is_result:
                results[node.parent].append(index)
        return reach(results[None], lambda index: (*self.before[index], *results[index]))
