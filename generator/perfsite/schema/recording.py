"""A recording as it is stored. In memory it is a list of measurements, one for each scenario.

The main scenario's fields stand at the top of the document. Each of the others is kept as the
fields in which it differs, so that names, the graph and the facts are stored once.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from perfsite.schema import document, rollups
from perfsite.schema.document import Document
from perfsite.schema.measurement import Measurement

Recording: TypeAlias = list[Measurement]  # the main scenario first

NOT_STORED = ("processes", "scale")
_ALWAYS_KEPT = ("samples", "step", "findings")  # so that a script finds them in one place
_KEPT_IN_PART = ("iterations", "source", "trace")  # most of each is the same for all scenarios


def encode(recording: Sequence[Measurement]) -> Document:
    main, *others = recording
    measured = {own.scenario: _list_changes(main, own) for own in others}
    scenarios = [replace(own, measured=measured.get(own.key)) for own in main.scenarios]
    fields = asdict(replace(main, scenarios=scenarios))
    return document.encode({name: fields[name] for name in fields if name not in NOT_STORED})


def decode(stored: Document) -> Recording:
    main = stored.decode(Measurement)
    changes = [own.measured for own in main.scenarios if own.measured]
    for own in main.scenarios:
        own.measured = None
    shared = msgspec.to_builtins(replace(main, rollups={})) if changes else {}
    return [main, *(_apply_changes(shared, own) for own in changes)]


def _list_changes(main: Measurement, own: Measurement) -> dict[str, Any]:
    changes = _subtract(main, replace(own, rollups=main.rollups, nodes=main.nodes))
    for name in _KEPT_IN_PART:
        if changes.get(name) and getattr(main, name):
            changes[name] = _subtract(getattr(main, name), changes[name])
    changes["nodes"] = [_subtract(*pair) for pair in zip(main.nodes, own.nodes, strict=True)]
    return changes | {name: getattr(own, name) for name in _ALWAYS_KEPT}


def _subtract(main: Struct, own: Struct) -> dict[str, Any]:
    return {name: value for name, value in asdict(own).items() if value != getattr(main, name)}


def _apply_changes(main: dict[str, Any], changes: dict[str, Any]) -> Measurement:
    fields = main | changes
    for name in _KEPT_IN_PART:
        if fields[name] and main[name]:
            fields[name] = main[name] | fields[name]
    fields["nodes"] = [a | b for a, b in zip(main["nodes"], changes["nodes"], strict=True)]
    own = msgspec.convert(fields, Measurement)
    own.rollups = rollups.roll_up(own.nodes)
    return own
