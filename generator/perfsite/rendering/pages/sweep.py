"""A sweep's page: throughput against latency, curves by each label, and the ops that scale worst."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from perfsite.rendering import charts
from perfsite.rendering.charts import specs
from perfsite.rendering.sections import footprint
from perfsite.rendering.view import Chart, Datum, Page, Sheet, Table
from perfsite.schema.common import group_by
from perfsite.schema.sweep import SIZES, Sweep, SweepPoint
from perfsite.schema.units import significant, tell_latency

Lines: TypeAlias = dict[str, list[SweepPoint]]  # by the labels that each line's points share

_SHADES = 5
_LOG_ABOVE = 12  # the largest value of an axis against the smallest
_WHOLE_FROM = 100  # items a second, which have three digits without a fraction
_LEAST_SHARE = 0.01  # of the time, for an op to be listed


def page(title: str, sweep: Sweep, paths: Mapping[str, str]) -> Page:
    """`paths` leads from a recording's id to its page."""
    links = {point.title: f"../{paths[point.recordings[0]]}" for point in sweep.points}
    is_server = all(own.serving and own.serving.first_token_us for own in sweep.points)
    what, items = "Time to first token" if is_server else "Latency", _name_items(sweep)
    rate = f"{items.capitalize()} a second"
    result = Page("sweep.html", title)
    result.tables["points"] = _list_points(sweep, is_server, rate, links)
    sizes = [name for name in sweep.varied if name in SIZES]
    if rated := _group([point for point in sweep.points if point.items_per_second], sizes):
        result.charts["front"] = _draw_front(rated, sweep.varied, (what, rate), links)
        chosen = [name for name in sweep.varied if name not in SIZES]
        result.data["choices"] = [
            {
                "size": size,
                "name": _name(point, chosen) or point.title,
                "times": _list_times(point, is_server),
                "rate": point.items_per_second,
                "href": links[point.title],
            }
            for size, points in rated.items()
            for point in points
            if not (point.serving and point.serving.failed)
        ]
    scaled: list[str] = []  # a curve and a table of ops for each label that has them
    for name in sweep.varied:
        numbered = [p for p in sweep.points if isinstance(p.labels.get(name), int | float)]
        lines = _group(numbered, [other for other in sweep.varied if other != name])
        lines = {
            key: sorted(points, key=lambda point: point.labels[name])
            for key, points in lines.items()
            if len({point.labels[name] for point in points}) > 1
        }
        if lines:
            scaled.append(f"by-{len(scaled)}")
            result.add(scaled[-1], _draw_curves(lines, name, what, links))
            result.add(scaled[-1], _list_ops(lines, name))
    result.variables.update(
        count=len(sweep.points), scaled=scaled, is_server=is_server, items=items
    )
    return result


def _name_items(sweep: Sweep) -> str:
    served = [own.serving for own in sweep.points if own.serving]
    if any(own.tokens_per_second or own.prompt_tokens_per_second for own in served):
        return "tokens"
    return "requests" if served else "items"


def _list_times(point: SweepPoint, is_server: bool) -> dict[str, list[float | None]]:
    """What the reader's limits are held against, by statistic. A server has two times."""
    if not (is_server and point.serving):
        return {"median": [point.latency_us]}
    first, each = point.serving.first_token_us, point.serving.token_us
    return {
        "median": [point.latency_us, each.median if each else None],
        "p99": [own.p99 if own else None for own in (first, each)],
    }


def _name(point: SweepPoint, names: Iterable[str]) -> str:
    return ", ".join(f"{name} {point.labels[name]}" for name in names if name in point.labels)


def _group(points: Iterable[SweepPoint], names: Sequence[str]) -> Lines:
    return group_by(points, lambda point: _name(point, names))


def _shade(number: int) -> str:
    return f"series-{number + 1}" if number < _SHADES else "muted"


def _make_legend(keys: Iterable[str]) -> list[tuple[str, str]]:
    found = [(_shade(at), key if at < _SHADES else "Others") for at, key in enumerate(keys) if key]
    return found[: _SHADES + 1]


def _describe(point: SweepPoint, names: Iterable[str]) -> list[str]:
    rate = [f"{significant(point.items_per_second)} a second"] if point.items_per_second else []
    return [_name(point, names), tell_latency(point.latency_us, point.profiled), *rate]


def _is_wide(rows: list[Datum]) -> bool:
    values: list[float] = [row["x"] for row in rows]
    return 0 < _LOG_ABOVE * min(values) < max(values)


def _round_rate(point: SweepPoint) -> float | None:
    """Fractions of an item matter only where there are few."""
    rate = point.items_per_second
    return round(rate) if rate and rate >= _WHOLE_FROM else rate


def _list_points(sweep: Sweep, is_server: bool, rate: str, links: Mapping[str, str]) -> Table:
    sheet = Sheet()
    for point in sweep.points:
        sheet.start_row(links[point.title])
        sheet.add("Configuration", "path", _name(point, sweep.varied))
        times = _list_times(point, is_server)
        sheet.add("First token" if is_server else "Latency", "time", point.latency_us)
        if is_server and point.serving:
            sheet.add("Its p99", "time", times["p99"][0], "Of the time to first token", minor=True)
            sheet.add("Each token", "time", times["median"][1], minor="last")
            sheet.add("Failed", "count", point.serving.failed or None, "Requests", minor="last")
        profiler = "on" if point.profiled else ""
        sheet.add("Profiler", "text", profiler, "In the runs behind the latency", minor="last")
        sheet.add(rate, "count", _round_rate(point))
        footprint.add_cells(sheet, point.footprint)
        sheet.add("Pareto front", "text", "Yes" * point.on_front, minor=True)
        sheet.add("Benchmark", "text", point.title, minor=True)
    return sheet.finish("Points", rate)


def _draw_front(
    by_size: Lines, varied: list[str], axes: tuple[str, str], links: Mapping[str, str]
) -> Chart:
    (what, rate), rows = axes, []
    for number, (size, points) in enumerate(by_size.items()):
        for point in points:
            place = point.latency_us or 0, point.items_per_second or 0
            tip, series = _describe(point, varied), size if point.on_front else None
            row = charts.dot(*place, _shade(number), tip, 70, is_hollow=not point.on_front)
            rows.append(row | {"series": series, "link": links[point.title]})
    is_wide, unit = _is_wide(rows), charts.scale_times(rows, "x")
    spec = specs.curves(f"{what} ({unit}{', log scale' * is_wide})", rate, is_wide, counts=False)
    return Chart(f"Throughput against {what.lower()}", spec, rows, _make_legend(by_size))


def _draw_curves(lines: Lines, name: str, what: str, links: Mapping[str, str]) -> Chart:
    rows = []
    for number, (key, points) in enumerate(lines.items()):
        for point in points:
            place = float(point.labels[name]), point.latency_us or 0
            tip = [*filter(None, [key]), *_describe(point, [name])]
            row = charts.dot(*place, _shade(number), tip, 36)
            rows.append(row | {"series": key, "link": links[point.title]})
    is_wide, legend = _is_wide(rows), _make_legend(lines)
    axes = name + " (log scale)" * is_wide, what
    return charts.draw_curves(f"{what} by {name}", *axes, rows, legend, logarithmic=is_wide)


def _list_ops(lines: Lines, name: str) -> Table:
    """Along the line that spans the most, and of those the slowest, where overheads matter least."""

    def rank(key: str) -> tuple[float, float]:
        low, high = lines[key][0], lines[key][-1]
        return float(high.labels[name]) - float(low.labels[name]), high.latency_us or 0

    key = max(lines, key=rank)
    low, high = lines[key][0], lines[key][-1]
    before, after, sheet = _share_out(low), _share_out(high), Sheet()
    for op, time_us in after.items():
        if time_us > _LEAST_SHARE * (high.latency_us or 0) and before.get(op):
            sheet.start_row()
            sheet.add("Op", "name", op)
            sheet.add(f"At {_name(low, [name])}", "time", before[op], key or None, minor="last")
            sheet.add(f"At {_name(high, [name])}", "time", time_us, key or None)
            sheet.add("Times as long", "count", round(time_us / before[op], 2))
    return sheet.finish(name, "Times as long", page=8)


def _share_out(point: SweepPoint) -> dict[str, float]:
    """Each op's share of the latency that the chart shows. Its own time is from a profiled run."""
    if not (point.latency_us and (whole := sum(point.op_us.values()))):
        return {}
    shares = {op: round(point.latency_us * us / whole, 3) for op, us in point.op_us.items()}
    return {"All ops": point.latency_us} | shares
