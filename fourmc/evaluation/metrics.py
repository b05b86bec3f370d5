"""The figures of merit, each with a bootstrap interval."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from fourmc.data.dataset import Examples, Labels
from fourmc.models.card import METRICS, Metrics

Scores = NDArray[np.floating]
RankingMetric = Literal["auc", "ap"]

_RESAMPLES = 200
_PERCENTILES = (2.5, 97.5)


def ranking_metric(examples: Examples) -> RankingMetric:
    return "ap" if examples.positives_are_rare else "auc"


def ranking_score(examples: Examples, scores: Scores, metric: RankingMetric | None = None) -> float:
    """The one figure by which models are ranked."""
    ranking = _Ranking(examples.labels, scores, 0)
    return float(ranking.figures(ranking.counts())[metric or ranking_metric(examples)])


def log_loss(labels: Labels, logits: Scores) -> float:
    return float(np.logaddexp(0, np.where(labels, -logits, logits)).mean())


def measure(labels: Labels, scores: Scores, threshold: float, split: str) -> Metrics:
    """A window is called at `threshold` or above. Intervals come from resampling windows within each class."""
    ranking = _Ranking(labels, scores, threshold)
    counts = ranking.counts()
    # Windows in one cell are interchangeable, so drawing counts of cells equals drawing windows, at far less cost.
    random = np.random.default_rng(0)
    drawn = np.stack([random.multinomial(cells.sum(), cells / cells.sum(), _RESAMPLES) for cells in counts])
    resampled = ranking.figures(drawn)
    return Metrics(
        **{name: float(value) for name, value in ranking.figures(counts).items()},
        intervals={name: _interval(resampled[name]) for name in METRICS},
        threshold=threshold,
        windows=len(labels),
        positives=int(labels.sum()),
        split=split,
    )


def paired_interval(labels: Labels, scores: Scores, others: Scores, metric: RankingMetric) -> tuple[float, float]:
    """The 95% interval of one model's lead over another, with both scored on the same resamples."""
    ours, theirs = _Ranking(labels, scores, 0), _Ranking(labels, others, 0)
    leads = [
        ours.figures(ours.counts(rows))[metric] - theirs.figures(theirs.counts(rows))[metric]
        for rows in _resamples(labels)
    ]
    return _interval(np.array(leads))


def false_calls_at_recall(labels: Labels, scores: Scores, recall: float) -> int:
    """The negatives that are called at the highest cut-off that reaches `recall`."""
    cutoff = np.quantile(scores[labels], 1 - recall, method="lower")
    return int((scores[~labels] >= cutoff).sum())


def _resamples(labels: Labels) -> Iterator[NDArray[np.intp]]:
    random = np.random.default_rng(0)
    classes = np.flatnonzero(labels), np.flatnonzero(~labels)
    for _ in range(_RESAMPLES):
        yield np.concatenate([random.choice(rows, len(rows)) for rows in classes])


def _interval(values: NDArray[np.floating]) -> tuple[float, float]:
    low, high = np.percentile(values, _PERCENTILES)
    return float(low), float(high)


class _Ranking:
    """Windows sorted into cells of descending score: one for each score that a positive has, and one for each gap.

    Every figure depends only on the cells' counts, so a bootstrap needs no further sorting. The tests check the
    figures against scikit-learn's.
    """

    def __init__(self, labels: Labels, scores: Scores, threshold: float) -> None:
        descending = -scores.astype(np.float64)
        edges = np.unique(np.append(descending[labels], -threshold))
        self._size = 2 * len(edges) + 1
        self._called_cells = 2 * int(np.searchsorted(edges, -threshold)) + 2
        cells = np.searchsorted(edges, descending, "left") + np.searchsorted(edges, descending, "right")
        self._cells = cells + self._size * labels

    def counts(self, rows: NDArray[np.intp] | slice = slice(None)) -> NDArray[np.int64]:
        """Shape (2, cells): negatives, then positives."""
        return np.bincount(self._cells[rows], minlength=2 * self._size).reshape(2, -1)

    def figures(self, counts: NDArray[np.int64]) -> dict[str, NDArray[np.float64]]:
        """Each metric from counts of shape (2, ..., cells)."""
        false_calls, true_calls = counts.cumsum(axis=-1, dtype=np.float64)
        negatives, positives = false_calls[..., -1], true_calls[..., -1]
        fp, tp = false_calls[..., self._called_cells - 1], true_calls[..., self._called_cells - 1]
        tn, fn = negatives - fp, positives - tp
        return {
            "auc": _ratio((counts[0] * (true_calls - counts[1] / 2)).sum(axis=-1), positives * negatives),
            "ap": _ratio((counts[1] * _ratio(true_calls, true_calls + false_calls)).sum(axis=-1), positives),
            "acc": _ratio(tp + tn, positives + negatives),
            "mcc": _ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * positives * negatives * (tn + fn))),
            "f1": _ratio(2 * tp, tp + fp + positives),
            "precision": _ratio(tp, tp + fp),
            "recall": _ratio(tp, positives),
            "specificity": _ratio(tn, negatives),
        }


def _ratio(part: NDArray[np.float64], whole: NDArray[np.float64]) -> NDArray[np.float64]:
    """Zero where there is nothing to divide by."""
    return part / np.where(whole == 0, 1, whole)
