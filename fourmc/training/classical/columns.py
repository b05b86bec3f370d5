"""Preparing a classifier's input: scaling, and Deep4mC's two-step feature selection."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn.svm import SVC

from fourmc import progress
from fourmc.data.dataset import Examples, Labels
from fourmc.data.splits import k_folds
from fourmc.evaluation.metrics import ranking_score
from fourmc.features.encodings import Features, encode_windows
from fourmc.models.tabular import Columns
from fourmc.options import SplitKind

DROPPED_PER_ROUND = 10
# Every round fits SVMs on a full kernel matrix, so the curve of a larger dataset is drawn from a sample.
_LARGEST_CURVE = 4000


@dataclass(frozen=True)
class Selection:
    ranking: NDArray[np.intp]  # All columns, the most associated with the label first.
    curve: dict[int, float]  # The cross-validated AUC by the number of columns kept.

    @property
    def chosen(self) -> NDArray[np.intp]:
        return self.ranking[: max(self.curve, key=self.curve.__getitem__)]


def fit_columns(examples: Examples, encoding: str, chosen: NDArray[np.intp] | None = None) -> Columns:
    features = encode_windows(examples.windows, encoding)
    chosen = np.arange(features.shape[1]) if chosen is None else chosen
    centre = features.mean(axis=0, dtype=np.float64)[chosen].astype(np.float32)
    # Columns are scaled by their range. Scaled by their spread, the rarest k-mers would weigh the most.
    scale = np.ptp(features, axis=0)[chosen]
    return Columns(encoding, chosen, centre, np.where(scale > 0, scale, np.float32(1)))


def select_columns(examples: Examples, encoding: str, folds: int, split: SplitKind, seed: int) -> Selection:
    """Rank the columns by a test, then drop the weakest ten at a time and score an SVM on the rest."""
    features = fit_columns(examples, encoding).of(examples.windows)
    ranking = np.argsort(_log_p_values(features, examples.labels), kind="stable")
    sample = np.sort(np.random.default_rng(seed).permutation(len(examples))[:_LARGEST_CURVE])
    examples, features = examples[sample], features[sample][:, ranking].astype(np.float64)
    splits = list(k_folds(examples, folds, split, seed))
    # Inner products add over columns. So the rounds run from the smallest subset up, and each adds its ten.
    products, curve, previous = np.zeros((len(examples),) * 2), {}, 0
    for count in progress.track(range(len(ranking), 0, -DROPPED_PER_ROUND)[::-1], "Selecting columns"):
        products += features[:, previous:count] @ features[:, previous:count].T
        squares, previous = products.diagonal(), count
        kernel = np.exp((2 * products - squares - squares[:, None]) / (squares.mean() or 1))
        aucs = []
        for fitted, held_out in splits:
            rows = kernel.take(fitted, axis=1)
            svm = SVC(kernel="precomputed").fit(rows[fitted], examples.labels[fitted])
            aucs.append(ranking_score(examples[held_out], rows[held_out][:, svm.support_] @ svm.dual_coef_[0], "auc"))
        curve[count] = float(np.mean(aucs))
    return Selection(ranking, curve)


def _log_p_values(features: Features, labels: Labels) -> NDArray[np.float64]:
    """Chi-square for columns with two values, and Student's t for the others. Both follow from the correlation."""
    centred = labels - labels.mean()
    spreads = features.std(axis=0, dtype=np.float64) * centred.std()
    squared = np.minimum((centred @ features / len(labels) / np.where(spreads > 0, spreads, np.inf)) ** 2, 1 - 1e-9)
    categorical = ((features == features.min(axis=0)) | (features == features.max(axis=0))).all(axis=0)
    freedom = len(labels) - 2
    # As normal deviates, because the strongest columns' p-values underflow. Wallace's formula converts t.
    t_deviate = np.sqrt(-freedom * np.log1p(-squared)) * (8 * freedom + 1) / (8 * freedom + 3)
    return stats.norm.logsf(np.where(categorical, np.sqrt(len(labels) * squared), t_deviate))
