"""Where a path leads."""

import os
from pathlib import Path


def real(path: Path) -> Path:
    """With links followed. Before Python 3.13, Path.resolve raises on a loop of them."""
    return Path(os.path.realpath(path))


def absolute(path: Path) -> Path:
    """With .. taken out, but links kept, so that it has the name that the user knows."""
    return Path(os.path.abspath(path))  # noqa: PTH100
