"""Groups files into recordings from their fingerprints alone. A tie is left unpaired."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from os.path import commonprefix
from pathlib import PurePosixPath

from perfsite.domain import Fingerprint, Role


@dataclass(slots=True)
class Links:
    recordings: list[list[Fingerprint]] = field(default_factory=list)  # the main file first
    models: list[list[Fingerprint]] = field(default_factory=list)  # identical files together
    messages: dict[str, str] = field(default_factory=dict)  # by path


def _same_layers(main: Fingerprint, other: Fingerprint) -> bool:
    return main.sequence == other.sequence


def _same_nodes(main: Fingerprint, other: Fingerprint) -> bool:
    """Some GPU nodes dispatch nothing, and the profile's names are only its first ones."""
    early = other.names[: max(1, len(main.names) // 2)]
    return bool(main.names and early) and len(set(early) & set(main.names)) >= 0.9 * len(early)


# A file of the first role joins a file of the second when the test holds.
_JOINS: tuple[tuple[Role, Role, Callable[[Fingerprint, Fingerprint], bool]], ...] = (
    (Role.DISPATCHES, Role.PROFILE, _same_nodes),
    (Role.LAYER_TIMES, Role.LAYERS, _same_layers),
)


def link(files: Iterable[Fingerprint]) -> Links:
    links = Links()
    by_role: dict[Role, list[Fingerprint]] = defaultdict(list)
    for file in files:
        by_role[file.role].append(file)
    for role, main_role, fits in _JOINS:
        groups = {main.path: [main] for main in by_role[main_role]}
        fitting = {f.path: [m for m in by_role[main_role] if fits(m, f)] for f in by_role[role]}
        for file in by_role[role]:
            main = _closest(file, fitting[file.path])
            rivals = [other for other in by_role[role] if main in fitting[other.path]]
            if main and _closest(main, rivals) is file:
                groups[main.path].append(file)
                continue
            links.recordings.append([file])
            if candidates := fitting[file.path]:
                links.messages[file.path] = (
                    f"Its nodes match {', '.join(m.path for m in candidates[:3])}, but another "
                    "file fits as well or better, so it stands alone. Give the files of one "
                    "recording a folder or a stem of their own."
                )
        links.recordings += groups.values()
    identical: dict[str, list[Fingerprint]] = defaultdict(list)
    for model in by_role[Role.MODEL]:
        identical[model.digest].append(model)
    links.models = list(identical.values())
    return links


def _closest(file: Fingerprint, candidates: list[Fingerprint]) -> Fingerprint | None:
    ranked = sorted(candidates, key=lambda other: _nearness(file, other), reverse=True)
    tied = len(ranked) > 1 and _nearness(file, ranked[0]) == _nearness(file, ranked[1])
    return None if tied or not ranked else ranked[0]


def _nearness(one: Fingerprint, other: Fingerprint) -> tuple[bool, int, int]:
    """The same folder first, then the longest shared path, then the most alike name."""
    a, b = PurePosixPath(one.path), PurePosixPath(other.path)
    shared = len(commonprefix([a.parent.parts, b.parent.parts]))
    words_a, words_b = _words(a.name), _words(b.name)
    return a.parent == b.parent, shared, len(words_a & words_b) - len(words_a ^ words_b)


def _words(name: str) -> set[str]:
    return set("".join(c if c.isalnum() else " " for c in name.lower()).split())
