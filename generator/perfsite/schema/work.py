"""The nodes or operators of a recording that have known work, and how near their limits they run."""

from dataclasses import dataclass

from msgspec import Struct

from perfsite.schema.common import Node, Operator, cost, has_device_times
from perfsite.schema.measurement import Measurement


class TimedWork(Struct, frozen=True):
    """A node, or where the nodes are kernels an operator, with its time on the device."""

    item: Node | Operator
    time_us: float
    nodes: list[Node]  # itself, or the operator's kernels

    @property
    def limit_us(self) -> float:
        """0 if it is unknown. What caches serve can beat its limit, and counts as at it."""
        return min(self.item.limit_us or 0, self.time_us)


@dataclass(frozen=True, slots=True)
class Distance:
    """How far all the work with a limit is from it."""

    limit_us: float
    time_us: float
    covered: float  # the share of all node time that `time_us` is


@dataclass(frozen=True, slots=True)
class Coverage:
    """The shares of all node time whose work is known."""

    macs: float
    bytes_alone: float


def list_work(doc: Measurement) -> list[TimedWork]:
    """All that takes time, the longest first."""
    if doc.operators and not doc.traits.has_graph:
        found = [TimedWork(o, o.time_us, [doc.nodes[at] for at in o.nodes]) for o in doc.operators]
    else:
        on_device = has_device_times(doc.nodes)
        found = [TimedWork(node, cost(node, on_device), [node]) for node in doc.nodes]
    return sorted((own for own in found if own.time_us > 0), key=lambda own: -own.time_us)


def sum_time(doc: Measurement) -> float:
    on_device = has_device_times(doc.nodes)
    return sum(cost(node, on_device) for node in doc.nodes)


def measure_coverage(doc: Measurement) -> Coverage | None:
    """None where no work is known, or the times are only those of launches."""
    work, whole = list_work(doc), sum_time(doc)
    with_macs = sum(own.time_us for own in work if own.item.macs)
    with_bytes = sum(own.time_us for own in work if own.item.bytes and not own.item.macs)
    if not (whole and with_macs + with_bytes) or doc.has_only_launch_times:
        return None
    return Coverage(min(with_macs / whole, 1), min(with_bytes / whole, 1))


def measure_distance(doc: Measurement) -> Distance | None:
    known = [own for own in list_work(doc) if own.limit_us]
    if not known or not (whole := sum_time(doc)):
        return None
    time_us = sum(own.time_us for own in known)
    return Distance(sum(own.limit_us for own in known), time_us, min(time_us / whole, 1))
