"""What perfsite record has to say when it is done. Its figures are those that a report will show."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from perfsite.analysis import stats
from perfsite.commands.record import rounds
from perfsite.commands.record.rounds import Taken
from perfsite.commands.record.targets import Target
from perfsite.recorder import Wanted
from perfsite.relate.compare import caveats, outputs
from perfsite.schema import Measurement
from perfsite.schema.latency import Latency, fit_together
from perfsite.schema.units import change, duration, fine_percent, plural


@dataclass(frozen=True, slots=True)
class Account:
    remarks: list[str]
    warning: str | None
    figures: list[str]
    written: str


def of_one(points: Mapping[str, Taken], wanted: Wanted, path: Path) -> Account:
    what = "Time per token" if wanted.generate else "Latency"
    figures = [
        f"{what}{f', at {point}' if point else ''}: {duration(find_latency(side).us)}."
        for point, side in points.items()
    ]
    count = plural(sum(len(side.profiles) for side in points.values()), "profile")
    return Account(_list_remarks(points.values()), None, figures, f"Wrote {count} to {path}")


def of_turns(
    points: Mapping[str, list[Taken]], targets: Mapping[str, Target], path: Path
) -> Account:
    every, figures = [side for sides in points.values() for side in sides], []
    for point, sides in points.items():
        lines = _describe_changes(sides, list(targets.values()))
        for name, line in zip(list(targets)[1:], lines, strict=True):
            lead = ", ".join(filter(None, (name if sides[2:] else "", point)))
            figures.append(f"{lead}: {line}" if lead else line)
    warning = caveats.describe_contention(*(side.turns.waited for side in every if side.turns))
    *first, last = (str(path / name) for name in targets)
    return Account(_list_remarks(every), warning, figures, f"Wrote {', '.join(first)} and {last}")


def find_latency(side: Taken) -> Latency:
    found = (stats.summarize(np.array(own.unprofiled.wall_us)) for own in side.profiles)
    return Latency.collect([Measurement(runtime="", unprofiled_latency_us=own) for own in found])


def _list_remarks(sides: Iterable[Taken]) -> list[str]:
    """What the processes had to say, each thing once."""
    said = (text for side in sides for own in side.profiles for text in own.loaded.remarks)
    return list(dict.fromkeys(said))


def _describe_changes(sides: Sequence[Taken], targets: Sequence[Target]) -> Iterator[str]:
    """A line for each side but the first."""
    weighed = [rounds.weigh(sides[0], side) for side in sides[1:]]
    changes = [0, *(own.change if own else 0 for own in weighed)]
    first, *latencies = fit_together(list(map(find_latency, sides)), changes)
    old, *sketches = (
        s.outputs.finish(t.function, False) for s, t in zip(sides, targets, strict=True)
    )
    for paired, latency, new in zip(weighed, latencies, sketches, strict=True):
        said = []
        if paired:
            rounds_taken = plural(len(sides[0].rounds), "round")
            span = f"interval {' to '.join(map(change, paired.interval))}, from {rounds_taken}"
            said.append(
                f"Latency: {duration(first.us)} → {duration(latency.us)}, {change(paired.change)} ({span})."
            )
        found, gap = outputs.compare(old, new)
        if found and found.verdict == "broken":
            said.append(f"The {found.headline}.")
        elif found:  # how much of it is rounding, only the profiles tell
            said.append(f"Output error: {fine_percent(found.error)}.")
        if found and found.first_node:
            said.append(f"It begins at {found.first_place}.")
        yield " ".join([*said, gap]).strip()
