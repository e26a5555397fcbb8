"""The tasks on files, and what comes of them. Their work is in `stages.analyze`, which is slow to import."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from perfsite.analysis.choice import Choice
from perfsite.domain import InputError, RawModel
from perfsite.files.archives import read_stamp
from perfsite.files.source import Source
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.schema import Input, Status
from perfsite.schema.document import Document

_LOOK_FIRST_BYTES = 64 << 20
DIED = "The process that was reading it died, perhaps for lack of memory. Try --jobs 1."
MODELS: dict[str, RawModel] = {}  # by digest, since many recordings run one model; never changed


@dataclass(slots=True)
class FileStatus:
    """What became of one file."""

    status: Status = "ok"
    messages: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class File:
    """An input on its way through the stages. The scan finds it, and identifying fills it in."""

    source: Source  # its name is the path under the input folder, and the basis of ids
    size: int
    digest: str = ""
    stamp: tuple[int, int] | None = None  # its size and time of change before it was hashed
    unpacked_size: int = 0  # an estimate
    kind: str = ""

    @property
    def is_unchanged(self) -> bool:
        """A result from a file that was still being written must not be kept under its digest."""
        with suppress(OSError):
            return read_stamp(self.source.location) == self.stamp
        return False


@dataclass(frozen=True, slots=True)
class Task:
    """The files of one recording or model, the main one first."""

    files: tuple[File, ...]
    choice: Choice
    models: tuple[File, ...] = ()  # the source, then the optimised graph
    nodes: int = 0  # in all its models
    of_runs: bool = False  # each file holds one run of the same process

    def key(self) -> object:
        """No path or name of a file reaches the result."""
        contents = [(f.kind, f.digest, f.source.limit) for f in (*self.files, *self.models)]
        return self.choice, self.of_runs, len(self.files), contents


@dataclass(slots=True)
class Done:
    statuses: list[FileStatus]  # one per file of the task
    documents: list[Document] = field(default_factory=list)  # a log can hold several recordings
    tied: list[bool] = field(default_factory=list)  # whether each is tied to the model
    fits: bool = False  # the first ran it as it is, so the model can take its shapes
    labels: list[str | None] = field(default_factory=list)  # what the file calls each


@contextmanager
def guarded(outcome: FileStatus | Input) -> Iterator[None]:
    """One bad file never stops the others, whatever it makes our code do."""
    try:
        yield
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"It cannot be read: {error.strerror or type(error).__name__}."
    except MemoryError:
        message = "There is not enough memory to read it. Try --jobs 1."
    except Exception as error:
        message = (
            f"It has a form that perfsite does not expect ({type(error).__name__}: {error}). "
            "Please report this as a bug."
        )
    else:
        return
    outcome.status, outcome.messages = "failed", [message]


@contextmanager
def required(path: Path, remedy: str = "") -> Iterator[None]:
    """Ends the command on a fault in reading a file that it cannot do without."""
    with guarded(outcome := FileStatus()):
        yield
    if outcome.messages:
        raise PerfsiteError(f"{path}: {outcome.messages[0]} {remedy}".rstrip())


def hashed(source: Source) -> File | Input:
    """A large file that is not ours, such as a model's weights, gets no digest."""
    item = Input(path=source.name, kind=None, status="ok")
    with guarded(item):
        stamp, item.size = read_stamp(source.location), source.size
        if item.size > _LOOK_FIRST_BYTES:
            from perfsite.runtimes import registry

            if registry.identify(source, []) is None:
                return File(source, item.size, stamp=stamp)
        with source.stored() as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
        return File(source, item.size, digest, stamp, source.estimate_unpacked_size())
    return item
