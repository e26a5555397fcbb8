"""A live process that has loaded a target, and runs it when told to."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any, TypeVar

import msgspec

from perfsite import recorder
from perfsite.commands.record import graphs
from perfsite.commands.record.targets import Target
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.recorder import (
    MORE_SPACE,
    PARTS,
    PROGRESS_SECONDS,
    Answer,
    Loaded,
    Request,
    Runs,
    Spent,
    Summed,
    Used,
    Wanted,
)

T = TypeVar("T")

_LAUNCHER = Path(recorder.__file__).with_name("launch.py")
_GUARD = Path(__file__).with_name("guard.py")
_BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_ERRORS = "stderr.txt"
_MESSAGE_STARTS = (b'{"result"', b'{"error"', b'{"progress"')  # a wrapper script may print too
_DYING_SECONDS = 5  # from closing its output to having a status


@dataclass(frozen=True, slots=True)
class Profiled:
    """What one process leaves, of its target or of one model of a function."""

    loaded: Loaded
    events: bytes
    optimized: bytes | None  # its optimised graph, without weights
    threads: int | None
    unprofiled: Runs = field(default_factory=Runs)
    spent: Spent | None = None
    parts: dict[str, "Profiled"] = field(default_factory=dict)
    model: bytes | None = None  # of a part, without weights
    file_bytes: int = 0  # likewise, with them


class Process:
    """It and its guard are out of reach of the terminal's signals."""

    def __init__(self, target: Target, request: Request, stack: ExitStack) -> None:
        self._target, self._request, self._stack = target, request, stack

    def launch(self, **changes: Any) -> None:
        """Starts it afresh, with some fields of its request changed."""
        self.close()
        self._folder = self._stack.enter_context(make_scratch())
        request = replace(self._request, folder=str(self._folder), **changes)
        command: list[Path | str] = [self._target.python, _LAUNCHER]
        with (self._folder / _ERRORS).open("wb") as errors:
            self._child = _spawn(
                command, subprocess.PIPE, errors.fileno(), _choose_settings(request)
            )
        self._stack.callback(_end, self._child)
        guard = _spawn([sys.executable, "-P", _GUARD, str(self._child.pid), self._folder])
        self._stack.callback(guard.communicate)
        self._messages: SimpleQueue[bytes | None] = SimpleQueue()  # None after the last
        Thread(target=_listen, args=(self._child.stdout, self._messages), daemon=True).start()
        self.send(request)

    def close(self) -> None:
        self._stack.close()

    def send(self, message: object) -> None:
        assert self._child.stdin
        with suppress(OSError):  # it has ended, and its last message says why
            self._child.stdin.write(msgspec.json.encode(message) + b"\n")
            self._child.stdin.flush()

    def describe(self) -> Loaded:
        """Waits until the model is loaded and warm."""
        return self._ask(Loaded, "describe")

    def run(self, count: int) -> Runs:
        return self._ask(Runs, "run", count)

    def measure_costs(self) -> Spent:
        """Ask before anything but the timed runs has taken memory."""
        return self._ask(Spent, "measure_costs")

    def answer(self, sample: int) -> Answer:
        return self._ask(Answer, "answer", sample)

    def list_tokens(self, sample: int) -> list[list[int]]:
        return self._ask(list[list[int]], "list_tokens", sample)

    def sketch_within(self, labels: dict[str, str], patch: bytes) -> dict[str, Summed]:
        return self._ask(dict[str, Summed], "sketch_within", labels, patch.hex())

    def start_profile(self, save_graph: bool) -> None:
        """A function's file has made its sessions with profiling off, so it is imported anew."""
        if self._target.function and self.describe().has_runtime:
            self.launch(is_profiled=True, saves_graphs=save_graph)
        self._ask(type(None), "start_profile", save_graph)

    def end_profile(self, unprofiled: Runs, spent: Spent) -> Profiled:
        loaded, models = self.describe(), self._ask(list[Used], "end_profile")
        parts = {used.name: self._read_part(used, loaded) for used in models}
        whole = self._read(self._folder, loaded, self._request.threads)
        return replace(whole, unprofiled=unprofiled, spent=spent, parts=parts)

    def _read_part(self, used: Used, whole: Loaded) -> Profiled:
        folder = self._folder / PARTS / used.name
        facts = {name: whole.facts[name] for name in ("CPU", "System")}
        facts |= used.facts | {"Threads": str(used.threads or "default")}
        part = self._read(folder, Loaded(facts=facts, on_cpu=used.on_cpu), used.threads)
        with suppress(PerfsiteError):  # it is in another format, or its file is gone
            if used.model:
                copy = graphs.copy_scrubbed(model := folder / used.model)
                return replace(part, model=copy, file_bytes=graphs.count_bytes(model))
        return part

    def _read(self, folder: Path, loaded: Loaded, threads: int | None) -> Profiled:
        events = (folder / "profile.json").read_bytes()
        if not (graph := folder / "optimized.onnx").exists():
            return Profiled(loaded, events, None, threads)
        with suppress(PerfsiteError):
            if graphs.read(graph).opset_import:  # which is written after the graph
                return Profiled(loaded, events, graphs.copy_scrubbed(graph), threads)
        raise PerfsiteError(
            f"{self._target}: its optimised graph was cut off as it was written. {MORE_SPACE}"
        )

    def _ask(self, shape: type[T], *order: object) -> T:
        self.send(order)
        message = self._receive()
        while "progress" in message:
            message = self._receive()
        if "error" in message:
            first, *frames = str(message["error"]).splitlines()
            raise PerfsiteError(f"{self._target}: {first}", details=frames)
        return msgspec.convert(message["result"], shape)

    def _receive(self) -> dict[str, object]:
        try:
            line = self._messages.get(timeout=self._request.timeout + PROGRESS_SECONDS)
        except Empty:
            raise PerfsiteError(
                f"{self._target}: one load or one inference took more than {self._request.timeout:g} s. "
                "Check that the model ends on these inputs, or raise --timeout."
            ) from None
        if line is None:
            raise PerfsiteError(f"{self._target}: {self._describe_death()}")
        return msgspec.json.decode(line, type=dict[str, object])

    def _describe_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_DYING_SECONDS)
        said = (self._folder / _ERRORS).read_text(errors="replace")
        last = "".join(said.strip().splitlines()[-1:])
        return f"the process that ran it died with status {self._child.poll()}. {last}".strip()


def _listen(output: IO[bytes], messages: "SimpleQueue[bytes | None]") -> None:
    with output:
        for line in output:
            if line.startswith(_MESSAGE_STARTS):
                messages.put(line)
    messages.put(None)


@contextmanager
def start(target: Target, wanted: Wanted, others: Sequence[Target] = ()) -> Iterator[Process]:
    """Returns at once, while the target loads. The process ends with the block, whatever happens."""
    with ExitStack() as stack:
        running = Process(target, target.make_request(wanted, others), stack)
        running.launch()
        yield running


def _choose_settings(request: Request) -> dict[str, str]:
    """The environment. For a model NumPy only runs the probe, which must stay on the caller's core."""
    settings = dict(os.environ)
    if not request.function:
        settings |= dict.fromkeys(_BLAS_THREADS, "1")
    elif request.threads:
        settings |= dict.fromkeys((*_BLAS_THREADS, "OMP_NUM_THREADS"), str(request.threads))
    if request.is_profiled:  # or torch.compile's kernels for a CPU leave no event
        settings["TORCHINDUCTOR_CPP_ENABLE_KERNEL_PROFILE"] = "1"
    return settings


@contextmanager
def make_scratch() -> Iterator[Path]:
    """A temporary folder, to which any error of the system within the block is put down."""
    try:
        with tempfile.TemporaryDirectory(prefix="perfsite-", ignore_cleanup_errors=True) as name:
            yield Path(name)
    except OSError as error:
        raise PerfsiteError(
            f"Cannot use temporary files: {error.strerror}. {MORE_SPACE}"
        ) from error


def _spawn(
    command: list[Path | str],
    output: int = subprocess.DEVNULL,
    errors: int = subprocess.DEVNULL,
    settings: dict[str, str] | None = None,
) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=errors,
            env=settings,
            start_new_session=True,
        )
    except OSError as error:
        raise PerfsiteError(
            f"{command[0]}: it cannot be started ({error.strerror}). Name a Python program."
        ) from error


def _end(process: "subprocess.Popen[bytes]") -> None:
    assert process.stdin
    process.kill()  # in case its guard never started
    process.wait()
    with suppress(OSError):
        process.stdin.close()
