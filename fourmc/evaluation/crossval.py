"""Making folds, and summing up their metrics."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from fourmc.data.dataset import Examples, Labels, Rows
from fourmc.data.splits import hold_out, k_folds
from fourmc.evaluation.metrics import Ranking, Scores
from fourmc.models.card import METRICS, Metrics
from fourmc.options import FoldConfig, SplitKind

_REPEATED_SPLIT_SHARE = 0.2


@dataclass(frozen=True)
class Fold:
    fitted: Rows
    held_out: Rows


@dataclass(frozen=True)
class FoldScores:
    """A fold's held-out labels, their scores, and the cut-off at which they are called."""

    labels: Labels
    scores: Scores
    threshold: float


@dataclass(frozen=True)
class CrossValidation:
    folds: list[dict[str, float]]  # Each fold's metrics.
    mean: Metrics
    spread: dict[str, float]  # The standard deviation between folds.
    held_out: Sequence[tuple[Rows, FoldScores]] = ()  # Of each fold, where no model is kept to give them again.


def make_folds(config: FoldConfig, examples: Examples, kind: SplitKind, seed: int) -> list[Fold]:
    """With repeats and no folds, each repeat is a new 80/20 split. With neither, there are none."""
    seed = seed if config.fold_seed is None else config.fold_seed
    seeds = range(seed, seed + config.repeats)
    if config.folds:
        repeats = (k_folds(examples, config.folds, kind, each) for each in seeds)
        return [Fold(*rows) for repeat in repeats for rows in itertools.islice(repeat, config.fold_limit)]
    if config.repeats > 1:
        return [Fold(*hold_out(examples, _REPEATED_SPLIT_SHARE, kind, each)) for each in seeds]
    return []


def describe_folds(config: FoldConfig) -> str:
    if not config.folds:
        return f"{config.repeats} 80/20 splits"
    text = f"{config.folds}-fold CV"
    if config.fold_limit and config.fold_limit < config.folds:
        text = f"{config.fold_limit} folds of {text}"
    return f"{text} x {config.repeats}" if config.repeats > 1 else text


def held_out_share(folds: int) -> float:
    return 1 / folds if folds else _REPEATED_SPLIT_SHARE


def corrected_error(folds: int, held_out: float) -> float:
    """The standard error of the folds' mean, per standard deviation between them. `held_out` is a fold's share."""
    return float(np.sqrt(1 / folds + held_out / (1 - held_out)))


def corrected_margin(values: Scores, held_out: float, windows: int) -> float:
    """Half the 95% interval of the folds' mean, by Nadeau and Bengio's t, which allows for shared training data.

    `held_out` is a fold's mean size, out of `windows`.
    """
    error = values.std(ddof=1) * corrected_error(len(values), held_out / windows)
    return float(scipy.special.stdtrit(len(values) - 1, 0.975) * error)


def summarise_folds(folds: Sequence[FoldScores], examples: Examples, split: str) -> CrossValidation:
    by_fold = [Ranking(fold.labels, fold.scores, fold.threshold).metrics() for fold in folds]
    sizes = [len(fold.labels) for fold in folds]
    means, spread, intervals = {}, {}, {}
    for name in METRICS:
        values = np.array([metrics[name] for metrics in by_fold])
        margin = corrected_margin(values, float(np.mean(sizes)), len(examples))
        lowest = -1 if name == "mcc" else 0
        means[name] = float(values.mean())
        spread[name] = float(values.std(ddof=1))
        intervals[name] = max(lowest, means[name] - margin), min(1, means[name] + margin)
    mean = Metrics(
        **means,
        intervals=intervals,
        threshold=float(np.mean([fold.threshold for fold in folds])),
        windows=min(len(examples), sum(sizes)),
        positives=min(examples.positives, sum(int(fold.labels.sum()) for fold in folds)),
        split=split,
    )
    return CrossValidation(by_fold, mean, spread)
