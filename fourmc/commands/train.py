"""`train`: fit one model."""

import logging
from dataclasses import dataclass, replace
from typing import Any

from fourmc.commands.fine_tune import fine_tuning
from fourmc.data.partition import Partition
from fourmc.errors import UserError
from fourmc.evaluation.assessment import assess_on_test
from fourmc.evaluation.result import Result
from fourmc.fingerprint import fingerprint
from fourmc.models.scorer import Scorer
from fourmc.options import DataConfig, FitConfig, ModelConfig, Values
from fourmc.tracking import results
from fourmc.tracking.partitions import divide, keep_partition
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import Run, Store
from fourmc.tracking.tags import Tag
from fourmc.training.architecture import DivergedError, Epoch
from fourmc.training.members import describe, resolve
from fourmc.training.registry import settings_class
from fourmc.training.trainer import Trained, train_model

_log = logging.getLogger(__name__)


class FitResult(Result):
    """A fitted model. `score` is what searches and promotion rank by."""

    model: str
    score: float
    windows_per_second: float
    fit_seconds: float


@dataclass(frozen=True)
class Teacher:
    uri: str
    scorer: Scorer


def train(session: Session, data: DataConfig, config: FitConfig, test: bool) -> FitResult:
    return fit(session, divide(session.store.library, data), config, test)


def fit(
    session: Session, partition: Partition, config: FitConfig, test: bool, teacher: Teacher | None = None
) -> FitResult:
    """One tracked fit, or the result of the same one before."""
    weights = None
    if config.init:
        start = fine_tuning(session.store, config, partition)
        config, partition, weights = start.config, start.partition, start.weights
    config, info = resolve(config, partition.train, partition.pooled), partition.info

    def work(run: Run) -> FitResult:
        def on_epoch(epoch: Epoch) -> None:
            results.log_epochs(run, [epoch])
            _log.debug("epoch %d: loss %.4f, validation score %.4f", epoch.number, epoch.loss, epoch.validation_score)

        _log.info("Fitting %s on %s windows of %s", describe(config), f"{len(partition.train):,}", info.dataset)
        results.log_partition(run, info)
        results.log_config(run, config)
        keep_partition(session.store, partition)
        try:
            scorer = teacher.scorer if teacher else None
            trained = train_model(config, partition, on_epoch, scorer, session.workers, weights)
        except DivergedError as error:
            raise UserError(f"Training diverged: {error}. Lower the learning_rate.") from error
        if teacher:
            run.log({"teacher": teacher.uri})
            card = trained.predictor.card.model_copy(update={"teacher": teacher.uri})
            trained = replace(trained, predictor=replace(trained.predictor, card=card))
        return log_fit(run, trained, partition, test)

    key = fingerprint(partition.key, config, test, teacher and teacher.uri)
    step = Step("distil" if teacher else "train", f"{describe(config)} on {info.dataset}", info.species, key)
    return session.once(step, FitResult, work)


def log_fit(run: Run, trained: Trained, partition: Partition, test: bool) -> FitResult:
    assessment = assess_on_test(trained.predictor, partition) if test else None
    model = results.log_trained(run, trained, partition, assessment)
    card = trained.predictor.card
    return FitResult(
        run_id=run.id,
        dataset=card.dataset,
        arch=card.arch,
        model=model.uri,
        metrics=card.metrics | ({"test": assessment.metrics} if assessment else {}),
        assessment=assessment,
        score=trained.score,
        windows_per_second=trained.windows_per_second,
        fit_seconds=trained.fit_seconds,
    )


def from_run(
    store: Store, run_id: str, dataset: str | None, arch: str | None, changes: Values
) -> tuple[str, ModelConfig]:
    """A run's dataset and model, with the user's changes. A search or a pipeline stands for its best trial."""
    run = store.find_run(run_id.removeprefix("runs:/"))
    if run and run.data.tags.get(Tag.KIND) != "trial" and (study := run.data.tags.get(Tag.STUDY)):
        completed = store.runs({Tag.STUDY: study, Tag.STATE: "complete"}, order="metrics.score DESC", page=1)
        run = next(completed, None)
    if not run or not {"arch", "dataset"} <= run.data.params.keys():
        raise UserError(f"This workspace has no fit or search with the id {run_id}. The MLflow UI shows each run's id.")
    params = run.data.params
    if arch not in (None, params["arch"]):
        raise UserError(f"The run {run_id} is of {params['arch']}, not of {arch}. Leave out --arch.")
    arch = arch or params["arch"]
    names = settings_class(arch).model_fields
    # MLflow keeps every parameter as text, from which the settings' own types read it back.
    settings: dict[str, Any] = {name: params[name] for name in names if name in params}
    settings |= {name: None for name, text in settings.items() if text == "None"}
    return dataset or params["dataset"], ModelConfig(arch, {**settings, **changes})


def init_of_run(store: Store, run_id: str) -> str | None:
    """The network that the run started from, without which its settings would mean little."""
    run = store.find_run(run_id.removeprefix("runs:/"))
    return run.data.params.get("init") if run else None
