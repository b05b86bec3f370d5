"""`search`: a parent run for the study, and a child for each trial."""

import logging
import re
import time
from dataclasses import asdict, replace

from fourmc import progress
from fourmc.errors import UserError
from fourmc.evaluation.gain import Gain
from fourmc.evaluation.result import RESULT_FILE, Result
from fourmc.fingerprint import code_version
from fourmc.options import (
    BASE,
    DataConfig,
    FitConfig,
    FoldConfig,
    ModelConfig,
    SearchConfig,
    SpaceConfig,
    TrainingConfig,
)
from fourmc.search.definition import Request
from fourmc.search.importance import importance
from fourmc.search.race import OPEN_TRIALS, Race
from fourmc.search.study import Study
from fourmc.search.trial import TrialRecord
from fourmc.tracking import results
from fourmc.tracking.fine_tune import plan_fit
from fourmc.tracking.lease import driving
from fourmc.tracking.partitions import divide
from fourmc.tracking.searches import Search, find_search, optuna_copy
from fourmc.tracking.session import Session
from fourmc.tracking.store import Run, Store
from fourmc.tracking.tags import Tag
from fourmc.tracking.trials import TrialRecorder, gain_between
from fourmc.training.trainer import FitPlan

_DURATION = re.compile(r"(\d+(?:\.\d+)?)\s*(s|m|min|h|d|)")
_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
_log = logging.getLogger(__name__)


class SearchResult(Result):
    """The model and the metrics are the best trial's, and `gain` is its lead over `defaults`.

    `defaults` is the trial of the first architecture's defaults, or else the first trial that completed. `importance`
    gives each setting's share by architecture. `verdict` says it all in words.
    """

    study: str
    folds: FoldConfig
    best: TrialRecord
    defaults: TrialRecord
    has_defaults: bool
    gain: Gain | None
    seconds: float  # By the clock, over all the commands that added trials.
    verdict: str = ""
    trials: list[TrialRecord]
    importance: dict[str, dict[str, float]]

    def worth(self, best: str, score: float, gain: Gain | None) -> str:
        """What the best model, of this search or made from it, has gained."""
        first = self.defaults
        baseline = "the defaults" if self.has_defaults else "the first trial"
        text = f"The score of {baseline} (trial {first.number}, {first.arch}) is {first.score:.4f}."
        if gain and not any(gain.interval):
            return f"{text} No trial beat {baseline}."
        text += f" That of the best model, {best}, is {score:.4f}."
        if not gain:
            return text
        text += f" Its gain is {gain} (paired 95% interval, {gain.windows:,} held-out windows)."
        return text if gain.interval[0] > 0 else f"{text} Nothing beat {baseline} beyond the noise."


def search(
    session: Session, data: DataConfig, space: SpaceConfig, training: TrainingConfig, config: SearchConfig
) -> SearchResult:
    if config.trials < 1:
        raise UserError("--trials is 0. A search needs one or more.")
    return run_study(session, Request(divide(session.store.library, data), space, training, config))


def run_study(session: Session, request: Request) -> SearchResult:
    """A search that is finished and has all its trials is only read."""
    store, seconds = session.store, parse_duration(request.search.timeout)
    FoldConfig(request.search.folds or 0)
    found = find_search(store, request, session.rerun)
    study, run = found.study(request), store.client.get_run(found.run.id)
    _announce(found, study, request)
    is_whole = run.info.status == "FINISHED" and run.data.metrics.get("trials") == len(study.records)
    if is_whole and len(study.records) >= study.total(request.search.trials):
        return _result(store, found, study, request)
    copy = optuna_copy(store)
    with driving(session, found.run):
        study = found.study(request, width=max(OPEN_TRIALS, session.workers.asked_for))
        try:
            _race(session, found, study, request, seconds)
        finally:
            if copy:
                copy.copy(found.name, found.run.id, study.space, study.records)
        result = _result(store, found, study, request)
        _log_result(found.run, result)
        return result


def parse_duration(given: float | str | None) -> float | None:
    """In seconds."""
    if not isinstance(given, str):
        return given
    parts = _DURATION.fullmatch(given.strip().lower())
    if not parts or not float(parts[1]):
        raise UserError(f"--timeout is {given!r}. Write it as 90s, 30m or 2h.")
    return float(parts[1]) * _SECONDS[parts[2]]


def log_worth(run: Run, defaults: TrialRecord, gain: Gain | None, seconds: float) -> None:
    run.log(metrics={"defaults_score": defaults.score, "seconds": seconds})
    if gain:
        run.log(metrics={"gain": gain.difference, "gain_low": gain.interval[0], "gain_high": gain.interval[1]})


def _announce(found: Search, study: Study, request: Request) -> None:
    done, total = len(study.records), study.total(request.search.trials)
    if done >= total:
        _log.info("Reusing the study %s, which has %d trials. --rerun starts a new one.", found.name, done)
    else:
        _log.info(
            "Study %s of %s: %d of %d trials are done", found.name, ", ".join(study.space.dimensions), done, total
        )
    if done and found.code != code_version():
        _log.info("Those trials were fitted by another version of fourmc. --rerun starts a new study.")


def _folds(found: Search, request: Request) -> FoldConfig:
    return FoldConfig(
        folds=found.definition.folds, repeats=request.search.repeats, fold_limit=request.search.fold_limit
    )


def _race(session: Session, found: Search, study: Study, request: Request, seconds: float | None) -> None:
    store, run, config = session.store, found.run, request.search
    shared = FitConfig(training=request.training, folds=_folds(found, request))

    def plan(model: ModelConfig) -> FitPlan:
        if model.arch == BASE:
            fit = replace(shared, model=ModelConfig(settings=model.settings), init=request.space.base)
            return plan_fit(store, fit, request.partition)
        return plan_fit(store, replace(shared, model=model), request.partition)

    results.log_partition(run, request.partition.info)
    params = {"sampler": config.sampler, "folds": shared.folds.folds, "seed": request.training.seed}
    run.log(params | {f"space.{name}": text for name, text in study.space.describe().items()})
    with run.artifacts() as folder:
        (folder / "space.yaml").write_text(study.space.to_yaml(), encoding="utf-8")
    total = study.total(config.trials)
    if len(study.records) < total:
        run.log(tags={Tag.CODE: code_version()})
    before, start = _seconds(store, run), time.monotonic()
    with progress.stage("Searching", total - len(study.records)) as advance:
        recorder = TrialRecorder(store, found, study, total, advance)
        recorder.catch_up()
        Race(study, plan, shared, request.partition, recorder, config.prune).run(total, session.workers, seconds)
    run.log(metrics={"seconds": before + time.monotonic() - start})


def _seconds(store: Store, run: Run) -> float:
    return float(store.client.get_run(run.id).data.metrics.get("seconds", 0))


def _result(store: Store, found: Search, study: Study, request: Request) -> SearchResult:
    if (best := study.best) is None:
        raise UserError(f"No trial completed. In the last, {study.records[-1].reason}. Change the settings.")
    defaults = next((each for each in study.completed if each.params == study.space.defaults()), None)
    first = defaults or study.completed[0]
    winner = store.find_run(best.run_id)
    model_id = winner and winner.data.tags.get(Tag.MODEL)
    shares, no_shares = importance(study.space, study.records)
    result = SearchResult(
        run_id=found.run.id,
        dataset=request.partition.info.dataset,
        arch=best.arch,
        model=f"models:/{model_id}" if model_id else None,
        metrics=results.read_metrics(winner) if winner else {},
        study=found.name,
        folds=_folds(found, request),
        best=best,
        defaults=first,
        has_defaults=defaults is not None,
        gain=gain_between(store, best.run_id, first.run_id, request.partition),
        seconds=_seconds(store, found.run),
        trials=study.records,
        importance=shares,
    )
    worth = result.worth(f"trial {best.number} ({best.arch})", best.score or 0, result.gain)
    spent = f"The {len(study.records)} trials took {result.seconds:,.0f} s."
    missing = [f"There are no importances for {arch}: {reason}." for arch, reason in no_shares.items()]
    return result.model_copy(update={"verdict": " ".join([worth, spent, *missing])})


def _log_result(run: Run, result: SearchResult) -> None:
    from fourmc.reporting import searches

    trials = [asdict(record) for record in result.trials]
    with run.artifacts() as folder:
        searches.trial_table(trials).to_csv(folder / "trials.csv", index=False)
        searches.history(trials).save(folder / "history.png")
        if result.importance:
            searches.importance(result.importance).save(folder / "importance.png")
    run.log_json(RESULT_FILE, result.model_dump(mode="json"))
    log_worth(run, result.defaults, result.gain, result.seconds)
    run.log(metrics={"trials": len(trials)}, tags={Tag.DESCRIPTION: result.verdict})
