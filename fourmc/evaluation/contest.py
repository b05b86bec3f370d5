"""Choosing a champion: the fastest of the models that are as good as the best."""

import time
from collections.abc import Mapping, Sequence

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.data.overlap import overlapping
from fourmc.data.partition import Partition
from fourmc.errors import UserError
from fourmc.evaluation.metrics import RankingMetric, paired_interval, ranking_metric, ranking_score
from fourmc.models.card import Record
from fourmc.models.predictor import Predictor
from fourmc.sequence import WINDOW, Windows

TOLERANCE = 0.002
# Timings are noisy. Models within this factor of the fastest count as equally fast, and the better one wins.
SAME_SPEED = 1.5
_LEAST_PER_CLASS = 10
_TIMED_WINDOWS = 1024
# A lookup network needs a tenth of a millisecond for these, and its first calls find the processor's cache cold.
_LEAST_TIMINGS, _LEAST_SECONDS = 3, 0.03


class Standing(Record):
    model: str
    arch: str
    dataset: str = ""
    score: float
    windows_per_second: float
    behind_winner: tuple[float, float]  # The paired 95% interval of the winner's lead.


class Contest(Record):
    metric: RankingMetric
    windows: int
    positives: int
    standings: list[Standing]  # The winner first, then by score.

    @property
    def winner(self) -> Standing:
        return self.standings[0]


def common_validation(partitions: Sequence[Partition], digest: str | None = None) -> Examples:
    """The validation windows that overlap nothing that any of the models was fitted on or will be tested on.

    With `digest`, only those of that dataset.
    """
    if len(partitions) == 1:
        return partitions[0].validation
    judges = [each for each in partitions if digest in (None, each.origin.datasets[each.origin.dataset])] or partitions
    examples = Examples.join(Examples(each.validation.windows, each.validation.labels) for each in judges)
    _, first = np.unique(examples.windows.view(f"V{WINDOW}").ravel(), return_index=True)
    examples = examples[np.sort(first)]
    for each in partitions:
        spoiled = np.concatenate([part.windows for part in (each.train, each.pooled, each.test)])
        examples = examples[~overlapping(examples.windows, spoiled)]
    if min(examples.positives, len(examples) - examples.positives) < _LEAST_PER_CLASS:
        names = ", ".join(sorted({each.origin.dataset for each in partitions}))
        raise UserError(
            f"The models of {names} leave too few validation windows that none was fitted on. Appoint one with "
            "`fourmc promote --model`, or import each dataset under a --species of its own."
        )
    return examples


def scoring_rate(predictor: Predictor, windows: Windows) -> float:
    """Windows per second of processor time, which other work on the machine disturbs less than the clock."""
    batch = np.resize(windows, (_TIMED_WINDOWS, WINDOW))
    timings: list[float] = []
    while len(timings) < _LEAST_TIMINGS or sum(timings) < _LEAST_SECONDS:
        start = time.process_time()
        predictor.score(batch)
        timings.append(time.process_time() - start)
    return _TIMED_WINDOWS / max(min(timings), 1e-6)


def choose(scores: Mapping[str, float], rates: Mapping[str, float]) -> str:
    """The rule. Of exact ties, the first wins."""
    good = [model for model in scores if scores[model] >= max(scores.values()) - TOLERANCE]
    fastest = max(rates[model] for model in good)
    return max((model for model in good if rates[model] * SAME_SPEED >= fastest), key=scores.__getitem__)


def hold_contest(predictors: Mapping[str, Predictor], validation: Examples) -> Contest:
    """Put the champion first in `predictors`, so that it survives a tie."""
    metric = ranking_metric(validation)
    outputs = {model: predictor.score(validation.windows) for model, predictor in predictors.items()}
    scores = {model: ranking_score(validation, output) for model, output in outputs.items()}
    rates = {model: scoring_rate(predictor, validation.windows) for model, predictor in predictors.items()}
    winner = choose(scores, rates)
    standings = [
        Standing(
            model=model,
            arch=predictors[model].card.arch,
            dataset=predictors[model].card.dataset,
            score=scores[model],
            windows_per_second=rates[model],
            behind_winner=paired_interval(validation.labels, outputs[winner], outputs[model], metric),
        )
        for model in sorted(scores, key=lambda model: (model != winner, -scores[model]))
    ]
    return Contest(metric=metric, windows=len(validation), positives=validation.positives, standings=standings)
