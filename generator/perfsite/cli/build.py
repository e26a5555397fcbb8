"""perfsite build"""

from pathlib import Path

from perfsite.cli import options, terminal
from perfsite.pipeline.options import Options


def run(
    inputs: options.Inputs,
    output: options.Site = Path("site"),
    warmup: options.Warmup = None,
    strict: options.Strict = False,
    jobs: options.Jobs = None,
    title: options.Title = None,
    config: options.Config = None,
    force: options.Force = False,
    max_file_size: options.MaxFileSize = None,
) -> None:
    """Read the inputs and write the site."""
    from perfsite.pipeline.commands import build

    with terminal.exit_on_error(2):
        chosen = Options(warmup, jobs, title, config, force, max_file_size)
        terminal.run(build, inputs, output, chosen, strict)
