"""perfsite build"""

from dataclasses import replace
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
    baseline: options.Baseline = None,
    fail_on_regression: options.FailOnRegression = False,
    max_slowdown: options.MaxSlowdown = None,
    summary: options.Summary = None,
) -> None:
    """Read the inputs and write the site."""
    from perfsite.pipeline.commands import build

    with terminal.exit_on_error(2):
        chosen = Options(
            warmup,
            jobs,
            title,
            config,
            force,
            max_file_size,
            baseline,
            fail_on_regression,
            max_slowdown,
        )
        chosen = replace(chosen, summary=summary)
        terminal.run(build, inputs, output, chosen, strict)
