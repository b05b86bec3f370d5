"""Where work runs: in this process, in several on this machine, or on a Dask cluster."""

import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from fourmc.cores import available_cores
from fourmc.errors import UserError

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_BYTES_PER_WORKER = 1_500_000_000  # TensorFlow, and a dataset of ordinary size.
_CLUSTER_TIMEOUT = 10


class _Inline(Executor):
    def submit[Result](self, function: Callable[..., Result], /, *arguments: Any, **options: Any) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(function(*arguments, **options))
        return future


class Workers:
    """An executor, and how many tasks it runs at once."""

    def __init__(self, executor: Executor, size: int) -> None:
        self.executor = executor
        self.size = size
        self.asked_for = size  # How many the user set up. It is 0 where the machine's cores decide.

    def for_tasks(self, count: int) -> Workers:
        """The workers that are worth using for this many tasks."""
        return self if count > 1 else INLINE

    def __reduce__(self) -> str:
        """In a worker, further work runs there."""
        return "INLINE"

    def recover(self) -> None:
        """Make the executor usable again after one of its workers has died."""

    def release(self) -> None:
        """Free the memory of this machine's idle workers. They start again if there is more work."""

    def map[Item, Result](self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in order. Items are drawn only as workers come free, so a stream stays a stream."""
        waiting: deque[Future[Result]] = deque()
        for item in items:
            waiting.append(self.executor.submit(function, item))
            while waiting and (len(waiting) > 2 * self.size or waiting[0].done()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


INLINE = Workers(_Inline(), 1)


class _Processes(Workers):
    """They start only when there is work for them, and are kept for the next."""

    def __init__(self, jobs: int | None) -> None:
        super().__init__(_Inline(), 1)
        self.asked_for = jobs or 0
        self._most = jobs or default_jobs()

    def for_tasks(self, count: int) -> Workers:
        wanted = min(count, self._most)
        if wanted <= 1:
            return INLINE
        if wanted > self.size:
            self.size = wanted
            self.recover()
        return self

    def recover(self) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        self._shut_down()
        # loky replaces a worker that has grown by 300 MB, as one does on importing TensorFlow. No task is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        cores_each = max(1, available_cores() // self.size)
        limits = dict.fromkeys(_THREAD_LIMITS, str(cores_each))
        self.executor = ProcessPoolExecutor(self.size, env=limits, initializer=_serve_parent, initargs=(os.getpid(),))

    def release(self) -> None:
        self._shut_down()
        self.executor, self.size = _Inline(), 1

    def _shut_down(self) -> None:
        if not isinstance(self.executor, _Inline):
            self.executor.shutdown(kill_workers=True)  # type: ignore[call-arg]


def open_workers(jobs: int | None, scheduler: str | None = None) -> AbstractContextManager[Workers]:
    """Ask them `for_tasks` before use. Without `jobs`, there are as many as the cores and the memory allow."""
    return _cluster(scheduler) if scheduler else _processes(jobs)


def default_jobs() -> int:
    import psutil

    memory_for = psutil.virtual_memory().available // _BYTES_PER_WORKER
    return max(1, min(available_cores(), memory_for))


def is_lost_worker(error: BaseException | None) -> bool:
    """Whether a task ended because its process died, on this machine or on a cluster."""
    return isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"


@contextmanager
def open_threads() -> Iterator[Workers]:
    """One per core, for work that releases the interpreter's lock."""
    executor = ThreadPoolExecutor(available_cores())
    try:
        yield Workers(executor, available_cores())
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _processes(jobs: int | None) -> Iterator[Workers]:
    workers = _Processes(jobs)
    try:
        yield workers
    except BrokenExecutor as error:
        raise UserError("A worker was killed, perhaps for memory. Run this again, with fewer --jobs.") from error
    finally:
        workers.release()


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
    except OSError, ValueError:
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
