"""`search`: a parent run for the study, and a child for each trial."""

import logging
import re
import socket
from dataclasses import asdict
from functools import partial

from fourmc.commands.trials import TrialRecorder
from fourmc.errors import UserError
from fourmc.evaluation.result import RESULT_FILE, Result
from fourmc.fingerprint import code_version, digest
from fourmc.options import DataConfig, FitConfig, FoldConfig, SearchConfig, SpaceConfig, TrainingConfig
from fourmc.search.definition import Request
from fourmc.search.importance import importance
from fourmc.search.race import OPEN_TRIALS, Race
from fourmc.search.space import Space, archs_of
from fourmc.search.storage import StoredStudy, find_study, open_storage
from fourmc.search.study import Study, TrialRecord
from fourmc.tracking import results
from fourmc.tracking.connection import check_reachable
from fourmc.tracking.partitions import divide, keep_partition
from fourmc.tracking.session import Session
from fourmc.tracking.store import Run
from fourmc.tracking.tags import Tag

_DURATION = re.compile(r"(\d+(?:\.\d+)?)\s*(s|m|min|h|d|)")
_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
_log = logging.getLogger(__name__)


class SearchResult(Result):
    """The model and the metrics are the best trial's. `importance` gives each setting's share, by architecture."""

    study: str
    folds: FoldConfig
    best: TrialRecord
    trials: list[TrialRecord]
    importance: dict[str, dict[str, float]]


def search(
    session: Session, data: DataConfig, space: SpaceConfig, training: TrainingConfig, config: SearchConfig
) -> SearchResult:
    if config.trials < 1:
        raise UserError("--trials is 0. A search needs one or more.")
    seconds = parse_duration(config.timeout)
    workspace = session.store.workspace
    request = Request(divide(session.store.library, data), space, training, config)
    check_reachable(workspace.study_uri)
    with workspace.lock("studies"):
        stored = find_study(open_storage(workspace.study_uri), request, session.rerun)
    driver = f"{socket.gethostname()}, workspace {digest(workspace.lock(stored.name).lock_file)[:6]}"
    with session.alone(f"study {stored.name}"), stored.driven_by(driver):
        return _drive(session, stored, request, driver, seconds)


def parse_duration(given: float | str | None) -> float | None:
    """In seconds."""
    if not isinstance(given, str):
        return given
    parts = _DURATION.fullmatch(given.strip().lower())
    if not parts or not float(parts[1]):
        raise UserError(f"--timeout is {given!r}. Write it as 90s, 30m or 2h.")
    return float(parts[1]) * _SECONDS[parts[2]]


def _drive(session: Session, stored: StoredStudy, request: Request, driver: str, seconds: float | None) -> SearchResult:
    store, partition, config = session.store, request.partition, request.search
    study = Study(
        Space.from_json(stored.definition.space, archs_of(request.space)),
        config.sampler,
        request.training.seed,
        stored.handle,
    )
    folds = FoldConfig(stored.definition.folds, config.repeats, config.fold_limit)
    wanted = min(config.trials, study.size or config.trials)
    _announce(stored, study, wanted)
    if len(study.records) < wanted:
        stored.note_code()
    tags = {Tag.STUDY: stored.name, Tag.SPECIES: partition.info.species}
    keep_partition(store, partition)
    with store.resume("search", f"search {stored.name}", partition.info.species, tags) as run:
        results.log_partition(run, partition.info)
        _log_space(run, study.space, {"sampler": config.sampler, "folds": folds.folds, "seed": request.training.seed})
        recorder = TrialRecorder(run, tags, study, partition, wanted, partial(stored.check_driver, driver))
        width = max(OPEN_TRIALS, session.workers.asked_for)
        race = Race(study, FitConfig(training=request.training, folds=folds), partition, recorder, config.prune, width)
        with recorder:
            race.run(config.trials, session.workers, seconds)
        return _conclude(run, stored.name, study, folds, recorder, partition.info.dataset)


def _announce(stored: StoredStudy, study: Study, wanted: int) -> None:
    done = len(study.records)
    if done >= wanted:
        _log.info("Reusing the study %s, which has %d trials. --rerun starts a new one.", stored.name, done)
    else:
        _log.info("Study %s: %d of %d trials are done", stored.name, done, wanted)
    if done and stored.definition.code != code_version():
        _log.info("Those trials were fitted by another version of fourmc. --rerun starts a new study.")


def _log_space(run: Run, space: Space, params: dict[str, object]) -> None:
    run.log(params | {f"space.{name}": text for name, text in space.describe().items()})
    with run.artifacts() as folder:
        (folder / "space.yaml").write_text(space.to_yaml(), encoding="utf-8")


def _conclude(
    run: Run, name: str, study: Study, folds: FoldConfig, recorder: TrialRecorder, dataset: str
) -> SearchResult:
    if (best := study.best) is None:
        raise UserError(f"No trial completed. In the last, {study.records[-1].reason}. Change the settings.")
    recorder.mark_best()
    winner = run.store.find_run(best.run_id)
    model_id = winner and winner.data.tags.get(Tag.MODEL)
    result = SearchResult(
        run_id=run.id,
        dataset=dataset,
        arch=best.arch,
        model=f"models:/{model_id}" if model_id else None,
        metrics=results.read_metrics(winner) if winner else {},
        study=name,
        folds=folds,
        best=best,
        trials=study.records,
        importance=importance(study.space, study.records),
    )
    if run.store.client.get_run(run.id).data.metrics.get("trials") != len(result.trials):
        _log_plots(run, result)
        run.log(metrics={"trials": len(result.trials)})
    run.log_json(RESULT_FILE, result.model_dump(mode="json"))
    return result


def _log_plots(run: Run, result: SearchResult) -> None:
    from fourmc.reporting import searches

    trials = [asdict(record) for record in result.trials]
    with run.artifacts() as folder:
        searches.trial_table(trials).to_csv(folder / "trials.csv", index=False)
        searches.history(trials).save(folder / "history.png")
        if result.importance:
            searches.importance(result.importance).save(folder / "importance.png")
