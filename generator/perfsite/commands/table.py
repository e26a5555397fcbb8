"""perfsite.table: figures as a pandas DataFrame, for notebooks."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import pandas as pd

from perfsite.commands.sides import load_side
from perfsite.pipeline import loading
from perfsite.pipeline.execution import schedule
from perfsite.pipeline.options import Options
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.pipeline.stages import history, relate
from perfsite.pipeline.store import load
from perfsite.pipeline.store.data import Data
from perfsite.relate import overlay
from perfsite.schema import worth_reading
from perfsite.schema.benchmark import Benchmark

Row: TypeAlias = dict[str, Any]


def run(path: Path, name: str) -> pd.DataFrame:
    if name not in _TABLES:
        raise PerfsiteError(f"There is no table named {name}. Choose from {', '.join(_TABLES)}.")
    return pd.json_normalize(list(_TABLES[name](path)), max_level=1)


def _read(path: Path, related: bool = False) -> Data:
    with schedule.started(options := Options(jobs=1)) as scheduler:
        data = loading.read_side(path, options, scheduler)
        if related:
            relate.relate(data, options, scheduler)
    return data


def _list_rows(data: Data, field: str) -> Iterator[Row]:
    """Of each recording, or with none of each model."""
    kind = "recording" if data.index.recordings else "model"
    for entry in data.index.recordings or data.index.models:
        doc = msgspec.json.decode(data.documents[entry.data].read())
        yield from ({kind: entry.id} | row for row in doc.get(field, ()))


def _list_groups(path: Path) -> Iterator[Row]:
    data = _read(path, related=True)
    for entry in data.index.comparisons:
        doc = msgspec.json.decode(data.documents[entry.data].read())
        sides = {f"{side}_recording": doc[side]["id"] for side in ("baseline", "candidate")}
        yield from (sides | group for group in doc["groups"])


def _list_builds(path: Path) -> Iterator[Row]:
    """A row for each series in each of its builds."""
    found = load.read_history(path) if load.is_saved(path) else history.read(path)
    changes = {(own.series, own.build): own for own in found.changes}
    for series in found.series:
        for row, at in enumerate(series.builds):
            build = found.builds[at]
            change = changes.get((series.id, build.id))
            yield {
                "series": series.id, "title": series.title, "scenario": series.scenario,
                "build": build.id, "commit": build.commit, "date": build.date,
                "device": series.devices[series.stretch[row]],
                "latency_us": series.latency_us[row],
                "profiled": series.profiled[row] if series.profiled else None,
                "without_drift_us": series.without_drift_us[row],
                "change": change and change.change,
                "source_nodes": change.source_nodes if change else [],
            }  # fmt: skip


def _gather(path: Path) -> list[Benchmark]:
    with schedule.started(options := Options(jobs=1)) as scheduler:
        return [
            own for own in load_side(path, options, scheduler).benchmarks if not own.entry.external
        ]


def _list_benchmarks(path: Path) -> Iterator[Row]:
    for own in _gather(path):
        yield {
            "id": own.id, "title": own.title, "runtime": own.outline.runtime,
            "processes": len(own.entries), "latency_us": own.latency.us,
            "profiled": own.latency.is_profiled, "items_per_second": own.items_per_second,
            **msgspec.structs.asdict(own.outline.footprint), "labels": own.outline.labels,
        }  # fmt: skip


def _list_findings(path: Path) -> Iterator[Row]:
    """Those that each benchmark's page shows. A request has its parts' too, weighed for the whole."""
    for own in _gather(path):
        overlay.add_findings(doc := next(iter(own.measure().values())), own.model)
        found = own.outline.findings if own.outline.is_request else worth_reading(doc.findings)
        for finding in (*found, *(f for f in doc.findings if f.kind == "caveat")):
            yield {"benchmark": own.id} | msgspec.structs.asdict(finding)


_TABLES: dict[str, Callable[[Path], Iterator[Row]]] = {
    "benchmarks": _list_benchmarks,
    "findings": _list_findings,
    "nodes": lambda path: _list_rows(_read(path), "nodes"),
    "operators": lambda path: _list_rows(_read(path), "operators"),
    "groups": _list_groups,
    "history": _list_builds,
}
