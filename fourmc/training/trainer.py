"""From a recipe and a partition to a calibrated predictor with its figures."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from fourmc import __version__
from fourmc.data.catalogue import benchmarks
from fourmc.data.dataset import Examples
from fourmc.data.partition import Partition, without_overlap
from fourmc.data.splits import SplitKind, hold_out
from fourmc.evaluation.contest import scoring_rate
from fourmc.evaluation.crossval import CrossValidation, Folding, cross_validate
from fourmc.evaluation.metrics import Scores, measure, ranking_metric
from fourmc.evaluation.thresholds import fit_calibration, fit_stringencies, reported_cutoff
from fourmc.models.card import Calibration, ModelCard, Stringency
from fourmc.models.predictor import Predictor, calibrated
from fourmc.models.scorer import Logits, sigmoid
from fourmc.parallel import INLINE, Workers
from fourmc.sequence import Windows
from fourmc.training.architecture import Epoch, FitJob, require_finite
from fourmc.training.recipe import Recipe, fit_recipe
from fourmc.training.synthetic import background_windows

_INNER_VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class Teacher:
    name: str
    logits: Callable[[Windows], Logits]


@dataclass(frozen=True)
class Trained:
    predictor: Predictor
    cv: CrossValidation | None
    validation_score: float  # AUC, or average precision where positives are rare.
    score: float  # The same from the folds, where they ran.
    windows_per_second: float
    fit_seconds: float
    export_seconds: float


def train_model(
    recipe: Recipe,
    partition: Partition,
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
    teacher: Teacher | None = None,
    workers: Workers = INLINE,
) -> Trained:
    """Never reads the test part. The folds come last, so that `on_epoch` can end a weak trial before they run."""
    origin, validation, start = partition.origin, partition.validation, time.perf_counter()
    job = FitJob(
        partition.train, validation, recipe.seed, origin.split, (), teacher.logits if teacher else None, on_epoch
    )
    fitted = fit_recipe(recipe, job, partition.pooled)
    fitted_at = time.perf_counter()
    scorer = fitted.export()
    export_seconds = time.perf_counter() - fitted_at
    # A benchmark's negatives are easier than a genome's cytosines: cut-offs set on them pass several times their rate.
    background = [scorer.logits(background_windows(partition.train.windows))] if origin.dataset in benchmarks() else []
    calibration, stringencies, default, scores = _calibrate(validation, scorer.logits(validation.windows), *background)
    metrics = {"validation": measure(validation.labels, scores, reported_cutoff(stringencies), origin.split_label)}
    cv = None
    if recipe.cross_validates:
        cv = cross_validate_recipe(recipe, partition.development, partition.pooled, origin.split, workers)
        metrics["cv"] = cv.mean
    card = ModelCard(
        species=origin.species,
        arch=recipe.arch,
        settings=recipe.settings,
        recipe=recipe.model_dump(exclude={"arch", "settings", "seed", *Folding.model_fields}),
        datasets=origin.datasets,
        credit=origin.credit,
        split=origin.split_label,
        seed=recipe.seed,
        fourmc_version=__version__,
        calibration=calibration,
        stringencies=stringencies,
        default_stringency=default,
        metrics=metrics,
        teacher=teacher.name if teacher else None,
        mark=origin.mark,
    )
    predictor, metric = Predictor(scorer, card), ranking_metric(validation)
    return Trained(
        predictor,
        cv,
        validation_score=getattr(metrics["validation"], metric),
        score=getattr(metrics["cv" if cv else "validation"], metric),
        windows_per_second=scoring_rate(predictor, validation.windows),
        fit_seconds=time.perf_counter() - start - export_seconds,
        export_seconds=export_seconds,
    )


def cross_validate_recipe(
    recipe: Recipe, examples: Examples, pooled: Examples, split: SplitKind, workers: Workers = INLINE
) -> CrossValidation:
    def fit_and_score(training: Examples, held_out: Windows) -> tuple[Scores, float]:
        job, extra = FitJob(training, None, recipe.seed, split), without_overlap(pooled, held_out)
        if recipe.architecture().needs_validation or training.positives_are_rare:
            train, validation = (training[rows] for rows in hold_out(training, _INNER_VALIDATION_SHARE, split, 0))
            fitted = fit_recipe(recipe, replace(job, train=train, validation=validation), extra)
            calibration, stringencies, _, _ = _calibrate(validation, fitted.logits(validation.windows))
            return calibrated(fitted.logits(held_out), calibration), reported_cutoff(stringencies)
        return sigmoid(require_finite(fit_recipe(recipe, job, extra).logits(held_out))), 0.5

    return cross_validate(fit_and_score, examples, recipe, split, recipe.seed, workers)


def _calibrate(
    validation: Examples, logits: Logits, *background: Logits
) -> tuple[Calibration, dict[str, Stringency], str, Scores]:
    calibration = fit_calibration(validation.labels, require_finite(logits))
    scores = [calibrated(each, calibration) for each in (logits, *background)]
    return calibration, *fit_stringencies(validation, *scores), scores[0]
