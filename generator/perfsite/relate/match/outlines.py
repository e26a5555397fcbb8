"""Outlines a recording: the little that deciding what to compare needs."""

import hashlib
from collections import defaultdict

import msgspec

from perfsite.relate.compare import launches
from perfsite.relate.groups import likeness, modules
from perfsite.relate.match import conditions
from perfsite.schema import Measurement, Model, cost, has_device_times, worth_reading
from perfsite.schema.benchmark import Outline, Vocabulary

_ALIGNED = 20_000  # launches that decide whether two timelines are alike
_TIMED_RUN = 4  # launches
_FAILURE = ("failed-iteration", "run-failed", "no-iterations")
_DAMAGE = ("truncated", "damaged-events", "failed-requests", *_FAILURE)
_LISTED_MODULES = 200
_DECIDING_CLASSES = 3  # the innermost; an export is often of a wrapper around the model


def summarise(doc: Measurement) -> Outline:
    """Outlines a recording by its main scenario."""
    on_device = has_device_times(doc.nodes)

    def rolled(name: str) -> dict[str, float]:
        rows = doc.rollups.get(name, [])
        return {row.key or "": cost(row, on_device) for row in rows}

    by_class, precisions = rolled("class"), rolled("dtype")
    whole = sum(by_class.values())
    weights: dict[str, float] = {}
    inserted_us = 0.0
    for node in doc.nodes if doc.traits.has_graph else ():
        names = node.source_nodes or ([] if node.inserted else [node.id])
        time = cost(node, on_device) if whole else 1
        if not names:
            inserted_us += cost(node, on_device)
        for name in names:
            weights[name] = weights.get(name, 0) + time / len(names)
    by_classes: dict[str, float] = defaultdict(float)
    for node in doc.nodes:
        by_classes[modules.identify(node.classes[-_DECIDING_CLASSES:])] += cost(node, on_device)
    step = None if doc.traits.has_graph else launches.of_kernels(doc)
    if step:
        step = msgspec.structs.replace(
            step, item=step.item[:_ALIGNED], start_us=[], duration_us=[], scopes={}
        )
    main = next((d for d in doc.devices if doc.trace and d.id == doc.trace.device), None)
    work = sorted(
        (n.identity[0], n.op or "", n.dtype or "", n.provider or "", *map(str, n.inputs))
        for n in doc.nodes
        if not n.inserted
    )
    identity: list[object] = [doc.runtime, doc.rank, work]
    if doc.serving:  # it has no nodes to tell its work by
        identity += [
            doc.serving.model,
            {name: own for name, own in doc.labels.items() if name != "device"},
        ]
    rate, latency_us = doc.items_per_second, doc.latency.us
    return Outline(
        runtime=doc.traits.name,
        of_kernels=not doc.traits.has_graph,
        graph=hashlib.sha256(msgspec.json.encode(identity)).hexdigest(),
        series=doc.series,
        damaged=any(finding.rule in _DAMAGE for finding in doc.findings),
        failed=any(finding.rule in _FAILURE for finding in doc.findings),
        made_up=next((f.title for f in doc.findings if f.rule == "made-up-inputs"), None),
        turns=doc.turns,
        findings=[msgspec.structs.replace(own, nodes=[]) for own in worth_reading(doc.findings)],
        serving=doc.serving and msgspec.structs.replace(doc.serving, served=None),
        is_request=doc.traits.has_parts,
        parts=doc.parts,
        footprint=doc.footprint,
        conditions=conditions.read_settings(doc),
        nodes_us=round(whole, 3) if whole and not doc.is_total else None,
        labels=doc.labels,
        items=rate * latency_us / 1e6 if rate and latency_us else None,
        by_op=dict(list((rolled("type") or rolled("op")).items())[:_LISTED_MODULES]),
        device=doc.device,
        precision=max(precisions, key=precisions.__getitem__, default=None) or None,
        by_class=by_class,
        by_module=dict(list(rolled("block").items())[:_LISTED_MODULES]),
        weights=weights,
        inserted_us=inserted_us,
        modules=dict(by_classes),
        is_eager=doc.traits.has_graph and doc.trace is not None,
        products=likeness.count_products(doc.nodes),
        step=step,
        timings=_digest_timings(doc),
        rank=doc.rank,
        world_size=doc.world_size,
        usage=(doc.trace.per_step or main) if doc.trace else None,
    )


def _digest_timings(doc: Measurement) -> frozenset[int]:
    """Two exports of one capture have the same durations in a row, to the nanosecond."""
    if doc.traits.has_graph:
        return frozenset()
    strip = doc.trace.strip if doc.trace else None
    columns = [own.span_us[:_ALIGNED] for own in (doc.step, strip) if own]
    runs = (own[at : at + _TIMED_RUN] for own in columns for at in range(len(own)))
    return frozenset(hash(tuple(run)) for run in runs)


def list_names(model: Model) -> Vocabulary:
    nodes = [node for node in model.every_node if node.op != "Constant"]
    tensors = (tensor.name for node in nodes for tensor in node.outputs if tensor.name)
    return Vocabulary(frozenset((*(node.name for node in nodes), *tensors)), model.parameters)
