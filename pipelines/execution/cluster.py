"""The Dask cluster that a run's steps go to. It is started, or joined, when it is first given work."""

import gc
import logging
import os
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Self, TypeVar

from fonds.errors import FondsError
from fonds.lake.storage import as_os_errors
from fonds.progress import Progress
from fonds.settings import Settings

if TYPE_CHECKING:
    from distributed import Client, Future

    from fonds.pipelines.execution.remote import Terms

Item = TypeVar("Item")
Result = TypeVar("Result")

_MEMORY_PER_WORKER = 1.5 * 2**30
# A worker is one core. Dask caps none of these libraries, and malloc's default hands memory back too eagerly.
_WORKER_ENVIRONMENT = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "RAYON_NUM_THREADS"), "1"
) | {"MALLOC_TRIM_THRESHOLD_": str(2**27), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
_WORKER_ENVIRONMENT["ARROW_DEFAULT_MEMORY_POOL"] = "system"  # its own keeps all that one large task has used
_TURN = threading.Lock()
_PATIENCE = 5.0  # seconds without a result, after which it is asked whether any worker is left


@dataclass(frozen=True)
class Crash:
    """Stands for the result of an item that killed its worker."""


@contextmanager
def _main_hidden() -> Iterator[None]:
    """Keep new workers from running the user's script again, as they would if it has no `__main__` guard."""
    main = vars(sys.modules["__main__"])
    hidden: dict[str, Any] = {name: main.pop(name) for name in ("__file__", "__spec__") if name in main}
    main["__spec__"] = None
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


def _task(terms: "Terms | None", step: Callable[..., Result], *arguments: Any) -> Result:
    """On a worker. One that was given several threads still runs one step at a time: not every library can do more."""
    from distributed import get_worker

    if terms:
        terms.check(get_worker().address)
    gc.set_threshold(100_000)  # steps make many small objects and no cycles, and the word lists are long to walk
    with _TURN, as_os_errors():
        return step(*arguments)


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
        self._terms: Terms | None = None

    def __enter__(self) -> Self:
        return self

    @property
    def workers(self) -> int:
        """One for each core that this process may use, as far as memory allows; or as many as the scheduler has now."""
        if self._settings.scheduler:
            with self._connected():
                return max(1, len(self.start().nthreads()))
        from dask.system import CPU_COUNT
        from distributed.system import MEMORY_LIMIT

        return self._settings.workers or max(1, min(CPU_COUNT, int(MEMORY_LIMIT // _MEMORY_PER_WORKER)))

    def _local(self) -> "Client":
        import dask.config
        from distributed import Client, LocalCluster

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
        return self.enter_context(Client(self.enter_context(cluster), set_as_default=False))

    def start(self) -> "Client":
        if self._client is None:
            from fonds.pipelines.execution.gpus import Advertiser
            from fonds.pipelines.execution.remote import joined

            with self._connected():
                if address := self._settings.scheduler:
                    self._client, self._terms = self.enter_context(joined(self._settings, address))
                else:
                    self._client = self._local()
                if self._settings.gpu:
                    self._client.register_plugin(Advertiser())
        return self._client

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """A lost scheduler must not pass for a lake that cannot be written."""
        from concurrent.futures import CancelledError

        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError

        try:
            yield
        except (CancelledError, ClosedClientError, CommClosedError) as error:
            raise FondsError(f"The Dask scheduler was lost. Run this again to go on. ({error})") from error

    def _next(self, finished: "SimpleQueue[Future]") -> "Future | None":
        from fonds.pipelines.execution.remote import await_workers

        try:
            return finished.get(timeout=_PATIENCE)
        except Empty:
            with suppress(OSError):  # a scheduler that is gone cancels the futures
                await_workers(self.start(), self._settings)
            return None

    def batches(
        self, doing: str, step: Callable[..., Result], items: Sequence[Item], most: int, *shared: Any, gpu: bool = False
    ) -> Iterator[tuple[list[Item], Result | Crash]]:
        """Run `step(batch, *shared)` over batches of at most `most` items, yielding each as it ends.

        With `gpu`, workers that have one are preferred. A batch that loses its worker is tried again item by item,
        so that only the culprit is given up.
        """
        if not items:
            return
        from distributed import KilledWorker

        from fonds.pipelines.execution.gpus import placement

        self.progress(doing, done := 0, len(items))
        client = self.start()
        finished = SimpleQueue["Future"]()
        waiting = _tapering(items, most, self.workers)
        batch_of = {}
        suspects = list[Item]()
        alone = False

        def submit(batches: Iterable[list[Item]]) -> None:
            for batch in batches:
                options = {"key": f"{step.__name__}-{uuid.uuid4().hex}"} | (placement(client) if gpu else {})
                batch_of[future := client.submit(_task, self._terms, step, batch, *shared, **options)] = batch
                future.add_done_callback(finished.put)

        with self._connected():
            submit(islice(waiting, self.workers))
            while batch_of:
                batch = batch_of.pop(future) if (future := self._next(finished)) else []
                # One at a time each, so that none waits behind a slow one. Workers may have joined.
                submit(islice(waiting, max(0, self.workers - len(batch_of))))
                result: list[Result | Crash] = []
                try:
                    result = [future.result()] if future else []
                except KilledWorker:
                    # Dask blames every task that waited on the worker, so a suspect is only judged when it ran alone.
                    if alone:
                        result = [Crash()]
                    else:
                        suspects += batch
                if suspects and not batch_of:
                    alone = True
                    submit([[suspects.pop(0)]])
                if result:
                    yield batch, result[0]
                    self.progress(doing, done := done + len(batch), len(items))  # by now it has been kept

    def each(
        self, doing: str, step: Callable[..., Result], items: Sequence[Item], most: int, *shared: Any, gpu: bool = False
    ) -> Iterator[tuple[list[Item], Result]]:
        """As `batches`, for steps that the run cannot do without."""
        for batch, result in self.batches(doing, step, items, most, *shared, gpu=gpu):
            if isinstance(result, Crash):
                raise FondsError(f"{doing}: a worker died, most likely for lack of memory. Run this again to go on.")
            yield batch, result


class Inline:
    """Does a cluster's work in this process, where it is too little to start one for."""

    workers = 1

    def each(
        self, doing: str, step: Callable[..., Result], items: Sequence[Item], most: int, *shared: Any
    ) -> Iterator[tuple[list[Item], Result]]:
        return (([item], step([item], *shared)) for item in items)
