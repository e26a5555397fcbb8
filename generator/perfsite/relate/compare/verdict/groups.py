"""Gives a comparison its drift, and each group its noise and verdict."""

from collections.abc import Sequence

import numpy as np

from perfsite.relate.compare.verdict import reasons
from perfsite.relate.stats.figures import Figures
from perfsite.relate.stats.groups import NO_TIME_US, Panel
from perfsite.relate.stats.noise import FEWEST, NOTABLE, Estimate
from perfsite.relate.stats.whole import Whole
from perfsite.schema import Node
from perfsite.schema.comparison import Comparison, Group


def expect_change(places: Sequence[Sequence[int]], nodes: Sequence[Sequence[Node]]) -> int:
    """1 if a group runs the same ops on more data, -1 if on less, and otherwise 0.

    `places` are those of its members among each side's `nodes`.
    """
    sides = [[own[at] for at in members] for members, own in zip(places, nodes, strict=True)]
    before, after = (sum((n.bytes or 0) * (n.calls or 0) for n in side) for side in sides)
    old, new = ({(node.op, node.dtype, node.provider) for node in side} for side in sides)
    if not (before and after) or old != new or abs(after / before - 1) <= NOTABLE:
        return 0
    return 1 if after > before else -1


def judge(
    doc: Comparison,
    pooled: tuple[Figures, Figures],
    expected: Sequence[int],
    on_one_thread: bool,
    bound: float,
    whole: Whole,
    error_rate: float,
) -> None:
    """`bound` is the factor by which the pace of the nodes' clock may differ.

    `expected` has `expect_change` of each group.
    """
    a, b = pooled
    if not (a.typical.any() and b.typical.any()):
        return
    if whole.evidence == "probe":  # which may have measured a pace beyond the bound
        bound = max(bound, float(np.exp(abs(np.log1p(whole.change) - whole.estimate.centre))))
    panel = Panel(
        times=np.vstack([a.quick, b.quick]),
        blur=np.hypot(a.blur, b.blur),
        ops=[tuple(group.baseline.ops or group.candidate.ops) for group in doc.groups],
        is_steady=[group.same_work for group in doc.groups],
        disturbance=np.concatenate([a.disturbance, b.disturbance]),
        on_one_thread=on_one_thread,
        bound=float(np.log(bound)),
        cut=len(a.quick),
    )
    # The tests go by quick runs, and the figures that are shown by typical ones.
    moved = np.log(np.maximum(b.typical, NO_TIME_US) / np.maximum(a.typical, NO_TIME_US))
    drift = float(panel.estimate_drift(moved[None])[0])
    doc.drift = round(float(np.expm1(drift)), 5) if panel.has_witnesses else None
    change_us = b.typical / np.exp(drift) - a.typical
    shares = np.maximum(a.typical, a.typical + change_us)
    shares /= min(a.typical.sum(), a.typical.sum() + change_us.sum())
    every, sides = panel.hold_all(shares), (slice(len(a.quick)), slice(len(a.quick), None))
    # With no witnesses, the pace is known no better than the change of the whole.
    unknown = 0 if panel.has_witnesses else min(panel.bound, whole.estimate.margin)
    tested: dict[int, list[Estimate]] = {column: [] for held in every for column in held.columns}
    for held in every:
        if min(side.runs[held.columns].max(initial=side.iterations) for side in (a, b)) >= FEWEST:
            is_other = not doc.groups[held.columns[0]].same_work
            found = held.weigh(*sides, error_rate / len(every), is_other).widen(unknown)
            if (signs := {expected[at] for at in held.columns}) in ({1}, {-1}):
                borne_out = held.weigh_expected(*sides).widen(unknown)
                if borne_out.sign in signs:
                    found = borne_out
            for column in held.columns:
                tested[column].append(found)
    # All groups together may really have changed by this much.
    common = whole.estimate.centre if whole.evidence == "probe" else drift
    for at, group in enumerate(doc.groups):
        group.change_us = round(float(change_us[at]), 3)
        _conclude(group, tested.get(at, []), float(moved[at]) - drift, common)
        group.reason = reasons.of_group(group, at in tested, panel.has_witnesses)


def _conclude(group: Group, tests: list[Estimate], shown: float, common: float) -> None:
    """A group has a test's sign if the change that is `shown` for it bears that out.

    The same work must also have moved once `common` is added, or it may be all that did not change.
    """
    group.noise = round(float(np.expm1(tests[0].margin)), 5) if tests else None
    changes = (shown, shown + common) if group.same_work else (shown,)
    for found in tests:
        if all(found.sign * change > NOTABLE / 2 for change in changes):
            group.verdict = "regressed" if found.sign > 0 else "improved"
            return
