"""Turning log-odds into calibrated scores and named cut-offs, on validation windows."""

from typing import Literal

import numpy as np
import scipy  # It loads a subpackage on first use, which spares most commands half a second.

from fourmc.data.dataset import Examples, Labels
from fourmc.evaluation.metrics import Scores
from fourmc.models.card import Calibration, CallCounts, Stringency
from fourmc.models.scorer import Logits, sigmoid

BALANCED = "balanced"
BEST_F1 = "best-f1"
ONE_PERCENT = "medium"
FALSE_POSITIVE_RATES = {"low": 0.05, ONE_PERCENT: 0.01, "high": 0.001}
_FEWEST_FOR_A_RATIO = 10

SetOn = Literal["negatives", "background", "both"]  # Where a cut-off must keep to its rate.


def fit_calibration(labels: Labels, logits: Logits) -> Calibration:
    """Platt scaling. His softened targets keep the slope finite when the classes separate."""
    positives, negatives = labels.sum(), (~labels).sum()
    targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    spread = float(logits.std()) or 1.0
    inputs = np.stack([logits.astype(np.float64) / spread, np.ones(len(logits))])

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = weights @ inputs
        return (np.logaddexp(0, odds) - targets * odds).sum(), inputs @ (sigmoid(odds) - targets)

    bounds = (1e-3, None), (None, None)
    slope, intercept = scipy.optimize.minimize(loss_and_gradient, [1, 0], jac=True, bounds=bounds).x
    return Calibration(slope=slope / spread, intercept=intercept)


def fit_stringencies(
    validation: Examples, scores: Scores, background: Scores | None = None, set_on: SetOn = "both"
) -> tuple[dict[str, Stringency], str]:
    """The named cut-offs, and the name of the default one.

    `background` holds the scores of a genome's bases, real or simulated. Without it, the validation windows are
    taken to be all the bases of their stretch, as a methylome's are.
    """
    negatives = scores[~validation.labels]
    if background is None:
        samples = measured = [negatives]
    else:
        samples = {"negatives": [negatives], "background": [background], "both": [negatives, background]}[set_on]
        measured = [*samples, background]
    cutoffs = {BALANCED: 0.5}
    for name, rate in FALSE_POSITIVE_RATES.items():
        cutoffs[name] = max(_cutoff_passing(rate, sample) for sample in samples)
    if validation.positives_are_rare:
        cutoffs[BEST_F1] = _best_f1_cutoff(validation.labels, scores)
        # The best F1 of a clean methylome can be stricter than any fixed rate, and `high` must be stricter still.
        tenth = float((samples[0] >= cutoffs[BEST_F1]).mean()) / 10
        cutoffs["high"] = max(cutoffs["high"], cutoffs[BEST_F1], _cutoff_passing(tenth, samples[0]))
    # The default never lets more than 1% of the negatives through, whatever F1 would gain by it.
    default = BEST_F1 if cutoffs.get(BEST_F1, 0) >= cutoffs[ONE_PERCENT] else ONE_PERCENT
    sites, genome = scores[validation.labels], scores if background is None else background
    stringencies = {}
    for name, cutoff in cutoffs.items():
        counts = count_calls(cutoff, sites, genome)
        # The strictest is offered only if it has been seen to find something.
        if counts.found or name != "high":
            ratio, interval = enrichment(counts) or (None, None)
            stringencies[name] = Stringency(
                score=cutoff,
                false_positive_rate=max(_share_passing(cutoff, sample) for sample in measured),
                recall=counts.found / counts.sites,
                share_called=_share_passing(cutoff, genome),
                counts=counts,
                enrichment=ratio,
                enrichment_interval=interval,
            )
    return stringencies, default


def count_calls(cutoff: float, site_scores: Scores, genome_scores: Scores) -> CallCounts:
    found, called = (int((scores >= cutoff).sum()) for scores in (site_scores, genome_scores))
    return CallCounts(found=found, sites=len(site_scores), called=called, bases=len(genome_scores))


def enrichment(counts: CallCounts) -> tuple[float, tuple[float, float]] | None:
    """The share of sites found over the share of bases called, with Katz's 95% interval. None for a handful."""
    if min(counts.found, counts.called) < _FEWEST_FOR_A_RATIO:
        return None
    risk = scipy.stats.contingency.relative_risk(counts.found, counts.sites, counts.called, counts.bases)
    low, high = risk.confidence_interval()
    return float(risk.relative_risk), (float(low), float(high))


def recall_at_one_percent(site_scores: Scores, genome_scores: Scores) -> float:
    """Genome recall: the share of sites found while 1% of a genome's bases, its sites among them, are called.

    Of the scores that tie at the cut-off, as many are called as fill the 1%.
    """
    allowed = FALSE_POSITIVE_RATES[ONE_PERCENT] * len(genome_scores)
    cutoff = np.sort(genome_scores)[-1 - int(allowed)]
    share_of_ties = (allowed - (genome_scores > cutoff).sum()) / (genome_scores == cutoff).sum()
    return float((site_scores > cutoff).mean() + share_of_ties * (site_scores == cutoff).mean())


def reported_cutoff(stringencies: dict[str, Stringency]) -> float:
    """Where accuracy and its kin are measured: at the best F1 for a methylome, else at 0.5, as the papers do."""
    return stringencies.get(BEST_F1, stringencies[BALANCED]).score


def _cutoff_passing(rate: float, negatives: Scores) -> float:
    """A new negative beats the kth highest of n with probability k / (n + 1)."""
    rank = max(1, int(rate * (len(negatives) + 1)))
    return float(np.nextafter(np.sort(negatives)[-rank], 2))


def _share_passing(cutoff: float, scores: Scores) -> float:
    """The chance that a new window passes, which a finite sample never shows to be zero."""
    return (int((scores >= cutoff).sum()) + 1) / (len(scores) + 1)


def _best_f1_cutoff(labels: Labels, scores: Scores) -> float:
    levels, level_of = np.unique(-scores, return_inverse=True)
    f1 = 2 * np.bincount(level_of, labels).cumsum() / (np.bincount(level_of).cumsum() + labels.sum())
    # Midway to the next score down, so that the cut-off does not sit on a validation window.
    return float(-levels[f1.argmax() : f1.argmax() + 2].mean())
