"""Runs tasks in other processes of this machine. One that dies costs a single result."""

import gc
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import suppress
from threading import Thread
from typing import Any, TypeAlias, TypeVar

R = TypeVar("R")
Calls: TypeAlias = dict[str, Callable[[], R]]  # each task with its work, by name

GC_THRESHOLD = 1_000_000  # documents are many small objects with no cycles
_WATCH_SECONDS = 0.5
_BACKLOG = 2  # a worker is sent this many times what this process does before it looks again


class Workers:
    """They start with their first task."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool: Any = None

    def send(self, task: Callable[[], R]) -> Future[R]:
        import loky

        if self._pool is None:
            self._pool = loky.ProcessPoolExecutor(
                self.count,
                timeout=20,
                initializer=_prepare_worker,
                initargs=(os.getpid(),),
                env={"OPENBLAS_NUM_THREADS": "1"},
            )
        future: Future[R] = Future()
        try:
            future = self._pool.submit(task)
        except BrokenExecutor as error:  # a worker died while it had nothing to do
            future.set_exception(error)
        return future

    def run(self, tasks: Calls[R]) -> Iterator[tuple[str, R]]:
        """A dead worker breaks the pool, so the first unfinished task is retried alone to find the cause."""
        suspect = False
        while tasks:
            names, broken = list(tasks)[: 1 if suspect else None], False
            futures = {name: self.send(tasks[name]) for name in names}
            for name in names:
                if _is_lost(future := futures.pop(name)):
                    broken = True
                else:
                    del tasks[name]
                    yield name, future.result()
            if broken:
                self.stop()
                if suspect:
                    del tasks[names[0]]
            suspect = broken and not suspect

    def share(self, tasks: Calls[R], seconds: Mapping[str, float]) -> Iterator[tuple[str, R]]:
        """The workers take tasks from the front, and this process from the back."""
        waiting = deque(tasks)
        sent: dict[Future[R], str] = {}
        lost: Calls[R] = {}
        while waiting or sent:
            while len(waiting) > 1:
                backlog = sum(seconds[name] for name in sent.values())
                enough = _BACKLOG * self.count * seconds[waiting[-1]]
                if len(sent) >= self.count and backlog >= enough:
                    break
                name = waiting.popleft()
                sent[self.send(tasks[name])] = name
            if waiting:
                name = waiting.pop()
                yield name, tasks[name]()
            for future in wait(sent, timeout=0 if waiting else None).done:
                name = sent.pop(future)
                if _is_lost(future):
                    lost[name] = tasks[name]
                else:
                    yield name, future.result()
            while lost and waiting:
                name = waiting.popleft()
                lost[name] = tasks[name]
        if lost:
            self.stop()
            yield from self.run(lost)

    def stop(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=True, kill_workers=True)
            self._pool = None


def _is_lost(future: Future[Any]) -> bool:
    return isinstance(future.exception(), BrokenExecutor)


def _prepare_worker(parent: int) -> None:
    Thread(target=_end_with, args=(parent,), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process stops them
    gc.set_threshold(GC_THRESHOLD)


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so each one watches it."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        watched = psutil.Process(parent)
        while watched.is_running() and watched.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    os._exit(1)
