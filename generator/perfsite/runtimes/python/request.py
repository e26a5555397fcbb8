"""Reads one process of a recorded function: each request, with the calls of its models."""

import re
from typing import Annotated, NamedTuple

import msgspec

from perfsite.domain import Capture, Graph, InputError, RawNode, Timings
from perfsite.files import json_document
from perfsite.files.columns import LONGEST_US
from perfsite.files.source import Source
from perfsite.runtimes.python import ID
from perfsite.runtimes.recorded import About
from perfsite.runtimes.spans import Iteration, Span, tabulate
from perfsite.schema.measurement import OUTSIDE, PART_FOLDER

_Time = Annotated[float, msgspec.Meta(ge=0, lt=LONGEST_US)]
_BETWEEN_US = 1  # two requests, so that rounding never makes them overlap
has_magic = True
# It starts with its category, or with its arguments once a tool has sorted or reversed the keys.
sniff = re.compile(
    rb'\s*\[\s*\{\s*("cat"\s*:\s*"Request"|"args"\s*:\s*\{\s*"(function|requests)"\s*:)'
).match


class _PartCall(NamedTuple):
    part: str
    folder: str
    start: _Time
    duration: _Time


class _Requests(msgspec.Struct):
    record: About
    function: str
    requests: Annotated[list[tuple[_Time, list[_PartCall]]], msgspec.Meta(min_length=1)]


class _RequestEvent(msgspec.Struct):
    args: _Requests


def read(source: Source) -> list[Capture]:
    try:
        [event] = msgspec.convert(json_document.load(source), tuple[_RequestEvent], strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"It is damaged ({error}). Record it again.") from error
    given = event.args
    requests = [(us, sorted(calls, key=lambda own: own.start)) for us, calls in given.requests]
    folders = {call.part: call.folder for _, calls in requests for call in calls}
    nodes = [_make_node(given.function, OUTSIDE, "Python", "")]
    nodes += [_make_node(given.function, name, "Model", folder) for name, folder in folders.items()]
    capture = Capture(ID, Graph(nodes), timings=_time_requests(requests, list(folders)))
    given.record.add_to(capture)
    return [capture]


def _make_node(function: str, name: str, op: str, folder: str) -> RawNode:
    """Its source has the function's name, or any two functions would seem to be of one model."""
    attributes = {PART_FOLDER: f"parts/{folder}"} if folder else {}
    return RawNode(
        name, op, op_class="other", source_nodes=(f"{function}: {name}",), attributes=attributes
    )


def _time_requests(requests: list[tuple[float, list[_PartCall]]], parts: list[str]) -> Timings:
    """The function is one call around all the others, whose own time is what they leave."""
    places = {name: at for at, name in enumerate(parts, 1)}
    start, iterations = 0.0, []
    for us, calls in requests:
        spans = [Span(places[own.part], start + own.start, own.duration) for own in calls]
        iterations.append(Iteration(start, us, [Span(0, start, us), *spans]))
        start += us + _BETWEEN_US
    return tabulate(iterations)
