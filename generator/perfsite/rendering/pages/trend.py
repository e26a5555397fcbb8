"""A series' page: its changes, its latency over the builds, time by module, and each node's own trend."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from perfsite.rendering import charts, words
from perfsite.rendering.charts import specs
from perfsite.rendering.sections import footprint
from perfsite.rendering.view import Chart, Datum, Figure, Page
from perfsite.schema.common import group_by
from perfsite.schema.footprint import COSTS, Cost
from perfsite.schema.history import BuildEntry, Change, History, Series
from perfsite.schema.naming import natural
from perfsite.schema.relations import Track, Trend
from perfsite.schema.units import (
    BYTE_UNITS,
    TIME_UNITS,
    change,
    duration,
    fine_percent,
    fitting_unit,
    plural,
    shortened,
    tell_latency,
)

_MOST_BARS = 120  # beyond that, neighbouring builds share one
_SKETCHED = 60  # builds
_NAMED = 5  # nodes of a change
_LARGEST_PART = 0.5  # of the time; a module with more is split into its own
_SHADES = (
    "class-matmul", "class-elementwise", "class-conv", "class-movement",
    "class-norm", "class-attention", "class-reduce", "class-compiled",
)  # fmt: skip


class Told(Struct):
    """A change, for a page."""

    change: Change
    tone: str
    good: BuildEntry
    bad: BuildEntry
    href: str  # sets those two side by side
    title: str = ""  # of its series, where that is not the page's
    nodes: list[tuple[str, str]] = []  # title and link


def page(trend: Trend, builds: Sequence[BuildEntry], paths: Mapping[str, str]) -> Page:
    """`paths` leads from a build's id to its recording's page."""
    series = trend.series
    own = [builds[at] for at in series.builds]
    result = Page("trend.html", series.title)
    rows = _list_builds(trend, own, paths)
    places = {build.id: at for at, build in enumerate(own)}
    marks = [_mark(item, places) for item in trend.changes]
    result.charts["trend"] = _draw_latency(trend, rows, marks)
    for cost in COSTS:
        result.add(f"cost-{cost.field}", _draw_cost(cost, series, rows))
    told = [tell(item, own, "") for item in trend.changes]
    for each, moved in zip(told, trend.moved, strict=True):
        tracks = (trend.tracks[at] for at in moved[:_NAMED])
        each.nodes = [(track.title, words.link(node=track.id) + "&in=track") for track in tracks]
    if trend.tracks:
        result.charts["modules"] = _draw_modules(trend, rows)
        _add_tracks(result, trend, rows, [build.id for build in own], marks)
    result.variables.update(
        series=series,
        figures=[*_list_figures(trend, own), *footprint.list_figures(series.footprints[-1])],
        outputs=_tell_outputs(series, own),
        costs=[name for name in result.charts if name.startswith("cost-")],
        changes=told[::-1],  # the latest first
        latest=paths.get(own[-1].id),  # the page of its last recording, if that is in this site
        span=(own[0], own[-1]),
    )
    return result


def tell(item: Change, builds: Sequence[BuildEntry], page: str, title: str = "") -> Told:
    by_id = {build.id: build for build in builds}
    good, bad = by_id[item.after], by_id[item.until or item.build]
    tone = "improved" if item.change < 0 else "regressed" if item.open else ""
    href = page + words.link(**{"from": good.id, "to": bad.id, "around": "1"})
    return Told(item, tone if item.confirmed else "inconclusive", good, bad, href, title)


def sketch(series: Series, history: History) -> tuple[str, list[float], str, str]:
    """A sparkline's cell: what it says, the last times on the last device, its colour and its page."""
    times = series.without_drift_us if any(series.without_drift_us) else series.latency_us
    last = [
        us for us, at in zip(times, series.stretch, strict=True) if us and at == series.stretch[-1]
    ]
    own = [item for item in history.changes if item.series == series.id and item.confirmed]
    shade = "slower" if any(item.open for item in own) else "accent"
    text = own[-1].headline if own else f"No change in {plural(len(series.builds), 'build')}"
    return text, last[-_SKETCHED:], shade, series.page


def _add_tracks(
    result: Page, trend: Trend, rows: list[Datum], ids: Sequence[str], marks: list[Datum]
) -> None:
    """Adds what a script draws one node from, and two builds side by side."""
    series, builds = trend.series, []
    for at, row in enumerate(rows):
        times = {"latency": series.latency_us[at], "steady": series.without_drift_us[at]}
        ran = {"profiled": series.profiled[at], "settings": trend.settings[at]}
        builds.append(row | {"id": ids[at]} | times | ran)
    longest_us = max(max(filter(None, track.time_us), default=0) for track in trend.tracks)
    unit, factor = fitting_unit(longest_us)
    spec = specs.trend(f"Time ({unit})", len(rows), 180)
    result.charts["track"] = Chart("One node over the builds", spec, [])
    result.data["trend"] = {
        "factor": factor,
        "tracks": trend.tracks,
        "builds": builds,
        "changes": [mark | {"tracks": own} for mark, own in zip(marks, trend.moved, strict=True)],
    }


def _list_figures(trend: Trend, builds: list[BuildEntry]) -> list[Figure]:
    series = trend.series
    what = "Latency" + ", profiled" * series.profiled[-1] if series.is_latency else "Sum of nodes"
    last = shortened(builds[-1].id, 40)
    found = [Figure(what, duration(series.latency_us[-1]), f"in build {last}")]
    if steady := series.without_drift_us[-1]:
        found.append(Figure("Without drift", duration(steady), "as on a usual day of the machine"))
    sizes = [1 + item.change for item in trend.changes if item.confirmed]
    total = change(float(np.prod(sizes)) - 1) if sizes else "No change"
    detail = f"in {plural(len(sizes), 'change')}, without drift" if sizes else "beyond the noise"
    if builds[1:]:
        found.append(Figure(f"Over {plural(len(builds), 'build')}", total, detail))
    return found


def _tell_outputs(series: Series, builds: list[BuildEntry]) -> str:
    """In which builds the outputs changed, the latest first."""
    found = [
        f"{'broke' if verdict == 'broken' else f'changed by about {fine_percent(error)}'} in build {build.id}"
        for build, verdict, error in zip(builds, series.outputs, series.errors, strict=True)
        if verdict not in (None, "same")
    ][::-1]
    checked = f"checked in {sum(map(bool, series.outputs)):,} of {plural(len(builds), 'build')}"
    if found:
        more = f", and in {plural(len(found) - _NAMED, 'build')} before" if found[_NAMED:] else ""
        return f"The outputs {'; '.join(found[:_NAMED])}{more}. They were {checked}."
    return f"The outputs stayed the same, as {checked}." if any(series.outputs) else ""


def _draw_cost(cost: Cost, series: Series, builds: list[Datum]) -> Chart | None:
    values = [cost.read(own) for own in series.footprints]
    if not any(values):
        return None
    units = TIME_UNITS if cost.is_time else BYTE_UNITS
    unit, factor = fitting_unit(max(filter(None, values)), units)
    rows = [
        row | {"value": value and round(value / factor, 4), "tip": [*row["tip"], cost.show(value)]}
        for row, value in zip(builds, values, strict=True)
    ]
    return Chart(cost.label, specs.trend(f"{cost.label} ({unit})", len(builds), 140), rows)


def _list_builds(trend: Trend, builds: list[BuildEntry], paths: Mapping[str, str]) -> list[Datum]:
    """What every chart's first rows hold."""
    series, days = trend.series, [(build.date or "")[:10] for build in builds]
    by_date = all(days) and 2 * len(set(days)) > len(days)
    rows = []
    for x, build in enumerate(builds):
        device = series.devices[series.stretch[x]] if series.devices[1:] else None
        about = " · ".join(filter(None, (days[x], (build.commit or "")[:10], device)))
        rows.append({
            "x": x,
            "tick": days[x] if by_date else shortened(build.id, 14),
            "stretch": series.stretch[x],
            "tip": [f"Build {build.id}", *filter(None, [about])],
            "url": build.url,
            "link": f"../{paths[build.id]}" if build.id in paths else None,
        })  # fmt: skip
    return rows


def _mark(item: Change, places: Mapping[str, int]) -> Datum:
    shade = "idle" if not item.confirmed else "slower" if item.change > 0 else "faster"
    return {
        "since": places[item.after],
        "until": places[item.until or item.build],
        "color": charts.color(shade),
        "tip": [item.headline, item.place],
    }


def _draw_latency(trend: Trend, builds: list[Datum], marks: list[Datum]) -> Chart:
    series = trend.series
    unit, factor = fitting_unit(max(filter(None, series.latency_us), default=1))
    has_drift = any(series.without_drift_us)
    rows = []
    for row, measured, profiled, steady in zip(
        builds, series.latency_us, series.profiled, series.without_drift_us, strict=True
    ):
        tip = [*row["tip"], f"Measured: {tell_latency(measured, profiled)}"]
        tip += [f"Without drift: {duration(steady)}"] if steady else []
        lines = {"measured": measured, "value": steady} if has_drift else {"value": measured}
        values = {name: us and round(us / factor, 4) for name, us in lines.items()}
        rows.append(row | values | {"tip": tip, "link": row["link"] or row["url"]})
    legend = [("accent", "Without drift"), ("idle", "As measured")] if has_drift else []
    signs = {item.change > 0 for item in trend.changes if item.confirmed}
    legend += [("slower", "Slower from here")] if True in signs else []
    legend += [("faster", "Faster from here")] if False in signs else []
    what = "Latency" + ", profiled" * all(series.profiled) if series.is_latency else "Sum of nodes"
    spec = specs.trend(f"{what} ({unit})", len(builds), 260, has_drift)
    return Chart(f"{what} by build", spec, rows + marks, legend)


def _draw_modules(trend: Trend, builds: list[Datum]) -> Chart:
    times = np.nan_to_num(np.array([track.time_us for track in trend.tracks], np.float64))
    names, noun = _name_parts(trend.tracks, times.mean(axis=1).tolist())
    members = group_by(range(len(names)), names.__getitem__)
    parts = {name: times[own].sum(axis=0) for name, own in members.items()}
    changed = {names[moved[0]] for moved in trend.moved if moved}
    ranked = sorted(filter(None, parts), key=lambda name: (name not in changed, -parts[name].sum()))
    shown = {name: parts[name] for name in parts if name in ranked[: len(_SHADES)]}
    legend = list(zip(_SHADES, sorted(shown, key=natural), strict=False))
    if len(parts) > len(shown):
        legend.append(("idle", "The rest"))
    rest = times.sum(axis=0) - sum(shown.values())
    unit, factor = fitting_unit(times.sum(axis=0).max())
    edges = np.unique(np.linspace(0, len(builds), _MOST_BARS + 1).round().astype(int)).tolist()
    rows: list[Datum] = [{"tick": row["tick"]} for row in builds]
    layers = np.array([rest if shade == "idle" else shown[name] for shade, name in legend])
    for start, end in pairwise(edges):
        high, gap = 0.0, 0.08 * (len(builds) <= _MOST_BARS / 2)
        more = f" and the next {end - start - 1}" if end - start > 1 else ""
        medians = np.median(layers[:, start:end], axis=1).tolist()
        for (shade, name), time_us in zip(legend, medians, strict=True):
            low, high = high, high + time_us
            rows.append({
                "left": start - 0.5 + gap, "right": end - 0.5 - gap,
                "low": round(low / factor, 4), "high": round(high / factor, 4),
                "color": charts.color(shade),
                "tip": [name, duration(time_us), builds[start]["tip"][0] + more],
            })  # fmt: skip
    spec = specs.stacked(f"Time of nodes ({unit})", len(builds))
    return Chart(f"Time by {noun}", spec, rows, legend)


def _name_parts(tracks: Sequence[Track], times: list[float]) -> tuple[list[str], str]:
    """Each track's module, at the first depth where none holds most of the time; or else its op."""
    in_modules = sum(time for track, time in zip(tracks, times, strict=True) if track.module)
    if 2 * in_modules < sum(times):
        return [track.op for track in tracks], "op"
    names = [""] * len(tracks)
    for depth in range(1, max(len(track.module) for track in tracks) + 1):
        names = [".".join(track.module[:depth]) for track in tracks]
        totals: dict[str, float] = defaultdict(float)
        for name, time in zip(names, times, strict=True):
            totals[name] += time
        if max(totals.values()) <= _LARGEST_PART * sum(times):
            break
    return names, "module"
