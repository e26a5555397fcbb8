"""Compares two benchmarks scenario by scenario. The worst verdict is the whole's."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from perfsite.relate.compare import comparison, lengths, like_loads, outputs, ranges, servers
from perfsite.relate.compare.comparison import Pair
from perfsite.relate.groups import counterparts
from perfsite.relate.stats.noise import AMONG_OPS, ERROR_RATE
from perfsite.schema import Measurement
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.comparison import WORST_FIRST, Comparison, ScenarioChange
from perfsite.schema.measurement import DECODE, WHOLE
from perfsite.schema.model import decode_model
from perfsite.schema.shapes import is_range

_LEAST_MATCHED = 0.25  # of the iterations; fewer do not stand for the traffic


def compare(baseline: Benchmark, candidate: Benchmark, noise: float | None = None) -> Comparison:
    """Compares their times and their outputs."""
    one, other = (decode_model(own.model) if own.model else None for own in (baseline, candidate))
    regions = counterparts.regions(one, other) if one and other and one is not other else None
    (baseline, ours), (candidate, theirs) = ranges.measure(baseline, candidate)
    pair = Pair((baseline, candidate), (one, other), regions or (None, None), noise)
    doc = _compare_times(pair, ours, theirs)
    sketches = (next(iter(side.values())).sketches for side in (ours, theirs))
    doc.outputs, doc.outputs_gap = outputs.compare(*sketches)
    for part in doc.parts:
        outputs.mark_groups(part.groups, doc.outputs.depth if doc.outputs else [])
    return doc


def _compare_times(
    pair: Pair, ours: Mapping[str, Measurement], theirs: Mapping[str, Measurement]
) -> Comparison:
    """With no scenario in common, the main ones are compared."""
    shared = [key for key in theirs if key in ours and key != WHOLE]
    narrowed = (like_loads.narrow(*_select(ours, theirs, key)) for key in shared)
    alike = {docs[0].scenario: (docs[0], docs[1]) for docs in narrowed if docs}
    mains = next(iter(ours.values())), next(iter(theirs.values()))
    if not alike:
        return _join([comparison.compare(pair, mains, has_like_work=not shared)], mains)
    worst = _join([
        comparison.compare(pair, docs, ERROR_RATE / len(alike), _find_ceiling(key, alike))
        for key, docs in alike.items()
    ], mains)  # fmt: skip
    if left := [key for key in (*ours, *theirs) if key not in shared]:
        worst.caveats.append(f"Not compared, as only one side has them: {'; '.join(left)}.")
    if ours.keys() - theirs.keys() and (new := [key for key in theirs if key not in ours]):
        worst.unchecked.append(f"The baseline ran other shapes than {'; '.join(new)}.")
    if unlike := [key for key in shared if key not in alike]:
        worst.caveats.append(f"Not compared, as no lengths are equal: {'; '.join(unlike)}.")
        if not all(map(is_range, unlike)):  # whether enough of those matched is told below
            worst.unchecked.append(f"For {'; '.join(unlike)}, no lengths are equal.")
    if all(map(is_range, alike)):
        _tell_unmatched(worst, ours.values(), theirs.values(), (docs[0] for docs in alike.values()))
    return worst


def _tell_unmatched(doc: Comparison, *sides: Iterable[Measurement]) -> None:
    """Says how many iterations found a like shape. `sides` are the two, and what was matched."""
    before, after, matched = (
        len({at for own in side if own.samples for at in own.samples.iterations}) for side in sides
    )
    text = (
        f"Of {before:,} and {after:,} sampled iterations, {matched:,} a side are matched by shape."
    )
    if matched < max(before, after):
        doc.caveats.append(text)
    if matched < _LEAST_MATCHED * min(before, after):
        doc.unchecked.append(text)


def _join(docs: list[Comparison], mains: Sequence[Measurement]) -> Comparison:
    """Gives the worst, with a line for each and all the others within it."""
    docs.sort(key=lambda doc: WORST_FIRST.index(doc.verdict))
    if all(own.serving for own in mains):
        servers.settle(docs, mains)
    worst, *others = docs
    scenarios = [
        ScenarioChange(
            key=doc.scenario,
            verdict=doc.verdict,
            latency_change=doc.latency_change,
            baseline_us=doc.baseline.latency_us,
            candidate_us=doc.candidate.latency_us,
            comparison=None if doc is worst else doc,
        )
        for doc in (worst, *others)
    ]
    found = replace(worst, scenarios=scenarios)
    if judged := [doc for doc in docs if not doc.obstacle]:
        found.differences = judged[0].differences
        found.unchecked = [f"For {doc.scenario}: {doc.reason}" for doc in docs if doc.obstacle]
    return found


def _find_ceiling(key: str, alike: Mapping[str, tuple[Measurement, Measurement]]) -> float | None:
    """How far the machine can have moved a prompt's time, given what it did to decoding.

    Decode steps run right after each prompt. One prompt alone can still meet a stall.
    """
    if key == DECODE or DECODE not in alike:
        return None
    if min(sum(own.node_iterations or 0 for own in doc.processes) for doc in alike[key]) < 2:
        return None
    before, after = (doc.latency.explained_us for doc in alike[DECODE])
    return AMONG_OPS**2 * max(after / before, before / after) if before and after else None


def _select(
    ours: Mapping[str, Measurement], theirs: Mapping[str, Measurement], key: str
) -> list[Measurement]:
    """One scenario of both sides. If it has several lengths, its shapes lose those dimensions."""
    sides = [ours[key], theirs[key]]
    if is_range(key):
        places = lengths.find_in_ranges(sides)
        return [lengths.hide(side, places) for side in sides]
    for at, measured in enumerate((ours, theirs)):
        other = next((own for name, own in measured.items() if name != key), None)
        if sides[at].generation and other:
            sides[at] = lengths.hide(sides[at], lengths.find_in_phases(sides[at], other))
    return sides
