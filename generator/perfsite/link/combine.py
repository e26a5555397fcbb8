"""Joins what was read from a recording's files into one capture."""

from dataclasses import replace

from perfsite.domain import Capture
from perfsite.link import dispatches


def combine(main: Capture, others: list[Capture]) -> Capture:
    whole = main
    for other in others:
        whole = replace(
            whole,
            averages=other.averages or whole.averages,
            dispatches=other.dispatches or whole.dispatches,
            facts=other.facts | whole.facts,
            gaps=whole.gaps + other.gaps,
        )
    if whole.dispatches and whole.timings:
        timeline = dispatches.tie(whole.dispatches, whole.graph, whole.timings)
        whole = replace(whole, timeline=timeline, dispatches=None)
    return whole
