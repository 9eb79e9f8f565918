"""The Dask cluster that a run's steps go to. It starts when it is first given work."""

import logging
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, TypeVar

from fonds.errors import FondsError
from fonds.settings import Settings

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # what is being done, how many are done, of how many

_MEMORY_PER_WORKER = 1.5 * 2**30
# A worker is one core. Dask caps none of these libraries, and malloc's default hands memory back too eagerly.
_WORKER_ENVIRONMENT = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "RAYON_NUM_THREADS"), "1"
) | {"MALLOC_TRIM_THRESHOLD_": str(2**27), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
_WORKER_ENVIRONMENT["ARROW_DEFAULT_MEMORY_POOL"] = "system"  # its own keeps all that one large task has used


@dataclass(frozen=True)
class Crash:
    """Stands for the result of an item that killed its worker."""


@contextmanager
def _main_hidden() -> Iterator[None]:
    """Keep new workers from running the user's script again, as they would if it has no `__main__` guard."""
    main = vars(sys.modules["__main__"])
    hidden = {name: main[name] for name in ("__file__", "__spec__") if main.get(name)}
    main.update(dict.fromkeys(hidden))
    try:
        yield
    finally:
        main.update(hidden)


@contextmanager
def _environment_restored() -> Iterator[None]:
    """Dask sets the workers' variables in this process, and leaves them."""
    before = {name: os.environ.get(name) for name in (*_WORKER_ENVIRONMENT, "PYTHONHASHSEED")}
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})


def _tapering(items: Sequence[Item], most: int, workers: int) -> Iterator[list[Item]]:
    """Batches get smaller towards the end, so that the workers finish together."""
    start = 0
    while start < len(items):
        size = min(most, -(-(len(items) - start) // (2 * workers - 1)))
        yield list(items[start : start + size])
        start += size


class Cluster(ExitStack):
    def __init__(self, settings: Settings, progress: Progress) -> None:
        super().__init__()
        self._settings, self.progress = settings, progress
        self._client: Client | None = None

    def __enter__(self) -> Self:
        return self

    @property
    def workers(self) -> int:
        """One for each core that this process may use, as far as memory allows."""
        from dask.system import CPU_COUNT
        from distributed.system import MEMORY_LIMIT

        return self._settings.workers or max(1, min(CPU_COUNT, int(MEMORY_LIMIT // _MEMORY_PER_WORKER)))

    def start(self) -> "Client":
        if self._client is None:
            import dask.config
            from distributed import Client, LocalCluster

            from fonds.pipelines.gpus import Advertiser

            settings = {
                "distributed.nanny.pre-spawn-environ": _WORKER_ENVIRONMENT,
                "distributed.scheduler.allowed-failures": 0,
                "distributed.scheduler.worker-ttl": None,  # a long computation must not pass for a death
                "distributed.scheduler.http.routes": [],
                "distributed.worker.http.routes": [],
                "distributed.worker.profile.enabled": False,
                # These watchers would each take the interpreter from a worker's task many times a second.
                "distributed.admin.tick.interval": "500ms",
                "distributed.admin.system-monitor.interval": "5s",
                "distributed.worker.memory.monitor-interval": "1s",
                "distributed.worker.memory.pause": False,
                "temporary-directory": self.enter_context(tempfile.TemporaryDirectory(prefix="fonds-")),
            }
            for context in (dask.config.set(settings), _main_hidden(), _environment_restored()):
                self.enter_context(context)
            # Throwaway TLS keys keep this machine's other users from running code on the cluster.
            cluster = LocalCluster(
                n_workers=self.workers,
                threads_per_worker=1,
                host="127.0.0.1",
                security=True,
                dashboard_address="127.0.0.1:0",
                worker_dashboard_address=None,
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
            self._client = self.enter_context(Client(self.enter_context(cluster), set_as_default=False))
            if self._settings.gpu:
                self._client.register_plugin(Advertiser())
        return self._client

    def batches(
        self, doing: str, step: Callable[..., Result], items: Sequence[Item], most: int, *shared: Any, gpu: bool = False
    ) -> Iterator[tuple[list[Item], Result | Crash]]:
        """Run `step(batch, *shared)` over batches of at most `most` items, yielding each as it ends.

        With `gpu`, workers that have one are preferred. A batch that loses its worker is tried again item by item,
        so that only the culprit is given up.
        """
        if not items:
            return
        from distributed import KilledWorker, as_completed

        from fonds.pipelines.gpus import placement

        self.progress(doing, done := 0, len(items))
        client = self.start()
        running, batch_of, suspects = as_completed(loop=client.loop), {}, list[Item]()
        waiting = _tapering(items, most, self.workers)

        def submit(batch: list[Item]) -> None:
            options = placement(client) if gpu else {}
            batch_of[future := client.submit(step, batch, *shared, pure=False, **options)] = batch
            running.add(future)

        for batch in islice(waiting, self.workers):  # one at a time each, so that none waits behind a slow one
            submit(batch)
        alone = False
        for future in running:
            batch, result = batch_of.pop(future), None
            for following in islice(waiting, 1):
                submit(following)
            try:
                result = batch, future.result()
            except KilledWorker:
                # Dask blames every task that waited on the worker, so a suspect is only judged when it ran alone.
                if alone:
                    result = batch, Crash()
                else:
                    suspects += batch
            if suspects and not batch_of:
                alone = True
                submit([suspects.pop(0)])
            if result:
                self.progress(doing, done := done + len(batch), len(items))
                yield result

    def each(
        self, doing: str, step: Callable[..., Result], items: Sequence[Item], most: int, *shared: Any, gpu: bool = False
    ) -> Iterator[tuple[list[Item], Result]]:
        """As `batches`, for steps that the run cannot do without."""
        for batch, result in self.batches(doing, step, items, most, *shared, gpu=gpu):
            if isinstance(result, Crash):
                raise FondsError(f"{doing}: a worker died, most likely for lack of memory. The lake is as it was.")
            yield batch, result


class Inline:
    """Does a cluster's work in this process, where it is too little to start one for."""

    workers = 1

    def each(
        self, doing: str, step: Callable[..., Result], items: Sequence[Item], most: int, *shared: Any
    ) -> Iterator[tuple[list[Item], Result]]:
        return (([item], step([item], *shared)) for item in items)
