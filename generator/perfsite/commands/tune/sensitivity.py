"""Finds, node by node, the time that narrowing saves and the error that it adds."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import numpy as np

from perfsite.commands import compare
from perfsite.commands.record import Target, Wanted, folder, graphs, rounds
from perfsite.pipeline.options import Options
from perfsite.schema.common import group_by
from perfsite.schema.comparison import Comparison
from perfsite.schema.tuning import Sensitivity

_PROFILED_RUNS = 12


@dataclass(frozen=True, slots=True)
class Weighted:
    """A node with weights, which a recipe can narrow."""

    name: str
    op: str
    kind: tuple[object, ...]  # its op and the shapes of its weights
    tensor: str  # its result


def list_weighted(model: Path) -> list[Weighted]:
    graph = graphs.read(model).graph
    weights = {
        own.name: tuple(own.dims)
        for own in graph.initializer
        if len(own.dims) > 1 and own.data_type == own.FLOAT
    }
    return [
        Weighted(node.name, node.op_type, (node.op_type, *shapes), node.output[0])
        for node in graph.node
        if (shapes := [weights[name] for name in node.input[1:] if name in weights])
    ]


def measure_savings(
    sides: tuple[Target, Target], nodes: Sequence[Weighted], wanted: Wanted, place: Path
) -> dict[str, float]:
    """Gives each node's time in a float model less that in the narrowed one, from profiles in turns.

    Nodes that do the same work get their median, which has less noise.
    """
    wanted = replace(wanted, iterations=_PROFILED_RUNS, repeats=1, picked=wanted.picked[:1])
    targets = dict(zip(("float", "narrow"), sides, strict=True))
    with folder.replacing(place, targets, wanted) as taken:
        taken.update(zip(targets, rounds.take(sides, wanted, 0, lambda *_: None), strict=True))
    options = Options(jobs=1, cache=False)
    report = compare.run(place / "float", place / "narrow", (options, options)).report
    assert isinstance(report, Comparison)
    names, times = {own.name for own in nodes}, dict[str, tuple[float, float]]()
    for group in report.groups:
        held = names.intersection(group.source_nodes)
        before = (group.baseline_us or 0) / (len(held) or 1)
        times |= dict.fromkeys(
            held, (before, before - (group.candidate_us or 0) / (len(held) or 1))
        )
    known = [own for own in nodes if own.name in times]
    alike = group_by(known, lambda own: (own.kind, round(math.log(1 + times[own.name][0], 4))))
    return {
        own.name: median(times[twin.name][1] for twin in twins)
        for twins in alike.values()
        for own in twins
    }


def split(nodes: Sequence[Weighted], count: int) -> list[list[Weighted]]:
    """Cuts them into blocks. Those of one kind stay together, since they tend to bear it alike."""
    kinds = list(dict.fromkeys(own.kind for own in nodes))
    ordered = sorted(nodes, key=lambda own: kinds.index(own.kind))
    places = np.array_split(np.arange(len(nodes)), min(count, len(nodes)))
    return [[ordered[at] for at in own] for own in places]


def list_coarse(blocks: Sequence[Sensitivity]) -> list[Sensitivity]:
    """Those of several nodes, the worst first."""
    coarse = [own for own in blocks if own.nodes[1:]]
    return sorted(coarse, key=lambda own: -(math.inf if own.error is None else own.error))


def describe(
    recipe: str, block: Sequence[Weighted], saved_us: Mapping[str, float], error: float | None
) -> Sensitivity:
    return Sensitivity(
        recipe=recipe,
        nodes=[own.name for own in block],
        tensors=[own.tensor for own in block],
        saved_us=round(sum(saved_us.get(own.name, 0) for own in block), 3),
        error=error,
    )


def rank(blocks: Sequence[Sensitivity]) -> list[Sensitivity]:
    """Those that save time, with the least error for it first. Errors add up as their squares do."""
    useful = [own for own in blocks if own.saved_us > 0 and own.error is not None]
    return sorted(useful, key=lambda own: (own.error or 0) ** 2 / own.saved_us)


def fill(ranked: Sequence[Sensitivity], error: float) -> list[Sensitivity]:
    """Takes each in turn that still fits within an error."""
    taken, left = [], error**2
    for own in ranked:
        if (cost := (own.error or 0) ** 2) <= left:
            taken.append(own)
            left -= cost
    return taken


def fit(
    ranked: Sequence[Sensitivity],
    limit: float,
    measure: Callable[[list[Sensitivity]], float],
    tries: int,
) -> list[Sensitivity]:
    """The blocks that save most within a limit, as `measure` finds their error together.

    Their own errors only predict that, so each try corrects the allowance by how far it was off.
    """
    best: list[Sensitivity] = []
    allowance, within, beyond = limit, 0.0, math.inf
    for _ in range(tries):
        taken = fill(ranked, allowance)
        error = measure(taken) if taken else 0
        if error > limit:
            beyond = allowance
        else:
            within = allowance
            best = max(best, taken, key=lambda own: sum(block.saved_us for block in own))
            if len(taken) == len(ranked):
                break
        allowance *= min(2, limit / error) if error else 2
        if not within < allowance < beyond:
            allowance = (within + min(beyond, 2 * within)) / 2 if within else beyond / 2
    return best
