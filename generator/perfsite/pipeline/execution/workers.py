"""Runs tasks in other processes of this machine. One that dies costs a single result."""

import gc
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, wait
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeAlias, TypeVar

R = TypeVar("R")
Calls: TypeAlias = dict[str, Callable[[], R]]  # each task with its work, by name

GC_THRESHOLD = 1_000_000  # documents are many small objects with no cycles
_WATCH_SECONDS = 0.5
# A worker has its next task queued, so that it never waits. These last ones go to whoever is free.
_NOT_QUEUED = 4


class Workers:
    """They start with their first task."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool: Any = None

    def _start(self) -> Executor:
        import loky

        if self._pool is None:
            self._pool = loky.ProcessPoolExecutor(
                self.count,
                timeout=20,
                initializer=_prepare_worker,
                initargs=(os.getpid(),),
                env={"OPENBLAS_NUM_THREADS": "1"},
            )
        pool: Executor = self._pool
        return pool

    def send(self, task: Callable[[], R]) -> Future[R]:
        return _submit(self._start(), task)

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

    def share(self, tasks: Calls[R]) -> Iterator[tuple[str, R]]:
        """The workers take tasks from the front, and this process from the back."""
        waiting = deque(tasks)
        finished = SimpleQueue[tuple[str, Future[R]]]()
        pool, lost = self._start(), dict[str, Callable[[], R]]()

        def feed(spared: int) -> None:
            while len(waiting) > spared and (name := _take(waiting.popleft)):
                wait([future := _submit(pool, tasks[name])])
                finished.put((name, future))

        for spared in (0, _NOT_QUEUED) * self.count:
            Thread(target=feed, args=(spared,), daemon=True).start()
        for _ in tasks:
            if finished.empty() and (own := _take(waiting.pop)):
                yield own, tasks[own]()
                continue
            name, future = finished.get()
            if _is_lost(future):
                lost[name] = tasks[name]
            else:
                yield name, future.result()
        if lost:
            self.stop()
            yield from self.run(lost)

    def stop(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=True, kill_workers=True)
            self._pool = None


def _submit(pool: Executor, task: Callable[[], R]) -> Future[R]:
    future: Future[R] = Future()
    try:
        future = pool.submit(task)
    except RuntimeError as error:  # a worker died while it had nothing to do, or all were stopped
        future.set_exception(error)
    return future


def _take(pop: Callable[[], str]) -> str | None:
    """Another thread may have taken the last one."""
    with suppress(IndexError):
        return pop()
    return None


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
