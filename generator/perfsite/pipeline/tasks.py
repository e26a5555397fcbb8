"""The work on files: a fingerprint for each, then one task per recording or model."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import msgspec

from perfsite import readers
from perfsite.analysis import model as model_analysis
from perfsite.analysis import recording as recording_analysis
from perfsite.analysis.choice import Choice
from perfsite.domain import Capture, Fingerprint, InputError, Model, OpCounts, Outline, Role
from perfsite.link import source_map
from perfsite.link.combine import combine
from perfsite.readers.onnx import model as onnx_model
from perfsite.readers.source import Source
from perfsite.schema import Input, Recording, Status

NOTE_NAMES = ("readme.md", "notes.md")
DIED = "The process that was reading it died, perhaps for lack of memory. Try --jobs 1."


@dataclass(slots=True)
class Verdict:
    """What became of one file."""

    status: Status = "ok"
    messages: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Task:
    """The files of one recording or model, the main one first."""

    files: tuple[tuple[Source, Fingerprint], ...]
    choice: Choice
    models: tuple[tuple[Source, Fingerprint], ...] = ()  # the source, then the optimised graph

    @property
    def key(self) -> str:
        """The result depends on nothing else: no path or name of a file reaches it."""
        parts = [
            self.choice,
            *((file.kind, file.digest) for _, file in (*self.files, *self.models)),
        ]
        return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()


@dataclass(slots=True)
class Done:
    verdicts: list[Verdict]  # one per file of the task
    documents: list[bytes] = field(default_factory=list)  # a log can hold several recordings
    tied: bool = False  # the first is tied to its model


@contextmanager
def guarded(outcome: Verdict | Input) -> Iterator[None]:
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


def fingerprint(source: Source) -> tuple[Input, Fingerprint | None]:
    item = Input(path=source.name, kind=None, status="ok")
    with guarded(item):
        item.size = source.location.stat().st_size
        if PurePosixPath(source.name).name.lower() in NOTE_NAMES:
            item.kind, item.label, role, outline = "notes", "Notes", Role.NOTES, Outline()
        elif reader := readers.identify(source):
            item.kind, item.label = reader.kind, reader.label
            outline = reader.outline(source)
            role = outline.role or reader.role
        else:
            item.status, item.messages = "skipped", [readers.why_skipped(source)]
            return item, None
        with source.location.open("rb") as file:
            item.sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        return item, Fingerprint(item.path, item.kind, role, item.sha256, item.size, outline)
    return item, None


def run(task: Task) -> Done:
    done = Done([Verdict() for _ in task.files])
    parts: list[list[Capture]] = []
    for (source, file), verdict in zip(task.files, done.verdicts, strict=True):
        with guarded(verdict):
            content = readers.BY_KIND[file.kind].read(source)
            if isinstance(content, Model):
                done.documents.append(msgspec.json.encode(model_analysis.analyze(content)))
                continue
            if isinstance(content, OpCounts):
                done.documents.append(msgspec.json.encode(model_analysis.counted(content)))
                continue
            gaps = [f"{gap.cause} {gap.remedy}" for capture in content for gap in capture.gaps]
            remarks = [remark for capture in content for remark in capture.remarks]
            verdict.status = "partial" if gaps else "ok"
            verdict.messages = list(dict.fromkeys(gaps + remarks))
            parts.append(content)
    if parts:
        first, *rest = parts[0]
        main = next(verdict for verdict in done.verdicts if verdict.status != "failed")
        with guarded(main):
            capture = combine(first, [other[0] for other in parts[1:]])
            tied = _tied(capture, task, main) if task.models else None
            documents = [tied or recording_analysis.analyze(capture, task.choice)]
            documents += [recording_analysis.analyze(combine(c, []), task.choice) for c in rest]
            done.documents, done.tied = list(map(msgspec.json.encode, documents)), tied is not None
    return done


def _tied(capture: Capture, task: Task, verdict: Verdict) -> Recording | None:
    """A model that cannot be used costs the recording nothing but the tie."""
    with guarded(attempt := Verdict()):
        model, *optimized = (onnx_model.read(source) for source, _ in task.models)
        return recording_analysis.analyze(
            source_map.tie(capture, model, next(iter(optimized), None)), task.choice
        )
    verdict.messages.append(f"It could not be tied to its model. {attempt.messages[0]}")
    return None


def died(task: Task) -> Done:
    return Done([Verdict("failed", [DIED]) for _ in task.files])
