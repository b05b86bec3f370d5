"""A model's scores on windows that it was not fitted on, and the one meaning of "best" that follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fourmc.data.dataset import Examples, Rows
from fourmc.evaluation.metrics import RankingMetric, Scores, ranking_metric, ranking_score
from fourmc.models.scorer import Logits


@dataclass(frozen=True)
class OutOfFold:
    """Scores of training windows, each from a model that did not see it. With repeats, a row occurs several times."""

    rows: Rows
    folds: Rows  # From 1.
    logits: Logits

    @classmethod
    def join(cls, rows: Sequence[Rows], logits: Sequence[Logits]) -> OutOfFold:
        """From each fold's held-out rows and their logits."""
        folds = np.repeat(np.arange(1, len(rows) + 1), [len(each) for each in rows])
        return cls(np.concatenate(rows), folds, np.concatenate(logits))

    def among(self, rows: Rows) -> OutOfFold:
        kept = np.isin(self.rows, rows)
        return OutOfFold(self.rows[kept], self.folds[kept], self.logits[kept])

    def by_row(self) -> tuple[Rows, Logits]:
        """The rows that were held out, in order, and the mean logit of each."""
        counts = np.bincount(self.rows)
        rows = np.flatnonzero(counts)
        means = np.bincount(self.rows, self.logits)[rows] / counts[rows]
        return rows, means.astype(np.float32)


def held_out_score(parts: Sequence[tuple[Examples, Scores]], metric: RankingMetric | None = None) -> float:
    """The score by which searches, the report and promotion rank: the parts' metrics, weighted by their windows.

    The parts are measured apart, since scores of single fold models and of their average are not on one scale.
    """
    metric = metric or ranking_metric(parts[0][0])
    values = [ranking_score(examples, scores, metric) for examples, scores in parts]
    return float(np.average(values, weights=[len(examples) for examples, _ in parts]))
