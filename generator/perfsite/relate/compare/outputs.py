"""Judges a candidate's outputs against its baseline's, from what their recordings kept."""

import math
from collections.abc import Sequence

from perfsite.schema.comparison import Group
from perfsite.schema.naming import pair_names
from perfsite.schema.outputs import (
    ROUNDING,
    Difference,
    Exact,
    NodeError,
    OutputChange,
    OutputVerdict,
    Sketch,
    Sketches,
)
from perfsite.schema.units import list_names

NOT_FINITE = "holds NaN or infinity that the baseline lacks"


def compare(old: Sketches | None, new: Sketches | None) -> tuple[OutputChange | None, str]:
    """Gives the change, and why any outputs are not in it."""
    if old is None or new is None:
        lacking = "the candidate has none" if old else "the baseline has none"
        told = lacking if old or new else "neither side has any"
        return None, f"Only perfsite record keeps sketches of outputs, and {told}."
    exact = new.exact.get(old.id)
    if old.inputs != new.inputs and not exact:
        return None, (
            "The two may have run on other inputs. Two models need "
            "the same --input and --shape, and two functions the same name or one recording in turns."
        )
    sketches = [*old.outputs, *new.outputs]
    precisions = {old.precision, new.precision, *(own.precision for own in sketches)}
    rounding = max(ROUNDING[name] for name in ROUNDING.keys() & precisions)
    differences = sorted(
        _list_differences(old, new, exact, rounding),
        key=lambda own: (own.fault is None, own.error is None, -(own.error or 0)),
    )
    missed = [own.name for own in differences if own.error is None and not own.fault]
    gap = _explain_gap(missed, has_outputs=bool(differences), is_exact=exact is not None)
    if len(missed) == len(differences):
        return None, gap
    change = OutputChange(
        verdict=_decide(differences, old, rounding),
        error=max((own.error for own in differences if own.error is not None), default=None),
        is_exact=exact is not None,
        samples=new.samples,
        is_made_up=new.is_made_up,
        rounding=rounding,
        own_error=max(own.own_error for own in sketches),
        differences=differences,
        tokens=exact.tokens if exact else None,
    )
    if exact and change.verdict != "same":
        change.depth, change.first_node = exact.depth, _find_first(exact.depth, rounding)
    return change, gap


def divide(distance: float, norm: float) -> float:
    """Gives the error. Against all zeros, anything else is wholly wrong."""
    return distance / norm if norm else float(distance > 0)


def mark_groups(groups: Sequence[Group], depth: Sequence[NodeError]) -> None:
    """Gives each group the largest error of its source nodes. What is not finite counts as 100%."""
    errors = {own.id: 1 if own.error is None else own.error for own in depth}
    for group in groups if errors else ():
        group.error = max((errors[n] for n in group.source_nodes if n in errors), default=None)


def _list_differences(
    old: Sketches, new: Sketches, exact: Exact | None, rounding: float
) -> list[Difference]:
    theirs = {own.name: own for own in new.outputs}
    names = pair_names([own.name for own in old.outputs], list(theirs))
    measured = {own.name: own for own in exact.differences} if exact else {}
    found = []
    for own in old.outputs:
        if (other := theirs.get(names.get(own.name, ""))) is None:
            found.append(Difference(name=own.name, fault="is gone"))
        elif (own.shape, own.count) == (other.shape, other.count) and own.name in measured:
            found.append(measured[own.name])
        else:
            found.append(_estimate(own, other, rounding))
    return found


def _estimate(old: Sketch, new: Sketch, rounding: float) -> Difference:
    """Signed sums keep distances, so those of the sketches stand for those of the outputs."""
    found = Difference(name=old.name)
    if (old.shape, old.count) != (new.shape, new.count):
        is_random = max(old.own_error, new.own_error) > rounding  # so its shape may be too
        if new.non_finite and not old.non_finite:
            found.fault = NOT_FINITE
        elif not is_random:
            found.fault = _tell_shapes(old, new)
    elif new.non_finite > old.non_finite:
        found.fault = NOT_FINITE
    elif old.sums and len(old.sums) == len(new.sums):
        sums = ([value * own.norm for value in own.sums] for own in (old, new))
        found.error = float(f"{divide(math.dist(*sums), old.norm):.4g}")
    return found


def _tell_shapes(old: Sketch, new: Sketch) -> str:
    if old.shape == new.shape:
        return "has another shape for some sample"
    before, after = ("×".join(map(str, own.shape)) or "a scalar" for own in (old, new))
    return f"is {after}, and was {before}"


def _decide(differences: Sequence[Difference], old: Sketches, rounding: float) -> OutputVerdict:
    if any(own.fault for own in differences):
        return "broken"
    allowed = {own.name: rounding if own.precision else 0 for own in old.outputs}
    is_same = all((own.error or 0) <= allowed[own.name] for own in differences)
    return "same" if is_same else "different"


def _explain_gap(missed: Sequence[str], has_outputs: bool, is_exact: bool) -> str:
    if not has_outputs:
        return "The baseline gives no numbers or text to compare."
    if not missed:
        return ""
    names = list_names(missed, 3)
    if is_exact:
        return f"The shape of {names} changes from run to run."
    advice = "To compare it, record both in turns, with --against."
    return f"Too small or too random to sketch: {names}. {advice}"


def _find_first(depth: Sequence[NodeError], rounding: float) -> str | None:
    """The first node whose error is beyond rounding, and stays so until an output.

    A difference that dies out, such as another constant in a mask, is not the cause.
    """
    not_finite = [own.id for own in depth if own.carried is None]
    beyond = [own.id for own in depth if (own.carried or 0) > rounding]
    return next(iter(not_finite or beyond), None)
