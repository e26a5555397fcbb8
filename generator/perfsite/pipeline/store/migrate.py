"""Brings what an earlier release saved up to date. Nothing else looks at a document's age."""

from typing import Any

import msgspec

from perfsite.domain import InputError
from perfsite.schema import FORMAT, Measurement, Scenario, Traits, recording
from perfsite.schema.builds import KeptBenchmark
from perfsite.schema.document import Document, encode
from perfsite.schema.sweep import SWEPT

# These fields of a scenario's nodes were stored as one list each.
_COLUMNS = (
    "device_us", "calls", "mean_us", "median_us", "total_us", "spread_us",
    "macs", "flops_per_byte", "flops_per_second", "limit_us", "limited_by",
    "activation_bytes", "output_bytes",
)  # fmt: skip
# A scenario was stored without these caveats, and its page took them from the main one.
_SHARED_CAVEATS = (
    "truncated", "damaged-events", "event-cap", "launch-time-only", "model-mismatch",
    "concurrent-runs", "missing-gpu-events", "impossible-times",
)  # fmt: skip


class _Age(msgspec.Struct):
    scenario: str | None = None  # earlier releases had no such field


def check_format(found: int) -> None:
    if found != FORMAT:
        raise InputError(f"it has format {found}, and this version reads format {FORMAT}.")


def update_recording(document: bytes) -> bytes:
    """Gives a recording's document in today's form. It raises as decoding a damaged one does."""
    if msgspec.json.decode(document, type=_Age).scenario:
        recording.decode(Document(document))
        return document
    main = msgspec.json.decode(document, type=Measurement)
    _add_scenarios(main, msgspec.json.decode(document).get("shapes", []))
    if not main.traits.name:
        main.traits = _find_traits(main.runtime)
    if not main.labels:
        from perfsite.analysis import labels  # it loads NumPy

        labels.add(main)
    for own in main.scenarios:
        own.measured = own.measured and _transpose(own, own.measured, main)
    return recording.encode(recording.decode(encode(main))).read()


def add_conditions(kept: KeptBenchmark) -> None:
    """A build's benchmark had its conditions among its labels and settings."""
    if not kept.conditions:
        kept.conditions = {name: str(kept.labels[name]) for name in SWEPT if name in kept.labels}
        if "Threads" in kept.settings:
            kept.conditions["threads"] = kept.settings["Threads"]


def _find_traits(runtime: str) -> Traits:
    from perfsite.runtimes.registry import RUNTIMES  # it loads every reader

    if runtime not in RUNTIMES:
        raise InputError(f"its runtime, {runtime}, is not known to this version.")
    return RUNTIMES[runtime].traits


def _add_scenarios(main: Measurement, shapes: list[dict[str, Any]]) -> None:
    """The first release had `shapes`, with only a summary of each input shape but the main one."""
    if not main.scenarios:
        named = [own | {"key": own["label"]} for own in shapes]
        main.scenarios = msgspec.convert(named, list[Scenario]) or [main.summarise()]
    main.scenario = main.scenarios[0].key


def _transpose(own: Scenario, old: dict[str, Any], main: Measurement) -> dict[str, Any]:
    """Turns a scenario's parallel lists into the fields in which it differs from the main one."""
    columns = {name: old.pop(name) for name in _COLUMNS} | {"time_us": own.node_us}
    operands = old.pop("operands")
    columns |= {name: [operands[at] for at in old.pop(name)] for name in ("inputs", "outputs")}
    rows = zip(*columns.values(), strict=True)
    for name, shared in (("source", ("ids", "ops", "fates")), ("trace", ("steps", "strip"))):
        old[name] = old[name] and {k: v for k, v in old[name].items() if k not in shared}
    old["findings"] += [found for found in main.findings if found.rule in _SHARED_CAVEATS]
    counts = {"steady": own.steady, "in_scenario": own.count, "histogram": old.pop("histogram")}
    return old | {
        "scenario": own.key,
        "latency_us": own.latency_us,
        "unprofiled_latency_us": None,
        "items_per_second": None,
        "iterations": counts,
        "other_devices": [],
        "nodes": [dict(zip(columns, row, strict=True)) for row in rows],
    }
