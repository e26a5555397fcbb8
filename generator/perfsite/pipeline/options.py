"""The options that the commands share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from perfsite.pipeline.outcome import PerfsiteError

Progress: TypeAlias = Callable[[str, int, int], None]  # stage, done, total


@dataclass(frozen=True, slots=True)
class Options:
    warmup: int | None = None
    jobs: int | None = None
    title: str | None = None
    config: Path | None = None
    force: bool = False
    max_file_size: float | None = None  # GiB
    progress: Progress = lambda stage, done, total: None

    def __post_init__(self) -> None:
        if self.warmup is not None and self.warmup < 0:
            raise PerfsiteError("--warmup must be 0 or more.")
        if self.jobs is not None and self.jobs < 1:
            raise PerfsiteError("--jobs must be 1 or more.")
        if self.max_file_size is not None and not 0 < self.max_file_size < math.inf:
            raise PerfsiteError("--max-file-size must be a number of GiB above 0.")
