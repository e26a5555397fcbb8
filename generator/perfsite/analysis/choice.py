"""What the user has chosen about a recording's analysis."""

from collections.abc import Sequence
from dataclasses import dataclass

from perfsite.domain import InputError


@dataclass(frozen=True, slots=True)
class Choice:
    warmup: int | None = None  # iterations to set aside; None detects them
    step: int | None = None  # the number of the step to keep; None keeps the median one
    device: int | None = None  # None takes the busiest


def place(what: str, wanted: int, numbers: Sequence[int]) -> int:
    """Where a chosen step or device stands among those with GPU work."""
    if wanted in numbers:
        return numbers.index(wanted)
    shown = [*numbers[:4], "…", numbers[-1]] if len(numbers) > 6 else numbers
    way_out = f"Choose among {', '.join(map(str, shown))}." if numbers else f"Leave --{what} out."
    raise InputError(f"It has no {what} {wanted} with work in it. {way_out}")
