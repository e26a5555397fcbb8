"""Weighs a set of nodes and turns it into a finding."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from perfsite.analysis import stats
from perfsite.schema import Finding, Node, Recording
from perfsite.schema.units import plural

_WARNING_SHARE = 0.05


@dataclass(frozen=True, slots=True)
class Stake:
    nodes: list[Node]  # slowest first
    time_us: float | None
    share: float | None

    @property
    def count(self) -> str:
        return plural(len(self.nodes), "node")

    def reaches(self, share: float) -> bool:
        return bool(self.nodes) and (self.share or 0) >= share

    def finding(
        self,
        rule: str,
        title: str,
        detail: str,
        advice: str,
        severity: Literal["info", "warning"] | None = None,
    ) -> Finding:
        return Finding(
            rule=rule,
            kind="speed",
            severity=severity or ("warning" if self.reaches(_WARNING_SHARE) else "info"),
            title=title,
            detail=detail,
            advice=advice,
            nodes=[node.id for node in self.nodes],
            time_us=self.time_us,
            share=self.share,
        )


def cost(node: Node) -> float | None:
    """A node's time on the device where that is known, else its own time."""
    return node.time_us if node.device_us is None else node.device_us


def total(doc: Recording) -> float:
    return sum(cost(node) or 0 for node in doc.nodes)


def weigh(doc: Recording, test: Callable[[Node], object]) -> Stake:
    chosen = sorted(filter(test, doc.nodes), key=lambda node: -(cost(node) or 0))
    if not (whole := total(doc)):
        return Stake(chosen, None, None)
    time_us = sum(cost(node) or 0 for node in chosen)
    return Stake(chosen, stats.number(time_us), round(time_us / whole, 5))
