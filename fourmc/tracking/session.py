"""What a command works with, and the one place that decides whether its work is already done."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Self

from filelock import Timeout

from fourmc.errors import UserError
from fourmc.evaluation.result import RESULT_FILE, Result
from fourmc.fingerprint import digest, source_digest
from fourmc.parallel import INLINE, Workers, open_workers
from fourmc.tracking.connection import store_errors
from fourmc.tracking.models import find_model, has_files
from fourmc.tracking.store import FINISHED, Run, Store
from fourmc.tracking.tags import Tag

_log = logging.getLogger(__name__)
_active: ContextVar[Session | None] = ContextVar("session", default=None)


@dataclass(frozen=True)
class Step:
    """A run that is about to be made."""

    kind: str
    name: str
    species: str
    fingerprint: str
    code: tuple[str, ...] = ()  # Further files and folders of the package that its result depends on.


@dataclass(frozen=True)
class Session:
    store: Store
    workers: Workers = INLINE
    rerun: bool = False

    def under(self, run: Run, tags: Mapping[Any, str] = {}) -> Self:
        return replace(self, store=self.store.under(run, tags))

    def once[R: Result](self, step: Step, result_type: type[R], work: Callable[[Run], R]) -> R:
        """The result of a finished run with the step's fingerprint, or else of `work` in a new run."""
        command = work.__module__.removeprefix("fourmc.").replace(".", "/")
        step = replace(step, fingerprint=digest(step.fingerprint, source_digest(f"{command}.py", *step.code)))
        # Of two processes with the same step, the second waits and then finds the first's result.
        with self.store.workspace.lock(step.fingerprint):
            if not self.rerun and (found := self._finished(step, result_type)):
                _log.info("Reusing run %s, %s. --rerun runs it again.", found.run_id, step.name)
                return found
            tags = {Tag.SPECIES: step.species, Tag.FINGERPRINT: step.fingerprint}
            with self.store.restart(step.kind, step.name, step.species, tags) as run:
                result = work(run)
                run.log_json(RESULT_FILE, result.model_dump(mode="json"))
                return result

    @contextmanager
    def alone(self, what: str) -> Iterator[None]:
        """Refuse to start while another process of this machine is at the same work."""
        try:
            lock = self.store.workspace.lock(what).acquire(timeout=0)
        except Timeout:
            raise UserError(f"The {what} is running elsewhere. Wait for it to end.") from None
        with lock:
            yield

    @contextmanager
    def active(self) -> Iterator[None]:
        """Commands that are called in this block join this session, as the cells of an experiment do."""
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)

    def _finished[R: Result](self, step: Step, result_type: type[R]) -> R | None:
        """A run whose model has been deleted is not finished work."""
        store = self.store
        for run in store.runs({Tag.KIND: step.kind, Tag.FINGERPRINT: step.fingerprint}, FINISHED):
            if model_id := run.data.tags.get(Tag.MODEL):
                model = find_model(store, model_id)
                if not model or not has_files(store, model):
                    continue
            if store.has_artifact(run.info.run_id, RESULT_FILE):
                return result_type.model_validate(store.read_json(run.info.run_id, RESULT_FILE))
        return None


@contextmanager
def open_session(jobs: int | None = 1, scheduler: str | None = None, rerun: bool = False) -> Iterator[Session]:
    """On the workspace of the current folder."""
    if session := _active.get():
        yield replace(session, rerun=rerun or session.rerun)
        return
    with store_errors(), open_workers(jobs, scheduler) as workers:
        yield Session(Store.open(), workers, rerun)
