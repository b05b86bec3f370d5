"""Training one model, and distilling one into a lookup network."""

import logging
from dataclasses import replace
from typing import Any, ClassVar

from fourmc.data.partition import Partition
from fourmc.errors import UserError
from fourmc.evaluation.assessment import Assessment, assess
from fourmc.models.predictor import Predictor
from fourmc.parallel import INLINE, Workers
from fourmc.tracking import registry, results, tags
from fourmc.tracking.models import keep_partition, load_model, load_partition
from fourmc.tracking.store import Run, Store
from fourmc.training.architecture import DivergedError, Epoch
from fourmc.training.recipe import Recipe
from fourmc.training.trainer import Teacher, train_model
from fourmc.workflows.jobs import PoolingJob, Result, finished_result, job_key, keep_result
from fourmc.workflows.loading import locate

_log = logging.getLogger(__name__)


class TrainJob(PoolingJob, Recipe):
    kind: ClassVar[str] = "train"

    test: bool = True  # Off for runs that are made to choose between settings.

    def identity(self) -> dict[str, Any]:
        return super().identity() | self.resolved().model_dump(mode="json")

    def run(self, store: Store, workers: Workers = INLINE) -> Result:
        partition, recipe = self.partition(store), self.resolved()
        with self.tracked(store, self.label) as run:
            return fit_and_log(run, recipe, partition, self.test, workers=workers)


def distil(store: Store, teacher: str, settings: dict[str, Any], seed: int, test: bool = True) -> Result:
    """The student has its teacher's partition, so neither was fitted on what the other is judged on."""
    model_id = locate(teacher).model_id
    if model_id is None:
        raise UserError(f"{teacher} is not a model of this workspace, so its training windows are unknown. Train one.")
    uri, recipe = f"models:/{model_id}", Recipe(arch="lookup", settings=settings, seed=seed).resolved()
    partition = load_partition(store, registry.candidate_of(store, model_id).partition)
    origin = partition.origin
    labels = {tags.SPECIES: origin.species, tags.JOB: job_key("distil", uri, recipe.model_dump(), test)}
    if done := finished_result(store, labels[tags.JOB]):
        return done
    with store.start("distil", f"lookup on {origin.dataset}", origin.species, labels) as run:
        run.log({"teacher": uri})
        return fit_and_log(run, recipe, partition, test, Teacher(uri, load_model(store, model_id).scorer.logits))


def fit_and_log(
    run: Run,
    recipe: Recipe,
    partition: Partition,
    test: bool,
    teacher: Teacher | None = None,
    workers: Workers = INLINE,
) -> Result:
    def on_epoch(epoch: Epoch) -> None:
        results.log_epochs(run, [epoch])
        _log.debug("epoch %d: loss %.4f, validation score %.4f", epoch.number, epoch.loss, epoch.validation_score)

    origin = partition.origin
    _log.info("Fitting %s on %s windows of %s", recipe.arch, f"{len(partition.train):,}", origin.dataset)
    results.log_recipe(run, recipe, results.data_params(origin))
    keep_partition(run.store, partition)
    try:
        trained = train_model(recipe, partition, on_epoch, teacher, workers)
    except DivergedError as error:
        raise UserError(f"Training diverged: {error}. Lower the learning_rate.") from None
    assessment = assess_on_test(run, trained.predictor, partition) if test else None
    if assessment:
        trained = replace(trained, predictor=trained.predictor.with_metrics({"test": assessment.metrics}))
    model_id = results.log_trained(run, trained, origin)
    result = Result(
        run_id=run.id,
        dataset=origin.dataset,
        arch=recipe.arch,
        model=f"models:/{model_id}",
        figures=trained.predictor.card.metrics,
        assessment=assessment,
        details={"windows_per_second": trained.windows_per_second, "fit_seconds": trained.fit_seconds},
    )
    return keep_result(run, result)


def assess_on_test(run: Run, predictor: Predictor, partition: Partition) -> Assessment:
    origin = partition.origin
    assessment = assess(predictor, partition.test, origin.test_label, partition.train, origin.test_megabases)
    results.log_assessment(run, assessment)
    return assessment
