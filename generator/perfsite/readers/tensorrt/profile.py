"""Reads per-layer times: `trtexec --exportProfile`."""

import re

import msgspec
import numpy as np

from perfsite.domain import Averages, Capture, Gap, Graph, InputError, Node
from perfsite.readers import limits
from perfsite.readers.columns import LONGEST_US
from perfsite.readers.json_records import Records, requote
from perfsite.readers.source import Source
from perfsite.readers.tensorrt import RUNTIME

_START = re.compile(
    rb'\[\s*\{\s*"count"\s*:\s*\d+\s*\}\s*\]|\{[^{}]*"averageMs"\s*:|"timeMs"\s*:[^{}]*"averageMs"'
)
# trtexec escapes nothing, and prints nan when the total is zero.
_NAME = re.compile(r'("name"\s*:\s*)"(.*)"(?=\s*,\s*"timeMs")', re.DOTALL)
_NOT_A_NUMBER = re.compile(
    r'((?:Ms|percentage)"\s*:\s*)-?(?:nan(?:\(\w*\))?|inf(?:inity)?)', re.IGNORECASE
)


class _Row(msgspec.Struct, rename="camel"):
    count: int | None = None
    name: str | None = None
    average_ms: float | None = None
    median_ms: float | None = None


def sniff(head: bytes) -> bool:
    return _START.search(head[:65536]) is not None


def names(source: Source) -> list[str]:
    return [node.name for node in read(source)[0].graph.nodes]


def read(source: Source) -> list[Capture]:
    records = Records(_Row, ("count", "name", "timeMs", "averageMs"), _repair, mixed=True)
    rows: list[_Row] = []
    for batch in records.batches(source.chunks()):
        rows += batch
        limits.check_nodes(len(rows) - 1)
    layers = [row for row in rows if row.name is not None]
    if not layers:
        raise InputError(
            "It lists no layer. Run trtexec with --exportProfile and --separateProfileRun, "
            "and let it finish at least one iteration."
        )
    mean, median = np.array([(row.average_ms, row.median_ms) for row in layers], float).T
    mean, median = (
        np.where((ms >= 0) & (ms < LONGEST_US / 1000), ms, np.nan) * 1000 for ms in (mean, median)
    )
    capture = Capture(
        runtime=RUNTIME,
        graph=Graph([Node(name=row.name or "", op=None) for row in layers]),
        averages=Averages(rows[0].count, mean, median),
    )
    if records.damage.cut_off or records.damage.lost:
        cause = f"The profile is cut off or damaged; its {len(layers):,} complete layers are used."
        capture.gaps.append(Gap("truncated", cause, "Export it again with --exportProfile."))
    return [capture]


def _repair(text: str) -> str:
    return requote(_NOT_A_NUMBER.sub(r"\1null", text), _NAME)
