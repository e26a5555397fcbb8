"""Progress, messages and summaries. Results go to stdout, all else to stderr."""

import codecs
import io
import re
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import typer

from perfsite.pipeline.options import Options
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.schema import Input
from perfsite.schema.common import group_by
from perfsite.schema.gates import GateReport
from perfsite.schema.units import plural, visible

_COLORS = {"error": "red", "failed": "red", "partial": "yellow", "warning": "yellow"}
_QUIET_SECONDS = 2
_NAMED = 3
# GitHub obeys a line that starts with ::, and ##[ anywhere; Azure ##vso[, and TeamCity ##teamcity[.
_COMMAND = re.compile(r"^[\s\ufeff]*:(?=:)|##\w*(?=\[)")
_IN_ASCII = str.maketrans({"−": "-", "–": "-", "→": "->", "×": "x", "µ": "u", "…": "...", "·": "-"})


def prepare_streams() -> None:
    """Lets a console of any encoding take any text."""
    codecs.register_error("perfsite", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="perfsite")


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_IN_ASCII)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def plain(text: object) -> str:
    """The text as one line that neither a terminal nor a CI runner will obey."""
    return _COMMAND.sub(r"\g<0>\\", visible(str(text)))


def answer(text: str = "") -> None:
    """Prints a line of a result."""
    typer.echo(plain(text))


def tell(text: str) -> None:
    """Prints a message."""
    typer.echo(plain(text), err=True)


def say(label: str, *texts: str | None) -> None:
    """Prints each message that there is on a line, after their kind, such as error."""
    for text in filter(None, texts):
        typer.echo(f"{typer.style(f'{label}:', fg=_COLORS.get(label))} {plain(text)}", err=True)


def write_document(content: bytes) -> None:
    """Prints JSON or Markdown, which are UTF-8 whatever the console is.

    Markdown has its brackets escaped, so a command could stand only in a string of JSON.
    """
    typer.echo(re.sub(rb"##(?=\w*\[)", rb"#\\u0023", content))


@contextmanager
def exit_on_error(status: int) -> Iterator[None]:
    try:
        yield
    except PerfsiteError as error:
        account(error.inputs)
        say("error", str(error))
        for line in error.details:
            tell(f"  {line}")
        raise typer.Exit(status) from None


def gate(report: GateReport) -> None:
    """Says what the gates found, and exits 1 unless they allow it."""
    say("error", *report.failed)
    if report.compares:
        for text in report.unchecked:
            say("warning" if report.allows_unchecked else "error", f"Not compared: {text}")
        say("note", *report.list_texts("note"))
        tell(f"Gates: {report.result}. {report.consequence}".strip())
    if report.failures:
        raise typer.Exit(1)


def warn_of(inputs: Iterable[Input]) -> None:
    """Prints the messages of the inputs. Those with the same message share a line."""
    for (status, text), items in group_by(
        inputs, lambda own: (own.status, " ".join(own.messages))
    ).items():
        paths = [item.path for item in items]
        more = f" and {len(paths) - _NAMED:,} more" if len(paths) > _NAMED else ""
        say("note" if status == "ok" else status, f"{', '.join(paths[:_NAMED])}{more}: {text}")


def account(inputs: Sequence[Input]) -> None:
    """Says what became of the inputs."""
    warn_of(item for item in inputs if item.messages and item.status != "skipped")
    warn_of(item for item in inputs if item.status == "skipped")
    if inputs:
        counts = Counter[str](item.status for item in inputs)
        parts = (f"{counts[s]:,} {s}" for s in ("ok", "partial", "failed", "skipped") if counts[s])
        tell(f"Read {plural(len(inputs), 'input')}: {', '.join(parts)}.")


@contextmanager
def showing_progress(options: Options) -> Iterator[Options]:
    """Has them show a live bar on a terminal, and in a log a line each stage and every few seconds."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(stage: str, done: int, total: int) -> None:
            nonlocal last
            if not done or time.monotonic() - last > _QUIET_SECONDS:
                tell(f"{stage} {done:,}/{total:,}")
                last = time.monotonic()

        yield replace(options, progress=log)
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.SpinnerColumn(),
        "{task.description}",
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Scanning", total=None)

        def show(stage: str, done: int, total: int) -> None:
            if not done:
                bar.reset(task)
            bar.update(task, description=stage, completed=done, total=total)

        yield replace(options, progress=show)
