"""From a config and a partition to a calibrated predictor with its metrics."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from fourmc import __version__, progress
from fourmc.data.partition import Partition
from fourmc.data.splits import held_out_groups
from fourmc.evaluation.crossval import CrossValidation, Fold, FoldScores, describe_folds, make_folds, summarise_folds
from fourmc.evaluation.held_out import OutOfFold, held_out_score
from fourmc.evaluation.metrics import Scores, measure, ranking_metric
from fourmc.evaluation.speed import scoring_rate
from fourmc.evaluation.thresholds import fit_calibration, reported_cutoff
from fourmc.models.card import ModelCard
from fourmc.models.ensemble import averaged
from fourmc.models.predictor import Predictor, calibrated
from fourmc.models.scorer import Scorer
from fourmc.options import FitConfig
from fourmc.parallel import INLINE, Workers
from fourmc.training.architecture import Epoch, FitJob, require_finite
from fourmc.training.background import fit_cutoffs
from fourmc.training.folds import FoldFit, fit_fold
from fourmc.training.members import Fit, fit_model, stops_early, with_stopping_windows


@dataclass(frozen=True)
class FitPlan:
    """A fit with every setting spelt out."""

    config: FitConfig
    partition: Partition  # With the lineage, and what the starting network has seen.
    weights: list[np.ndarray] | None = None  # To start from.


@dataclass(frozen=True)
class Trained:
    predictor: Predictor
    validation_scores: Scores  # One for each validation window that may score it.
    out_of_fold: OutOfFold | None
    cv: CrossValidation | None
    validation_score: float  # AUC, or average precision where positives are rare.
    score: float  # The same over all its held-out windows. Everything ranks by this.
    windows_per_second: float
    fit_seconds: float
    device: str


def train_model(
    config: FitConfig,
    partition: Partition,
    on_epoch: Callable[[Epoch], None] = lambda _: None,
    teacher: Scorer | None = None,
    workers: Workers = INLINE,
    initial_weights: Sequence[np.ndarray] | None = None,
) -> Trained:
    """With folds, the model is the average of its fold models. The test part is never read."""
    split, seed = partition.info.split, config.training.seed
    if folds := make_folds(config.folds, partition.train, split, seed):
        fit = partial(_fit_numbered_fold, config, without_test(partition), initial_weights)
        fits = list(progress.track(workers.for_tasks(len(folds)).map(fit, enumerate(folds)), "Folds", len(folds)))
        for epoch in fits[0].fit.epochs:
            on_epoch(epoch)
        return from_folds(config, partition, fits)
    start = time.perf_counter()
    job = FitJob(partition.train, partition.fair.validation, seed, split, teacher=teacher, on_epoch=on_epoch)
    job = replace(job, initial_weights=initial_weights)
    # A random split follows the papers, which stop on the validation part. Its models never compete.
    if stops_early(config) and split != "random":
        job = with_stopping_windows(job)
    whole = fit_model(config, job, partition.pooled, workers)
    return finish_model(config, partition, whole, None, time.perf_counter() - start)


def from_folds(config: FitConfig, partition: Partition, fits: Sequence[FoldFit]) -> Trained:
    average = replace(fits[0].fit, scorer=averaged([each.fit.scorer for each in fits]))
    out_of_fold = OutOfFold.join([each.rows for each in fits], [each.logits for each in fits])
    return finish_model(config, partition, average, out_of_fold, sum(each.seconds for each in fits))


def without_test(partition: Partition) -> Partition:
    """What a worker is sent."""
    return replace(partition, test=partition.test[:0])


def finish_model(
    config: FitConfig, partition: Partition, fit: Fit, out_of_fold: OutOfFold | None, seconds: float
) -> Trained:
    """Calibrate a scorer, set its cut-offs, and measure it on what was held out."""
    fair = partition.fair
    validation = fair.validation
    card, scores = _card(config, fair, fit.scorer)
    held_out, cv = [(validation, scores)], None
    if out_of_fold:
        cv = _cross_validation(config, partition, card, out_of_fold)
        card = card.model_copy(update={"metrics": card.metrics | {"cv": cv.mean}})
        rows, logits = out_of_fold.by_row()
        held_out.append((partition.train[rows], logits))
    predictor = Predictor(fit.scorer, card)
    return Trained(
        predictor,
        validation_scores=scores,
        out_of_fold=out_of_fold,
        cv=cv,
        validation_score=getattr(card.metrics["validation"], ranking_metric(validation)),
        score=held_out_score(held_out),
        windows_per_second=scoring_rate(predictor),
        fit_seconds=seconds,
        device=fit.device,
    )


def _fit_numbered_fold(
    config: FitConfig, partition: Partition, initial_weights: Sequence[np.ndarray] | None, numbered: tuple[int, Fold]
) -> FoldFit:
    """The first fold gives the learning curves."""
    number, fold = numbered
    return fit_fold(config, partition, fold, (lambda _: None) if number == 0 else None, initial_weights)


def _card(config: FitConfig, partition: Partition, scorer: Scorer) -> tuple[ModelCard, Scores]:
    """With the scores of the validation windows."""
    info, validation = partition.info, partition.validation
    logits = require_finite(scorer.logits(validation.windows))
    calibration = fit_calibration(validation.labels, logits)
    scores = calibrated(logits, calibration)
    cutoffs = fit_cutoffs(
        partition, scores, lambda windows: calibrated(require_finite(scorer.logits(windows)), calibration)
    )
    groups = held_out_groups(validation, info.split)
    metrics = measure(validation.labels, scores, reported_cutoff(cutoffs.stringencies), info.split_label, groups)
    training = asdict(config.training)
    card = ModelCard(
        species=info.species,
        arch=config.model.arch,
        settings=dict(config.model.settings),
        seed=training.pop("seed"),
        recipe=training | asdict(config.folds),
        datasets=info.datasets,
        credit=info.credit,
        split=info.split_label,
        fourmc_version=__version__,
        calibration=calibration,
        stringencies=cutoffs.stringencies,
        default_stringency=cutoffs.default,
        metrics={"validation": metrics},
        mark=info.mark,
        background=cutoffs.background,
        genome_recall=cutoffs.genome_recall,
        lineage=tuple(info.lineage),
        pretrained=info.pretrained,
    )
    return card, scores


def _cross_validation(
    config: FitConfig, partition: Partition, card: ModelCard, out_of_fold: OutOfFold
) -> CrossValidation:
    labels = partition.train.labels[out_of_fold.rows]
    scores = calibrated(out_of_fold.logits, card.calibration)
    cutoff = reported_cutoff(card.stringencies)
    in_folds = (out_of_fold.folds == number for number in np.unique(out_of_fold.folds))
    folds = [FoldScores(labels[rows], scores[rows], cutoff) for rows in in_folds]
    label = f"{partition.info.split_label}, {describe_folds(config.folds)}"
    if not partition.info.lineage:
        return summarise_folds(folds, partition.train, label)
    scored = partition.train[np.unique(out_of_fold.rows)]
    return summarise_folds(folds, scored, f"{label}, only windows that the starting network has not seen")
