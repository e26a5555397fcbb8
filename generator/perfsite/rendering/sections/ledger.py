"""The fusion ledger: what the runtime made of the source model's nodes."""

from collections import Counter

from perfsite.rendering import words
from perfsite.rendering.view import NodeLinks, Page, Sheet
from perfsite.schema import Measurement, Node, SourceTie, cost, has_device_times
from perfsite.schema.common import group_by

_INFERRED = {"order", "neighbours"}  # the rules that go by no name
_LISTED_OPS = 12


def add(page: Page, doc: Measurement, source: SourceTie, href: str) -> None:
    """Adds a row for each kind of change, and links each node to its sources on the page `href`."""
    on_device = has_device_times(doc.nodes)
    groups = group_by(doc.nodes, lambda node: _change(node, source))

    def time_of(nodes: list[Node]) -> float:
        return round(sum(cost(node, on_device) for node in nodes), 3)

    whole, sheet = time_of(doc.nodes), Sheet()

    def add_cells(before: str, change: str, after: str, count: int, time_us: float | None) -> None:
        sheet.add("Source ops", "path", before)
        sheet.add("Change", "text", change)
        sheet.add("Became", "op", after or None, minor=True)
        sheet.add("Count", "count", count)
        sheet.add("Time", "time", time_us)
        sheet.add("Share", "share", None if time_us is None else time_us / whole, minor=True)

    for number, ((change, before, after), nodes) in enumerate(groups.items()):
        title, ids = f"{change}: {after or before}", [node.id for node in nodes]
        sheet.start_row(page.link_subset(f"ledger:{number}", title, ids), nodes[0].op_class)
        add_cells(before or "(none)", change, after, len(nodes), time_of(nodes) if whole else None)
    for (fate, op), count in Counter(zip(source.fates, source.ops, strict=True)).most_common():
        if fate not in ("kept", "fused"):
            sheet.start_row(href + words.link(show=f"{fate}:{op}"))
            add_cells(op, "Not found" if fate == "unknown" else fate.capitalize(), "", count, None)
    page.add("ledger", sheet.finish("Fusion ledger", "Time", page=12))
    named = [[source.ids[at] for at in node.sources] for node in doc.nodes]
    page.panel.links.append(NodeLinks(href, list(map(_head_sources, doc.nodes)), named))


def _head_sources(node: Node) -> str:
    is_sure = _INFERRED.isdisjoint((node.source_rule or "").split("+"))
    return "In the ONNX model" if is_sure else "In the ONNX model (inferred)"


def _change(node: Node, source: SourceTie) -> tuple[str, str, str]:
    ops = [source.ops[index] for index in node.sources]
    if not ops:
        return "Inserted" if node.inserted else "Not tied", "", node.kind or ""
    if len(ops) > _LISTED_OPS:
        commonest = [
            f"{op} ×{count}" if count > 1 else op for op, count in Counter(ops).most_common()
        ]
        more = " and more" if commonest[6:] else ""
        return "Fused", ", ".join(commonest[:6]) + more, node.kind or ""
    if len(ops) == 1 and ops[0] == node.op:
        return "Kept", "Unchanged nodes", ""
    change = "Fused" if len(ops) > 1 else "Kept" if node.layer else "Replaced"
    return change, " + ".join(ops), node.kind or ""
