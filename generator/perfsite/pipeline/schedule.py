"""Runs self-contained tasks, in worker processes when that pays."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from typing import TypeVar

from perfsite.pipeline.options import Options

T = TypeVar("T")
R = TypeVar("R")

_WORTH_WORKERS = 3.0  # seconds of work besides the longest task; a worker takes about one to start


def run(
    stage: str,
    work: Callable[[T], R],
    tasks: Sequence[T],
    seconds: Sequence[float],
    options: Options,
    on_death: Callable[[T], R],
) -> Iterator[R]:
    """Results in the order of the tasks. `seconds` is a rough cost for each, from its size."""
    options.progress(stage, 0, len(tasks))
    shareable = sum(seconds) - max(seconds, default=0)
    alone = options.jobs == 1 or len(tasks) < 2 or (not options.jobs and shareable < _WORTH_WORKERS)
    results = map(work, tasks) if alone else _in_workers(work, tasks, options.jobs, on_death)
    for done, result in enumerate(results, 1):
        options.progress(stage, done, len(tasks))
        yield result


def _in_workers(
    work: Callable[[T], R], tasks: Sequence[T], jobs: int | None, on_death: Callable[[T], R]
) -> Iterator[R]:
    """A dead worker breaks the pool, so the first unfinished task is retried alone to find the cause."""
    import loky

    workers = min(jobs or loky.cpu_count(), len(tasks))
    done, suspect = 0, False
    while done < len(tasks):
        pool = loky.get_reusable_executor(workers)
        try:
            for result in pool.map(work, tasks[done : done + 1] if suspect else tasks[done:]):
                done += 1
                yield result
            suspect = False
        except BrokenExecutor:
            if suspect:
                done += 1
                yield on_death(tasks[done - 1])
            suspect = not suspect
        except BaseException:
            pool.shutdown(wait=False, kill_workers=True)
            raise
