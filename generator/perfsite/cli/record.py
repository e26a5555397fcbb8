"""perfsite record"""

import signal
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from perfsite.cli import terminal
from perfsite.pipeline.options import Options


def run(
    targets: Annotated[
        list[str],
        Argument(
            metavar="TARGET...",
            help="MODEL.onnx, MODEL.onnx@RUNTIME or FILE.py:FUNCTION. Several race against the first.",
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Folder to write to.")],
    *,
    chosen: Options,
) -> None:
    """Run a model or a function, and leave a folder ready for build."""
    from perfsite.commands import record

    clean_up_when_ended()
    with terminal.showing_progress(chosen) as options:
        account = record.run(targets, output, options)
    terminal.say("note", *account.remarks)
    terminal.say("warning", account.warning)
    for line in account.figures:
        terminal.tell(line)
    terminal.answer(account.written)


def clean_up_when_ended() -> None:
    """Lets SIGTERM and SIGHUP unwind the command as Ctrl-C does, unless nohup ignores them."""
    for ending in signal.Signals:
        if ending.name in ("SIGTERM", "SIGHUP") and signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
