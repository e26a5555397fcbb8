"""Counts ops across models. Each model counts once, however many files describe it."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import get_args

import msgspec
from msgspec.structs import replace

from perfsite.relate.groups.grouping import connect
from perfsite.schema import Entry, Measurement, Model, OpCount, OpCounts, has_device_times
from perfsite.schema.common import group_by
from perfsite.schema.document import Document, encode
from perfsite.schema.op_stats import Counted, OpTable, OpTotal, Unit

_TRACES = "model_traces"


@dataclass(frozen=True, slots=True)
class Witness:
    """One file's counts, and the keys that it shares with other files about the same model."""

    counted: Document  # a `Counted`. Of many recordings of a model, only one is read again
    unit: Unit
    has_names: bool  # its rows are nodes
    keys: frozenset[str]
    near: tuple[str, ...]  # keys of the folders that a graph lies in
    rank: tuple[int, bool]  # the lowest of a model's witnesses is believed


def witness(entry: Entry, doc: Measurement | Model | OpCounts) -> Witness | None:
    """Counts the ops of one document. None if it has none."""
    path, name = PurePosixPath(entry.id), entry.title or entry.id
    unit: Unit = "executions"
    near: tuple[str, ...] = ()
    is_doubtful, rollup = False, "op"
    if isinstance(doc, OpCounts):
        rows, rank = doc.rows, int(any(row.name is not None for row in doc.rows))
        keys = {f"folder:{path.with_name(_without_ending(path.name))}"}
    elif isinstance(doc, Model):
        unit, rank, keys = "nodes", 4 + doc.saved_by_runtime, {f"model:{entry.id}"}
        rows = [OpCount(name=node.id, op=node.op or "", count=1) for node in doc.every_node]
        near = tuple(f"folder:{PurePosixPath(source).parent}" for source in entry.sources)
    elif doc.trace or not doc.traits.has_graph:
        unit, rank, keys = "operators", 2, {f"operators:{_digest(doc)}"}
        rows = list(_count_executions(doc) if doc.traits.has_graph else _count_operators(doc))
        rollup = "op" if doc.traits.has_graph else ""
    elif doc.traits.has_parts:  # its models are counted by themselves
        return None
    else:
        unit, rank = ("executions", 2) if doc.traits.has_samples else ("layers", 3)
        rows, rollup = list(_count_executions(doc)), "type" if "type" in doc.rollups else "op"
        keys = {f"model:{identity}" for identity in (entry.model, entry.optimized) if identity}
        keys = keys or {f"nodes:{_digest(doc)}"}
        is_doubtful = any(f.kind == "caveat" and f.severity == "warning" for f in doc.findings)
    if path.parent.name == _TRACES:  # in this layout each folder is one model, whatever it holds
        folder = path.parent.parent
        keys, name = {f"folder:{folder}"}, str(folder) if folder.name else name
    if not rows:
        return None
    has_names = rows[0].name is not None
    counted = Counted(model=name, entry=entry.id, unit=unit, rows=rows, rollup=rollup)
    return Witness(encode(counted), unit, has_names, frozenset(keys), near, (rank, is_doubtful))


def _digest(doc: Measurement) -> str:
    nodes = sorted((node.id, node.op or "", node.parameter_bytes or 0) for node in doc.nodes)
    return hashlib.sha256(msgspec.json.encode(nodes)).hexdigest()


def _without_ending(name: str) -> str:
    stem = name.lower().removesuffix(".csv")
    return stem.removesuffix("_summarized").removesuffix("_verbose") or name


def _count_executions(doc: Measurement) -> Iterator[OpCount]:
    """Launch times are left out, as they say nothing about where the time goes."""
    on_device, is_timed = has_device_times(doc.nodes), not doc.has_only_launch_times
    for node in doc.nodes:
        time_us = node.device_us if on_device else node.time_us if is_timed else None
        if node.kind:
            yield OpCount(name=node.id, op=node.kind, count=node.executions or 1, time_us=time_us)


def _count_operators(doc: Measurement) -> Iterator[OpCount]:
    """Those that launched kernels, with the time of these."""
    for name, members in group_by(
        (o for o in doc.operators if not o.is_layer and o.nodes), lambda own: own.name
    ).items():
        calls = sum(own.calls for own in members) * (doc.iterations.steady or 1)
        yield OpCount(
            name=None, op=name, count=round(calls), time_us=sum(own.time_us for own in members)
        )


def tables(witnesses: Iterable[Witness]) -> list[OpTable]:
    """One table for each unit that occurs. Executions are never added to nodes."""
    found: dict[Unit, OpTable] = {unit: OpTable(unit=unit) for unit in get_args(Unit)}
    for group in _by_model(list(witnesses)):
        ranked = sorted(group, key=lambda own: own.rank)
        table = found[ranked[0].unit]
        table.models.append(ranked[0].counted.decode(Counted))
        named = [own for own in ranked if own.unit == table.unit and own.has_names]
        table.by_node += [own.counted.decode(Counted) for own in named[:1]]
    return [replace(own, totals=_totals(own.models)) for own in found.values() if own.models]


def _by_model(witnesses: list[Witness]) -> list[list[Witness]]:
    """Joins those that share a key. A graph belongs to the counts in the folder beside it."""
    known = {key for item in witnesses for key in item.keys}
    keys = ((*item.keys, *[key for key in item.near if key in known][:1]) for item in witnesses)
    return [[witnesses[index] for index in group] for group in connect(keys)]


def _totals(models: Sequence[Counted]) -> list[OpTotal]:
    counts, users = Counter[str](), Counter[str]()
    for model in models:
        users.update({row.op for row in model.rows})
        for row in model.rows:
            counts[row.op] += row.count
    everything = counts.total() or 1
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return [OpTotal(op, count, count / everything, users[op]) for op, count in ranked]
