"""Follows the error through two models, by sketching the tensors that do the same job in both.

One model is loaded at a time, and gives a bounded batch of its tensors on each load.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from onnx import GraphProto, ModelProto, ValueInfoProto

from perfsite.analysis.models.model import analyze
from perfsite.commands.record import process
from perfsite.commands.record.targets import Target
from perfsite.domain import RawModel
from perfsite.files.source import Source
from perfsite.recorder import Summed, Wanted
from perfsite.relate.compare.outputs import divide
from perfsite.relate.groups import counterparts
from perfsite.runtimes.onnx import model as reader
from perfsite.schema import Model, Node
from perfsite.schema.outputs import NodeError

_BATCH_BYTES = 512 << 20  # of tensors that are held at once
_USUAL_BYTES = 4 << 20  # stands for a size that shape inference leaves open, if none is larger


@dataclass(frozen=True, slots=True)
class _Traced:
    target: Target
    raw: RawModel
    doc: Model

    @classmethod
    def read(cls, target: Target) -> "_Traced":
        raw = reader.read(Source(target.path.name, target.path))
        return cls(target, raw, analyze(raw))


def measure(baseline: Target, candidate: Target, wanted: Wanted) -> list[NodeError]:
    """Gives the error of each of the candidate's nodes that has a counterpart, on the first sample."""
    old, new = _Traced.read(baseline), _Traced.read(candidate)
    old_ends, new_ends = map(_list_ends, (old.doc, new.doc), counterparts.regions(old.doc, new.doc))
    shared = [label for label in new_ends if label in old_ends]
    before = _sketch(old, {label: old_ends[label] for label in shared}, wanted, candidate)
    after = _sketch(new, {label: new_ends[label] for label in shared}, wanted, baseline)
    errors, twins = {}, {}
    for label, own in after.items():
        if label in before and before[label].count == own.count:
            errors[new_ends[label]] = _estimate(before[label], own)
            twins[new_ends[label]] = old.doc.nodes[old_ends[label]]
    carried = _carry(new.doc, errors)
    return [
        _describe(twins[at], new.doc.nodes[at], errors[at], carried[at]) for at in sorted(errors)
    ]


def _list_ends(doc: Model, regions: Sequence[int | None]) -> dict[str, int]:
    """The last node of each region, if it depends on the inputs."""
    live, found = {tensor.name for tensor in doc.inputs}, {}
    for at, (node, region) in enumerate(zip(doc.nodes, regions, strict=False)):
        if node.op in ("If", "Loop", "Scan") or any(own.name in live for own in node.inputs):
            live.update(own.name for own in node.outputs)
            if region is not None and node.outputs and node.outputs[0].name:
                found[str(region)] = at
    return found


def _sketch(
    side: _Traced, ends: Mapping[str, int], wanted: Wanted, other: Target
) -> dict[str, Summed]:
    labels = {side.doc.nodes[at].outputs[0].name or "": label for label, at in ends.items()}
    declared, found = {tensor.name for tensor in side.doc.outputs}, dict[str, Summed]()
    with process.start(side.target, wanted, [other]) as running:
        seen = {name: shape for name, _, shape in running.describe().inputs}
        types = side.raw.infer(seen)
        sizes = {name: types[name].size if name in types else None for name in labels}
        for names in _split(sizes):
            added = [ValueInfoProto(name=name) for name in names if name not in declared]
            patch = ModelProto(graph=GraphProto(output=added)).SerializeToString()
            found |= running.sketch_within({name: labels[name] for name in names}, patch)
    return found


def _split(sizes: Mapping[str, int | None]) -> Iterator[list[str]]:
    unknown = max([_USUAL_BYTES, *filter(None, sizes.values())])
    batch, held = list[str](), 0
    for name, size in sizes.items():
        own = unknown if size is None else size
        if batch and held + own > _BATCH_BYTES:
            yield batch
            batch, held = [], 0
        batch.append(name)
        held += own
    if batch:
        yield batch


def _estimate(old: Summed, new: Summed) -> float:
    if new.non_finite > old.non_finite:
        return math.inf
    return divide(math.dist(old.sums, new.sums), old.norm)


def _carry(doc: Model, errors: Mapping[int, float]) -> list[float]:
    """For each node, the least error on its way to an output, by the way on which that is largest."""
    outputs, top = {tensor.name for tensor in doc.outputs}, dict[str, int]()
    for at, node in enumerate(doc.every_node):  # a node within a branch or a loop stands for that
        top[node.id] = top[node.parent] if node.parent else at
    places = list(top.values())
    readers: list[list[int]] = [[] for _ in doc.nodes]
    for writer, reader_at in doc.edges:
        readers[places[writer]].append(places[reader_at])
    carried = [0.0] * len(doc.nodes)
    for at, node in reversed(list(enumerate(doc.nodes))):
        is_last = any(tensor.name in outputs for tensor in node.outputs)
        onward = math.inf if is_last else max((carried[own] for own in readers[at]), default=0)
        carried[at] = min(onward, errors.get(at, math.inf))
    return carried


def _describe(old: Node, new: Node, error: float, carried: float) -> NodeError:
    """A node that a tool put in the place of another goes by the name that its author knows."""
    node = new if new.op == old.op else old
    figures = (float(f"{own:.3g}") if own < math.inf else None for own in (error, carried))
    return NodeError(node.id, node.title, *figures)
