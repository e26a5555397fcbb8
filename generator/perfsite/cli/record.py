"""perfsite record"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from perfsite.cli import options, terminal
from perfsite.schema.units import duration, plural


class Optimization(StrEnum):
    NONE = "none"
    BASIC = "basic"
    EXTENDED = "extended"
    ALL = "all"


def run(
    model: Annotated[
        Path, Argument(metavar="MODEL.onnx", help="The model to run.", readable=False)
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Folder to write to.")],
    shape: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=DIMS", help="Of an input, as ids=1x128, or of a dimension, as batch=8."
        ),
    ] = None,
    given: Annotated[
        list[str] | None,
        Option(
            "--input",
            metavar="FILE",
            help="Values: an .npz file, or NAME=FILE.npy. Default: made up.",
        ),
    ] = None,
    provider: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Execution provider; repeatable. Default: CPU."),
    ] = None,
    iterations: Annotated[
        int, Option(min=1, metavar="N", help="Profiled runs in each process.")
    ] = 50,
    repeats: Annotated[int, Option(min=1, metavar="N", help="Separate processes.")] = 3,
    threads: Annotated[int | None, Option(min=1, metavar="N", help="Intra-op threads.")] = None,
    optimization: Annotated[
        Optimization, Option(help="ONNX Runtime's graph optimisation.")
    ] = Optimization.ALL,
    force: options.Force = False,
) -> None:
    """Run a model under ONNX Runtime, and leave a folder ready for build."""
    from perfsite.pipeline import record

    wanted = record.Wanted(
        iterations,
        repeats,
        shape or [],
        given or [],
        provider or ["CPU"],
        threads,
        optimization.value,
        force,
    )
    with terminal.exit_on_error(2), terminal.progress() as progress:
        replies = record.record(model, output, wanted, progress)
    for remark in replies[0].remarks:
        terminal.say("note", remark)
    latencies = ", ".join(duration(reply.latency_us) for reply in replies)
    typer.echo(f"Median latency with profiling off: {latencies}.", err=True)
    typer.echo(terminal.plain(f"Wrote {plural(len(replies), 'profile')} to {output}"))
