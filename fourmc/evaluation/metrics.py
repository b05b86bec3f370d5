"""The metrics, each with a bootstrap interval."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from fourmc.data.dataset import RARE_SHARE, Examples, Labels, Rows
from fourmc.models.card import METRICS, Metrics

Scores = NDArray[np.floating]
Weights = NDArray[np.integer | np.floating]
RankingMetric = Literal["auc", "ap"]
# Genome recall is the share of sites that are found while calling 1% of the negatives, which are a genome's.
PairedMetric = Literal[RankingMetric, "genome recall"]
_GENOME_SHARE_CALLED = 0.01

_RESAMPLES = 200
_PERCENTILES = (2.5, 97.5)


def ranking_metric(examples: Examples) -> RankingMetric:
    return metric_for(examples.positives, len(examples))


def metric_for(positives: int, windows: int) -> RankingMetric:
    return "ap" if positives < RARE_SHARE * windows else "auc"


def ranking_score(examples: Examples, scores: Scores, metric: RankingMetric | None = None) -> float:
    """AUC, or average precision where positives are rare."""
    return Ranking(examples.labels, scores).metric(metric or ranking_metric(examples))


def chance_score(examples: Examples) -> float:
    """The `ranking_score` of a model that knows nothing."""
    return examples.positives / len(examples) if examples.positives_are_rare else 0.5


def log_loss(labels: Labels, logits: Scores) -> float:
    return float(np.logaddexp(0, np.where(labels, -logits, logits)).mean())


def measure(labels: Labels, scores: Scores, threshold: float, split: str, groups: Rows | None = None) -> Metrics:
    """A window is called at `threshold` or above. Intervals resample `groups`, or windows where there are none."""
    ranking = Ranking(labels, scores, threshold)
    resampled = [ranking.metrics(weights) for weights in resamples(labels, groups)]
    return Metrics(
        **ranking.metrics(),
        intervals={name: interval(np.array([each[name] for each in resampled])) for name in METRICS},
        threshold=threshold,
        windows=len(labels),
        positives=int(labels.sum()),
        split=split,
    )


def false_calls_at_recall(labels: Labels, scores: Scores, recall: float) -> int:
    """The negatives that are called at the highest cut-off that reaches `recall`."""
    descending = np.sort(scores[labels])[::-1]
    needed = int(np.ceil(round(recall * len(descending), 9)))
    return int((scores[~labels] >= descending[needed - 1]).sum())


def resamples(labels: Labels, groups: Rows | None = None) -> Iterator[Weights]:
    """How often each window is drawn, in each bootstrap resample of whole groups.

    Groups with a positive are drawn apart from the others, so that every resample has both classes.
    """
    groups = np.arange(len(labels)) if groups is None else groups
    has_positive = np.bincount(groups, labels) > 0
    has_window = np.bincount(groups) > 0
    strata = np.flatnonzero(has_positive), np.flatnonzero(has_window & ~has_positive)
    random = np.random.default_rng(0)
    for _ in range(_RESAMPLES):
        drawn = np.concatenate([random.choice(stratum, len(stratum)) for stratum in strata])
        yield np.bincount(drawn, minlength=len(has_window))[groups]


def interval(values: NDArray[np.floating]) -> tuple[float, float]:
    """The middle 95% of bootstrap values."""
    low, high = np.percentile(values, _PERCENTILES)
    return float(low), float(high)


class Ranking:
    """Windows sorted into cells of descending score: one for each score that a positive has, and one for each gap.

    Every metric depends only on the cells' counts, so a bootstrap needs no further sorting. The tests check the
    metrics against scikit-learn's.
    """

    def __init__(self, labels: Labels, scores: Scores, threshold: float = 0) -> None:
        descending = -scores.astype(np.float64)
        edges = np.unique(np.append(descending[labels], -threshold))
        self._size = 2 * len(edges) + 1
        self._called_cells = 2 * int(np.searchsorted(edges, -threshold)) + 2
        cells = np.searchsorted(edges, descending, "left") + np.searchsorted(edges, descending, "right")
        self._cells = cells + self._size * labels

    def metric(self, name: PairedMetric, weights: Weights | None = None) -> float:
        formula = {"auc": _auc, "ap": _average_precision, "genome recall": _genome_recall}[name]
        return formula(*self._counts(weights))

    def metrics(self, weights: Weights | None = None) -> dict[str, float]:
        """All of them, with each window counted `weights` times."""
        negatives, positives = self._counts(weights)
        fp, tp = negatives[: self._called_cells].sum(), positives[: self._called_cells].sum()
        tn, fn = negatives.sum() - fp, positives.sum() - tp
        return {
            "auc": _auc(negatives, positives),
            "ap": _average_precision(negatives, positives),
            "acc": _ratio(tp + tn, tp + tn + fp + fn),
            "mcc": _ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
            "f1": _ratio(2 * tp, 2 * tp + fp + fn),
            "precision": _ratio(tp, tp + fp),
            "recall": _ratio(tp, tp + fn),
            "specificity": _ratio(tn, tn + fp),
        }

    def _counts(self, weights: Weights | None) -> Scores:
        """Shape (2, cells): negatives, then positives."""
        return np.bincount(self._cells, weights, 2 * self._size).reshape(2, -1).astype(np.float64, copy=False)


def _auc(negatives: Scores, positives: Scores) -> float:
    positives_ahead = positives.cumsum() - positives / 2
    return _ratio((negatives * positives_ahead).sum(), positives.sum() * negatives.sum())


def _average_precision(negatives: Scores, positives: Scores) -> float:
    true_calls = positives.cumsum()
    precision = true_calls / np.maximum(true_calls + negatives.cumsum(), 1)
    return _ratio((positives * precision).sum(), positives.sum())


def _genome_recall(negatives: Scores, positives: Scores) -> float:
    is_called = negatives.cumsum() <= _GENOME_SHARE_CALLED * negatives.sum()
    return _ratio(positives[is_called].sum(), positives.sum())


def _ratio(part: float | np.floating, whole: float | np.floating) -> float:
    """Zero where there is nothing to divide by."""
    return float(part / whole) if whole else 0.0
