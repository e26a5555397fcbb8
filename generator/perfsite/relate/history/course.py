"""A history worked out from its builds: each series with its trend, and the document of them all."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from perfsite.relate.history import series, trend
from perfsite.relate.history.series import Followed
from perfsite.relate.match.names import make_timeless, number_repeats
from perfsite.schema.builds import Build, KeptBenchmark
from perfsite.schema.history import BuildEntry, History
from perfsite.schema.measurement import WHOLE
from perfsite.schema.relations import Trend
from perfsite.schema.sweep import SWEPT

_SHORTEST_COMMIT = 7  # characters; fewer could be a build's number


@dataclass(frozen=True, slots=True)
class Course:
    builds: Sequence[Build]
    series: list[Followed]
    history: History
    accepted: set[str]  # the ids of the builds whose regressions are meant
    remarks: list[str]


def describe(
    builds: Sequence[Build], accepted: Sequence[str] = (), unkept: Sequence[str] = ()
) -> Course:
    """`accepted` names the builds whose regressions are meant, and `unkept` those that do not join."""
    followed = series.follow(builds)
    _add_trends(followed, builds)
    history = _list_builds(builds, [own.trend for own in followed], unkept)
    named = {name: _find_builds(name, history) for name in accepted}
    meant = {identity for ids in named.values() for identity in ids}
    for change in history.changes:
        if change.open and change.build in meant:
            change.open, change.accepted = False, True
    remarks = [f"accepted: {name} matches no build." for name, ids in named.items() if not ids]
    return Course(builds, followed, history, meant, remarks)


def _add_trends(followed: list[Followed], builds: Sequence[Build]) -> None:
    """An id comes from where the series began, so that its page keeps its address."""
    firsts = (own.benchmarks[0] for own in followed)
    ids = number_repeats(make_timeless(own.places[0].id) + _qualify(own) for own in firsts)
    titles = Counter(_name(own.last) for own in followed)
    for own, identity in zip(followed, ids, strict=True):
        title, known = _name(own.last), own.last.labels
        labels = ", ".join(f"{name} {known[name]}" for name in SWEPT if name in known)
        if titles[title] > 1 and labels:
            title += f" ({labels})"
        own.trend = trend.describe(own, builds, identity, title)


def _name(own: KeptBenchmark) -> str:
    """One that is all that its build's folder holds has no title, and goes by how it ran."""
    ran = ", ".join(filter(None, (own.runtime, str(own.labels.get("precision") or ""))))
    title = make_timeless(own.title).replace("*", "").strip("_-. /") or ran
    return title + _qualify(own)


def _qualify(own: KeptBenchmark) -> str:
    """What tells apart the series of one path: the job and the scenario."""
    parts = [f"{name}={value}" for name, value in own.job.items()]
    if own.scenario != WHOLE:
        parts.append(own.scenario)
    return "".join(f" · {part}" for part in parts)


def _find_builds(name: str, history: History) -> list[str]:
    """The ids of the builds that perfsite.toml names, by id or commit."""
    named = [
        build
        for build in history.builds
        if build.id == name
        or (len(name) >= _SHORTEST_COMMIT and (build.commit or "").startswith(name))
    ]
    # Changes that are not committed yet have the commit of a kept build, and are not meant.
    return [build.id for build in named if build.kept] or [build.id for build in named]


def _list_builds(
    builds: Sequence[Build], trends: Sequence[Trend], unkept: Sequence[str]
) -> History:
    """Lists the builds and the changes, with the addresses of their commits."""
    by_id = {build.id: build for build in builds}
    order = {identity: at for at, identity in enumerate(by_id)}
    changes = [change for own in trends for change in own.changes]
    changes.sort(key=lambda change: order[change.build])
    for change in changes:
        good, bad = by_id[change.after], by_id[change.until or change.build]
        if good.commit != bad.commit:
            change.commits = _locate(bad, "compare", good.commit, bad.commit)
    entries = [
        BuildEntry(b.id, b.commit, b.date, _locate(b, "commit", b.commit), b.id not in unkept)
        for b in builds
    ]
    return History(builds=entries, series=[own.series for own in trends], changes=changes)


def _locate(build: Build, page: str, *commits: str | None) -> str | None:
    """A build's file can come from anywhere, so only a web address becomes a link."""
    if not all(commits) or not (build.repository or "").startswith(("https://", "http://")):
        return None
    return f"{build.repository}/{page}/" + "...".join(quote(own or "", safe="") for own in commits)
