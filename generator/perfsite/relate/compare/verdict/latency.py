"""The change of the whole, from the best evidence that two measurements hold."""

import numpy as np

from perfsite.relate.stats import Floats, noise, turns, whole
from perfsite.relate.stats.figures import Figures
from perfsite.relate.stats.whole import NO_PROBE, Reading, Whole
from perfsite.schema import Measurement, Stats
from perfsite.schema.comparison import Comparison
from perfsite.schema.latency import Latency, find_usual


def find_bound(
    docs: tuple[Measurement, Measurement], nodes: tuple[Figures, Figures], same_device: bool
) -> float:
    """Gives the factor by which identical latencies may differ, where nothing has measured that.

    While a GPU is idle the host sets the pace, so each clock counts by its share of the time.
    Threads that wait for each other's cores can lose all of their disturbance besides.
    """
    share = max(map(_find_device_share, docs)) if same_device else 0
    host = noise.HOST_BOUND
    if share_cores(docs, nodes):
        host *= float(np.exp(max(side.disturbance.max() for side in nodes)))
    return share * noise.DEVICE_BOUND + (1 - share) * host


def share_cores(docs: tuple[Measurement, Measurement], nodes: tuple[Figures, Figures]) -> bool:
    """Whether a side ran on several threads of a contended machine."""
    sides = zip(docs, nodes, strict=True)
    return any(not d.on_one_thread and own.disturbance.max() > noise.CONTENDED for d, own in sides)


def _find_device_share(doc: Measurement) -> float:
    if doc.traits.clock == "device" and doc.traits.has_graph:  # a trace shows its idle time
        return 1
    step = doc.trace.per_step if doc.trace else None
    busy = doc.device_busy_us.median if doc.device_busy_us else step.busy_us if step else 0
    return min(1, busy / doc.latency_us.median) if doc.latency_us and doc.latency_us.median else 0


def weigh_rounds(doc: Comparison, docs: tuple[Measurement, Measurement]) -> Whole | None:
    """Also gives each side its rounds and its CPU time. None unless all of both ran in turns."""
    one, other = (side.turns for side in docs)
    ids = {own.turns.id if own.turns else None for side in docs for own in side.processes}
    if not (one and other and len(ids) == 1 and (paired := turns.pair(one.wall_us, other.wall_us))):
        return None
    cpu = one.cpu_us, other.cpu_us
    for side, logs in zip((doc.baseline, doc.candidate), paired, strict=True):
        side.process_latencies_us = np.exp(logs).round(3).tolist()
    if (used := turns.pair(*cpu)) and (found := turns.weigh(cpu)):
        doc.baseline.cpu_us = round(float(np.exp(np.median(used[0]))), 3)
        doc.candidate.cpu_us = round(doc.baseline.cpu_us * (1 + found.change), 3)
    return turns.weigh_sides(one, other, all(side.on_one_thread for side in docs))


def weigh_processes(
    doc: Comparison,
    docs: tuple[Measurement, Measurement],
    latencies: tuple[Latency, Latency],
    pooled: tuple[Figures, Figures],
    bound: float,
    error_rate: float,
) -> Whole:
    """Processes give an interval, unless they are cold or ran on two machines."""
    before, after = map(read, docs, latencies, pooled)
    if doc.latency_change is None:
        before, after = (_read_sums(side.by_process.sum(axis=1)) for side in pooled)
    usual = [find_usual([own.time_us for own in side]) for side in (before, after)]
    change = usual[1] / usual[0] - 1
    is_single = any(is_single_run(own) for side in docs for own in side.processes)
    if is_single or _ran_on_two_machines(docs):
        return whole.assume(change, bound)
    return whole.weigh(before, after, change, bound, error_rate)


def read(doc: Measurement, held: Latency, nodes: Figures) -> list[Reading]:
    """Gives a reading for each process. The probe goes with the runs that had profiling off."""
    paces = [own.pace for own in doc.processes if own.unprofiled_latency_us]
    if not held.real or len(paces) != len(held.real):
        paces = [None] * len(held.processes)
    disturbance = float(nodes.disturbance.mean())
    found = []
    for stats, pace in zip(held.processes, paces, strict=True):
        times = stats.median * held.scale, min(stats.p25 or stats.median, stats.median) * held.scale
        found.append(Reading(*times, _measure_spread(stats), disturbance, pace or NO_PROBE))
    return [own for own in found if own.time_us > 0]


def _read_sums(sums: Floats) -> list[Reading]:
    return [Reading(time_us, time_us, 0, 0, NO_PROBE) for time_us in sums.tolist() if time_us > 0]


def _measure_spread(stats: Stats) -> float:
    return noise.measure_spread(stats.p25, stats.p75) if stats.p25 and stats.p75 else 0


def _ran_on_two_machines(docs: tuple[Measurement, Measurement]) -> bool:
    """Whether the files name different models of CPU, or of GPU."""
    cpus = [side.cpu for side in docs]
    gpus = [next((item.name for item in side.devices if item.name), side.gpu) for side in docs]
    return any(one and other and one != other for one, other in (cpus, gpus))


def is_single_run(doc: Measurement) -> bool:
    """One inference on the host's clock, which is cold or else one of its process's many."""
    return doc.traits.clock == "host" and doc.iterations.count == 1
