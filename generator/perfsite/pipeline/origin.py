"""Which build this is: from the flags, else from GitHub's or GitLab's variables, else from git."""

import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from perfsite.pipeline.options import Options
from perfsite.schema import naming
from perfsite.schema.builds import BUILD_FORMAT, Build

# With separators first, since eight digits can also be a part of a commit.
_DATES = (
    re.compile(r"(?<!\d)(20\d\d)[-_./]([01]\d)[-_./]([0-3]\d)(?!\d)"),
    re.compile(r"(?<!\d)(20\d\d)([01]\d)([0-3]\d)(?:\d{4}|\d{6})?(?![\da-f])"),
)
_COMMIT = re.compile(r"(?<![0-9A-Za-z])(?=\d*[a-f])[0-9a-f]{7,40}(?![0-9A-Za-z])")
_GIT_SECONDS = 10


def identify(options: Options) -> Build:
    """The build with no benchmarks yet. Its date is null if only the clock could give one."""
    commit = options.commit or os.getenv("GITHUB_SHA") or os.getenv("CI_COMMIT_SHA")
    shown = _ask_git("show", "-s", "--format=%H %cI", "--end-of-options", commit or "HEAD").split()
    resolved, committed = shown if len(shown) == 2 else (None, None)
    commit = commit or resolved
    identity = options.build_id or os.getenv("GITHUB_RUN_ID") or os.getenv("CI_PIPELINE_ID")
    return Build(
        format=BUILD_FORMAT,
        id=naming.printable(identity or (commit or "")[:12] or options.date or tell_time()),
        commit=commit and naming.printable(commit),
        date=options.date or committed,
        repository=find_repository(options),
    )


def name_folder(folder: str, repository: str | None) -> Build:
    """One of --builds, with the date and commit that its name holds."""
    day, rest = _find_date(folder)
    commit = _COMMIT.search(rest)
    return Build(
        format=BUILD_FORMAT,
        id=folder,
        commit=commit[0] if commit else None,
        date=day,
        repository=repository,
    )


def find_builds(pattern: str, paths: Sequence[str]) -> dict[str, list[str]]:
    """The paths within each folder that --builds names, the oldest folder first."""
    wanted = pattern.replace("\\", "/").removeprefix("./").strip("/").split("/")
    for choice in (wanted, ["*", *wanted]):  # with several inputs, each one's name leads
        found: dict[str, list[str]] = {}
        for path in paths:
            folders = path.split("/")[:-1][: len(choice)]
            if len(folders) == len(choice) and all(map(fnmatchcase, folders, choice)):
                found.setdefault("/".join(folders), []).append(path)
        if found:
            return {name: found[name] for name in sort_folders(found)}
    return {}


def sort_folders(folders: Iterable[str]) -> list[str]:
    """By the dates in their names, those with none last, and then in natural order."""

    def rank(folder: str) -> tuple[bool, str, tuple[list[str | int], str]]:
        day, rest = _find_date(folder)
        return day is None, day or "", naming.natural(_COMMIT.sub("", rest) if day else folder)

    return sorted(sorted(folders, key=naming.natural), key=rank)


def _find_date(folder: str) -> tuple[str | None, str]:
    """The date in a folder's name, and the name without it."""
    for found in (found for pattern in _DATES for found in pattern.finditer(folder)):
        with suppress(ValueError):  # such as the 35th of a month
            day = date(*map(int, found.groups())).isoformat()
            return day, f"{folder[: found.start()]}/{folder[found.end(3) :]}"
    return None, folder


def tell_time() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def is_pull_request() -> bool:
    event = os.environ.get("GITHUB_EVENT_NAME", "")
    return event.startswith(("pull_request", "merge_group")) or "CI_MERGE_REQUEST_IID" in os.environ


def find_repository(options: Options) -> str | None:
    """The address to which /commit/ is added. Of git's remotes, only a known host's is published."""
    if options.repository:
        return _clean(options.repository)
    if name := os.environ.get("GITHUB_REPOSITORY"):
        return _clean(f"{os.environ.get('GITHUB_SERVER_URL', 'https://github.com')}/{name}")
    if project := os.environ.get("CI_PROJECT_URL"):
        return _clean(f"{project}/-")
    remote = re.search(
        r"[@/](github\.com|gitlab\.com)[:/](.+)", _ask_git("remote", "get-url", "origin")
    )
    return _clean(f"https://{remote[1]}/{remote[2]}") if remote else None


def _clean(address: str) -> str:
    """Without a user or a token."""
    parts = urlsplit(address)
    path = parts.path.rstrip("/").removesuffix(".git")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"


def _ask_git(*arguments: str) -> str:
    """Empty where there is no git, no repository or no such thing."""
    try:
        done = subprocess.run(
            ["git", *arguments], capture_output=True, timeout=_GIT_SECONDS, check=True
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace").strip()
