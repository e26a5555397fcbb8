"""How a setting names recordings, and what of a path stays the same from one run to the next."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from perfsite.schema import Entry
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.comparison import EXTERNAL

_CLOCK = r"\d\d([-_:.]?\d\d){1,2}([-_.]\d+)?Z?"
_STAMP = re.compile(
    r"[^/]*_\d+\.\d{10,}(?=\.pt\.trace)"  # PyTorch: host, process id and time
    rf"|20\d\d[-_]?[01]\d[-_]?[0-3]\d(?!\d{{7}})([-_T ]?{_CLOCK})?"  # 2026-01-08_21-21-00_625
    rf"|(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)_\d\d_{_CLOCK}"  # Jul_15_10_52_41.1074
    r"|\d{10,}"  # seconds since 1970, or finer
)


@cache
def make_timeless(path: str) -> str:
    """The path without its timestamps and its compression."""
    return _STAMP.sub("*", path.removesuffix(".gz").removesuffix(".zst"))


def number_repeats(names: Iterable[str]) -> Iterator[str]:
    """Makes ids of names: the second use of one ends in #2, and so on."""
    uses = Counter[str]()
    for name in names:
        uses[name] += 1
        yield name if uses[name] == 1 else f"{name} #{uses[name]}"


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def under(root: str, path: str) -> str | None:
    """The rest of a path below a folder, or after a file's stem. An empty root holds every path."""
    if not root:
        return path
    return path[len(root) + 1 :] if path.startswith((f"{root}/", f"{root}.")) else None


def _names(pattern: str, entry: Entry) -> bool:
    """A file with several recordings names the first; the others go by their ids."""
    wanted = pattern.replace("\\", "/").removeprefix("./").removesuffix("/.").rstrip("/")
    if entry.external and not f"{wanted}/".startswith(EXTERNAL):
        return False
    paths = entry.sources if entry.id in entry.sources else [entry.id]
    return wanted in (".", entry.title) or any(
        path == wanted or path.startswith(f"{wanted}/") or fnmatchcase(path, wanted)
        for path in paths
    )


def entries_named(pattern: str, entries: Sequence[Entry]) -> list[Entry]:
    """Those that a setting names: by a file, a folder above it, a pattern or a title.

    With several inputs a folder's name leads each path, which the setting need not repeat.
    """
    for choice in (pattern, f"*/{pattern}", f"*/{pattern.rstrip('/')}/*"):
        if found := [entry for entry in entries if _names(choice, entry)]:
            return found
    return []


def named(pattern: str, benchmarks: Sequence[Benchmark]) -> list[Benchmark]:
    """The benchmarks of which a setting names any recording."""
    entries = [entry for own in benchmarks for entry in own.entries]
    found = {entry.id for entry in entries_named(pattern, entries)}
    return [own for own in benchmarks if found.intersection(own.ids)]
