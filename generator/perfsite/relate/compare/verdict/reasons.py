"""A verdict in words. Each sentence is built from the figures that decided it."""

from statistics import median

from perfsite.relate.stats.whole import Whole
from perfsite.schema import Traits
from perfsite.schema.comparison import REAL, Comparison, Group
from perfsite.schema.units import change, duration, factor, plural, shortened


def of_group(group: Group, is_large: bool, after_drift: bool) -> str:
    if group.baseline_us is None:
        said = "It is new"
    elif group.candidate_us is None:
        said = "It is gone"
    elif not group.baseline_us:
        said = "It took no time before" if group.change_us else "It takes no time on either side"
    else:
        said = f"Its time changes by {change((group.change_us or 0) / group.baseline_us)}"
        said += " after drift" if after_drift else ""
    if group.verdict in REAL:
        return f"{said}."
    if group.noise is None:
        doubt = "there are too few runs to tell" if is_large else "it is too small to test"
        return f"{said}, but {doubt}."
    return f"{said}, and noise can move it by {_tell_size(group.noise)}."


def tell_latency(doc: Comparison, whole: Whole) -> str:
    """Why the latency decides, and where its change lies."""
    what = f"The sum of {doc.noun}s" if doc.latency_change is None else "Latency"
    said = f"{what} is {'up' if whole.change > 0 else 'down'} by more than {_tell_noise(doc)}."
    if whole.evidence == "probe" or whole.estimate.change * whole.change <= 0:
        said = _tell_stand_in(whole)
    return f"{said} {tell_groups(doc) or _tell_suspect(doc)}".strip()


def tell_what_is_open(doc: Comparison, whole: Whole) -> str:
    """What was ruled out and what was not, where nothing decides."""
    if doc.verdict == "unchanged":
        span = " to ".join(map(change, whole.interval))
        overall = f"That is within {_tell_noise(doc)}, which rules out a change outside {span}."
    elif whole.evidence == "bound":
        overall = f"A change of everything is not ruled out: it could hide in {_tell_noise(doc)}."
    elif whole.evidence == "probe":
        overall = _tell_stand_in(whole)
    else:
        overall = f"The change is within {_tell_noise(doc)}, which is too wide to rule one out."
    return f"{overall} {_tell_parts(doc)}".strip()


def _tell_parts(doc: Comparison) -> str:
    if real := sum(group.verdict in REAL for group in doc.groups):
        return f"{plural(real, 'group')} changed, without a clear effect on the whole."
    if _has_too_few_runs(doc):
        return f"There are too few runs to judge single {doc.noun}s."
    if not (noises := [group.noise for group in doc.groups if group.noise is not None]):
        return ""
    size = _tell_size(median(noises))
    return f"No single {doc.noun} stands out: a typical one would have to change by {size}."


def _has_too_few_runs(doc: Comparison) -> bool:
    is_timed = doc.baseline.nodes_us and doc.candidate.nodes_us
    return bool(is_timed) and all(group.noise is None for group in doc.groups)


def advise(doc: Comparison, traits: Traits, shared_cores: bool) -> str:
    """How to record what would settle an inconclusive verdict."""
    if shared_cores:
        return "Its threads waited for each other's cores. Record on one thread, or on idle cores."
    if doc.evidence == "rounds":
        return "Give perfsite record a larger --time-budget, or a quieter machine."
    if doc.evidence != "bound":
        return traits.advice.get("repeat-more", "Record more processes, on a quieter machine.")
    if min(len(side.recordings) for side in (doc.baseline, doc.candidate)) > 1:
        return "Record both sides on one device, with many iterations in each process."
    if _has_too_few_runs(doc):
        return traits.advice.get("single-sample", "Record more iterations.")
    return traits.advice.get(
        "repeat", "Record five processes a side, and give each side as one folder."
    )


def _tell_size(change: float) -> str:
    return f"{change:.0%}" if change < 1 else f"a factor of {factor(1 + change)}"


def _tell_noise(doc: Comparison) -> str:
    if doc.evidence == "bound":
        return f"the factor of {factor(doc.noise or 1)} that is allowed for noise"
    return f"the noise of {doc.sample}"


def _tell_stand_in(whole: Whole) -> str:
    what = "With the machine's own speed taken out," if whole.evidence == "probe" else "In turns,"
    return f"{what} the CPU time changes by {' to '.join(map(change, whole.estimate.interval))}."


def tell_groups(doc: Comparison) -> str:
    """The groups that changed the verdict's way, the largest by name, and its cause."""
    leading = [group for group in doc.groups if group.verdict == doc.verdict]
    if not leading:
        return ""
    first = max(leading, key=lambda group: abs(group.change_us or 0))
    words = ("slower", "faster") if doc.verdict == "regressed" else ("faster", "slower")
    amount = f"{duration(abs(sum(group.change_us or 0 for group in leading)))} {words[0]}"
    amount += "" if doc.drift is None else " after drift"
    name = shortened(first.title, 80) + (f" ({first.cause})" if first.cause else "")
    said = f"{len(leading):,} groups are {amount}, led by {name}"
    if len(leading) == 1:
        said = f"{name} is {amount}"
    if against := sum(group.verdict in REAL for group in doc.groups) - len(leading):
        said += f"; {plural(against, 'group is', 'groups are')} {words[1]}"
    return f"{said}."


def _tell_suspect(doc: Comparison) -> str:
    """Where no group could be shown to change, the work that differs most is still a fact."""
    differing = [g for g in doc.groups if g.cause and (g.change_us or 0) * (doc.change or 0) > 0]
    if not differing:
        return ""
    first = max(differing, key=lambda group: abs(group.change_us or 0))
    return f"Of the work that differs, {shortened(first.title, 80)} ({first.cause}) moved most."
