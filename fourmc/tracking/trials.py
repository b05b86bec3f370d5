"""Logging a search's trials as they start and end, and reading back what they scored."""

import logging
from collections.abc import Sequence

from fourmc.data.partition import Partition
from fourmc.evaluation.gain import Gain, HeldOut, gain
from fourmc.evaluation.metrics import chance_score
from fourmc.progress import Stage
from fourmc.search.pruning import estimate_score
from fourmc.search.study import Study
from fourmc.search.trial import TrialRecord
from fourmc.tracking import results
from fourmc.tracking.lease import check_lease
from fourmc.tracking.partitions import keep_partition
from fourmc.tracking.scores import read_part
from fourmc.tracking.searches import Search, count_trial
from fourmc.tracking.store import Run, Store
from fourmc.tracking.tags import Tag
from fourmc.training.architecture import Epoch
from fourmc.training.trainer import FitPlan, Trained

_log = logging.getLogger(__name__)


class TrialRecorder:
    def __init__(self, store: Store, search: Search, study: Study, total: int, advance: Stage) -> None:
        self._store = store
        self._parent = search.run
        self._tags = {Tag.STUDY: search.name}
        self._study = study
        self._total = total
        self._advance = advance
        self._open: dict[int, tuple[Run, Partition]] = {}
        self._kept: set[str] = set()

    def started(self, number: int, name: str, plan: FitPlan) -> None:
        check_lease(self._parent)
        partition = plan.partition
        if partition.key not in self._kept:
            keep_partition(self._store, partition)
            self._kept.add(partition.key)
        tags = {**self._tags, Tag.SPECIES: partition.info.species}
        run = self._store.under(self._parent, tags).start("trial", f"trial {number:03} {name}", "")
        self._open[number] = run, partition
        # MLflow's parallel coordinates draw a run without a score above the best one.
        run.log({"trial": number}, {"score": chance_score(partition.validation)}, {Tag.SCORE_IS: "a placeholder"})
        results.log_partition(run, partition.info)
        results.log_config(run, plan.config)

    def ended(self, record: TrialRecord, epochs: Sequence[Epoch], trained: Trained | None) -> None:
        check_lease(self._parent)
        run, partition = self._open.pop(record.number)
        results.log_epochs(run, epochs)
        tags = {Tag.STATE: record.state, Tag.REASON: record.reason}
        series: dict[str, dict[int, float | None]] = {"rung_score": dict(enumerate(record.rungs.scores, start=1))}
        completed = [(each.score or 0, each.rungs) for each in self._study.completed]
        if trained:
            results.log_trained(run, trained, partition)
            tags[Tag.SCORE_IS] = "measured"
        elif record.state == "pruned" and (estimate := estimate_score(record.rungs, completed)) is not None:
            series["score"], tags[Tag.SCORE_IS] = {results.FINAL_STEP: estimate}, "an estimate"
        run.log(metrics={"seconds": record.seconds, "first_fold_score": record.first_score}, tags=tags, series=series)
        self._study.records.append(record := count_trial(run, record))
        best = self._study.best
        self._parent.log(series={"best_score": {len(self._study.records): best.score if best else None}})
        if record is best:
            self._mark_best(record)
        ending = f"{record.state}: {record.reason}" if record.reason else f"{record.score:.4f}"
        so_far = f"; best {best.score:.4f} (trial {best.number})" if best and record.state == "complete" else ""
        _log.info(
            "Trial %d/%d %s, %.0f s, %s%s", record.number, self._total, record.arch, record.seconds, ending, so_far
        )
        self._advance()

    def catch_up(self) -> None:
        """A search can stop after a trial counts, and before the search's own run says so."""
        logged = {point.step for point in self._store.client.get_metric_history(self._parent.id, "best_score")}
        best, missing = None, {}
        for step, record in enumerate(self._study.records, start=1):
            best = max(best or 0, record.score or 0) or None
            if step not in logged:
                missing[step] = best
        self._parent.log(series={"best_score": missing})
        if self._study.best:
            self._mark_best(self._study.best)

    def _mark_best(self, best: TrialRecord) -> None:
        store = self._store
        for former in list(store.runs({Tag.PARENT: self._parent.id, Tag.BEST: "true"})):
            if former.info.run_id != best.run_id:
                store.client.delete_tag(former.info.run_id, Tag.BEST)
        if (run := store.find_run(best.run_id)) and run.info.lifecycle_stage == "active":
            store.handle(run).log(tags={Tag.BEST: "true"})
        drawn = {name: best.params[f"{best.arch}.{name}"] for name in self._study.space.dimensions[best.arch]}
        settings = ", ".join(f"{name} {_short(value)}" for name, value in drawn.items()) or "its defaults"
        self._parent.log(tags={Tag.ARCH: best.arch, Tag.BEST_TRIAL: str(best.number), Tag.BEST_SETTINGS: settings})


def gain_between(store: Store, run_id: str, other_id: str, partition: Partition) -> Gain | None:
    """Of one fit over another, unless their scores are gone."""
    ours = _held_out(store, run_id)
    if run_id == other_id:
        return Gain(difference=0, interval=(0, 0), windows=sum(len(rows) for rows, _ in ours.values()))
    theirs = _held_out(store, other_id)
    return gain(ours, theirs, partition) if ours and theirs else None


def _held_out(store: Store, run_id: str) -> HeldOut:
    found = {}
    for part, column in (("train", "logit"), ("validation", "score")):
        if (table := read_part(store, run_id, part)) is not None:
            means = table.groupby("row")[column].mean()  # Repeats hold a row out several times.
            found[part] = means.index.to_numpy(), means.to_numpy()
    return found


def _short(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
