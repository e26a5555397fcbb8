"""Nodes as a table, as roll-up tables, and as the subsets that a link can choose."""

from collections.abc import Mapping

from perfsite.rendering import words
from perfsite.rendering.view import Page, Sheet, Table
from perfsite.schema import Measurement, Model, Node, Rollup, Traits
from perfsite.schema.common import group_by

ROLLUPS = {
    "type": "Type",
    "op": "Op",
    "class": "Class",
    "block": "Module, repeats folded",
    "module": "Module",
    "module_class": "Module class",
    "location": "Source line",
    "provider": "Provider",
    "dtype": "Precision",
    "tactic": "Tactic",
    "stream": "Stream",
    "origin": "Reformat origin",
    "layer_type": "LayerType",
    "shape": "Input shapes",
}


class Nodes:
    """A document's nodes, with their sums and the words to call them by."""

    def __init__(self, doc: Measurement | Model) -> None:
        if isinstance(doc, Model):
            self.items, self.traits = doc.every_node, Traits()
            self.time_label, self.per = "Time", " per iteration"
        else:
            self.items, self.traits = doc.nodes, doc.traits
            self.time_label, self.per = words.time_label(doc), words.per_iteration(doc)
        self.noun = self.traits.node
        self.calls_label = "Calls" if self.traits.has_graph else "Launches"
        self.time_us = sum(node.time_us or 0 for node in self.items)
        self.device_us = sum(node.device_us or 0 for node in self.items)


def node_table(nodes: Nodes) -> Table:
    host, device, sheet = nodes.time_us, nodes.device_us, Sheet()
    loops = any(node.calls not in (None, 0, 1) for node in nodes.items)
    kernels = not nodes.traits.has_graph
    several = len({node.provider for node in nodes.items}) > 1
    on_device = any(node.device_us is not None for node in nodes.items)
    noun, op = nodes.noun.capitalize(), nodes.traits.op.capitalize()
    of_all = f"Of the sum over all {nodes.noun}s"
    for position, node in enumerate(nodes.items, 1):
        sheet.start_row(words.link(node=node.id), node.op_class, search=_list_terms(node))
        sheet.add("#", "count", position, "Position in the file or in execution order", minor=True)
        sheet.add(noun, "name", node.title)
        sheet.add(op, "op", words.op_class(node.op_class) if kernels else node.kind, minor=True)
        if on_device:
            hint = "Median per iteration of the device work it launches"
            sheet.add("GPU time", "time", node.device_us, hint)
            sheet.add("GPU share", "share", _share(node.device_us, device), minor=True)
        sheet.add(nodes.time_label, "time", node.time_us, f"Own time{nodes.per}")
        sheet.add("Share", "share", _share(node.time_us, host), of_all, minor=True)
        spread = round(node.spread_us.p75 - node.spread_us.p25, 3) if node.spread_us else None
        sheet.add("Spread", "time", spread, "Interquartile range between iterations", minor=True)
        if loops:
            sheet.add(nodes.calls_label, "count", node.calls, f"Count{nodes.per}", minor=True)
        if kernels:
            each = round(node.time_us / node.calls, 3) if node.time_us and node.calls else None
            sheet.add("Each", "time", each, "The mean of one launch", minor=True)
        if several:
            sheet.add("Provider", "text", node.provider, minor=True)
        sheet.add("Precision", "text", node.dtype, minor=True)
        shape = node.outputs[0].dims if node.outputs else None
        sheet.add("Output", "code", shape, "Shape of the first output", minor=True)
        hint = "Read and written in one call. A profile can leave out pre-packed weights"
        sheet.add("Bytes", "bytes", node.bytes, hint, minor=True)
        sheet.add("MACs", "amount", node.macs, "Multiply-adds in one call", minor=True)
        time_us = node.device_us or node.time_us
        add_efficiency(sheet, node.flops_per_second, node.limit_us, time_us, node.limited_by)
    return sheet.finish(f"{noun}s", "GPU time" if device else nodes.time_label if host else "MACs")


def _list_terms(node: Node) -> str | None:
    """What the filter finds a node by, besides its cells."""
    terms = [
        node.id if node.id != node.title else "",
        node.provider or "",
        node.op if node.op and node.op != node.kind else "",
        *(name for name in node.source_nodes if name not in node.name),
    ]
    return " ".join(terms).strip() or None


def add_efficiency(
    sheet: Sheet, flops: float | None, limit_us: float | None, us: float | None, bound: str | None
) -> None:
    """Adds the columns that hold some work, which took `us`, against its limit."""
    share: float | None = None
    if not limit_us or not us:
        bound = None
    elif limit_us > us and bound == "memory":  # what beats that limit was served from a cache
        share, bound = 1, "cache"
    else:
        share = round(limit_us / us, 4)
    sheet.add("FLOP/s", "amount", flops, "Achieved; a multiply-add is two operations", minor="last")
    hint = "The least time that its work allows, over its time"
    sheet.add("Of limit", "share", share, hint, minor="last")
    sheet.add("Limited by", "text", bound, minor="last")


def add_rollups(page: Page, nodes: Nodes, rollups: Mapping[str, list[Rollup]]) -> None:
    host, device, count = nodes.time_us, nodes.device_us, len(nodes.items)
    labels = ROLLUPS if nodes.traits.has_graph else {"class": "Class", "op": "Short name"}
    for name, label in labels.items():
        groups = [g for g in rollups.get(name, []) if g.key or name != "origin"]
        groups.sort(key=lambda group: group.key or "")  # so that pages can share the names
        if name == "block" and len(groups) == len(rollups.get("module", [])):
            continue
        loops = any(group.calls not in (None, group.nodes) for group in groups)
        sheet = Sheet()
        for group in groups:
            cls = group.op_class if name in ("type", "op", "class", "shape") else None
            sheet.start_row(words.link(show=f"{name}:{group.key or ''}"), cls)
            sheet.add(label, "name", _key_label(name, group.key))
            sheet.add(f"{nodes.noun.capitalize()}s", "count", group.nodes)
            if loops:
                sheet.add(nodes.calls_label, "count", group.calls, f"Count{nodes.per}", minor=True)
            hint = "Of the nodes for which they are known"
            sheet.add("MACs", "amount", group.macs, hint, minor=True)
            sheet.add("GPU time", "time", group.device_us)
            sheet.add("GPU share", "share", _share(group.device_us, device), minor=True)
            sheet.add(nodes.time_label, "time", group.time_us)
            share = _share(group.time_us, host) if host else _share(group.nodes, count)
            sheet.add("Share", "share", share, minor=bool(host))
        page.add(f"by-{name}", sheet.finish(label, "GPU time" if device else "Share", page=10))


def list_selections(
    page: Page, nodes: list[Node], rollups: Mapping[str, list[Rollup]]
) -> list[dict[str, object]]:
    """What a link can narrow the nodes to: each row of a roll-up, and the page's subsets.

    Each kind is apart and goes by name, so that the pages of one model can share it. Findings keep
    their rank.
    """
    found: dict[str, object] = {}
    for name, kind in ROLLUPS.items():
        for group in rollups.get(name, []):
            label = f"{kind}: {_key_label(name, group.key)}"
            found[f"{name}:{group.key or ''}"] = {"label": label, "nodes": group.members}
    place = {node.id: index for index, node in enumerate(nodes)}
    for key, (label, ids) in page.subsets.items():
        if ids:
            cells = {"cells": page.shares[key]} if key in page.shares else {}
            found[key] = {"label": label, "nodes": [place[i] for i in ids if i in place]} | cells
    ordered = sorted(found, key=lambda key: "" if key.startswith("finding:") else key)
    kinds = group_by(ordered, lambda key: key.partition(":")[0])
    return [{key: found[key] for key in keys} for keys in kinds.values()]


def _key_label(rollup: str, key: str | None) -> str:
    if key is None:
        return "(no module)" if rollup in ("module", "block") else "(unknown)"
    return words.op_class(key) if rollup == "class" else key


def _share(part: float | None, whole: float) -> float | None:
    return round(part / whole, 6) if part is not None and whole else None
