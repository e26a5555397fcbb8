"""Runs self-contained tasks: from the cache if it can, and in other processes when that pays."""

import gc
import os
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, Generic, TypeVar, get_type_hints

from perfsite.pipeline.execution import cache
from perfsite.pipeline.execution.cluster import Cluster
from perfsite.pipeline.execution.workers import GC_THRESHOLD, Calls, Workers
from perfsite.pipeline.options import Options
from perfsite.schema.common import group_by

T = TypeVar("T")
R = TypeVar("R")

_WORTH_STARTING = 1.5  # seconds of work besides the longest task; a worker starts in half that
_WORTH_SENDING = 0.3  # the same, once the workers are there
# A thread takes in a worker's result 64 kB at a time, and waits this long for the interpreter each time.
_SWITCH_SECONDS = 0.0005


@dataclass(frozen=True)
class Stage(Generic[T, R]):
    """A kind of task. If its `key` is None, its results are never cached.

    The cache decodes a result as the type that `work` is annotated to return.
    """

    name: str
    work: Callable[[T], R]
    seconds: Callable[[T], float]  # a rough cost, from its size
    key: Callable[[T], object] | None = lambda task: task  # all that the result depends on
    on_death: Callable[[T], R] | None = None  # by default this process does the task itself
    keep: Callable[[T, R], bool] = lambda task, result: True  # not if it could have been bad luck
    # Tasks of one kin share work that a process remembers, such as reading their model.
    kin: Callable[[T], Hashable] = id
    quiet: bool = False  # too quick to report progress on


class Scheduler:
    """One for each command. Its workers are started when first needed."""

    def __init__(self, options: Options, cluster: Cluster | None) -> None:
        self._options = options
        self._cache = cache.Cache(options.cache)
        self._cluster = cluster
        self._workers: Workers | None = None

    @property
    def has_workers(self) -> bool:
        return self._workers is not None

    @property
    def cores(self) -> int:
        if self._cluster:
            return self._cluster.threads
        import loky

        return int(self._options.jobs or loky.cpu_count())

    def run(
        self,
        stage: Stage[T, R],
        tasks: Sequence[T],
        ahead: Callable[[list[T]], list[R | None]] | None = None,
    ) -> list[R]:
        """Results in the order of the tasks. Those with one key run once.

        `ahead` is given the tasks that are not cached, and may do some of them its own way.
        """
        keys = [
            cache.key(stage.name, stage.key(task)) if stage.key else str(at)
            for at, task in enumerate(tasks)
        ]
        distinct = dict(zip(keys, tasks, strict=True))
        shape: Any = get_type_hints(stage.work)["return"] if stage.key else None
        cached = {name: self._cache.get(name, shape) for name in distinct if stage.key}
        found = {name: result for name, result in cached.items() if result is not None}
        pending = {name: task for name, task in distinct.items() if name not in found}
        progress = (lambda *_: None) if stage.quiet else self._options.progress

        def finish(name: str, result: R) -> None:
            task = pending.pop(name)
            if stage.key and stage.keep(task, result):
                result = self._cache.put(name, result, shape)
            found[name] = result
            progress(stage.name, len(found), len(distinct))

        if pending:
            progress(stage.name, 0, len(distinct))
            done_ahead = ahead(list(pending.values())) if ahead else []
            for name, early in zip(list(pending), done_ahead, strict=False):
                if early is not None:
                    finish(name, early)
            for name, result in self._results(stage, pending):
                finish(name, result)
            for name, task in list(pending.items()):  # its process died
                finish(name, (stage.on_death or stage.work)(task))
        return [found[name] for name in keys]

    def in_threads(self, work: Callable[[T], R], tasks: Sequence[T]) -> list[R]:
        """For work that lets go of the interpreter, such as hashing. A cluster does it itself."""
        if self._cluster:
            return self._cluster.map(work, tasks)
        pool = ThreadPoolExecutor(min(self._options.jobs or os.cpu_count() or 1, 8))
        try:
            return list(pool.map(work, tasks))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def warm_up(self, modules: Iterable[str]) -> None:
        """Has a worker import them, while this process is busy with work that cannot be shared."""
        if not (self._cluster or self._options.jobs) and self.cores > 1:
            self._hire(1).send(partial(_import, tuple(modules)))

    def _results(self, stage: Stage[T, R], tasks: dict[str, T]) -> Iterator[tuple[str, R]]:
        """With --jobs, workers do all the work. Without, this process takes the place of one."""
        costs = {name: stage.seconds(task) for name, task in tasks.items()}
        shareable = sum(costs.values()) - max(costs.values(), default=0)
        longest_first = sorted(tasks, key=lambda name: -costs[name])
        kins = group_by(longest_first, lambda name: stage.kin(tasks[name])).values()
        calls: Calls[R] = {name: partial(stage.work, tasks[name]) for own in kins for name in own}
        jobs = self._options.jobs
        if self._cluster:
            return self._cluster.results(calls)
        if jobs and jobs > 1 and len(tasks) > 1:
            return self._hire(jobs).run(calls)
        if shareable >= _WORTH_STARTING and self.cores > 1:
            return self._hire(min(self.cores, len(tasks)) - 1).share(calls)
        if self._workers and shareable >= _WORTH_SENDING:
            return self._workers.share(calls)
        return ((name, call()) for name, call in calls.items())

    def _hire(self, count: int) -> Workers:
        if self._workers is None or self._workers.count < count:
            self.stop_workers()
            self._workers = Workers(count)
        return self._workers

    def stop_workers(self) -> None:
        if self._workers:
            self._workers.stop()
            self._workers = None

    def close(self) -> None:
        self.stop_workers()
        self._cache.trim()


def _import(modules: Iterable[str]) -> None:
    for name in modules:
        import_module(name)


@contextmanager
def started(options: Options) -> Iterator[Scheduler]:
    with ExitStack() as stack:
        address = options.scheduler
        scheduler = Scheduler(options, Cluster(address, stack) if address else None)
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(GC_THRESHOLD)
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH_SECONDS)
        stack.callback(scheduler.close)
        yield scheduler
