"""A model on held-out windows: its figures, its curves, and the motif-only baseline beside them."""

import numpy as np

from fourmc.data.dataset import Examples, Labels
from fourmc.data.motifs import Motif, find_motifs, motif_scores
from fourmc.evaluation.metrics import Scores, false_calls_at_recall, measure
from fourmc.evaluation.thresholds import reported_cutoff
from fourmc.models.card import Metrics, Record
from fourmc.models.predictor import Predictor

RECALLS = (0.8, 0.85, 0.9)
_CURVE_POINTS = 100
_RELIABILITY_EDGES = np.linspace(0, 1, 11)


class Curves(Record):
    """The first three are read together, one entry per cut-off; so are the last three, one per band of scores."""

    recall: list[float]
    precision: list[float]
    false_positive_rate: list[float]
    mean_score: list[float]
    share_positive: list[float]
    windows: list[int]


class Assessment(Record):
    metrics: Metrics
    curves: Curves
    motifs: list[Motif]
    motif_baseline: Metrics | None
    false_calls_per_megabase: dict[float, float]  # By recall. Known only for a methylome.


def assess(
    predictor: Predictor, held_out: Examples, split: str, training: Examples, megabases: float | None = None
) -> Assessment:
    """The motifs come from `training`. A site counts as called by them if most sites of its motif were."""
    labels, scores, motifs = held_out.labels, predictor.score(held_out.windows), find_motifs(training)
    return Assessment(
        metrics=measure(labels, scores, reported_cutoff(predictor.card.stringencies), split),
        curves=curves(labels, scores),
        motifs=motifs,
        motif_baseline=measure(labels, motif_scores(motifs, held_out.windows), 0.5, split) if motifs else None,
        false_calls_per_megabase=(
            {recall: false_calls_at_recall(labels, scores, recall) / megabases for recall in RECALLS}
            if megabases
            else {}
        ),
    )


def curves(labels: Labels, scores: Scores) -> Curves:
    positives, negatives = np.sort(scores[labels]), np.sort(scores[~labels])
    cutoffs = np.quantile(positives, np.linspace(1, 0, _CURVE_POINTS + 1), method="lower")
    true, false = (len(side) - np.searchsorted(side, cutoffs) for side in (positives, negatives))
    counts, summed_scores, summed_labels = (
        np.histogram(scores, _RELIABILITY_EDGES, weights=weights)[0] for weights in (None, scores, labels.astype(float))
    )
    filled = counts > 0
    return Curves(
        recall=(true / len(positives)).tolist(),
        precision=(true / (true + false)).tolist(),
        false_positive_rate=(false / len(negatives)).tolist(),
        mean_score=(summed_scores[filled] / counts[filled]).tolist(),
        share_positive=(summed_labels[filled] / counts[filled]).tolist(),
        windows=counts[filled].tolist(),
    )
