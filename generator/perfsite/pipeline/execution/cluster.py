"""Runs tasks on a Dask cluster that sees the same files."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

from perfsite.pipeline.execution import cache
from perfsite.pipeline.execution.workers import Calls
from perfsite.pipeline.outcome import PerfsiteError

T = TypeVar("T")
R = TypeVar("R")

_WAIT_SECONDS = 60  # for a worker, at the start or once all have gone
_LOOK_SECONDS = 2


class Cluster:
    def __init__(self, address: str, stack: ExitStack) -> None:
        """The connection lasts as long as the stack."""
        try:
            from distributed import Client
            from distributed.comm.addressing import resolve_address
        except ImportError:
            raise PerfsiteError(
                "--scheduler needs Dask. Install perfsite with its dask extra."
            ) from None
        client: Any = Client
        self._address = address
        try:
            resolve_address(address)
            self._client = stack.enter_context(client(address, timeout=10, set_as_default=False))
            self._client.wait_for_workers(1, timeout=_WAIT_SECONDS)
            versions = set(self._client.run(cache.code_version).values())
        except (OSError, ValueError, ImportError) as error:
            raise PerfsiteError(
                f"--scheduler {address}: no cluster with perfsite answers ({error})."
            ) from error
        if versions != {cache.code_version()}:
            raise PerfsiteError(
                f"--scheduler {address}: its workers have another version of perfsite, of Python or "
                "of a library, and could give other results. Install the same there."
            )

    @property
    def threads(self) -> int:
        return int(max(1, sum(self._client.nthreads().values())))

    def map(self, work: Callable[[T], R], tasks: Sequence[T]) -> list[R]:
        return list(map(self._wait_for, self._client.map(work, tasks, pure=False)))

    def results(self, tasks: Calls[R]) -> Iterator[tuple[str, R]]:
        """A task that kills its workers gives none."""
        from distributed import KilledWorker

        futures = {name: self._client.submit(task, pure=False) for name, task in tasks.items()}
        for name in list(futures):
            future = futures.pop(name)
            with suppress(KilledWorker):
                yield name, self._wait_for(future)
            future.release()

    def _wait_for(self, future: Any) -> Any:
        """Dask itself would wait for ever for a worker to come back."""
        last_seen = time.monotonic()
        while time.monotonic() - last_seen < _WAIT_SECONDS:
            with suppress(TimeoutError):
                return future.result(timeout=_LOOK_SECONDS)
            if self._client.nthreads():
                last_seen = time.monotonic()
        raise PerfsiteError(
            f"--scheduler {self._address}: it has had no worker for {_WAIT_SECONDS} seconds."
        )
