"""Reads one process of perfsite record --runtime openvino."""

import re
from dataclasses import replace

import msgspec
import numpy as np

from perfsite.domain import Averages, Capture, Clues, InputError, Queries, Results
from perfsite.files import json_document
from perfsite.files.columns import LONGEST_US
from perfsite.files.source import Source
from perfsite.runtimes.openvino import graph, layers
from perfsite.runtimes.recorded import About

sniff = re.compile(rb'"cat"\s*:\s*"OpenVINO"').search


class _Arguments(msgspec.Struct):
    record: About = msgspec.field(default_factory=About)
    latency_us: list[float] = []
    exec_graph: str = ""  # with the layers' averages over those runs
    cold_us: dict[str, float] = {}  # each layer's time in the first of them


class _RecordedEvent(msgspec.Struct):
    args: _Arguments


def outline(source: Source) -> Clues:
    return replace(layers.outline(read(source)[0].graph.nodes), names=(), sequences=())


def read(source: Source) -> list[Capture]:
    try:
        header, run = msgspec.convert(
            json_document.load(source), tuple[_RecordedEvent, _RecordedEvent], strict=False
        )
    except msgspec.ValidationError as error:
        raise InputError(f"It is damaged ({error}). Record it again.") from error
    capture, latency = graph.parse(run.args.exec_graph.encode()), np.array(run.args.latency_us)
    if not len(latency) or not ((latency >= 0) & (latency < LONGEST_US)).all():
        raise InputError("It has no possible latency. Record it again.")
    header.args.record.add_to(capture)
    queries = Queries(np.cumsum(latency) - latency, {"compute": latency})
    capture.benchmark = Results(queries, count=len(latency), profiled=True)
    if capture.averages and run.args.cold_us and len(latency) > 1:
        _take_out_cold_run(capture.averages, run.args.cold_us, len(latency))
        capture.benchmark.warmup_us = float(queries.start[1])
    return [capture]


def _take_out_cold_run(averages: Averages, cold_us: dict[str, float], runs: int) -> None:
    cold = np.array([cold_us.get(name, 0) for name in averages.names]).clip(0, LONGEST_US)
    averages.mean = ((runs * averages.mean - cold) / (runs - 1)).clip(0).round(3)
    averages.count = runs - 1
