"""Reduces a benchmark to the little that a history keeps."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import mean, median

import msgspec
import numpy as np

from perfsite.relate.compare import like_loads, times
from perfsite.relate.compare.verdict import latency
from perfsite.relate.groups import causes, grouping
from perfsite.relate.match import conditions
from perfsite.relate.match.matching import Version
from perfsite.relate.stats.figures import QUICK_PERCENTILE
from perfsite.relate.stats.whole import Reading
from perfsite.schema import Measurement, Node, has_device_times
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.builds import KeptBenchmark, KeptNode, Place
from perfsite.schema.measurement import Pace

_MOST_SOURCES = 50  # of one node; a compiled subgraph can hold a whole model
_DIGITS = 4


def reduce(benchmark: Benchmark, root: str = "") -> list[KeptBenchmark]:
    """One for each timed scenario. Its title and paths lose `root`, the folder of its build."""
    docs = list(benchmark.measure().values())
    found = [_reduce(benchmark, root, doc) for doc in docs]
    for kept, main in zip(found[:1], docs, strict=False):
        kept.sketches = main.sketches and msgspec.structs.replace(main.sketches, exact={})
        kept.is_main, kept.footprint = True, main.footprint
    return [own for own in found if own.latency_us or any(own.node_us)]


def _reduce(benchmark: Benchmark, root: str, doc: Measurement) -> KeptBenchmark:
    within = Version(root, []).place
    # The quick runs of a range would be those of its smallest shapes alone.
    [level] = (doc.is_range and like_loads.narrow(doc)) or [doc]
    nodes, measured = times.gather(level, not doc.traits.has_graph, has_device_times(doc.nodes))
    quick_us = list(filter(None, map(_find_quick_latency, level.processes)))
    # A total over an unknown number of runs says nothing about one.
    quick = [] if doc.is_total else np.median(measured.quick, axis=0).tolist()
    timed = _keep_nodes(zip(nodes, quick, strict=False))
    readings = latency.read(level, level.latency, measured)
    return KeptBenchmark(
        title="" if benchmark.title == root else within(benchmark.title),
        places=[Place(within(e.id), list(map(within, e.sources))) for e in benchmark.entries],
        scenario=doc.scenario,
        runtime=doc.traits.name,
        graph=benchmark.outline.graph[:16],
        job=benchmark.entry.job,
        damaged=benchmark.outline.damaged,
        rank=doc.rank,
        labels=doc.labels,
        conditions=conditions.read_settings(doc) | conditions.read_inputs(doc),
        device=doc.device,
        settings={key: doc.facts[key] for key in doc.traits.settings if key in doc.facts},
        on_device=measured.on_device,
        bound=_round(latency.find_bound((doc, doc), (measured, measured), same_device=True)),
        latency_us=doc.latency.explained_us,
        profiled=bool(doc.latency.profiled),
        quick_us=round(median(quick_us), 3) if quick_us else None,
        unprofiled_us=doc.latency.us if doc.latency.real else None,
        spread=_round(mean(own.spread for own in readings)) if readings else None,
        pace=_combine_paces(readings, doc.latency.us),
        is_main=False,
        on_one_thread=doc.on_one_thread,
        disturbance=_round(measured.disturbance.mean()),
        tick_us=measured.tick_us,
        node_us=[_round(time) for _, time in timed],
        nodes=msgspec.Raw(msgspec.json.encode([node for node, _ in timed])),
    )


def _combine_paces(readings: list[Reading], latency_us: float | None) -> Pace | None:
    """The pace that takes the benchmark's latency to its processes' median at one pace."""
    probed = [own for own in readings if own.pace.probe]
    if not (probed and latency_us):
        return None
    return Pace(
        probe=probed[0].pace.probe,
        probe_us=_round(latency_us / median(own.time_us / own.pace.probe_us for own in probed)),
        spread=_round(mean(own.pace.spread for own in probed)),
    )


def _keep_nodes(timed: Iterable[tuple[Node, float]]) -> list[tuple[KeptNode, float]]:
    """A runtime numbers what it inserts anew each time, so those with no source are one per op."""
    found, inserted = list[tuple[KeptNode, float]](), defaultdict(list)
    for node, time in timed:
        if node.inserted and not node.source_nodes:
            inserted[node.kind or "Other", node.op_class].append(time)
        elif node.calls != 0:
            found.append((_keep(node, len(found)), time))
    for (op, op_class), pooled in inserted.items():
        aspects = {"nodes": str(len(pooled))}
        pool = KeptNode(id=f"{op} (no source)", op=op, op_class=op_class, aspects=aspects)
        found.append((pool, sum(pooled)))
    return sorted(found, key=lambda item: item[0].id)


def _keep(node: Node, order: int) -> KeptNode:
    return KeptNode(
        id=node.id,
        op=node.kind or "",
        op_class=node.op_class,
        order=order,
        module=node.module,
        location=node.location,
        source_nodes=grouping.drop_stored(node.source_nodes)[:_MOST_SOURCES] or [node.id],
        aspects=causes.list_aspects(node),
    )


def _find_quick_latency(doc: Measurement) -> float | None:
    if found := list(filter(None, doc.samples.latency_us if doc.samples else ())):
        return float(np.percentile(found, QUICK_PERCENTILE))
    return doc.latency_us.median if doc.latency_us else None


def _round(value: float) -> float:
    return float(f"{value:.{_DIGITS}g}")
