"""Where work runs: in this process, in several on this machine, or on a Dask cluster."""

import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar

from fourmc.cores import available_cores
from fourmc.errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS")
_CLUSTER_TIMEOUT = 10


class _Inline(Executor):
    def submit(self, function: Callable[..., Result], /, *arguments: Any, **options: Any) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(function(*arguments, **options))
        return future


@dataclass(frozen=True)
class Workers:
    executor: Executor
    size: int

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in order. Items are drawn only as workers come free, so a stream stays a stream."""
        waiting: deque[Future[Result]] = deque()
        for item in items:
            waiting.append(self.executor.submit(function, item))
            while waiting and (len(waiting) > 2 * self.size or waiting[0].done()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


INLINE = Workers(_Inline(), 1)


def open_workers(jobs: int, scheduler: str | None = None) -> AbstractContextManager[Workers]:
    if scheduler:
        return _cluster(scheduler)
    return _processes(jobs) if jobs > 1 else nullcontext(INLINE)


@contextmanager
def open_threads() -> Iterator[Workers]:
    """One per core, for work that releases the interpreter's lock."""
    executor = ThreadPoolExecutor(available_cores())
    try:
        yield Workers(executor, available_cores())
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _processes(jobs: int) -> Iterator[Workers]:
    from joblib.externals.loky import ProcessPoolExecutor

    # loky replaces a worker that has grown by 300 MB, as one does on importing TensorFlow. No task is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    limits = dict.fromkeys(_THREAD_LIMITS, str(max(1, available_cores() // jobs)))
    executor = ProcessPoolExecutor(jobs, env=limits, initializer=_serve_parent, initargs=(os.getpid(),))
    try:
        yield Workers(executor, jobs)
    except BrokenExecutor:
        raise UserError("A worker was killed, perhaps for memory. Run this again, with fewer --jobs.") from None
    finally:
        executor.shutdown(kill_workers=True)


def _serve_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it: an orphan would go on writing to the store."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(scheduler: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UserError("--scheduler needs Dask. Install fourmc with its `cluster` extra.") from None
    try:
        client = Client(scheduler, timeout=_CLUSTER_TIMEOUT, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {scheduler}. Start one with `dask scheduler`.") from None
    with client:
        threads = client.nthreads()
        # Keras seeds and names its layers through global state, so a worker must fit one model at a time.
        if set(threads.values()) != {1}:
            raise UserError(
                f"{scheduler} needs workers of one thread each. Start them with `dask worker --nthreads 1`."
            )
        try:
            yield Workers(client.get_executor(pure=False), len(threads))
        except KilledWorker:
            raise UserError("One task killed several workers. Give them more memory, and run this again.") from None
