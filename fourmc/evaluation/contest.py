"""Choosing a champion: the fastest of the models that are as good as the best."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.data.splits import held_out_groups
from fourmc.evaluation.held_out import held_out_score
from fourmc.evaluation.metrics import Ranking, RankingMetric, Scores, interval, ranking_metric, resamples
from fourmc.evaluation.thresholds import genome_recall
from fourmc.models.card import Record
from fourmc.models.predictor import Predictor
from fourmc.models.scorer import Logits
from fourmc.sequence import WINDOW, Windows

TOLERANCE = 0.002
# Timings are noisy. Models within this factor of the fastest count as equally fast, and the better one wins.
SAME_SPEED = 1.5
# The rank correlation at which a student stands in for its teacher. Two fits of one network agree about this well.
LEAST_AGREEMENT = 0.95
_TIMED_WINDOWS = 1024
# A lookup network needs a tenth of a millisecond for these, and its first calls find the processor's cache cold.
_LEAST_TIMINGS, _LEAST_SECONDS = 3, 0.03


@dataclass(frozen=True)
class Entrant:
    name: str
    predictor: Predictor
    in_use: bool = False  # The champion, or the shipped model.
    teacher: str | None = None  # The name of the entrant that taught it.
    out_of_fold: Logits | None = None  # For every training window of the contest.


class Standing(Record):
    model: str
    arch: str
    dataset: str = ""
    score: float  # What it is ranked by.
    measured: float | None = None  # Its own figure on the validation windows, where `score` is an estimate.
    windows_per_second: float
    behind_winner: tuple[float, float]  # The paired 95% interval of the winner's lead.
    genome_recall: float | None = None  # The share of the sites that it finds while calling 1% of real genome.
    note: str = ""  # Why it is barred, or how it stands to its teacher.

    @property
    def is_estimate(self) -> bool:
        return self.measured is not None


class Contest(Record):
    metric: RankingMetric
    windows: int  # Of the validation part.
    positives: int
    out_of_fold_windows: int = 0
    standings: list[Standing]  # The winner first, then by score.

    @property
    def winner(self) -> Standing:
        return self.standings[0]

    @property
    def reason(self) -> str:
        """Why the winner won, in a sentence."""
        windows = f"{self.windows:,} validation windows"
        if self.out_of_fold_windows:
            windows += f" and {self.out_of_fold_windows:,} out-of-fold windows"
        score = f"{self.metric.upper()} {self.winner.score:.4f}"
        if self.winner.is_estimate:
            score = f"{self.metric.upper()} {self.winner.measured:.4f} on the validation windows"
        if len(self.standings) == 1:
            return f"It was the only candidate, with {score} on {windows}."
        among = f"of {len(self.standings)} models on {windows}"
        if self.winner.note or self.winner.score < max(each.score for each in self.standings):
            return f"It is the fastest of those that are as good as the best {among}, with {score}."
        return f"It is the best {among}, with {score}."

    @property
    def legend(self) -> str:
        """What a reader of the table needs to know."""
        legend = "A lead is a paired 95% interval."
        if any(each.is_estimate for each in self.standings):
            legend += " A score with ~ is estimated from that of the model's teacher, or of the best model with folds."
        return legend

    def table(self) -> list[list[str]]:
        """A header and a row for each model, as text."""
        header = [
            "model",
            "arch",
            "dataset",
            self.metric.upper(),
            "winner's lead",
            "genome recall",
            "windows/s",
            "note",
        ]
        return [header] + [
            [
                each.model,
                each.arch,
                each.dataset,
                f"~{min(each.score, 1):.4f}" if each.is_estimate else f"{each.score:.4f}",
                "[{:+.4f}, {:+.4f}]".format(*each.behind_winner),
                "" if each.genome_recall is None else f"{each.genome_recall:.1%}",
                f"{each.windows_per_second:,.0f}",
                each.note,
            ]
            for each in self.standings
        ]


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


def agreement(scores: Scores, others: Scores) -> float:
    """Spearman's correlation."""
    from scipy.stats import spearmanr

    return float(np.nan_to_num(spearmanr(scores, others).statistic))


class _Part:
    """Held-out windows, with each model's metric on them and on the same resamples of their groups."""

    def __init__(self, examples: Examples, scores: Mapping[str, Scores], metric: RankingMetric) -> None:
        self.examples = examples
        self.scores = scores
        rankings = [Ranking(examples.labels, each) for each in scores.values()]
        draws = resamples(examples.labels, held_out_groups(examples, "overlap-aware"))
        values = np.array([[ranking.metric(metric, weights) for ranking in rankings] for weights in draws])
        self.resampled = dict(zip(scores, values.T, strict=True))


class _Evidence:
    """Any two models are compared on all the held-out scores that both have."""

    def __init__(self, entrants: Sequence[Entrant], validation: Examples, training: Examples | None) -> None:
        self.metric = ranking_metric(validation)
        scores = {each.name: each.predictor.score(validation.windows) for each in entrants}
        self.validation = _Part(validation, scores, self.metric)
        self._parts = [self.validation]
        self.out_of_fold = {each.name: each.out_of_fold for each in entrants if each.out_of_fold is not None}
        if training is not None and self.out_of_fold:
            self._parts.append(_Part(training, self.out_of_fold, self.metric))

    def score(self, name: str, shared_with: str | None = None) -> float:
        parts = self._shared(name, shared_with or name)
        return held_out_score([(part.examples, part.scores[name]) for part in parts], self.metric)

    def lead(self, name: str, other: str) -> float:
        return self.score(name, other) - self.score(other, name)

    def lead_interval(self, name: str, other: str) -> tuple[float, float]:
        parts = self._shared(name, other)
        leads = [part.resampled[name] - part.resampled[other] for part in parts]
        return interval(np.average(leads, axis=0, weights=[len(part.examples) for part in parts]))

    def tells_apart(self, name: str, other: str) -> bool:
        low, high = self.lead_interval(name, other)
        return low > 0 or high < 0

    def _shared(self, name: str, other: str) -> list[_Part]:
        return [part for part in self._parts if name in part.scores and other in part.scores]


class _Rating:
    """Each entrant's score on the scale of the best-evidenced model, which is the anchor."""

    def __init__(self, entrants: Sequence[Entrant], evidence: _Evidence) -> None:
        self._entrants = {each.name: each for each in entrants}
        self._evidence = evidence
        self._anchor = max(evidence.out_of_fold or self._entrants, key=evidence.score)
        self.notes: dict[str, str] = {}
        self.barred: set[str] = set()

    def of(self, name: str) -> float:
        entrant, evidence = self._entrants[name], self._evidence
        if entrant.teacher in self._entrants:
            return self._of_student(name, entrant.teacher)
        has_less_evidence = evidence.out_of_fold and name not in evidence.out_of_fold
        if has_less_evidence and not entrant.in_use and not self._is_surely_good(name):
            self.barred.add(name)
            self.notes[name] = "has no out-of-fold scores, and its validation windows prove too little"
        return evidence.score(self._anchor) + evidence.lead(name, self._anchor)

    def measured(self, name: str) -> float | None:
        """Its own score, if its rating is another."""
        own = self._evidence.score(name)
        return None if math.isclose(own, self.of(name)) else own

    def _is_surely_good(self, name: str) -> bool:
        lowest_lead, _ = self._evidence.lead_interval(name, self._anchor)
        return lowest_lead >= -TOLERANCE

    def _of_student(self, name: str, teacher: str) -> float:
        evidence, teachers_score = self._evidence, self.of(teacher)
        if teacher in self.barred and not self._entrants[name].in_use:
            self.barred.add(name)
        if evidence.tells_apart(name, teacher):
            return teachers_score + evidence.lead(name, teacher)
        agrees = agreement(evidence.validation.scores[name], evidence.validation.scores[teacher])
        self.notes[name] = f"the labels cannot tell it from its teacher, with which it agrees at {agrees:.3f}"
        if agrees >= LEAST_AGREEMENT:
            return teachers_score
        return teachers_score + min(0, evidence.lead(name, teacher))


def _rates(entrants: Sequence[Entrant], windows: Windows) -> dict[str, float]:
    """Models of one shape are timed once, so that noise in the timing never decides between them."""
    by_shape: dict[str, float] = {}
    rates = {}
    for each in entrants:
        card = each.predictor.card
        # Rates and penalties change a model's weights, and hardly the work of scoring with them.
        sizes = {name for name, value in card.settings.items() if not isinstance(value, float)}
        shape = card.model_dump_json(include={"arch": True, "settings": sizes, "recipe": True})
        if shape not in by_shape:
            by_shape[shape] = scoring_rate(each.predictor, windows)
        rates[each.name] = by_shape[shape]
    return rates


def lead_interval(predictor: Predictor, other: Predictor, validation: Examples) -> tuple[float, float]:
    """The paired 95% interval of the first model's lead."""
    entrants = [Entrant("first", predictor), Entrant("second", other)]
    return _Evidence(entrants, validation, None).lead_interval("first", "second")


def hold_contest(entrants: Sequence[Entrant], validation: Examples, training: Examples | None = None) -> Contest:
    """Put the model in use first, so that it survives a tie. `training` is what the out-of-fold scores are of."""
    evidence = _Evidence(entrants, validation, training)
    rating = _Rating(entrants, evidence)
    scores = {each.name: rating.of(each.name) for each in entrants}
    rates = _rates(entrants, validation.windows)
    winner = choose({name: score for name, score in scores.items() if name not in rating.barred}, rates)
    standings = [
        Standing(
            model=each.name,
            arch=each.predictor.card.arch,
            dataset=each.predictor.card.dataset,
            score=scores[each.name],
            measured=rating.measured(each.name),
            windows_per_second=rates[each.name],
            behind_winner=evidence.lead_interval(winner, each.name),
            genome_recall=genome_recall(each.predictor.card, evidence.validation.scores[each.name][validation.labels]),
            note=rating.notes.get(each.name, ""),
        )
        for each in entrants
    ]
    standings.sort(key=lambda each: (each.model != winner, -each.score))
    return Contest(
        metric=evidence.metric,
        windows=len(validation),
        positives=validation.positives,
        out_of_fold_windows=len(training) if training is not None and evidence.out_of_fold else 0,
        standings=standings,
    )
