"""Progress, messages and summaries. Results go to stdout, all else to stderr."""

import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import typer

from perfsite.pipeline.options import Options, Progress
from perfsite.pipeline.outcome import PerfsiteError, Result
from perfsite.schema import Input
from perfsite.schema.units import plural

_COLORS = {"error": "red", "failed": "red", "partial": "yellow", "warning": "yellow"}
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_QUIET_SECONDS = 2
_SKIPPED_NAMES = 3


def plain(text: object) -> str:
    """Names come from files, so control characters are shown and not obeyed."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def say(label: str, text: str) -> None:
    typer.echo(f"{typer.style(f'{label}:', fg=_COLORS.get(label))} {plain(text)}", err=True)


@contextmanager
def exit_on_error(status: int) -> Iterator[None]:
    try:
        yield
    except PerfsiteError as error:
        account(error.inputs)
        say("error", str(error))
        raise typer.Exit(status) from None


def run(
    command: Callable[[list[Path], Path, Options], Result],
    paths: list[Path],
    output: Path,
    options: Options,
    strict: bool,
) -> None:
    """Run build, analyze or render, and say what came of it."""
    with _progress() as progress:
        result = command(paths, output, replace(options, progress=progress))
    account(result.inputs)
    made = (
        f"{plural(len(result.recordings), 'recording')} and {plural(len(result.models), 'model')}"
    )
    typer.echo(
        plain(f"Wrote {made} to {result.output} ({plural(result.files, 'file')})."), err=True
    )
    if result.page:
        typer.echo(plain(f"Open {result.page}"))
    if strict and result.problems:
        say(
            "error",
            f"--strict: {plural(len(result.problems), 'input is', 'inputs are')} partial or failed.",
        )
        raise typer.Exit(1)


def account(inputs: Sequence[Input]) -> None:
    skipped: dict[str, list[str]] = defaultdict(list)
    for item in inputs:
        if item.status == "skipped":
            skipped[" ".join(item.messages)].append(item.path)
        elif item.messages:
            say(
                "note" if item.status == "ok" else item.status,
                f"{item.path}: {' '.join(item.messages)}",
            )
    for reason, paths in skipped.items():
        more = f" and {len(paths) - _SKIPPED_NAMES:,} more" if len(paths) > _SKIPPED_NAMES else ""
        say("skipped", f"{', '.join(paths[:_SKIPPED_NAMES])}{more}: {reason}")
    if inputs:
        counts = Counter[str](item.status for item in inputs)
        parts = (f"{counts[s]:,} {s}" for s in ("ok", "partial", "failed", "skipped") if counts[s])
        typer.echo(f"Read {plural(len(inputs), 'input')}: {', '.join(parts)}.", err=True)


@contextmanager
def _progress() -> Iterator[Progress]:
    """A live bar on a terminal. In a log, a line as each stage starts and every few seconds."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(stage: str, done: int, total: int) -> None:
            nonlocal last
            if not done or time.monotonic() - last > _QUIET_SECONDS:
                typer.echo(f"{stage} {done:,}/{total:,}", err=True)
                last = time.monotonic()

        yield log
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        "{task.description}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Scanning", total=None)

        def show(stage: str, done: int, total: int) -> None:
            if not done:
                bar.reset(task)
            bar.update(task, description=stage, completed=done, total=total)

        yield show
