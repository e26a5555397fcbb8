"""The gates, held against the builds before this one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from perfsite.relate import gates
from perfsite.relate.gates import Gates, fitness
from perfsite.relate.history import trend
from perfsite.relate.history.course import Course
from perfsite.relate.history.groups import Layout
from perfsite.relate.history.series import Followed, list_paths
from perfsite.relate.match import conditions
from perfsite.relate.stats.noise import NOTABLE, WINDOW
from perfsite.schema.builds import KeptBenchmark
from perfsite.schema.gates import Check
from perfsite.schema.history import Change
from perfsite.schema.latency import find_usual
from perfsite.schema.units import change as percentage
from perfsite.schema.units import list_names

_NEXT_TIME = "Record it as before, or keep this build, and the next will be held against it."


@dataclass(frozen=True, slots=True)
class Contribution:
    """What this run adds to a build."""

    course: Course  # of the history, up to that build
    jobs: list[dict[str, str]]  # the labels of --label; several if render merged shards
    benchmarks: list[KeptBenchmark]
    idle: Mapping[str, str]  # its files that gave no time and no error, by their timeless paths
    is_kept: bool
    is_outdated: bool  # the history goes on after it
    answers_for_all: bool  # for every open regression, since --builds brought every build
    has_baseline: bool  # so it has something to be held against, even with no earlier build


def check(asked: Gates, added: Contribution) -> Iterator[Check]:
    """Holds this run's benchmarks, in the course's last build, against the builds before."""
    course, ours = added.course, {id(own) for own in added.benchmarks}
    measured = [own for own in course.series if id(own.last) in ours]
    of_job = [own for own in course.series if own.last.job in added.jobs]
    ended = [own for own in of_job if own.builds[-1] < len(course.builds) - 1]
    new, held, checks = [], 0, list[Check]()
    for followed in measured:
        title = followed.trend.series.title
        if followed.builds[1:] and followed.last.is_main:
            outputs = trend.compare_outputs(followed.benchmarks)
            checks += fitness.check_outputs(asked, title, *outputs)
        if obstacle := _find_obstacle(followed, ended, course):
            if asked.needs_like_work or not asked.compares or not followed.builds[1:]:
                checks.append(Check("not compared", f"{title}: {obstacle} {_NEXT_TIME}"))
        elif followed.builds[1:]:
            held += 1
            checks += _check_series(asked, followed, added)
        else:
            new.append(title)
    if len(measured) < len(ours):
        text = "A recording is cut off, so its build keeps the figures of an earlier run."
        checks.append(Check("not compared", f"{text} Record it again."))
    if held or checks or added.has_baseline:
        checks += gates.note_new(new)
    else:
        checks.append(Check("not compared", _explain_nothing(course, new, added.is_outdated)))
    if held and asked.compares:
        checks.append(gates.note_compared(held, "the builds before"))
    yield from checks
    yield from _check_absent(asked, ended, measured, added)


def _explain_nothing(course: Course, titles: Sequence[str], is_outdated: bool) -> str:
    if course.builds[1:]:
        cause = "No earlier build has any of its benchmarks. Check their paths and --label"
    elif is_outdated:
        cause = f"Its date, {course.builds[-1].date}, is before every other build's. Check --date"
    else:
        cause = "The history has no earlier build that can be read. Check --history"
    names = list_names(titles) or "it has no times"
    return f"There is nothing to hold this build against ({names}). {cause}."


def _find_obstacle(followed: Followed, ended: Sequence[Followed], course: Course) -> str | None:
    """Why a benchmark at the same path as before has no earlier build to be held against."""
    own = followed.last
    if rows := _list_like_rows(followed):
        one, other = (_list_sources(followed.layouts[row]) for row in (rows[-1], -1))
        is_another = one and other and one.isdisjoint(other)
        return "It has no node in common with the build before." if is_another else None
    if followed.builds[1:]:
        now, then = _name_device(own), _name_device(followed.benchmarks[-2])
        return f"No earlier build ran on {now}; the last ran on {then}."
    if (before := _find_replaced(own, ended, course)) is None:
        return None
    differences = conditions.compare(before.conditions, own.conditions)
    if before.scenario != own.scenario:
        differences.append(f"Its scenario was {before.scenario}.")
    return " ".join(differences) or "Its path held another model."


def _list_like_rows(followed: Followed) -> list[int]:
    """The places in a series of the earlier builds that ran on the last one's device."""
    *earlier, last = followed.trend.series.stretch
    return [row for row, stretch in enumerate(earlier) if stretch == last]


def _list_sources(layout: Layout) -> set[str]:
    return {name for node in layout for name in node.source_nodes}


def _name_device(own: KeptBenchmark) -> str:
    clock = ", timed by the GPU" if own.on_device else ""
    kind = "" if own.real_us else ", profiled"
    return f"{own.device or 'an unnamed device'} under {own.runtime}{clock}{kind}"


def _find_replaced(
    own: KeptBenchmark, ended: Sequence[Followed], course: Course
) -> KeptBenchmark | None:
    """What the last build with this path had there, and this build has not."""
    for number in reversed(range(len(course.builds) - 1)):
        if any(_share_a_place(own, other) for other in course.builds[number].benchmarks):
            gone = (other.last for other in ended if other.builds[-1] == number)
            there = (other for other in gone if _share_a_place(own, other))
            return max(there, key=lambda other: other.scenario == own.scenario, default=None)
    return None


def _share_a_place(one: KeptBenchmark, other: KeptBenchmark) -> bool:
    return one.job == other.job and not list_paths(one).isdisjoint(list_paths(other))


def _check_series(asked: Gates, followed: Followed, added: Contribution) -> Iterator[Check]:
    title = followed.trend.series.title
    brought = _list_brought(followed, added) if asked.fail_on_regression else []
    yield from (Check("failed", f"{title} is {change.tell()}") for change in brought)
    if followed.last.is_main:
        before = followed.benchmarks[_list_like_rows(followed)[-1]]
        yield from fitness.check_memory(asked, title, before.footprint, followed.last.footprint)
    measured = _measure_against_level(followed, added.course)
    if measured is None:
        if asked.max_slowdown is not None:
            text = "--max-slowdown needs a latency in this build and in one before."
            yield Check("not compared", f"{title}: {text} Add the files that have it.")
        return
    told = f"{title}: latency is {percentage(measured)} against the builds before"
    if asked.is_too_slow(measured):
        yield asked.judge_slowdown(told)
    elif asked.fail_on_regression and not brought and measured > NOTABLE:
        yield Check("note", f"{told}. Their noise leaves that inconclusive, which passes.")


def _list_brought(followed: Followed, added: Contribution) -> list[Change]:
    """The open regressions that do not show without this build. A pull request has only its own."""
    course, last = added.course, added.course.builds[-1].id
    changes = [change for change in followed.trend.changes if change.open]
    earlier = [change for change in followed.trend.changes if change.build != last]
    if added.answers_for_all or not earlier:
        return changes

    def find(rows: slice) -> list[Change]:
        return trend.describe(followed.select(rows), course.builds, "", "").changes

    known = {change.build for change in (find(slice(-1)) if added.is_kept else earlier)}
    brought = [change for change in changes if change.build not in known]
    if brought or last in course.accepted:
        return brought
    # Two slowdowns in a row look like one step, so hold it against the builds since that step too.
    start = [course.builds[at].id for at in followed.builds].index(earlier[-1].build)
    return [change for change in find(slice(start, None)) if change.open and change.build == last]


def _measure_against_level(followed: Followed, course: Course) -> float | None:
    """The measured change against the builds on its device since the last change.

    It is of the time with profiling off, unless only the profiled one is known on both sides.
    """
    series = followed.trend.series
    starts = {change.until or change.build for change in followed.trend.changes}
    level: list[int] = []
    for row in _list_like_rows(followed):
        is_start = course.builds[series.builds[row]].id in starts
        level = [row] if is_start else [*level[1 - WINDOW :], row]
    real = [own.real_us for own in followed.benchmarks]
    profiled = [own.profiled_us for own in followed.benchmarks]
    for times in (real, profiled) if series.is_latency else (series.latency_us,):
        if times[-1] and (earlier := [time for row in level if (time := times[row])]):
            return times[-1] / find_usual(earlier) - 1
    return None


def _check_absent(
    asked: Gates, ended: Sequence[Followed], measured: Sequence[Followed], added: Contribution
) -> Iterator[Check]:
    """What the last build with this job's labels had, and this one has not."""
    course, idle = added.course, added.idle
    for followed in ended:
        last, before = followed.builds[-1], followed.last
        since = course.builds[last + 1 : -1]
        if any(own.job == before.job for build in since for own in build.benchmarks):
            continue
        had, title = course.builds[last].id, followed.trend.series.title
        newcomers = (own.last for own in measured if last not in own.builds)
        if paths := sorted(list_paths(before) & idle.keys()):
            yield Check("fault", f"{idle[paths[0]]} has no times, where build {had} had.")
        elif not any(_share_a_place(own, before) for own in newcomers):
            yield asked.judge_absence(f"{title} is missing: build {had} had it.")
