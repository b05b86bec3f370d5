"""A tracked search: a parent run for the study, and a child for each trial."""

import logging
import time
from typing import Any, ClassVar

from filelock import Timeout
from pydantic import Field

from fourmc import defaults
from fourmc.data.partition import Origin, Partition
from fourmc.errors import UserError
from fourmc.parallel import INLINE, Workers
from fourmc.search.loop import run_search
from fourmc.search.samplers import SamplerName
from fourmc.search.space import Space
from fourmc.search.study import Study, TrialRecord, open_storage
from fourmc.search.trial import Outcome
from fourmc.tracking import results, tags
from fourmc.tracking.models import keep_partition
from fourmc.tracking.store import Run, Store
from fourmc.training.recipe import Recipe, Regimen
from fourmc.workflows.jobs import PoolingJob, Result, job_key, keep_result

_log = logging.getLogger(__name__)


class SearchJob(PoolingJob, Regimen):
    kind: ClassVar[str] = "search"

    arch: str | tuple[str, ...] = defaults.SEARCHED_ARCHS
    settings: dict[str, Any] = Field(default_factory=dict)  # Held fixed.
    vary: dict[str, list[Any]] = Field(default_factory=dict)  # If given, the whole space.
    sampler: SamplerName = defaults.SAMPLER
    trials: int = Field(defaults.TRIALS, ge=1)  # The study's total.
    prune: bool = True
    study: str | None = Field(None, pattern=r"^\w[\w.+-]*$")

    def run(self, store: Store, workers: Workers = INLINE) -> Result:
        space = Space.of([self.arch] if isinstance(self.arch, str) else self.arch, self.settings, self.vary)
        partition = self.partition(store)
        origin = partition.origin
        identity = {
            "the dataset": ", ".join(f"{name} (digest {digest})" for name, digest in origin.datasets.items()),
            "the split": self.split,
            "the sampler": self.sampler,
        } | {name: str(getattr(self, name)) for name in Regimen.model_fields}
        # Without a name, the same command finds the same study.
        name = self.study or f"{origin.species}-{job_key(identity, space.describe(), self.prune)[:8]}"
        try:
            lock = store.workspace.lock(f"study {name}").acquire(timeout=0)
        except Timeout:
            raise UserError(f"The study {name!r} is running elsewhere. Wait for it, or name another --study.") from None
        with lock:
            with store.workspace.lock("studies"):
                storage = open_storage(store.workspace.study_uri)
            study = Study(name, storage, space, self.sampler, self.seed, identity)
            return self._drive(store, study, name, partition, workers)

    def _drive(self, store: Store, study: Study, name: str, partition: Partition, workers: Workers) -> Result:
        origin = partition.origin
        labels = {tags.STUDY: name, tags.SPECIES: origin.species}
        keep_partition(store, partition)
        store.end_interrupted(labels)
        _log.info("Study %s: %d of %d trials are done", name, len(study.records), self.trials)
        with store.resume(self.kind, f"search {name}", origin.species, labels) as run:
            run.log(results.data_params(origin) | self.model_dump(include={"sampler", "folds", "seed"}))
            recorder = _Recorder(run, store.under(run, labels), origin, min(self.trials, study.size or self.trials))
            try:
                run_search(study, self.trials, self, partition, recorder, self.prune, workers)
            finally:
                for trial_run in recorder.open_runs.values():
                    trial_run.end("KILLED")
            if (best := study.best) is None:
                raise UserError(f"No trial completed. In the last, {study.records[-1].reason}. Change the settings.")
            details: dict[str, Any] = {"study": name, "best": vars(best), "trials": list(map(vars, study.records))}
            details |= {"importance": study.importance(), "tracking_seconds": recorder.seconds}
            _log_summary(run, details)
            run.log(labels={tags.JOB: self.key(store), tags.ARCH: best.arch})
            winner = store.client.get_run(best.run_id)
            model, figures = f"models:/{winner.data.tags[tags.MODEL]}", results.read_figures(winner)
            result = Result(
                run_id=run.id, dataset=origin.dataset, arch=best.arch, model=model, figures=figures, details=details
            )
            return keep_result(run, result)


class _Recorder:
    def __init__(self, parent: Run, store: Store, origin: Origin, trials: int) -> None:
        self._parent, self._store, self._origin, self._trials = parent, store, origin, trials
        self.open_runs: dict[int, Run] = {}
        self.seconds = 0.0  # Spent on tracking and export.

    def started(self, number: int, recipe: Recipe) -> None:
        start = time.perf_counter()
        run = self.open_runs[number] = self._store.start("trial", f"trial {number:03} {recipe.arch}", "")
        results.log_recipe(run, recipe, results.data_params(self._origin) | {"trial": number})
        self.seconds += time.perf_counter() - start

    def ended(self, number: int, outcome: Outcome) -> str:
        start, run = time.perf_counter(), self.open_runs[number]
        results.log_epochs(run, outcome.epochs)
        labels = {tags.STATE: outcome.state, tags.REASON: outcome.reason}
        run.log(metrics={"score": outcome.score, "seconds": outcome.seconds}, labels=labels)
        if outcome.trained:
            results.log_trained(run, outcome.trained, self._origin)
            self.seconds += outcome.trained.export_seconds
        self.open_runs.pop(number).end("FAILED" if outcome.state == "failed" else "FINISHED")
        self.seconds += time.perf_counter() - start
        return run.id

    def counted(self, record: TrialRecord, study: Study) -> None:
        best = study.best
        self._parent.log(series={"best_score": {len(study.records): best.score if best else None}})
        ending = f"{record.state}: {record.reason}" if record.reason else f"{record.score:.4f}"
        so_far = f"; best {best.score:.4f} (trial {best.number})" if best else ""
        _log.info(
            "Trial %d/%d %s, %.0f s, %s%s", record.number, self._trials, record.arch, record.seconds, ending, so_far
        )


def _log_summary(run: Run, details: dict[str, Any]) -> None:
    from fourmc.reporting import searches

    with run.artifacts() as folder:
        searches.trial_table(details["trials"]).to_csv(folder / "trials.csv", index=False)
        searches.history(details["trials"]).save(folder / "history.png")
        if details["importance"]:
            searches.importance(details["importance"]).save(folder / "importance.png")
