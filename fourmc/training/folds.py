"""Fitting a model on a fold, and cross-validating over a whole dataset."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fourmc import progress
from fourmc.data.dataset import Examples, Rows
from fourmc.data.partition import Partition, without_overlap
from fourmc.data.splits import describe_split
from fourmc.errors import UserError
from fourmc.evaluation.crossval import CrossValidation, Fold, FoldScores, describe_folds, make_folds, summarise_folds
from fourmc.evaluation.thresholds import fit_calibration, fit_stringencies, reported_cutoff
from fourmc.models.predictor import calibrated
from fourmc.models.scorer import Logits, sigmoid
from fourmc.options import FitConfig, SplitKind
from fourmc.parallel import INLINE, Workers
from fourmc.training.architecture import Epoch, FitJob, require_finite
from fourmc.training.members import Fit, fit_model, resolve, stops_early, with_stopping_windows
from fourmc.training.negatives import thin_negatives

_WATCHED_WINDOWS = 3000

# From a config and a fold's training side to the config that the fold is fitted with.
Tuner = Callable[[FitConfig, Examples], FitConfig]


@dataclass(frozen=True)
class FoldFit:
    fit: Fit
    rows: Rows  # Held out, of the training part.
    logits: Logits
    seconds: float


def fit_fold(
    config: FitConfig,
    partition: Partition,
    fold: Fold,
    on_epoch: Callable[[Epoch], None] | None = None,
    initial_weights: Sequence[np.ndarray] | None = None,
) -> FoldFit:
    """A fold of the training part. With `on_epoch`, a sample of its held-out windows is scored after each epoch."""
    start = time.perf_counter()
    rows = scoring_rows(partition, fold)
    held_out = partition.train[rows]
    job = FitJob(partition.train[fold.fitted], None, config.training.seed, partition.info.split)
    job = replace(job, initial_weights=initial_weights)
    if on_epoch:
        job = replace(job, validation=_watched(held_out, config), on_epoch=on_epoch)
    if stops_early(config):
        job = with_stopping_windows(job)
    fit = fit_model(config, job, without_overlap(partition.pooled, held_out.windows))
    logits = require_finite(fit.scorer.logits(held_out.windows))
    return FoldFit(fit, rows, logits, time.perf_counter() - start)


def scoring_rows(partition: Partition, fold: Fold) -> Rows:
    """The fold's held-out rows, less those that the model's starting network has seen."""
    if not partition.info.lineage:
        return fold.held_out
    rows = fold.held_out[~partition.inherited.overlaps(partition.train.windows[fold.held_out])]
    if len(rows) < len(fold.held_out) and not partition.train[rows].can_score:
        raise UserError(
            f"{partition.info.lineage[-1]} has seen nearly all the training windows of {partition.info.dataset}, so "
            "they cannot score a model that starts from it. Leave out --folds."
        )
    return rows


def cross_validate(
    config: FitConfig,
    examples: Examples,
    split: SplitKind,
    pooled: Examples,
    workers: Workers = INLINE,
    tuner: Tuner | None = None,
    always_fitted: Examples | None = None,
) -> CrossValidation:
    """Over all of `examples`, as papers report it. `always_fitted` joins every training side, and is never scored."""
    folds = make_folds(config.folds, examples, split, config.training.seed)
    if not folds:
        raise UserError("Cross-validation needs 2 or more folds or repeats.")

    def sides(fold: Fold) -> tuple[Examples, Examples]:
        training = examples[fold.fitted]
        return Examples.join([always_fitted, training]) if always_fitted else training, examples[fold.held_out]

    score_fold = partial(_score_fold, config, split, pooled, tuner)
    coming = workers.for_tasks(len(folds)).map(score_fold, map(sides, folds))
    scored = list(progress.track(coming, "Cross-validating", len(folds)))
    every = Examples.join([always_fitted, examples]) if always_fitted else examples
    summary = summarise_folds(scored, every, f"{describe_split(examples, split)}, {describe_folds(config.folds)}")
    return replace(summary, held_out=[(fold.held_out, each) for fold, each in zip(folds, scored, strict=True)])


def _score_fold(
    config: FitConfig, split: SplitKind, pooled: Examples, tuner: Tuner | None, sides: tuple[Examples, Examples]
) -> FoldScores:
    training, held_out = sides
    pooled = without_overlap(pooled, held_out.windows)
    if tuner:
        config = tuner(config, training)
    # Each fold's model stands alone here, so it gets the budget of a whole fit.
    config = resolve(FitConfig(config.model, config.training), training, pooled)
    job = FitJob(training, None, config.training.seed, split)
    if stops_early(config) or training.positives_are_rare:
        job = with_stopping_windows(job)
    scorer = fit_model(config, job, pooled).scorer
    logits = require_finite(scorer.logits(held_out.windows))
    if job.validation is None:
        return FoldScores(held_out.labels, sigmoid(logits), 0.5)
    own_logits = require_finite(scorer.logits(job.validation.windows))
    calibration = fit_calibration(job.validation.labels, own_logits)
    stringencies, _ = fit_stringencies(job.validation, calibrated(own_logits, calibration))
    return FoldScores(held_out.labels, calibrated(logits, calibration), reported_cutoff(stringencies))


def _watched(held_out: Examples, config: FitConfig) -> Examples:
    thinned = thin_negatives(held_out, config.training.negatives_per_positive, 0, seed=0)
    return thinned[np.random.default_rng(0).permutation(len(thinned))[:_WATCHED_WINDOWS]]
