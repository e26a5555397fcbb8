"""The commands as functions. They print nothing, and raise PerfsiteError where a command exits 2."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from inspect import Parameter, signature
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, get_args

import msgspec

from perfsite.pipeline.options import Options, list_offered
from perfsite.pipeline.outcome import GateError, Result

if TYPE_CHECKING:
    from pandas import DataFrame

StrPath: TypeAlias = str | PathLike[str]
F = TypeVar("F", bound=Callable[..., Any])


def _show_keywords(function: F) -> F:
    """Puts a command's options in its function's signature, for help() and editors."""
    plain = signature(function)
    keywords = (
        Parameter(own.name, Parameter.KEYWORD_ONLY, default=own.default, annotation=own.type)
        for own in list_offered(function.__name__, "python")
    )
    parameters = [*list(plain.parameters.values())[:-1], *keywords]
    function.__dict__["__signature__"] = plain.replace(parameters=parameters)
    return function


@_show_keywords
def build(inputs: StrPath | Iterable[StrPath], output: StrPath, **options: Any) -> Result:
    """Read the inputs and write a site, with the intermediate JSON in its data/ folder."""
    return _write("build", inputs, output, options)


@_show_keywords
def analyze(inputs: StrPath | Iterable[StrPath], output: StrPath, **options: Any) -> Result:
    """Read the inputs and write the intermediate JSON."""
    return _write("analyze", inputs, output, options)


@_show_keywords
def render(data: StrPath | Iterable[StrPath], output: StrPath, **options: Any) -> Result:
    """Write a site from one or more folders of intermediate JSON."""
    return _write("render", data, output, options)


@_show_keywords
def compare(
    baseline: StrPath,
    candidate: StrPath,
    *,
    step: int | None = None,
    device: int | None = None,
    **options: Any,
) -> dict[str, Any]:
    """What `perfsite compare --json` prints. Each side is a file, a folder or an earlier site."""
    from perfsite.commands.compare import run

    chosen = replace(_choose("compare", options), step=step, device=device)
    report = run(Path(baseline), Path(candidate), (chosen, chosen)).report
    found: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(report))
    return found


@_show_keywords
def record(targets: StrPath | Iterable[StrPath], output: StrPath, **options: Any) -> Path:
    """Run models or functions as `perfsite record` does, with its options. Returns the folder."""
    from perfsite.commands.record import run

    run(_list_texts(targets), Path(output), _choose("record", options))
    return Path(output)


def table(path: StrPath, name: str) -> "DataFrame":
    """One table of a site, a data folder or inputs, as a DataFrame.

    `name` is benchmarks, findings, nodes, operators, groups or history.
    """
    from perfsite.commands.table import run

    return run(Path(path), name)


def _choose(command: str, given: dict[str, Any]) -> Options:
    types = {own.name: own.type for own in list_offered(command, "python")}
    for name, value in given.items():
        if name not in types:
            raise TypeError(f"{command}() got an unexpected keyword argument {name!r}")
        if value is None:
            continue
        if name == "label" and isinstance(value, Mapping):
            given[name] = [f"{key}={text}" for key, text in value.items()]
        elif Path in get_args(types[name]):
            given[name] = Path(value)
        elif list[str] in get_args(types[name]):
            given[name] = _list_texts(value)
        elif str in get_args(types[name]):  # a path, or the numbers of prompt_tokens
            given[name] = ",".join(_list_texts(value))
    return Options(**given)


def _list_texts(given: object) -> list[str]:
    """Takes one value for a list of them."""
    values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [fspath(own) if isinstance(own, PathLike) else str(own) for own in values]


def _write(
    command: str, given: StrPath | Iterable[StrPath], output: StrPath, options: dict[str, Any]
) -> Result:
    from perfsite.commands.sites import COMMANDS

    result = COMMANDS[command](
        list(map(Path, _list_texts(given))), Path(output), _choose(command, options)
    )
    if result.failures:
        raise GateError(result)
    return result
