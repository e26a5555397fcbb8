"""Lays a recording over the model that it ran."""

from collections.abc import Mapping

from msgspec.structs import replace

from perfsite.schema import Finding, Measurement, Model, Node, SourceTie, Tensor, rollups
from perfsite.schema.document import Document
from perfsite.schema.model import decode_model

_WORTH_LISTING = 0.001  # of the time. The model's own page has the rest
_FOR_A_GPU = ("bias-softmax-fusion", "shape-arithmetic")  # their advice gains nothing on a CPU


def measured(model: Model, recording: Measurement, with_times: bool) -> Model:
    """The model with the recording's shapes and MACs, and its findings ranked by measured time.

    `with_times` also gives each node its share of the time, and the provider and precision it ran in.
    """
    source = recording.source
    if source is None or len(source.fates) != len(model.every_node):
        return model
    runners = {index: node for node in recording.nodes for index in node.sources}
    nodes = []
    for index, node in enumerate(model.every_node):
        node = replace(
            node,
            inputs=_shaped(node.inputs, source.shapes),
            outputs=_shaped(node.outputs, source.shapes),
            macs=source.macs[index],
        )
        if with_times:
            _add_time(node, source.time_us[index], runners.get(index))
        nodes.append(node)
    top = len(model.nodes)
    result = replace(
        model,
        nodes=nodes[:top],
        subgraph_nodes=nodes[top:],
        findings=_weigh_all(model.findings, recording, source),
        rollups=rollups.roll_up(nodes),
    )
    result.add_up_macs()
    return result


def add_findings(recording: Measurement, model: Document | None) -> None:
    """Gives a measurement the findings of its model that still cost time, and that it does not have."""
    if not (model and (source := recording.source)):
        return
    own, ids = {finding.rule for finding in recording.findings}, set(source.ids)
    given = decode_model(model).findings
    new = [f for f in given if f.rule not in own and ids.issuperset(f.nodes)]
    runners = {source.ids[at]: node.id for node in recording.nodes for at in node.sources}
    for finding in _weigh_all(new, recording, source):
        if finding.kind == "speed" and not finding.fixed and (finding.share or 0) >= _WORTH_LISTING:
            nodes = dict.fromkeys(runners[name] for name in finding.nodes if name in runners)
            recording.findings = [*recording.findings, replace(finding, nodes=list(nodes))]


def _weigh_all(findings: list[Finding], recording: Measurement, source: SourceTie) -> list[Finding]:
    """Ranks a model's findings by the time of their nodes."""
    runners = {index: node for node in recording.nodes for index in node.sources}
    place = {name: index for index, name in enumerate(source.ids)}
    found = [_weighed(f, [place[i] for i in f.nodes], source, runners) for f in findings]
    if recording.node_clock == "host":
        found = [replace(f, redundant=f.rule in _FOR_A_GPU) for f in found]
    return sorted(found, key=lambda f: (f.fixed, -(f.time_us or 0), f.severity != "warning"))


def _shaped(tensors: list[Tensor], shapes: Mapping[str, list[int] | None]) -> list[Tensor]:
    return [replace(t, shape=shapes[t.name]) if t.name and t.name in shapes else t for t in tensors]


def _add_time(node: Node, time_us: float | None, runner: Node | None) -> None:
    node.time_us = time_us
    if runner is None:
        return
    node.time_shared = len(runner.sources) > 1
    node.provider, node.dtype = runner.provider, runner.dtype or node.dtype
    if node.macs and runner.macs:
        node.flops_per_second = runner.flops_per_second


def _weighed(
    finding: Finding, flagged: list[int], source: SourceTie, runners: Mapping[int, Node]
) -> Finding:
    """A node that the runtime fused, folded or removed no longer costs what the finding is about."""
    left = [index for index in flagged if source.fates[index] in ("kept", "unknown")]
    if finding.rule == "decomposed-attention":  # a product that took in its scale is still apart
        apart = {i for i, node in runners.items() if node.op_class not in ("attention", "compiled")}
        left = [index for index in flagged if index in left or index in apart]
    times = [time for index in left if (time := source.time_us[index]) is not None]
    whole = sum(filter(None, source.time_us)) + (source.untied_us or 0)
    gone = len(flagged) - len(left)
    detail = f"The runtime fuses or removes {gone:,} of {len(flagged):,} nodes." if gone else ""
    return replace(
        finding,
        detail=detail if left else "The runtime already fuses or removes all of them.",
        fixed=not left,
        time_us=round(sum(times), 3) if times else None,
        share=round(sum(times) / whole, 5) if times and whole else None,
    )
