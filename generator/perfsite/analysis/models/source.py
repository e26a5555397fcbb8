"""Carries a recording's time and shapes over to the source model, and its MACs back."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from perfsite import schema
from perfsite.analysis import nodes, op_classes, stats
from perfsite.analysis.models import macs
from perfsite.analysis.models.macs import Dims
from perfsite.domain import Graph, Operand, RawModel, RawNode, Shapes, SourceMap
from perfsite.domain.wiring import REFORMING

_REFORMING = (*REFORMING, "Identity")


class _ShapedModel(NamedTuple):
    """What follows from a model and the shapes that it ran with. Lists run over its nodes."""

    ids: list[str]
    is_heavy: list[bool]  # it is a product
    macs: list[int | None]
    weights: dict[str | None, int]
    shapes: dict[str, list[int] | None]
    conflicts: list[str]


@lru_cache(maxsize=2)  # for prefill and decode; each entry keeps its model in memory
def _apply_shapes(model: RawModel, shapes: tuple[tuple[str, Dims], ...]) -> _ShapedModel:
    """Recordings of one model with the same inputs share this, and so its shape inference."""
    graph, seen = model.graph, dict(shapes)
    types = model.infer(seen) if seen else {}
    conflicts = _conflicts(graph, seen, types)
    return _ShapedModel(
        ids=nodes.ids(graph),
        is_heavy=[not node.is_call and _is_product(node) for node in graph.nodes],
        macs=[None if conflicts else macs.count_node(node, types) for node in graph.nodes],
        weights=_size_weights(graph),
        shapes={} if conflicts else _settled(graph, types),
        conflicts=conflicts,
    )


def describe(doc: schema.Measurement, tied: SourceMap) -> schema.SourceTie:
    """Also gives the recording's nodes their sources and places, and the MACs that they lack."""
    graph = tied.model.graph
    seen = {name: dims for name, dims in _seen_shapes(doc, tied) if dims is not None}
    sized = _apply_shapes(tied.model, tuple(sorted(seen.items())))
    counts, heavy = sized.macs, sized.is_heavy
    on_device = schema.has_device_times(doc.nodes)
    times: list[float | None] = [None] * len(graph.nodes)
    owners = [0] * len(graph.nodes)
    untied = 0.0
    for node, sources in zip(doc.nodes, tied.sources, strict=True):
        node.sources = sources
        nodes.take_place(node, [graph.nodes[at] for at in sources])
        stated = (graph.nodes[at].dtype for at in sources if graph.nodes[at].op == node.op)
        node.dtype = next(filter(None, stated), node.dtype)
        time_us = node.device_us if on_device else node.time_us
        untied += 0 if sources else time_us or 0
        for source, share in zip(sources, _shares(sources, heavy, counts), strict=True):
            owners[source] += 1
            if time_us is not None:
                times[source] = (times[source] or 0) + share * time_us
    for node in doc.nodes:
        products = [source for source in node.sources if heavy[source]]
        # Only where the node alone does all of those products.
        if products and all(counts[i] is not None and owners[i] == 1 for i in products):
            read = {tensor.name for i in products for tensor in graph.nodes[i].operands.inputs}
            size = sum(sized.weights.get(name, 0) for name in read)
            _add_work(node, sum(counts[i] or 0 for i in products), size)
    whole = untied + sum(filter(None, times))
    names = graph.names()
    gone = [i for i, fate in enumerate(tied.fates) if fate == "removed" and heavy[i]]
    return schema.SourceTie(
        with_optimized=tied.with_optimized,
        ids=sized.ids,
        ops=[node.op or "" for node in graph.nodes],
        fates=list(tied.fates),
        time_us=[None if time is None else stats.number(time) for time in times],
        macs=counts,
        shapes=sized.shapes,
        untied_us=stats.number(untied) if whole else None,
        untied_share=round(untied / whole, 5) if whole else None,
        conflicts=sized.conflicts[:5],
        missing=[names[i] for i in gone[:5]] if 10 * len(gone) > sum(heavy) else [],
    )


def describe_layers(doc: schema.Measurement, engine: Graph, tied: SourceMap) -> schema.SourceTie:
    """Does the same for a kernel trace, in which an engine's layers are operators and not nodes."""
    layers = nodes.describe(engine)
    operators = {own.name: own for own in doc.operators if own.is_layer}
    launching = [(layer, operators[layer.name]) for layer in layers if layer.name in operators]
    for layer, operator in launching:
        layer.time_us, layer.op_class = operator.time_us, operator.op_class
    tie = describe(replace(doc, nodes=layers), tied)
    for layer, operator in launching:
        operator.source_nodes, operator.macs = layer.source_nodes, layer.macs
        operator.module, operator.location = layer.module, layer.location
    if whole := sum(node.time_us or 0 for node in doc.nodes):  # with what no layer launched
        tie.untied_us = stats.number(max(0, whole - sum(filter(None, tie.time_us))))
        tie.untied_share = round(tie.untied_us / whole, 5)
    return tie


def _is_product(node: RawNode) -> bool:
    return op_classes.of_op(node.op or "") in schema.PRODUCT_CLASSES


def _shares(sources: list[int], heavy: list[bool], counts: list[int | None]) -> list[float]:
    """The products take it all, by their MACs if all are known. With none, it is shared evenly."""
    weights = [(counts[source] or 0) * heavy[source] for source in sources]
    if not all(counts[source] for source in sources if heavy[source]):
        weights = [int(heavy[source]) for source in sources]
    whole = sum(weights)
    return [weight / whole if whole else 1 / len(sources) for weight in weights]


def _add_work(node: schema.Node, count: int, size: int) -> None:
    """Gives a node that lacks them the MACs of its products, and the `size` of their weights."""
    if node.macs or node.op_class not in (*schema.PRODUCT_CLASSES, "compiled"):
        return
    node.macs = count
    # A profile leaves out the weights that a kernel has packed for itself.
    if node.layer is None and node.parameter_bytes is not None and 2 * node.parameter_bytes < size:
        node.parameter_bytes = size


def _size_weights(graph: Graph) -> dict[str | None, int]:
    """The bytes of each stored tensor, and of what is only such a tensor in another form.

    A runtime folds the nodes in between, and holds the weight in the narrowest of its types.
    """
    sizes = {tensor.name: tensor.size or 0 for tensor in graph.constants}
    for node in graph.nodes:
        inputs, outputs = node.operands.inputs, node.operands.outputs
        if node.op in _REFORMING and inputs and outputs and (size := sizes.get(inputs[0].name)):
            sizes[outputs[0].name] = min(size, outputs[0].size or size)
    return sizes


def _seen_shapes(doc: schema.Measurement, tied: SourceMap) -> Iterator[tuple[str, Dims | None]]:
    """The shapes of source tensors that the recording shows.

    Those of the graph's inputs can come from any node that reads them. Other tensors' come only
    from a node that ran unchanged, since a fusion may have another layout or rank.
    """
    graph = tied.model.graph
    inputs = {tensor.name for tensor in graph.inputs}
    yield from ((t.name or "", _dims(t)) for t in doc.inputs if t.name in inputs)
    for node, sources, named in zip(doc.nodes, tied.sources, tied.named, strict=True):
        if node.parent is not None or node.layer is not None:
            continue
        by_own_name = (node.source_rule or "").startswith(("exact", "index"))
        is_unchanged = named is not None and by_own_name and node.op == graph.nodes[named].op
        alone = len(sources) == 1
        for source in sources:
            for name, dims in _matched(graph.nodes[source].operands.inputs, node.inputs, alone):
                if name in inputs or (alone and is_unchanged and source == named):
                    yield name, dims
        written = () if named is None else graph.nodes[named].operands.outputs
        if is_unchanged and len(written) == len(node.outputs):
            for tensor, shown in zip(written, node.outputs, strict=True):
                yield tensor.name or "", _dims(shown)


def _matched(
    wanted: Sequence[Operand], offered: list[schema.Tensor], alone: bool
) -> Iterator[tuple[str, Dims]]:
    """A profile leaves some inputs out, so unless the counts agree, only a unique fit will do."""
    wanted = [tensor for tensor in wanted if tensor.name]
    for slot, tensor in enumerate(wanted):
        choices = offered[slot : slot + 1] if alone and len(wanted) == len(offered) else offered
        shapes = (_dims(choice) for choice in choices if tensor.dtype in (None, choice.dtype))
        fitting = {dims for dims in shapes if dims is not None and tensor.admits(dims)}
        if len(fitting) == 1 and (tensor.dtype or len(wanted) == len(offered)):
            yield tensor.name or "", fitting.pop()


def _dims(tensor: schema.Tensor) -> Dims | None:
    return Operand(shape=None if tensor.shape is None else tuple(tensor.shape)).dims


def _conflicts(graph: Graph, seen: Shapes, types: dict[str, Operand]) -> list[str]:
    """Inputs and products whose size in the recording the model cannot give. Layouts may differ."""
    results = (t for node in filter(_is_product, graph.nodes) for t in node.operands.outputs)
    names = dict.fromkeys(tensor.name or "" for tensor in (*graph.inputs, *results))
    sizes = ((name, types[name].dims) for name in names if name in seen and name in types)
    return [name for name, dims in sizes if dims is not None and sorted(dims) != sorted(seen[name])]


def _settled(graph: Graph, types: dict[str, Operand]) -> dict[str, list[int] | None]:
    """The shapes that the model alone leaves open."""
    tensors = (*graph.inputs, *(tensor for node in graph.nodes for tensor in node.operands.outputs))
    found = {t.name: types.get(t.name, t).dims for t in tensors if t.name and t.dims is None}
    return {name: None if dims is None else list(dims) for name, dims in found.items()}
