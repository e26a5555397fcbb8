"""perfsite render"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from perfsite.cli import options, terminal
from perfsite.pipeline.options import Options


def run(
    data: Annotated[
        list[Path], Argument(metavar="DATA...", help="Output of analyze, or earlier sites.")
    ],
    output: options.Site = Path("site"),
    strict: options.Strict = False,
    jobs: options.Jobs = None,
    title: options.Title = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="Title, names and theme.")] = None,
    force: options.Force = False,
) -> None:
    """Write the site from intermediate JSON."""
    from perfsite.pipeline.commands import render

    with terminal.exit_on_error(2):
        chosen = Options(jobs=jobs, title=title, config=config, force=force)
        terminal.run(render, data, output, chosen, strict)
