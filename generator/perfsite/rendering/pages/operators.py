"""The page of operator statistics across all models."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from perfsite.rendering import words
from perfsite.rendering.charts import specs
from perfsite.rendering.view import Chart, Figure, Page, Sheet, Table
from perfsite.schema.op_stats import Counted, OpTable
from perfsite.schema.units import duration, percent, plural, shortened

_HEAT_OPS, _HEAT_MODELS = 20, 40
_MOST_NODES = 20_000
_LINKED_MODELS = 2
_LABELS = {
    "executions": "Executions",
    "nodes": "Graph nodes",
    "layers": "Engine layers",
    "operators": "PyTorch operators",
}


def page(tables: list[OpTable], hrefs: Mapping[str, str], kin: Mapping[str, str]) -> Page:
    """Makes the page from the counts of each unit.

    `hrefs` gives the page of each document that has one, and `kin` its model's first recording.
    """
    result = Page("operators.html", "Operators")
    figures, sections = [], []
    for item in tables:
        label = _LABELS[item.unit]
        detail = f"{plural(len(item.totals), 'op type')} in {plural(len(item.models), 'model')}"
        figures.append(Figure(label, f"{sum(total.count for total in item.totals):,}", detail))
        timed = [model for model in item.models if any(row.time_us for row in model.rows)]
        # A CSV file has only totals, which cannot be added to the time of one inference.
        recorded = [model for model in timed if model.entry in hrefs]
        left_off_chart = len(item.models) - _HEAT_MODELS
        sections.append((item.unit, label, len(timed), len(recorded), left_off_chart))
        result.tables[f"{item.unit}-op"] = _by_op(item, _add_up(recorded or timed, kin), hrefs)
        result.add(f"{item.unit}-node", _by_node(item, hrefs))
        if len(item.models) > 1:
            result.charts[item.unit] = _heat_map(item, hrefs)
    result.variables.update(figures=figures, sections=sections)
    return result


def _add_up(timed: Sequence[Counted], kin: Mapping[str, str]) -> dict[str, float]:
    """Each op's time. The recordings of one model count as their mean."""
    variants = Counter(kin.get(model.entry, model.entry) for model in timed)
    found: dict[str, float] = defaultdict(float)
    for model in timed:
        for row in model.rows:
            found[row.op] += (row.time_us or 0) / variants[kin.get(model.entry, model.entry)]
    return found


def _by_op(item: OpTable, times: Mapping[str, float], hrefs: Mapping[str, str]) -> Table:
    """An op leads to its nodes in every model, and names the models that have most of it."""
    users: dict[str, list[tuple[float, float, str, str]]] = defaultdict(list)
    for model in (model for model in item.models if model.entry in hrefs):
        time_us = _total_by_op(model, by_time=True)
        for op, count in _total_by_op(model, by_time=False).items():
            users[op].append((time_us[op], count, model.model, _link_op(model, op, hrefs)))
    whole, sheet = sum(times.values()), Sheet()
    for own in item.totals:
        most = [
            (name, href, duration(us) if us else f"{count:,}")
            for us, count, name, href in sorted(users[own.op], reverse=True)[:_LINKED_MODELS]
        ]
        time = round(times[own.op], 3) if own.op in times else None
        nodes = words.link(**{item.unit: "node", f"{item.unit}-node.q": f"={own.op}"})
        sheet.start_row(nodes if item.by_node else None)
        sheet.add("Op", "name", own.op)
        sheet.add("Time", "time", time)
        sheet.add("Share of time", "share", time and time / whole)
        sheet.add("Models", "count", own.models, minor=True)
        sheet.add("Count", "count", own.count, minor=True)
        sheet.add("Share of count", "share", own.ratio, minor=bool(whole))
        sheet.add("Most in", "links", most, minor=True)
    return sheet.finish("By op", "Time" if whole else "Count", page=10)


def _link_op(model: Counted, op: str, hrefs: Mapping[str, str]) -> str:
    """Leads to that op's rows on a model's own page, and to no others."""
    if model.rollup:
        return hrefs[model.entry] + words.link(show=f"{model.rollup}:{op}")
    return hrefs[model.entry] + words.link(
        **{"operators": "each", "operators-each.q": f"={op}", "in": "operators"}
    )


def _by_node(item: OpTable, hrefs: Mapping[str, str]) -> Table:
    whole = sum(row.count for model in item.by_node for row in model.rows) or 1
    nodes = []
    for model in item.by_node:
        time_us = sum(row.time_us or 0 for row in model.rows)
        for row in model.rows:
            share = round(row.time_us / time_us, 6) if time_us and row.time_us is not None else None
            nodes.append((share, row, model))
    nodes.sort(key=lambda own: (-(own[0] or 0), -own[1].count))
    sheet = Sheet()
    for share, row, model in nodes[:_MOST_NODES]:
        href = hrefs.get(model.entry)
        sheet.start_row(href and href + words.link(node=row.name or ""))
        sheet.add("Node", "name", row.name)
        sheet.add("Model", "text", model.model, minor=True)
        sheet.add("Op", "text", row.op, minor=True)
        sheet.add("Count", "count", row.count, minor=True)
        sheet.add("Ratio", "share", row.count / whole, "Of all counts", minor=True)
        sheet.add("Time share", "share", share, "Within its model")
    label = "By node" if len(nodes) <= _MOST_NODES else f"By node (the first {_MOST_NODES:,})"
    return sheet.finish(label, "Time share", page=10)


def _heat_map(item: OpTable, hrefs: Mapping[str, str]) -> Chart:
    """By time if every model has times; else by count, so that rows can be compared."""
    models = item.models[:_HEAT_MODELS]
    timed = [model for model in models if any(row.time_us for row in model.rows)]
    by_time = 2 * len(timed) > len(models)
    shares = [(model, _shares(model, by_time)) for model in (timed if by_time else models)]
    weight = Counter[str]()
    for _, own in shares:
        weight.update({op: round(1e6 * share) for op, share in own.items()})
    ops = [op for op, _ in weight.most_common(_HEAT_OPS)]
    what = "time" if by_time else "count"
    rows = [
        {
            "model": shortened(model.model, 40) + " " * (1 + number),
            "op": shortened(op, 26) + " " * (1 + place),
            "row": number,
            "column": place,
            "share": own[op],
            "text": f"{own[op] * 100:.0f}" if own[op] >= 0.005 else "·",
            "tip": [model.model, f"{op}: {percent(own[op])} of the {what}"],
            "link": _link_op(model, op, hrefs) if model.entry in hrefs else None,
        }
        for number, (model, own) in enumerate(shares)
        for place, op in enumerate(ops)
        if op in own
    ]
    return Chart(
        f"Share of each model's {what}, in percent",
        specs.heat_map() | {"height": 22 * len(shares)},
        rows,
    )


def _total_by_op(model: Counted, by_time: bool) -> dict[str, float]:
    """Each op's time in a model, or else its count."""
    totals: dict[str, float] = defaultdict(int)
    for row in model.rows:
        totals[row.op] += (row.time_us or 0) if by_time else row.count
    return totals


def _shares(model: Counted, by_time: bool) -> dict[str, float]:
    totals = _total_by_op(model, by_time)
    whole = sum(totals.values()) or 1
    return {op: value / whole for op, value in totals.items()}
