"""perfsite build, analyze and render"""

import webbrowser
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from perfsite.cli import terminal
from perfsite.pipeline.options import Options
from perfsite.schema.comparison import WORST_FIRST
from perfsite.schema.units import plural

Inputs = Annotated[
    list[Path], Argument(metavar="INPUT...", help="Files and folders to read.", readable=False)
]
Open = Annotated[bool, Option("--open", help="Open the site in a browser.")]
Site = Annotated[
    Path,
    Option(
        "--output",
        "-o",
        metavar="SITE",
        help="Folder to write the site to, or FILE.html for one file.",
    ),
]


def build(
    inputs: Inputs, output: Site = Path("site"), open_site: Open = False, *, chosen: Options
) -> None:
    """Read the inputs and write the site."""
    _run("build", inputs, output, chosen, open_site)


def analyze(
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", metavar="DATA", help="Folder to write to.")],
    chosen: Options,
) -> None:
    """Read the inputs and write the intermediate JSON."""
    _run("analyze", inputs, output, chosen, open_site=False)


def render(
    data: Annotated[
        list[Path], Argument(metavar="DATA...", help="Output of analyze, or earlier sites.")
    ],
    output: Site = Path("site"),
    open_site: Open = False,
    *,
    chosen: Options,
) -> None:
    """Write the site from intermediate JSON."""
    _run("render", data, output, chosen, open_site)


def _run(command: str, paths: list[Path], output: Path, chosen: Options, open_site: bool) -> None:
    """Runs one of the three, and says what came of it."""
    from perfsite.commands.sites import COMMANDS

    with terminal.showing_progress(chosen) as options:
        result = COMMANDS[command](paths, output, options)
    terminal.account(result.inputs)
    terminal.say("warning", *result.remarks)
    made = (
        f"{plural(len(result.recordings), 'recording')} and {plural(len(result.models), 'model')}"
    )
    terminal.tell(f"Wrote {made} to {result.output} ({plural(result.files, 'file')}).")
    for line in result.overview:
        terminal.tell(line)
    if verdicts := Counter(entry.verdict for entry in result.comparisons):
        counts = ", ".join(f"{verdicts[name]:,} {name}" for name in WORST_FIRST if verdicts[name])
        terminal.tell(f"Made {plural(len(result.comparisons), 'comparison')}: {counts}.")
    if history := result.history:
        terminal.tell(f"The history has {plural(len(history.builds), 'build')}.")
        for series, change in history.list_open():
            terminal.tell(f"{series.title} is {change.tell()}")
    if result.page:
        terminal.answer(f"Open {result.page}")
        if open_site and not webbrowser.open(result.page.resolve().as_uri()):
            terminal.say("warning", "--open found no browser.")
    terminal.gate(result.gates)
