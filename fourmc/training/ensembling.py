"""Picking a small ensemble greedily on out-of-fold scores (Caruana et al. 2004)."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fourmc.data.dataset import Examples
from fourmc.data.partition import Partition
from fourmc.evaluation.held_out import OutOfFold
from fourmc.evaluation.metrics import Scores, ranking_metric, ranking_score
from fourmc.evaluation.thresholds import fit_calibration
from fourmc.models.ensemble import EnsembleScorer, Vote, average_logits
from fourmc.models.predictor import Predictor
from fourmc.models.scorer import Logits, Scorer, sigmoid
from fourmc.options import FitConfig, ModelConfig
from fourmc.sequence import Windows
from fourmc.training.architecture import LogitSource
from fourmc.training.members import Fit
from fourmc.training.trainer import Trained, finish_model

ENSEMBLE = "ensemble"  # Its name in place of an architecture's.


@dataclass(frozen=True)
class Candidate:
    """A model that is the average of its fold models. All candidates have the same folds."""

    uri: str
    predictor: Predictor
    out_of_fold: OutOfFold


def pick_ensemble(candidates: Sequence[Candidate], picks: int, config: FitConfig, partition: Partition) -> Trained:
    """Its own out-of-fold scores come from picks made without their fold, so that the picking flatters nothing."""
    start = time.perf_counter()
    shared = candidates[0].out_of_fold
    examples = partition.train[shared.rows]
    logits = np.stack([each.out_of_fold.logits for each in candidates])
    unbiased = np.empty(len(examples), np.float32)
    for number in np.unique(shared.folds):
        in_fold = shared.folds == number
        elsewhere = ~np.isin(shared.rows, shared.rows[in_fold])
        votes = _votes(examples[elsewhere], logits[:, elsewhere], picks)
        calibrated = [vote.calibrate(each) for vote, each in zip(votes, logits[:, in_fold], strict=True)]
        unbiased[in_fold] = average_logits(calibrated, [vote.weight for vote in votes])

    votes = _votes(examples, logits, picks)
    weights = np.array([vote.weight for vote in votes])
    chosen = [index for index in np.argsort(-weights, kind="stable") if weights[index]]
    scorer = _joined([candidates[index] for index in chosen], [votes[index] for index in chosen])
    members = [_described(candidates[index], weights[index]) for index in chosen]
    config = replace(config, model=ModelConfig(ENSEMBLE, {"members": members}))
    seconds = time.perf_counter() - start
    return finish_model(config, partition, Fit(scorer, [], "CPU"), replace(shared, logits=unbiased), seconds)


def greedy_weights(examples: Examples, probabilities: Scores, picks: int) -> NDArray[np.float64]:
    """Add, with replacement, the model that helps most. `probabilities` has a row for each model."""
    metric = ranking_metric(examples)
    counts, total = np.zeros(len(probabilities)), np.zeros(len(examples))
    for _ in range(picks):
        best = np.argmax([ranking_score(examples, total + each, metric) for each in probabilities])
        counts[best] += 1
        total += probabilities[best]
    return counts / picks


def drawn_logits(
    scorer: LogitSource, windows: Windows, random: np.random.Generator, advance: Callable[[int], None]
) -> Logits:
    """Each window's logit from one member, drawn by weight.

    On average the probability is the ensemble's, which is all that a student needs, at the cost of a single model.
    """
    if not isinstance(scorer, EnsembleScorer):
        logits = scorer.logits(windows)
        advance(len(windows))
        return logits
    weights = np.array([vote.weight for vote in scorer.votes])
    drawn = random.choice(len(weights), len(windows), p=weights / weights.sum())
    logits = np.empty(len(windows), np.float32)
    for index, (member, vote) in enumerate(zip(scorer.members, scorer.votes, strict=True)):
        logits[drawn == index] = vote.calibrate(drawn_logits(member, windows[drawn == index], random, advance))
    return logits


def _votes(examples: Examples, logits: Logits, picks: int) -> list[Vote]:
    """Each model's calibration and weight. `logits` has a row for each model."""
    calibrations = [fit_calibration(examples.labels, each) for each in logits]
    votes = [Vote(1, each.slope, each.intercept) for each in calibrations]
    probabilities = sigmoid(np.stack([vote.calibrate(each) for vote, each in zip(votes, logits, strict=True)]))
    weights = greedy_weights(examples, probabilities, picks)
    return [vote._replace(weight=float(weight)) for vote, weight in zip(votes, weights, strict=True)]


def _joined(candidates: Sequence[Candidate], votes: Sequence[Vote]) -> EnsembleScorer:
    """Of the fold models themselves, since theirs are the scores that were calibrated."""
    members: list[Scorer] = []
    their_votes: list[Vote] = []
    for candidate, vote in zip(candidates, votes, strict=True):
        average = candidate.predictor.scorer
        assert isinstance(average, EnsembleScorer)
        members += average.members
        their_votes += [vote] * len(average.members)
    return EnsembleScorer(members, their_votes)


def _described(candidate: Candidate, weight: float) -> dict[str, object]:
    card = candidate.predictor.card
    return {"model": candidate.uri, "arch": card.arch, "weight": float(weight), "settings": card.settings}
