"""perfsite tune"""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from perfsite.cli import record, terminal
from perfsite.pipeline.options import Options
from perfsite.schema.units import change, fine_percent


def run(
    model: Annotated[
        Path, Argument(metavar="MODEL.onnx", help="The model to tune.", readable=False)
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Folder to write to.")],
    max_error: Annotated[
        float, Option(min=0, max=1000, metavar="PERCENT", help="How far the outputs may differ.")
    ] = 1,
    time_budget: Annotated[
        float, Option(min=1, max=86_400, metavar="SECONDS", help="About how long to search.")
    ] = 300,
    *,
    chosen: Options,
) -> None:
    """Try the advice on a model, and write the fastest one that is still right."""
    from perfsite.commands import tune

    if not max_error + time_budget > 0:
        raise BadParameter("--max-error and --time-budget must be numbers.")
    record.clean_up_when_ended()
    with terminal.showing_progress(chosen) as options:
        found = tune.run(model, output, max_error / 100, time_budget, options)
    failures = (f"{own.title}: {own.failure}" for own in found.trials if own.failure)
    terminal.say("note", *failures, *found.remarks)
    terminal.say("warning", found.doubt)
    terminal.answer(found.headline)
    if front := [own for own in found.trials[1:] if own.on_front]:
        terminal.answer("Latency   Error  Cosine  Taken by          Trial")
    for own in sorted(front, key=lambda own: own.error or 0):
        figures = (
            f"{change(found.compare(own)):>7} {fine_percent(own.error):>7}  {own.cosine or 1:.4f}"
        )
        terminal.answer(f"{figures}  {f'--max-error {own.least_limit:g}':17} {own.title}")
    made = f"Wrote {output / 'best.onnx'}." if found.best else "Wrote no model."
    terminal.answer(f"{made} For the report: perfsite build {output}")
