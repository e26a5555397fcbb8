"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Inputs = Annotated[
    list[Path], Argument(metavar="INPUT...", help="Files and folders to read.", readable=False)
]
Site = Annotated[
    Path, Option("--output", "-o", metavar="SITE", help="Folder to write the site to.")
]
Warmup = Annotated[
    int | None,
    Option(min=0, metavar="N", help="Set the first N iterations aside. Default: detected."),
]
Strict = Annotated[bool, Option("--strict", help="Exit 1 if any input is partial or failed.")]
Jobs = Annotated[
    int | None,
    Option(
        "--jobs",
        "-j",
        min=1,
        metavar="N",
        help="Worker processes. Default: one per core on large work.",
    ),
]
Title = Annotated[str | None, Option(metavar="TEXT", help="The site's title.")]
Config = Annotated[
    Path | None,
    Option(metavar="FILE", help="Settings. Default: perfsite.toml in the input folder."),
]
Force = Annotated[bool, Option("--force", help="Replace files that perfsite did not write.")]
MaxFileSize = Annotated[
    float | None, Option(metavar="GIB", help="Largest input once unpacked. Default: 32.")
]
