"""Turns one series into its trend: the latency with and without drift, and each change with its size."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from perfsite.relate.compare import outputs
from perfsite.relate.history import groups
from perfsite.relate.history.changes import Shift, Stretch
from perfsite.relate.history.groups import Grouped
from perfsite.relate.history.series import Followed
from perfsite.relate.stats import Floats
from perfsite.relate.stats.noise import Estimate
from perfsite.schema import naming
from perfsite.schema.builds import Build, KeptBenchmark
from perfsite.schema.common import group_by
from perfsite.schema.history import Change, Series
from perfsite.schema.outputs import OutputChange
from perfsite.schema.relations import Track, Trend

_MOST_TRACKS = 250  # the hottest; the others are added up by op
_MOST_SOURCES, _MOST_CAUSES = 50, 4
_UNDONE = 0.5  # of a slowdown, for it to be no longer open


@dataclass(frozen=True, slots=True)
class _Dated:
    """A change, with where it lies among the series' builds."""

    change: Change
    groups: list[int]
    is_whole: bool
    after: int
    first: int


def describe(followed: Followed, builds: Sequence[Build], identity: str, title: str) -> Trend:
    benchmarks = followed.benchmarks
    grouped = groups.gather(followed.layouts, [np.array(own.node_us) for own in benchmarks])
    devices, stretch = _sort_by_device(benchmarks)
    is_latency = any(own.latency_us for own in benchmarks)
    real = np.array([own.real_us for own in benchmarks], np.float64)
    profiled = np.array([own.profiled_us for own in benchmarks], np.float64)
    measured = np.where(np.isnan(real), profiled, real) if is_latency else grouped.times.sum(axis=1)
    steady, times = np.full(len(benchmarks), np.nan), grouped.times.copy()
    dated: list[_Dated] = []
    for number in range(len(devices)):
        rows = np.flatnonzero(np.array(stretch) == number).tolist()
        held = _bridge(real[rows], profiled[rows]) if is_latency else measured[rows]
        own = Stretch([benchmarks[row] for row in rows], grouped.select(rows), held)
        found, level = _find(own)
        ids = [builds[followed.builds[row]].id for row in rows]
        start = len(dated)
        for item in found:
            around = rows[item.step.first - 1], rows[item.step.first]
            change = _word(own, item, identity, ids)
            dated.append(_Dated(change, item.groups, item.is_whole, *around))
        _mark_open(dated[start:])
        times[rows] = own.times * np.exp(level)[:, None]
        if own.panel.has_witnesses:
            line = own.total * np.exp(level)
            ratios = (held / line)[np.isfinite(held)]
            steady[rows] = line * (np.median(ratios) if len(ratios) else 1)
    checked = [compare_outputs(benchmarks[: at + 1])[0] for at in range(len(benchmarks))]
    last, page = followed.last, f"trends/{naming.file_stem(identity)}.html"
    series = Series(
        id=identity, title=title, scenario=last.scenario, labels=last.labels, page=page,
        builds=followed.builds, latency_us=_list(measured), without_drift_us=_list(steady),
        devices=devices, stretch=stretch, is_latency=is_latency, profiled=np.isnan(real).tolist(),
        footprints=[own.footprint for own in benchmarks],
        outputs=[own.verdict if own else None for own in checked],
        errors=[own.error if own else None for own in checked],
    )  # fmt: skip
    dated = _merge_stretches(dated)
    tracks, places = _list_tracks(grouped, times, {group for own in dated for group in own.groups})
    moved = [[places[group] for group in own.groups if group in places] for own in dated]
    settings = [own.settings for own in benchmarks]
    return Trend(series, [own.change for own in dated], tracks, moved, settings)


def compare_outputs(benchmarks: Sequence[KeptBenchmark]) -> tuple[OutputChange | None, str]:
    """Holds the last build's outputs against those of the last one before on the same inputs."""
    *earlier, last = benchmarks
    old = earlier[-1].sketches if earlier else None
    if new := last.sketches:
        kept = (own.sketches for own in reversed(earlier) if own.sketches)
        old = next((own for own in kept if own.inputs == new.inputs), old)
    return outputs.compare(old, new)


def _bridge(real: Floats, profiled: Floats) -> Floats:
    """Gives one kind of time for all builds, so that a change of kind is no change.

    A build that lacks the time with profiling off gets its profiled one, less the usual overhead.
    """
    ratios = (real / profiled)[np.isfinite(real / profiled)]
    return np.where(np.isnan(real), profiled * (np.median(ratios) if len(ratios) else 1), real)


def _sort_by_device(benchmarks: Sequence[KeptBenchmark]) -> tuple[list[str | None], list[int]]:
    """Hosted runners take turns, so a stretch is all the builds of one device. "CPU" names none.

    Profiled and unprofiled builds are apart too, unless some build has both times.
    """
    has_both = any(own.real_us and own.profiled_us for own in benchmarks)
    named = [own.device if own.device != "CPU" else None for own in benchmarks]
    current = next(filter(None, named), benchmarks[0].device)
    places: dict[tuple[str | None, str, bool, bool], int] = {}
    found = []
    for own, name in zip(benchmarks, named, strict=True):
        is_on_cpu = own.device == "CPU" and not own.on_device
        if name or (is_on_cpu and any(key[0] == current and key[2] for key in places)):
            current = own.device
        is_apart = bool(own.profiled_us) and not has_both
        kind = current, own.runtime, own.on_device, is_apart
        found.append(places.setdefault(kind, len(places)))
    return [key[0] for key in places], found


def _find(stretch: Stretch) -> tuple[list[Shift], Floats]:
    """The changes in order, and what those of the whole add to each build's logarithm."""
    found = stretch.find_in_nodes()
    wholes = stretch.find_in_whole(_add_up(found, len(stretch.total)))
    for whole in wholes:
        if twin := next((own for own in found if own.step.first == whole.step.first), None):
            found.remove(twin)  # some nodes moved more than the rest
            size = Estimate(whole.size.centre + twin.size.centre, whole.size.margin)
            found.append(Shift(whole.step, twin.groups, size, is_whole=True))
        else:
            found.append(whole)
    return sorted(found, key=lambda own: own.step.first), _add_up(wholes, len(stretch.total))


def _add_up(found: Sequence[Shift], builds: int) -> Floats:
    """What some changes add to the logarithm of each build."""
    added = np.zeros(builds)
    for own in found:
        ends = own.step.first - 1, own.step.after.start
        added += own.size.centre * np.interp(np.arange(builds), ends, [0, 1])
    return added


def _word(stretch: Stretch, found: Shift, series: str, ids: list[str]) -> Change:
    step, size = found.step, found.size.centre
    added = {group: step.measure(stretch.times[:, group]) for group in found.groups}
    found.groups.sort(key=lambda group: -np.sign(size) * added[group])
    cores = (stretch.grouped.groups[group] for group in found.groups)
    sources = (name for core in cores for name in core.source_nodes)
    low, high = (round(end, 5) for end in found.size.interval)
    return Change(
        series=series,
        build=ids[step.first],
        after=ids[step.first - 1],
        until=ids[step.after.start] if step.is_creep else None,
        kind="creep" if step.is_creep else "whole" if found.is_whole else "nodes",
        change=round(found.size.change, 5),
        interval=(low, high),
        source_nodes=list(dict.fromkeys(sources))[:_MOST_SOURCES],
        causes=list(_list_causes(stretch, found)),
        confirmed=step.confirmed,
    )


def _list_causes(stretch: Stretch, found: Shift) -> Iterator[str]:
    before, after = found.step.first - 1, found.step.after.start
    one, other = stretch.benchmarks[before], stretch.benchmarks[after]
    for name, old in one.settings.items():
        if (new := other.settings.get(name, old)) != old:
            yield f"{name}: {old} → {new}"
    grouped = stretch.grouped
    columns = range(len(grouped.groups)) if found.is_whole else found.groups
    causes = group_by(columns, lambda column: grouped.find_cause(column, before, after))
    for cause in list(filter(None, causes))[:_MOST_CAUSES]:
        first, *others = causes[cause]
        more = f" and {len(others):,} more" if others else ""
        yield f"{grouped.groups[first].title}{more}: {cause}" if columns[1:] else cause


def _mark_open(dated: list[_Dated]) -> None:
    """A slowdown is undone by later gains in its own nodes, or in the whole."""
    for at, own in enumerate(dated):
        size, groups = np.log1p(own.change.change), set(own.groups)
        later = (d for d in dated[at + 1 :] if own.is_whole or d.is_whole or groups & set(d.groups))
        gain = -sum(np.log1p(d.change.change) for d in later if d.change.change < 0)
        own.change.open = bool(size > 0 and gain < _UNDONE * size)


def _merge_stretches(dated: list[_Dated]) -> list[_Dated]:
    """Where devices take turns, each sees the same change. The first to see it tells it."""
    kept: list[_Dated] = []
    for own in sorted(dated, key=lambda own: own.first):
        twin = next((other for other in kept if _is_seen_again(other, own)), None)
        if twin is None:
            kept.append(own)
        else:
            twin.change.confirmed |= own.change.confirmed
            twin.change.after = max(twin, own, key=lambda item: item.after).change.after
    return kept


def _is_seen_again(first: _Dated, later: _Dated) -> bool:
    is_alike = set(first.groups) & set(later.groups) or first.groups == later.groups
    same_way = (first.change.change > 0) == (later.change.change > 0)
    return bool(is_alike) and same_way and later.after < first.first < later.first


def _list_tracks(
    grouped: Grouped, times: Floats, changed: set[int]
) -> tuple[list[Track], dict[int, int]]:
    """The hottest groups and those that changed, with each one's place; then the rest by op."""
    order = np.argsort(-times.max(axis=0, initial=0), kind="stable").tolist()
    ranked = sorted(order, key=lambda column: column not in changed)
    times = np.where(grouped.present, times, np.nan)
    tracks = []
    for column in ranked[:_MOST_TRACKS]:
        core, own = grouped.groups[column], _list(times[:, column])
        sources = " ".join(core.source_nodes)
        tracks.append(Track(core.id, core.title, core.op, core.op_class, core.module, own, sources))
    kinds = [(core.op, core.op_class) for core in grouped.groups]
    for (op, op_class), columns in group_by(ranked[_MOST_TRACKS:], kinds.__getitem__).items():
        own = _list(np.nansum(times[:, columns], axis=1))
        title = f"{op} ({len(columns):,} smaller)"
        tracks.append(Track(f"{op} {op_class}", title, op, op_class, [], own))
    return tracks, {column: at for at, column in enumerate(ranked[:_MOST_TRACKS])}


def _list(times: Floats) -> list[float | None]:
    """With as many decimals as give the largest four digits."""
    largest = np.nan_to_num(times).max(initial=0)
    rounded = times.round(max(0, 3 - int(np.log10(max(largest, 1)))))
    return [None if math.isnan(time_us) else time_us for time_us in rounded.tolist()]
