"""Groups files into recordings from their fingerprints alone. A tie is left unpaired."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from perfsite.domain import Fingerprint, Role
from perfsite.link import evidence

Group: TypeAlias = list[Fingerprint]  # the main file first

# Within a family, a file joins a group that files of the roles before it began, or begins one.
FAMILIES = (
    (Role.PROFILE, Role.DISPATCHES),
    (
        Role.LAYERS, Role.LAYER_TIMES, Role.RUN_LOG, Role.QUERIES, Role.SUMMARY, Role.BUILD_LOG,
        Role.BUILD_FACTS, Role.DEVICE_FACTS,
    ),
    (Role.SEVERAL,),
)  # fmt: skip
_OVERRULE = "To pair files anyway, list them under [[recording]] in perfsite.toml."


class PairingError(Exception):
    """Files that were told to form a recording cannot."""


@dataclass(slots=True)
class Links:
    recordings: list[Group] = field(default_factory=list)
    models: list[Group] = field(default_factory=list)  # identical files together
    messages: dict[str, str] = field(default_factory=dict)  # by path


def link(files: Sequence[Fingerprint], declared: Iterable[Sequence[str]] = ()) -> Links:
    """`declared` lists the paths of recordings that the user has settled."""
    links = Links()
    free = {file.path: file for file in files}
    for paths in declared:
        links.recordings.append(_declared(paths, free))
    by_role: dict[Role, list[Fingerprint]] = defaultdict(list)
    for file in free.values():
        by_role[file.role].append(file)
    for family in FAMILIES:
        groups: list[Group] = []
        for role in family:
            _join(by_role[role], groups, links.messages)
        links.recordings += groups
    identical: dict[str, Group] = defaultdict(list)
    for model in by_role[Role.MODEL]:
        identical[model.digest].append(model)
    links.models = list(identical.values())
    return links


def _declared(paths: Sequence[str], free: dict[str, Fingerprint]) -> Group:
    group = []
    for path in paths:
        if path not in free:
            raise PairingError(f"{path} is not a usable input, or is listed twice")
        group.append(free.pop(path))
    roles = [file.role for file in group]
    family = next((family for family in FAMILIES if set(roles) <= set(family)), None)
    if family is None or not roles or len(set(roles)) < len(roles):
        raise PairingError(f"[{', '.join(paths)}] must be different kinds of file from one runtime")
    return sorted(group, key=lambda file: family.index(file.role))


def _join(files: list[Fingerprint], groups: list[Group], messages: dict[str, str]) -> None:
    """A file and a group pair when each is the other's one best match."""
    finder = evidence.Finder(groups)
    scores = {file.path: finder.scores(file) for file in files}
    suitors: dict[int, dict[str, evidence.Score]] = defaultdict(dict)
    for path, fitting in scores.items():
        for index, score in fitting.items():
            suitors[index][path] = score
    alone = []
    for file in files:
        fitting = scores[file.path]
        chosen = evidence.best(fitting)
        if chosen is not None and evidence.best(suitors[chosen]) == file.path:
            groups[chosen].append(file)
            continue
        alone.append([file])
        if fitting:
            others = ", ".join(groups[index][0].path for index in list(fitting)[:3])
            messages[file.path] = (
                f"It could belong with {others}, but another match is as good or better, so it "
                f"stands alone. {_OVERRULE}"
            )
        elif file.outline.names and (namesake := finder.namesake(file)):
            messages[file.path] = (
                f"It is named like {namesake}, but their nodes differ, as those of two builds do, "
                f"so it stands alone. {_OVERRULE}"
            )
    groups += alone
