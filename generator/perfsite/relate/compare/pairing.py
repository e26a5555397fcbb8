"""Describes what two benchmarks have in common: their groups, and their launches side by side."""

from collections import Counter
from collections.abc import Hashable

from perfsite.relate.compare import launches, step_difference
from perfsite.relate.compare.launches import Places
from perfsite.relate.groups import causes
from perfsite.relate.groups.grouping import Cell
from perfsite.relate.groups.likeness import is_product
from perfsite.relate.match.names import number_repeats
from perfsite.relate.stats import Floats
from perfsite.schema import Measurement, Node, main_class
from perfsite.schema.comparison import Comparison, Group, Members


def describe_groups(
    cells: list[Cell],
    nodes: tuple[list[Node], list[Node]],
    times: tuple[Floats, Floats],
    docs: tuple[Measurement, Measurement],
    same_device: bool,
) -> list[Group]:
    found = []
    taken = {name for node in nodes[0] for name in node.source_nodes}
    for row, cell in enumerate(cells):
        one, other = ([nodes[side][i] for i in cell.sides[side]] for side in (0, 1))
        # The baseline names a group, unless only the candidate has a product in it.
        by_other = not one or (any(map(is_product, other)) and not any(map(is_product, one)))
        lead = causes.find_core(other if by_other else one)
        name, op = (cell.label, lead.kind) if cell.label else _named(lead, docs[by_other])
        fused = min(filter(None, (one, other)), key=len)
        if len(fused) == 1 and len(fused[0].source_nodes) > 1 and not is_product(lead):
            lead, op = fused[0], fused[0].kind
            name = f"{'/'.join(lead.module)}: {op}" if lead.module else lead.id
        # An export has the names of the modules, where a trace has only their classes.
        place = causes.find_core(other) if other and (docs[0].trace or not lead.location) else lead
        # After a second export, a name of the candidate's can be another layer's in the baseline.
        sources = [name for node in one for name in node.source_nodes]
        sources += (n for node in other for n in node.source_nodes if not one or n not in taken)
        before, after = (
            round(times[side][row].item(), 3) if own and docs[side].is_timed else None
            for side, own in enumerate((one, other))
        )
        alike = causes.describe_work(one) == causes.describe_work(other)
        is_assorted = bool(cell.label and lead.inserted and one and other)  # no core to go by
        found.append(
            Group(
                id=name,
                op=op or "",
                op_class=main_class(other if by_other else one),
                module=[] if cell.label else place.module,
                location=None if cell.label else place.location,
                source_nodes=list(dict.fromkeys(sources)),
                baseline=_members(one),
                candidate=_members(other),
                baseline_us=before,
                candidate_us=after,
                same_work=same_device and bool(one and other) and alike,
                cause=None if alike or is_assorted else _find_cause(one, other),
            )
        )
    for group, name in zip(found, number_repeats(own.id for own in found), strict=True):
        group.id = name
    return found


def _find_cause(one: list[Node], other: list[Node]) -> str | None:
    """A node that ran only in warm-up has no part in it."""
    deeds = ([causes.Deed.of(node) for node in side if node.calls != 0] for side in (one, other))
    return causes.find(*deeds)


def _named(lead: Node, doc: Measurement) -> tuple[str, str | None]:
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


def align_launches(
    doc: Comparison, docs: tuple[Measurement, Measurement], of_kernels: bool
) -> None:
    by_kernel = of_kernels or all(map(launches.has_kernels, docs))
    one, other = (
        launches.of_kernels(side)
        if by_kernel and launches.has_kernels(side)
        else launches.of_nodes(side)
        for side in docs
    )
    doc.baseline.launches, doc.candidate.launches = one, other
    if one and other:
        places = None if by_kernel else _find_places(doc.groups, docs)
        doc.alignment, doc.matches = launches.align(one, other, places)
        doc.step = step_difference.between(one, other, doc.alignment)


def _find_places(groups: list[Group], docs: tuple[Measurement, Measurement]) -> Places:
    """A node pairs with the one that has its source at its core, or failing that within its group.

    Two runtimes may fuse one Add into different convolutions, which puts both in one group.
    """
    cores = [{node.id: _find_core_source(node, doc) for node in doc.nodes} for doc in docs]
    places: tuple[dict[str, Hashable], dict[str, Hashable]] = {}, {}
    for at, group in enumerate(groups):
        sides = group.baseline.nodes, group.candidate.nodes
        if len(sides[0]) == len(sides[1]) == 1:  # most groups, and these two pair in any case
            places[0][sides[0][0]] = places[1][sides[1][0]] = at, None
            continue
        one, other = (Counter(cores[i].get(name) for name in sides[i]) for i in (0, 1))
        for side, names in enumerate(sides):
            for name in names:
                core = cores[side].get(name)
                places[side][name] = at, core if one[core] == other[core] else None
    return places


def _find_core_source(node: Node, doc: Measurement) -> str | None:
    if doc.source and node.sources:
        return _named(node, doc)[0]
    return next(iter(node.source_nodes), None)
