"""The operators of a kernel trace: their tables, and the links between them and their kernels."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from perfsite.rendering import words
from perfsite.rendering.sections import node_views
from perfsite.rendering.view import NodeLinks, Page, Sheet, Table
from perfsite.schema import Measurement, Operator, block_of
from perfsite.schema.units import duration
from perfsite.schema.work import sum_time

_MOST_LINKS = 12  # in a kernel's panel


def _name_folded(operator: Operator) -> str:
    place = ".".join(block_of(operator.module))
    return " · ".join(filter(None, (place, operator.location))) or operator.name


def _name_each(operator: Operator) -> str:
    return operator.name if operator.is_layer else operator.title


# The ways to add operators up: a label, and the name of an operator's row.
_TABS: dict[str, tuple[str, Callable[[Operator], str | None]]] = {
    "folded": ("Repeats folded", _name_folded),
    "each": ("Each", _name_each),
    "line": ("Source line", lambda operator: operator.location),
}


def add_operators(page: Page, doc: Measurement, engine_href: str | None) -> None:
    has_repeats = any(block_of(o.module) != o.module and not o.is_layer for o in doc.operators)
    for key, (_, name_row) in _TABS.items():
        if any(map(name_row, doc.operators)) and (key != "folded" or has_repeats):
            page.add(f"operators-{key}", _tabulate(page, doc, key))
    if engine_href:
        layers: list[list[str]] = [[] for _ in doc.nodes]
        for own in doc.operators:
            for at in own.nodes if own.is_layer else ():
                layers[at].append(own.name)
        ids = [names[:_MOST_LINKS] for names in layers]
        page.panel.links.append(NodeLinks(engine_href, ["Layers"] * len(ids), ids))


def _tabulate(page: Page, doc: Measurement, key: str) -> Table:
    label, name_row = _TABS[key]
    keeps_inputs = key != "line"  # a row is one operator with one set of inputs
    groups: dict[Hashable, list[Operator]] = defaultdict(list)
    for own in doc.operators:
        inputs = (own.name, own.shapes, own.dtype, own.macs) if keeps_inputs else ()
        groups[name_row(own), inputs].append(own)
    whole, per, sheet = sum_time(doc) or 1, words.per_iteration(doc), Sheet()
    for number, members in enumerate(groups.values()):
        first, name = members[0], name_row(members[0]) or "(unknown)"
        time_us = sum(own.time_us for own in members)
        kernels = list(dict.fromkeys(doc.nodes[at].id for own in members for at in own.nodes))
        title = f"Launched by {name}, {duration(time_us)}"
        alike = first if keeps_inputs else Operator(name=name)
        macs = sum((own.macs or 0) * own.calls for own in members) * keeps_inputs
        limit_us = sum(own.limit_us or 0 for own in members) * keeps_inputs
        href = page.link_subset(f"{key}:{number}", title, kernels)
        if all(own.node_us for own in members):  # older JSON lacks it
            page.shares[f"{key}:{number}"] = _share_kernels(doc, members, whole)
        sheet.start_row(href, first.op_class, search=" ".join(first.source_nodes) or None)
        sheet.add("Place" if keeps_inputs else label, "name", name)
        sheet.add("Operator", "text", alike.name if alike.name != name else None, minor=True)
        calls = round(sum(own.calls for own in members), 3)
        sheet.add("Calls", "count", calls, f"Count{per}", minor=True)
        hint = f"Of the kernels that it launched itself{per}"
        sheet.add("GPU time", "time", round(time_us, 3), hint)
        sheet.add("Share", "share", round(time_us / whole, 6), minor=True)
        sheet.add("Precision", "text", alike.dtype, minor=True)
        sheet.add("Inputs", "code", alike.shapes, minor=True)
        flops = round(2e6 * macs / time_us) if macs and time_us else None
        node_views.add_efficiency(sheet, flops, limit_us, time_us, alike.limited_by)
    return sheet.finish(label, "GPU time", page=15)


def _share_kernels(
    doc: Measurement, members: list[Operator], whole_us: float
) -> dict[str, list[float]]:
    """What some operators launched of each of their kernels, as cells of the kernels' table."""
    times: dict[int, float] = defaultdict(float)
    calls: dict[int, float] = defaultdict(float)
    for own in members:
        for at, time_us, count in zip(own.nodes, own.node_us, own.node_calls, strict=True):
            times[at] += time_us
            calls[at] += count
    return {
        words.time_label(doc): [round(us, 3) for us in times.values()],
        "Share": [round(us / whole_us, 6) for us in times.values()],
        "Launches": [round(count, 3) for count in calls.values()],
        "Each": [round(us / (calls[at] or 1), 3) for at, us in times.items()],
    }


def link_kernels(page: Page, doc: Measurement, trace_href: str) -> None:
    """Leads from each layer of an engine to its kernels in the trace."""
    ids = [doc.launched.get(node.id, []) for node in doc.nodes]
    page.panel.links.append(NodeLinks(trace_href, ["Kernels"] * len(ids), ids))
