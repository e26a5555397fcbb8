"""Compares two recordings, however differently they were fused, quantised or run."""

from collections import Counter

from perfsite.relate import caveats, evidence, grouping, launches, step_difference, subject, verdict
from perfsite.relate.grouping import Cell
from perfsite.relate.subject import Floats, Subject, Times
from perfsite.schema import PRODUCT_CLASSES, Node, Recording, main_class
from perfsite.schema.comparison import Comparison, Group, Members


def compare(baseline: Subject, candidate: Subject) -> Comparison:
    sides, docs = (baseline, candidate), (baseline.doc, candidate.doc)
    of_kernels = any(doc.profiler == "kernels" for doc in docs)
    a, b = (
        subject.times(
            sides[i],
            of_kernels and launches.has_kernels(docs[i]),
            not of_kernels and subject.uses_device_times(docs[i], docs[1 - i]),
        )
        for i in (0, 1)
    )
    nodes = a.nodes, b.nodes
    cells = grouping.by_kernel(*nodes) if of_kernels else grouping.by_source(sides, nodes)
    figures = _figures(a, cells, 0, baseline), _figures(b, cells, 1, candidate)
    doc = Comparison(
        verdict="inconclusive",
        reason="",
        noun=docs[0].noun if docs[0].noun == docs[1].noun else "kernel" if of_kernels else "node",
        baseline=subject.describe(baseline, figures[0].typical.sum().item()),
        candidate=subject.describe(candidate, figures[1].typical.sum().item()),
        edges=[] if of_kernels else grouping.edges(sides, nodes, cells),
    )
    if doc.baseline.latency_us and doc.candidate.latency_us:
        doc.latency_change = round(doc.candidate.latency_us / doc.baseline.latency_us - 1, 5)
    same_device = not caveats.other_device(doc)
    doc.groups = _groups(cells, nodes, (figures[0].typical, figures[1].typical), docs, same_device)
    if of_kernels and not (doc.baseline.device and doc.candidate.device):
        _doubt_sameness(doc)
    _align(doc, docs, of_kernels)
    doc.caveats = list(caveats.listed(doc, docs))
    if obstacle := caveats.obstacle(doc, docs):
        _refuse(doc, obstacle)
    else:
        work = [frozenset(_work([a.nodes[i] for i in cell.sides[0]]).items()) for cell in cells]
        verdict.judge(doc, *figures, work)
    return doc


def _figures(times: Times, cells: list[Cell], side: int, of: Subject) -> evidence.Figures:
    sampled = times.samples is not None and times.samples.shape[1] >= evidence.LEAST_SAMPLES
    averaged = times.samples is None and all(
        (doc.node_iterations or 0) >= evidence.LEAST_AVERAGED for doc in of.docs
    )
    per_node = evidence.Figures(
        times.typical, times.by_process, times.samples if sampled else None, times.medians, averaged
    )
    return per_node.pooled([cell.sides[side] for cell in cells])


def _groups(
    cells: list[Cell],
    nodes: tuple[list[Node], list[Node]],
    times: tuple[Floats, Floats],
    docs: tuple[Recording, Recording],
    same_device: bool,
) -> list[Group]:
    groups, turns = [], Counter[str]()
    for row, cell in enumerate(cells):
        one, other = ([nodes[side][i] for i in cell.sides[side]] for side in (0, 1))
        lead = max(
            one or other,
            key=lambda n: (n.op_class in PRODUCT_CLASSES, n.device_us or n.time_us or 0),
        )
        name, op = (cell.label, lead.kind) if cell.label else _named(lead, docs[0 if one else 1])
        fused = min(filter(None, (one, other)), key=len)
        if (
            len(fused) == 1
            and len(fused[0].source_nodes) > 1
            and fused[0].op_class not in PRODUCT_CLASSES
        ):
            lead, op = fused[0], fused[0].kind
            name = f"{'/'.join(lead.module)}: {op}" if lead.module else lead.id
        turns[name] += 1
        before, after = (
            round(times[side][row].item(), 3) if own and docs[side].time_basis else None
            for side, own in enumerate((one, other))
        )
        groups.append(
            Group(
                id=name if turns[name] == 1 else f"{name} #{turns[name]}",
                op=op or "",
                op_class=main_class(one or other),
                module=[] if cell.label else lead.module,
                source_nodes=list(
                    dict.fromkeys(s for node in (*one, *other) for s in node.source_nodes)
                ),
                baseline=_members(one),
                candidate=_members(other),
                baseline_us=before,
                candidate_us=after,
                same_work=same_device and bool(one and other) and _work(one) == _work(other),
            )
        )
    return groups


def _doubt_sameness(doc: Comparison) -> None:
    """Where no file names the GPU, mostly different kernels are the sign of another one."""
    if 2 * sum(g.baseline_us or 0 for g in doc.groups if g.same_work) < (
        doc.baseline.nodes_us or 0
    ):
        for group in doc.groups:
            group.same_work = False


def _named(lead: Node, doc: Recording) -> tuple[str, str | None]:
    """A group goes by the source node at its core, and by that one's op."""
    if doc.source and lead.sources:
        ops, times = doc.source.ops, doc.source.time_us
        core = max(lead.sources, key=lambda index: (times[index] or 0, ops[index] == lead.op))
        return doc.source.ids[core], ops[core]
    only = lead.source_nodes[0] if len(lead.source_nodes) == 1 and not lead.parent else None
    return only or lead.id, lead.kind


def _members(nodes: list[Node]) -> Members:
    ranked = sorted(nodes, key=lambda node: -(node.device_us or node.time_us or 0))
    return Members(
        nodes=[node.id for node in nodes],
        ops=list(dict.fromkeys(node.kind for node in nodes if node.kind)),
        precisions=list(dict.fromkeys(node.dtype for node in ranked if node.dtype)),
    )


def _work(nodes: list[Node]) -> Counter[object]:
    """All that the files say about what these nodes do. One that ran only in warm-up does nothing."""
    return Counter(
        (
            node.name if not node.inputs else None,
            node.op,
            node.provider,
            node.dtype,
            node.layer and node.layer.tactic,
            round(node.calls or 1, 1),
            node.parameter_bytes if node.layer else None,
            *map(str, (*node.inputs, *node.outputs)),
        )
        for node in nodes
        if node.calls != 0
    )


def _align(doc: Comparison, docs: tuple[Recording, Recording], of_kernels: bool) -> None:
    by_kernel = of_kernels or all(map(launches.has_kernels, docs))
    one, other = (
        launches.of_kernels(side)
        if by_kernel and launches.has_kernels(side)
        else launches.of_nodes(side)
        for side in docs
    )
    doc.baseline.launches, doc.candidate.launches = one, other
    if one and other:
        places = (
            {node: at for at, group in enumerate(doc.groups) for node in group.baseline.nodes},
            {node: at for at, group in enumerate(doc.groups) for node in group.candidate.nodes},
        )
        doc.alignment, doc.matches = launches.align(one, other, None if by_kernel else places)
        doc.step = step_difference.between(one, other, doc.alignment)


def _refuse(doc: Comparison, reason: str) -> None:
    doc.reason = reason
    for group in doc.groups:
        group.reason = "It cannot be judged."
        if doc.baseline.nodes_us is not None and doc.candidate.nodes_us is not None:
            group.change_us = round((group.candidate_us or 0) - (group.baseline_us or 0), 3)
