"""A model on held-out windows: its metrics, its curves, and the motif-only baseline beside them."""

import numpy as np

from fourmc.data.dataset import Examples, Labels, Rows
from fourmc.data.motifs import Motif, find_motifs, motif_scores
from fourmc.data.partition import Partition
from fourmc.data.splits import held_out_groups, k_folds, split_kind
from fourmc.evaluation.metrics import Scores, false_calls_at_recall, measure
from fourmc.evaluation.neighbour import NeighbourRule, neighbour_rule
from fourmc.evaluation.thresholds import reported_cutoff
from fourmc.models.card import Metrics, Record
from fourmc.models.predictor import Predictor

RECALLS = (0.8, 0.85, 0.9)
_BASELINE_FOLDS = 3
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
    neighbour_rule: NeighbourRule | None = None  # Chosen on the training windows, where they are known.


def assess(
    predictor: Predictor, held_out: Examples, split: str, training: Examples | None, megabases: float | None = None
) -> Assessment:
    card = predictor.card
    groups = held_out_groups(held_out, split_kind(card.split))
    scores, cutoff = predictor.score(held_out.windows), reported_cutoff(card.stringencies)
    return assess_scores(scores, cutoff, held_out, groups, split, training, megabases)


def assess_on_test(predictor: Predictor, partition: Partition) -> Assessment:
    fair = partition.fair
    return assess(predictor, fair.test, fair.info.test_label, fair.train, fair.info.test_megabases)


def assess_scores(
    scores: Scores,
    cutoff: float,
    held_out: Examples,
    groups: Rows,
    split: str,
    training: Examples | None,
    megabases: float | None,
) -> Assessment:
    """The baseline's motifs come from `training`, or without it from other folds of the held-out windows."""
    labels = held_out.labels
    motifs = find_motifs(held_out if training is None else training)
    baseline = None
    if motifs:
        by_motifs = _cross_fitted_baseline(held_out) if training is None else motif_scores(motifs, held_out.windows)
        # A site counts as called if most sites of its motif were.
        baseline = measure(labels, by_motifs, 0.5, split, groups)
    false_calls = {}
    if megabases:
        false_calls = {recall: false_calls_at_recall(labels, scores, recall) / megabases for recall in RECALLS}
    return Assessment(
        metrics=measure(labels, scores, cutoff, split, groups),
        curves=curves(labels, scores),
        motifs=motifs,
        motif_baseline=baseline,
        false_calls_per_megabase=false_calls,
        neighbour_rule=None if training is None else neighbour_rule(training, held_out, split, groups),
    )


def _cross_fitted_baseline(examples: Examples) -> Scores:
    scores = np.zeros(len(examples))
    for fitted, held_out in k_folds(examples, _BASELINE_FOLDS, "overlap-aware", seed=0):
        if motifs := find_motifs(examples[fitted]):
            scores[held_out] = motif_scores(motifs, examples.windows[held_out])
    return scores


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
