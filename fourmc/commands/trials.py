"""Logging a search's trials as they start and end."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Self

from fourmc.data.partition import Partition
from fourmc.evaluation.metrics import chance_score
from fourmc.options import FitConfig
from fourmc.search.study import Study, TrialRecord
from fourmc.search.trial import Outcome
from fourmc.tracking import results
from fourmc.tracking.store import Run
from fourmc.tracking.tags import Tag

_log = logging.getLogger(__name__)


class TrialRecorder:
    """As a context, it brings the trials' runs into line with the study, before the search and after an error."""

    def __init__(
        self,
        parent: Run,
        tags: Mapping[Any, str],
        study: Study,
        partition: Partition,
        trials: int,
        check_driver: Callable[[], None],
    ) -> None:
        self._parent = parent
        self._tags = tags
        self._study = study
        self._partition = partition
        self._trials = trials
        self._check_driver = check_driver
        self._open: dict[int, Run] = {}

    def started(self, number: int, config: FitConfig) -> None:
        self._check_driver()
        store = self._parent.store.under(self._parent, self._tags)
        run = self._open[number] = store.start("trial", f"trial {number:03} {config.model.arch}", "")
        # MLflow's parallel coordinates draw a run without a score above the best one.
        run.log({"trial": number}, metrics={"score": chance_score(self._partition.validation)})
        results.log_partition(run, self._partition.info)
        results.log_config(run, config)

    def ended(self, number: int, outcome: Outcome) -> str:
        self._check_driver()
        run = self._open.pop(number)
        results.log_epochs(run, outcome.epochs)
        run.log(metrics={"seconds": outcome.seconds}, tags={Tag.STATE: outcome.state, Tag.REASON: outcome.reason})
        if outcome.trained:
            results.log_trained(run, outcome.trained, self._partition)
        else:
            rungs = dict(enumerate(outcome.progress.rungs, start=1))
            run.log(series={"score": {results.FINAL_STEP: outcome.score}, "rung_score": rungs})
        return run.id

    def counted(self, record: TrialRecord) -> None:
        self._finish(record)
        best = self._study.best
        ending = f"{record.state}: {record.reason}" if record.reason else f"{record.score:.4f}"
        so_far = f"; best {best.score:.4f} (trial {best.number})" if best else ""
        line = "Trial %d/%d %s, %.0f s, %s%s"
        _log.info(line, record.number, self._trials, record.arch, record.seconds, ending, so_far)

    def mark_best(self) -> None:
        """On the best trial's run, and on the search's."""
        store, best = self._parent.store, self._study.best
        assert best
        for former in list(store.runs({**self._tags, Tag.BEST: "true"})):
            if former.info.run_id != best.run_id:
                store.client.delete_tag(former.info.run_id, Tag.BEST)
        if (run := store.find_run(best.run_id)) and run.info.lifecycle_stage == "active":
            store.handle(run).log(tags={Tag.BEST: "true"})
        varied = self._study.space.dimensions[best.arch]
        settings = ", ".join(f"{name} {_short(best.settings[name])}" for name in varied) or "its defaults"
        sentence = f"The best is trial {best.number}: {best.arch} with {settings}. Its score is {best.score:.4f}."
        tags = {Tag.ARCH: best.arch, Tag.BEST_TRIAL: str(best.number), Tag.BEST_SETTINGS: settings}
        self._parent.log(tags=tags | {Tag.DESCRIPTION: sentence})

    def __enter__(self) -> Self:
        self._settle()
        return self

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> None:
        if kind is not None:
            # If the store is what failed, one more try is enough, and the first error is the one to show.
            with suppress(Exception):
                self._check_driver()
                self._settle()

    def _finish(self, record: TrialRecord) -> None:
        best = self._study.best
        self._parent.log(series={"best_score": {len(self._study.records): best.score if best else None}})
        if record == best:
            self.mark_best()
        self._parent.store.client.set_terminated(record.run_id, "FAILED" if record.state == "failed" else "FINISHED")

    def _settle(self) -> None:
        """The study and MLflow are two stores, and a search can stop between its writes to them. The study decides."""
        store, tags = self._parent.store, {**self._tags, Tag.KIND: "trial"}
        counted = {record.run_id: record for record in self._study.records}
        for run in list(store.runs(tags, "attributes.status != 'FINISHED'", "attributes.status != 'FAILED'")):
            if record := counted.get(run.info.run_id):
                self._finish(record)
        store.end_interrupted(tags)


def _short(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
