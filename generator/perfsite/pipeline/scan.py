"""Lists the files under the inputs. Whatever is passed over is listed too, with the reason."""

import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from perfsite.pipeline import naming
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.pipeline.output import MANIFEST
from perfsite.render.resources import cache_folder
from perfsite.schema import Input, Status


@dataclass(frozen=True, slots=True)
class Found:
    path: str  # under the input folder; the basis of ids
    location: Path
    size: int


@dataclass(slots=True)
class Scan:
    files: list[Found] = field(default_factory=list)
    passed_over: list[Input] = field(default_factory=list)


def scan(
    inputs: Sequence[Path], output: Path | None, exclude: Sequence[str], theme: Path | None
) -> Scan:
    roots = list(dict.fromkeys(Path(os.path.abspath(path)) for path in inputs))  # noqa: PTH100
    if not roots:
        raise PerfsiteError("Name at least one input file or folder.")
    for given in inputs:
        if not os.path.exists(given):  # noqa: PTH110
            raise PerfsiteError(f"{given}: no such file or folder.")
    try:
        excluded = GitIgnoreSpec.from_lines(exclude)
    except ValueError as error:
        raise PerfsiteError(f"perfsite.toml: exclude: {error}") from error
    walker = _Walker(
        excluded, output.resolve() if output else None, theme.resolve() if theme else None
    )
    result = Scan()
    for root, label in zip(roots, naming.labels(roots), strict=True):
        if any(other in root.parents and other.is_dir() for other in roots):
            continue
        lead = "" if len(roots) == 1 and root.is_dir() else label
        for item in walker.walk(root, lead):
            if isinstance(item, Found):
                result.files.append(item)
            else:
                result.passed_over.append(item)
    result.files.sort(key=lambda found: naming.natural(found.path))
    return result


@dataclass(slots=True)
class _Walker:
    excluded: GitIgnoreSpec
    output: Path | None
    theme: Path | None

    def walk(self, root: Path, lead: str) -> Iterator[Found | Input]:
        entered: set[Path] = set()
        pending = [(root, "")]
        links: list[tuple[Path, str]] = []  # they go last, so that a folder keeps its own name
        while pending or links:
            location, inner = (pending or links).pop()
            path = "/".join(filter(None, (lead, inner)))
            try:
                status = location.stat()
                is_folder = stat.S_ISDIR(status.st_mode)
                if (
                    is_folder
                    and inner
                    and location.resolve() in (self.output, cache_folder().resolve())
                ):
                    continue
                if reason := self._reason(location, path, inner, is_folder, entered):
                    yield _entry(path + "/" * is_folder, "skipped", reason)
                elif is_folder:
                    entered.add(location.resolve())
                    for child in sorted(location.iterdir(), reverse=True):
                        name = "/".join(filter(None, (inner, naming.printable(child.name))))
                        (links if child.is_symlink() else pending).append((child, name))
                elif stat.S_ISREG(status.st_mode):
                    yield Found(path, location, status.st_size)
                else:
                    yield _entry(path, "skipped", "It is not a regular file.")
            except OSError as error:
                yield _entry(path, "failed", f"It cannot be opened: {error.strerror}.")

    def _reason(
        self, location: Path, path: str, inner: str, is_folder: bool, entered: set[Path]
    ) -> str | None:
        if inner and any(self.excluded.match_file(p + "/" * is_folder) for p in (inner, path)):
            return "It is excluded in perfsite.toml."
        if not is_folder:
            return None
        if (location / MANIFEST).exists() and location.resolve() != self.output:
            return "It is the output of perfsite. Use perfsite render to build from its JSON."
        if location.resolve() in entered:
            return "It links to a folder that is already scanned."
        if inner and location.name.startswith("."):
            return "It is a hidden folder. Name it as an input to read it."
        return "It is the theme folder." if inner and location.resolve() == self.theme else None


def _entry(path: str, status: Status, message: str) -> Input:
    return Input(path=path.lstrip("/") or ".", kind=None, status=status, messages=[message])
