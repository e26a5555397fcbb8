"""The commands as functions. They print nothing, and raise PerfsiteError where a command exits 2."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from perfsite.pipeline.options import Options
from perfsite.pipeline.outcome import GateError, Result

StrPath: TypeAlias = str | PathLike[str]


def build(
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    warmup: int | None = None,
    strict: bool = False,
    jobs: int | None = None,
    title: str | None = None,
    config: StrPath | None = None,
    force: bool = False,
    max_file_size: float | None = None,
) -> Result:
    """Read the inputs and write a site, with the intermediate JSON in its data/ folder."""
    from perfsite.pipeline import commands

    options = Options(warmup, jobs, title, _optional(config), force, max_file_size)
    return _gate(commands.build(_paths(inputs), Path(output), options), strict)


def analyze(
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    warmup: int | None = None,
    strict: bool = False,
    jobs: int | None = None,
    title: str | None = None,
    config: StrPath | None = None,
    force: bool = False,
    max_file_size: float | None = None,
) -> Result:
    """Read the inputs and write the intermediate JSON."""
    from perfsite.pipeline import commands

    options = Options(warmup, jobs, title, _optional(config), force, max_file_size)
    return _gate(commands.analyze(_paths(inputs), Path(output), options), strict)


def render(
    data: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    strict: bool = False,
    jobs: int | None = None,
    title: str | None = None,
    config: StrPath | None = None,
    force: bool = False,
) -> Result:
    """Write a site from one or more folders of intermediate JSON."""
    from perfsite.pipeline import commands

    options = Options(jobs=jobs, title=title, config=_optional(config), force=force)
    return _gate(commands.render(_paths(data), Path(output), options), strict)


def _paths(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | PathLike) else [Path(path) for path in paths]


def _optional(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)


def _gate(result: Result, strict: bool) -> Result:
    if strict and result.problems:
        raise GateError(result)
    return result
