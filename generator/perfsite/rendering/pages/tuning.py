"""The page of perfsite tune: the trials by latency and error, and what each node saves and costs."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from perfsite.rendering import charts, words
from perfsite.rendering.charts import specs
from perfsite.rendering.sections import parts
from perfsite.rendering.view import Chart, Datum, Fact, Figure, Page, Sheet, Table
from perfsite.schema import Model, Node
from perfsite.schema.tuning import Sensitivity, Trial, Tuning
from perfsite.schema.units import change, duration, fine_percent, plural, size


def page(doc: Tuning, model: Model | None) -> Page:
    """`model` is the original, if it lies beside the trials."""
    result = Page("tuning.html", f"Tuning {doc.model}")
    result.variables.update(doc=doc, noun="node", figures=list(_list_figures(doc)))
    result.add("front", _draw_front(doc))
    result.add("trials", _list_trials(doc))
    nodes = model.every_node if model else []
    by_tensor = {tensor.name: node for node in nodes for tensor in node.outputs}
    blocks = {
        by_tensor[name].id: own
        for own in doc.sensitivities
        for name in own.tensors
        if name in by_tensor
    }
    if doc.sensitivities:
        ids = {name: node.id for name, node in by_tensor.items() if name}
        result.add("costs", _draw_costs(doc, ids))
    if model and blocks:
        _add_nodes(result, doc, model, [blocks.get(node.id) for node in nodes])
    return result


def _list_figures(doc: Tuning) -> Iterator[Figure]:
    if doc.best and doc.winner:
        span = " to ".join(map(change, doc.best.interval))
        yield Figure("Latency", change(doc.best.change), f"{span}, recorded afresh")
        samples = "samples that chose nothing" if doc.is_held_out else "the one sample"
        yield Figure(
            "Output error",
            fine_percent(doc.best.error),
            f"on {'made-up inputs' if doc.is_made_up else samples}",
        )
        if doc.best.cosine is not None:
            yield Figure("Cosine", f"{doc.best.cosine:.4f}", "to the original's outputs")
        yield Figure(
            "File size", size(doc.winner.file_bytes), f"was {size(doc.trials[0].file_bytes)}"
        )
    failed = sum(bool(own.failure) for own in doc.trials)
    yield Figure("Trials", f"{len(doc.trials[1:]):,}", f"{failed:,} failed" if failed else "")


def _shade(doc: Tuning, trial: Trial) -> str:
    """Only the winner's gain is shown to be real."""
    if trial is doc.winner:
        return "good"
    return "accent" if trial.on_front else "muted"


def _draw_front(doc: Tuning) -> Chart | None:
    rows: list[Datum] = []
    for own in doc.trials:
        if own.latency_us and own.error is not None:
            tip = [
                own.title,
                f"{duration(own.latency_us)}, {change(doc.compare(own))}",
                f"Error {fine_percent(own.error)}",
            ]
            size = 150 if own is doc.winner else 70
            row = charts.dot(
                100 * own.error, own.latency_us, _shade(doc, own), tip, size, not own.on_front
            )
            rows.append(row)
            if own.on_front:
                rows.append(
                    {
                        "x": row["x"],
                        "y": row["y"],
                        "series": "front",
                        "color": charts.color("accent"),
                    }
                )
    if not rows:
        return None
    for height in (0, max(row["y"] for row in rows)):
        rows.append(
            {
                "x": 100 * doc.max_error,
                "y": height,
                "series": "limit",
                "color": charts.color("series-2"),
            }
        )
    legend = [("good", "The winner")] if doc.winner else []
    legend += [
        ("accent", "On the front"),
        ("muted", "Beaten on both counts"),
        ("series-2", "--max-error"),
    ]
    return charts.draw_curves(
        "Latency against error", "Output error (%)", "Latency", rows, legend, counts=False
    )


def _list_trials(doc: Tuning) -> Table:
    sheet = Sheet()
    for own in sorted(doc.trials, key=lambda own: (own.error is None, own.error)):
        is_taken = own.on_front and (doc.compare(own) or 0) < 0
        sheet.start_row(real=own is doc.winner)
        sheet.add("Trial", "path", own.title + " (the winner)" * (own is doc.winner))
        sheet.add(
            "Latency", "time", own.latency_us, "From a few turns against the original", minor=True
        )
        sheet.add("Change", "change", doc.compare(own) if own.recipes else None)
        sheet.add(
            "Error",
            "text",
            None if own.error is None else fine_percent(own.error),
            "On the samples that chose",
        )
        sheet.add("Cosine", "text", own.cosine and f"{own.cosine:.4f}", minor=True)
        sheet.add(
            "Taken by",
            "code",
            f"--max-error {own.least_limit:g}" if is_taken else None,
            minor="last",
        )
        sheet.add("Peak memory", "bytes", own.peak_bytes, minor=True)
        sheet.add("File size", "bytes", own.file_bytes, minor=True)
        sheet.add("Why it failed", "text", own.failure, minor="last")
    return sheet.finish("Trials")


def _is_narrowed(doc: Tuning, block: Sensitivity) -> bool:
    winner = doc.winner
    return bool(
        winner and winner.error and winner.in_float and block.nodes[0] not in winner.in_float
    )


def _draw_costs(doc: Tuning, ids: dict[str, str]) -> Chart:
    rows = []
    for own in doc.sensitivities:
        if own.error is not None:
            name = own.nodes[0] + f" and {plural(len(own.nodes) - 1, 'other')}" * bool(
                own.nodes[1:]
            )
            tip = [name, f"Saves {duration(own.saved_us)}", f"Error {fine_percent(own.error)}"]
            row = charts.dot(
                100 * own.error, own.saved_us, "accent" if _is_narrowed(doc, own) else "muted", tip
            )
            node = ids.get(own.tensors[0])
            rows.append(row | {"link": node and words.link(node=node)})
    unit = charts.scale_times(rows, "y")
    spec = specs.curves("Error added (%)", f"Time saved ({unit})", joined=False, counts=False)
    legend = (
        [("accent", "Narrowed in the winner"), ("muted", "Left in float")]
        if doc.winner and doc.winner.in_float
        else []
    )
    return Chart("Time saved against error added", spec, rows, legend)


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
