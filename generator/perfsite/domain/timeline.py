"""Work on a device."""

from dataclasses import dataclass
from enum import IntEnum

from perfsite.domain.timings import Floats, Ints


class Work(IntEnum):
    KERNEL = 0
    COPY = 1
    FILL = 2


@dataclass(slots=True)
class Timeline:
    """One row per kernel, copy or fill, in launch order."""

    names: list[str]
    streams: list[str]
    name: Ints
    kind: Ints  # a Work
    device: Ints
    stream: Ints
    start: Floats  # NaN where the file gives durations only
    duration: Floats
    node: Ints  # the node that launched it, or -1
    iteration: Ints  # or -1
    host_clock: bool  # whether starts can be set against the host's


@dataclass(slots=True)
class Dispatches:
    """Device work known only by its order and the name of the node that launched it."""

    launchers: list[str]
    programs: list[str]
    launcher: Ints
    program: Ints
    start: Floats  # on the device's own clock, or NaN
    duration: Floats
