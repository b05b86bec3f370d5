"""`train`: fit one model."""

import logging
from dataclasses import dataclass, replace

from fourmc import progress
from fourmc.data.partition import Partition
from fourmc.errors import UserError
from fourmc.evaluation.assessment import assess_on_test
from fourmc.evaluation.result import Result
from fourmc.fingerprint import fingerprint
from fourmc.models.scorer import Scorer
from fourmc.options import DataConfig, FitConfig
from fourmc.tracking import results
from fourmc.tracking.fine_tune import plan_fit
from fourmc.tracking.partitions import divide, keep_partition
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import Run
from fourmc.training.architecture import DivergedError, Epoch
from fourmc.training.members import describe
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
    plan = plan_fit(session.store, config, partition)
    config, partition, info = plan.config, plan.partition, plan.partition.info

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
            with progress.stage(f"Fitting {describe(config)}"):
                trained = train_model(config, partition, on_epoch, scorer, session.workers, plan.weights)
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
