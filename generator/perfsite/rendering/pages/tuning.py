"""The page of perfsite tune: the trials by latency and error, and what each node saves and costs."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from perfsite.rendering import charts, words
from perfsite.rendering.sections import parts
from perfsite.rendering.view import Chart, Datum, Fact, Figure, Page, Sheet, Table
from perfsite.schema import Model, Node
from perfsite.schema.tuning import Sensitivity, Tuning
from perfsite.schema.units import change, duration, fine_percent, plural, size

_LEGEND = [
    ("accent", "On the front"),
    ("muted", "Beaten on both counts"),
    ("series-2", "--max-error"),
]


def page(doc: Tuning, model: Model | None) -> Page:
    """`model` is the original, if it lies beside the trials."""
    result = Page("tuning.html", f"Tuning {doc.model}")
    result.variables.update(doc=doc, noun="node", figures=list(_list_figures(doc)))
    result.add("front", _draw_front(doc))
    result.add("trials", _list_trials(doc))
    nodes = model.every_node if model else []
    ids = {tensor.name: node.id for node in nodes for tensor in node.outputs if tensor.name}
    blocks = {ids[name]: own for own in doc.sensitivities for name in own.tensors if name in ids}
    if doc.sensitivities:
        result.add("costs", _draw_costs(doc, ids))
    if model and blocks:
        _add_nodes(result, doc, model, [blocks.get(node.id) for node in nodes])
    return result


def _list_figures(doc: Tuning) -> Iterator[Figure]:
    if doc.best and doc.winner:
        span = " to ".join(map(change, doc.best.interval))
        yield Figure("Latency", change(doc.best.change), f"{span}, recorded afresh")
        samples = "samples that chose nothing" if doc.is_held_out else "the one sample"
        inputs = "made-up inputs" if doc.is_made_up else samples
        yield Figure("Output error", fine_percent(doc.best.error), f"on {inputs}")
        if doc.best.cosine is not None:
            yield Figure("Cosine", f"{doc.best.cosine:.4f}", "to the original's outputs")
        before, after = doc.trials[0].file_bytes, doc.winner.file_bytes
        yield Figure("File size", size(after), f"was {size(before)}")
    failed = sum(bool(own.failure) for own in doc.trials)
    yield Figure("Trials", f"{len(doc.trials[1:]):,}", f"{failed:,} failed" if failed else "")


def _draw_front(doc: Tuning) -> Chart | None:
    rows: list[Datum] = []
    for own in doc.trials:
        if own.latency_us and own.error is not None:
            latency = f"{duration(own.latency_us)}, {change(doc.compare(own))}"
            tip = [own.title, latency, f"Error {fine_percent(own.error)}"]
            shade, area = "accent" if own.on_front else "muted", 70
            if own is doc.winner:  # only its gain is shown to be real
                shade, area = "good", 150
            place = 100 * own.error, own.latency_us
            rows.append(charts.dot(*place, shade, tip, area, is_hollow=not own.on_front))
            if own.on_front:
                rows.append(_make_corner(*place, "front", "accent"))
    if not rows:
        return None
    for height in (0, max(row["y"] for row in rows)):
        rows.append(_make_corner(100 * doc.max_error, height, "limit", "series-2"))
    legend = [("good", "The winner"), *_LEGEND] if doc.winner else _LEGEND
    axes = "Output error (%)", "Latency"
    return charts.draw_curves("Latency against error", *axes, rows, legend, counts=False)


def _make_corner(x: float, y: float, line: str, shade: str) -> Datum:
    return {"x": x, "y": y, "series": line, "color": charts.color(shade)}


def _list_trials(doc: Tuning) -> Table:
    sheet = Sheet()
    for own in sorted(doc.trials, key=lambda own: (own.error is None, own.error)):
        sheet.start_row(real=own is doc.winner)
        sheet.add("Trial", "path", own.title + " (the winner)" * (own is doc.winner))
        hint = "From a few turns against the original"
        sheet.add("Latency", "time", own.latency_us, hint, minor=True)
        sheet.add("Change", "change", doc.compare(own) if own.recipes else None)
        error = None if own.error is None else fine_percent(own.error)
        sheet.add("Error", "text", error, "On the samples that chose")
        sheet.add("Cosine", "text", own.cosine and f"{own.cosine:.4f}", minor=True)
        is_taken = own.on_front and (doc.compare(own) or 0) < 0
        flag = f"--max-error {own.least_limit:g}" if is_taken else None
        sheet.add("Taken by", "code", flag, minor="last")
        sheet.add("Peak memory", "bytes", own.peak_bytes, minor=True)
        sheet.add("File size", "bytes", own.file_bytes, minor=True)
        sheet.add("Why it failed", "text", own.failure, minor="last")
    return sheet.finish("Trials")


def _is_narrowed(doc: Tuning, block: Sensitivity) -> bool:
    in_float = doc.winner.in_float if doc.winner and doc.winner.error else []
    return bool(in_float) and block.nodes[0] not in in_float


def _draw_costs(doc: Tuning, ids: dict[str, str]) -> Chart:
    rows = []
    for own in doc.sensitivities:
        if own.error is not None:
            first, *others = own.nodes
            name = f"{first} and {plural(len(others), 'other')}" if others else first
            tip = [name, f"Saves {duration(own.saved_us)}", f"Error {fine_percent(own.error)}"]
            shade = "accent" if _is_narrowed(doc, own) else "muted"
            row = charts.dot(100 * own.error, own.saved_us, shade, tip)
            node = ids.get(own.tensors[0])
            rows.append(row | {"link": node and words.link(node=node)})
    legend = []
    if doc.winner and doc.winner.in_float:
        legend = [("accent", "Narrowed in the winner"), ("muted", "Left in float")]
    label, axes = "Time saved against error added", ("Error added (%)", "Time saved")
    return charts.draw_curves(label, *axes, rows, legend, joined=False, counts=False)


def _add_nodes(
    result: Page, doc: Tuning, model: Model, blocks: Sequence[Sensitivity | None]
) -> None:
    """The nodes of a block share its saving. Each shows the error of the whole block."""
    savings = [round(block.saved_us / len(block.nodes), 3) if block else None for block in blocks]
    errors = [block.error if block else None for block in blocks]
    sizes = [len(block.nodes) if block and block.nodes[1:] else None for block in blocks]
    sheet, nodes = Sheet(), list[Node]()
    for at, (node, block) in enumerate(zip(model.every_node, blocks, strict=True)):
        nodes.append(replace(node, time_us=max(savings[at] or 0, 0) or None))
        sheet.start_row(words.link(node=node.id), node.op_class)
        sheet.add("Node", "name", node.title)
        sheet.add("Op", "op", node.op, minor=True)
        sheet.add("Time saved", "bar", savings[at])
        sheet.add("Error added", "share", errors[at], "To the outputs, when it alone is narrowed")
        sheet.add("Block of", "count", sizes[at], minor=True)
        is_narrowed = block and _is_narrowed(doc, block)
        sheet.add("In the winner", "text", "narrowed" if is_narrowed else None, minor=True)
    result.add("nodes", sheet.finish("Nodes", "Error added"))
    heading = "When it is narrowed"
    result.panel.facts = [
        Fact(heading, "Time saved", "delta", savings),
        Fact(heading, "Error added", "text", [b and fine_percent(b.error) for b in blocks]),
        Fact(heading, "Measured with", "text", [n and plural(n - 1, "other node") for n in sizes]),
        Fact(heading, "", "text", [None if b else "No recipe narrows it." for b in blocks]),
    ]
    parts.add_graph(result, nodes, model.edges, model.inputs, model.outputs, "node", errors=errors)
    parts.add_node_data(result, nodes, model.edges, {})
