"""From the evidence to a verdict and its reason, for each group and for the whole."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from perfsite.relate import evidence, thresholds
from perfsite.relate.evidence import Drift, Figures
from perfsite.schema.comparison import Comparison, Group, Verdict
from perfsite.schema.units import change, duration, plural, shortened

_MOVED = 0.05
_BY_SIGN: dict[int, Verdict] = {1: "regressed", -1: "improved"}
_REPEAT = {
    "onnxruntime": "Record five processes a side, as perfsite record --repeats 5 does.",
    "tensorrt": "Run trtexec five times a side, and give each side as one folder.",
}
_SAMPLE = {
    "onnxruntime": "Profile at least 20 iterations a side.",
    "tensorrt": "Profile more iterations, with --iterations=100 --separateProfileRun.",
}


def judge(doc: Comparison, a: Figures, b: Figures, work: Sequence[Hashable]) -> None:
    """Fills in the verdicts of a comparison that has its sides and groups.

    `work` is equal for groups that do the same thing in the baseline.
    """
    by = evidence.drift(a, b, np.array([group.same_work for group in doc.groups], np.bool_))
    doc.drift = None if by is None else round(by.factor - 1, 5)
    if a.typical.any() and b.typical.any():
        _judge_groups(doc, a, b, by, work)
    latencies = [np.array(side.process_latencies_us) for side in (doc.baseline, doc.candidate)]
    what = "Latency"
    if doc.latency_change is None:
        latencies, what = (
            [side.by_process.sum(axis=0) for side in (a, b)],
            f"The sum of {doc.noun}s",
        )
    moved = float(np.median(latencies[1]) / max(np.median(latencies[0]), 1e-9) - 1)
    said = (
        f"{what} is {'up' if moved > 0 else 'down'} {change(abs(moved)).lstrip('+')}"
        if abs(moved) >= 0.0005
        else f"{what} is the same"
    )
    counts = [len(side) for side in latencies]
    if sign := evidence.between_processes(latencies[0], latencies[1]):
        doc.verdict, doc.change = _BY_SIGN[sign], round(moved, 5)
        doc.reason = f"{said}, beyond the spread of {counts[0]} and {counts[1]} processes."
    elif by is None and a.solid and b.solid and min(counts) < 2 and _beyond_drift(moved):
        doc.verdict, doc.change = _BY_SIGN[1 if moved > 0 else -1], round(moved, 5)
        doc.reason = f"{said}, more than a busy machine explains."
    elif by is None or not _decided_by_groups(doc, float(a.typical.sum())):
        _leave_open(doc, said, moved, min(counts) > 1, (a.solid, b.solid))
    elif doc.verdict == "improved" and 1 + moved > evidence.LEAST_CHANGE * max(by.factor, 1):
        doc.verdict, doc.change = "inconclusive", None
        doc.reason = f"{said}, more than drift explains, although {doc.reason}"


def _beyond_drift(moved: float) -> bool:
    return not 1 / evidence.WILDEST_DRIFT < 1 + moved < evidence.WILDEST_DRIFT


def _judge_groups(
    doc: Comparison, a: Figures, b: Figures, by: Drift | None, work: Sequence[Hashable]
) -> None:
    """A hot group is tested alone. The others are tested together with those of their kind."""
    after = evidence.corrected(a, b, by)
    floor = evidence.HOT * min(a.typical.sum(), after.sum())
    hot = np.maximum(a.typical, after) >= floor
    kinds: dict[object, list[int]] = defaultdict(list)
    for row, group in enumerate(doc.groups):
        kind = (*group.baseline.ops, group.same_work, *group.candidate.ops)
        kinds[row if hot[row] else kind].append(row)
    pools = [
        rows for rows in kinds.values() if max(a.typical[rows].sum(), after[rows].sum()) >= floor
    ]
    least = thresholds.of_pools(doc.groups, work, pools, a.typical, evidence.moves(a, b, by))
    signs = evidence.signs(a.pooled(pools), b.pooled(pools), by, least)
    tested: dict[int, tuple[int, int]] = {}
    rounding, blurred = evidence.rounding_us(a, b, by), set[int]()
    for rows, sign in zip(pools, signs.tolist(), strict=True):
        if sign and abs(after[rows].sum() - a.typical[rows].sum()) <= rounding * len(rows) ** 0.5:
            sign = 0
            blurred.update(rows)
        tested |= dict.fromkeys(rows, (sign, len(rows)))
    solid = (a.solid and b.solid) or min(a.by_process.shape[1], b.by_process.shape[1]) > 1
    for row, group in enumerate(doc.groups):
        group.change_us = round(float(after[row] - a.typical[row]), 3)
        doubt = (
            "there are too few samples to tell" if not solid
            else "it is too small to test" if row not in tested
            else "that is within the clock's rounding" if row in blurred
            else "drift could explain that" if by is None
            else "that is within its noise"
        )  # fmt: skip
        _judge_group(group, *tested.get(row, (0, 1)), doubt, by is not None)


def _judge_group(group: Group, sign: int, pooled: int, doubt: str, corrected: bool) -> None:
    before, difference = group.baseline_us or 0, group.change_us or 0
    ratio = (before + difference) / before if before else np.inf if difference else 1
    said = (
        "It is new" if group.baseline_us is None
        else "It is gone" if group.candidate_us is None
        else "It took no time before" if ratio == np.inf
        else f"Its time changes by {change(ratio - 1)}{' after drift' * corrected}"
    )  # fmt: skip
    moved = not 1 / evidence.LEAST_CHANGE < ratio < evidence.LEAST_CHANGE
    if sign * difference > 0 and (moved or pooled == 1):
        company = f", tested with {plural(pooled - 1, 'other')} of its kind" * (pooled > 1)
        group.verdict, group.reason = _BY_SIGN[sign], f"{said}{company}."
    elif moved:
        group.verdict, group.reason = "inconclusive", f"{said}, but {doubt}."
    else:
        group.verdict, group.reason = "unchanged", f"{said}, too little to tell from noise."


def _decided_by_groups(doc: Comparison, whole: float) -> bool:
    """The groups that changed must add up, and those that do other work must not undo that."""
    changed = [group for group in doc.groups if group.verdict in ("regressed", "improved")]
    net = sum(group.change_us or 0 for group in changed)
    gross = sum(abs(group.change_us or 0) for group in changed)
    rest = (g for g in doc.groups if not g.same_work and g.verdict not in ("regressed", "improved"))
    total = net + sum(group.change_us or 0 for group in rest)
    doc.change = round(total / whole, 5) if changed else None
    if net * total <= 0 or min(abs(net), abs(total)) < min(0.25 * gross, 0.02 * whole):
        return False
    doc.verdict = _BY_SIGN[1 if net > 0 else -1]
    leading = sorted(
        (g for g in changed if g.verdict == doc.verdict), key=lambda g: -abs(g.change_us or 0)
    )
    name = shortened(leading[0].id, 60)
    amount = duration(abs(sum(group.change_us or 0 for group in leading)))
    words = ("slower", "faster") if net > 0 else ("faster", "slower")
    said = f"{amount} {words[0]} once machine drift is divided out"
    said = (
        f"{len(leading):,} groups are {said}, led by {name}" if leading[1:] else f"{name} is {said}"
    )
    against = len(changed) - len(leading)
    doc.reason = (
        said + f"; {plural(against, 'group is', 'groups are')} {words[1]}" * bool(against) + "."
    )
    return True


def _leave_open(
    doc: Comparison, said: str, moved: float, repeated: bool, solid: tuple[bool, bool]
) -> None:
    whole = doc.baseline.nodes_us or 0
    large = [
        g for g in doc.groups if g.verdict != "unchanged" and abs(g.change_us or 0) >= 0.02 * whole
    ]
    thin = [
        side
        for side, enough in zip((doc.baseline, doc.candidate), solid, strict=True)
        if not enough
    ]
    runtime = (thin[0] if thin else doc.candidate).runtime
    if thin and not repeated:
        why = f"the {doc.noun} times have too few samples to tell a change from noise"
        doc.advice = _SAMPLE.get(runtime, "Record at least 10 steps a side.")
    elif repeated:
        why, doc.advice = (
            "that is within the spread between processes",
            "Record more processes, on a quieter machine.",
        )
    else:
        why = (
            f"{doc.noun}s that do the same work moved with it, as on a busier or quieter machine"
            if doc.drift is not None and abs(doc.drift) > abs(moved) / 2
            else f"no {doc.noun} explains that" if doc.drift is not None
            else f"too few {doc.noun}s do the same work on both sides to tell that from machine drift"
        )  # fmt: skip
        doc.advice = _REPEAT.get(
            runtime, "Record five processes a side, and give each side as one folder."
        )
    if abs(moved) >= _MOVED:
        doc.verdict, doc.reason = "inconclusive", f"{said}, but {why}."
    elif large and thin and not repeated:
        doc.verdict, doc.reason = "inconclusive", f"{said} and single {doc.noun}s moved, but {why}."
    else:
        changed = any(group.verdict in ("regressed", "improved") for group in doc.groups)
        rest = (
            "the groups that changed cancel out"
            if changed
            else f"no {doc.noun} is shown to have changed"
        )
        doc.verdict, doc.reason = "unchanged", f"{said}, and {rest}."
        doc.advice *= bool(thin) and not repeated
