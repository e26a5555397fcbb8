"""Finds the theme and the help texts."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def _folder(name: str) -> Path:
    """A wheel holds them inside the package; a checkout holds them at its root."""
    packaged = _PACKAGE / name
    return packaged if packaged.is_dir() else _PACKAGE.parents[1] / name


DEFAULT_THEME = _folder("themes") / "default"
CONTENT = _folder("content")
LICENCES = CONTENT / "licences.txt"
