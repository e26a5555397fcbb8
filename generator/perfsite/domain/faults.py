"""What can be wrong with a file."""

from dataclasses import dataclass


class InputError(Exception):
    """A file cannot be used. The message gives the cause and the way out; callers add the path."""


@dataclass(frozen=True, slots=True)
class Gap:
    """Something missing from a usable file. It makes the input partial and becomes a finding."""

    rule: str
    cause: str
    remedy: str
