"""The rule for champions: a model in use gives way only to one that is measurably better, and nowhere worse."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.data.seen import Seen
from fourmc.data.splits import held_out_groups
from fourmc.evaluation.contest import Comparison, Contest, Figure
from fourmc.evaluation.metrics import PairedMetric, Scores, ranking_metric
from fourmc.evaluation.paired import lead
from fourmc.models.predictor import Predictor
from fourmc.sequence import Windows

_MOST_GENOME_WINDOWS = 20_000  # Two hundred of them then pass a cut-off of 1%.
_FEWEST_GENOME_WINDOWS = 2_000


@dataclass(frozen=True, eq=False)
class Validation:
    """A dataset's validation part, and held-out genome of its species if there is any."""

    dataset: str
    examples: Examples
    genome: Windows | None = None


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str  # As a table shows it.
    predictor: Predictor
    seen: Seen | None  # None if nothing is left that could tell.
    # It may take a download, so it is asked for only when needed. A bundle that came without its data has none.
    validation: Callable[[], Validation | None]
    _scores: dict[Validation, Scores] = field(default_factory=dict)

    def scores(self, validation: Validation) -> Scores:
        if validation not in self._scores:
            self._scores[validation] = self.predictor.score(validation.examples.windows)
        return self._scores[validation]


Model = TypeVar("Model", bound=Candidate)


class Rule:
    """It keeps the comparisons that it makes, as the evidence for its choice."""

    def __init__(self, only: Validation | None = None) -> None:
        """With `only`, models meet on those windows in place of their own datasets'."""
        self._only = only
        self._comparisons: list[Comparison] = []

    def choose(self, in_use: Model | None, challengers: Sequence[Model]) -> Model:
        """Of the challengers that beat the model in use, each in turn meets the leader so far."""
        qualified = [each for each in challengers if in_use is None or self._compare(each, in_use).wins]
        leader = qualified[0] if qualified else in_use
        assert leader
        for challenger in qualified[1:]:
            if self._compare(challenger, leader).wins:
                leader = challenger
        return leader

    def succeeds(self, student: Candidate, teacher: Candidate) -> bool:
        """A student is far faster, so it need only be as good."""
        return self._compare(student, teacher, is_student=True).wins

    def contest(self, winner: Candidate) -> Contest:
        return Contest(winner=winner.name, comparisons=self._comparisons)

    def _compare(self, challenger: Candidate, holder: Candidate, is_student: bool = False) -> Comparison:
        parts = [self._only] if self._only else [own for each in (holder, challenger) if (own := each.validation())]
        if len(parts) == 2 and _is_same(parts[0].examples, parts[1].examples):
            parts.pop()
        figures = [figure for part in parts for figure in _figures(challenger, holder, part)]
        comparison = Comparison(challenger=challenger.name, holder=holder.name, is_student=is_student, figures=figures)
        self._comparisons.append(comparison)
        return comparison


def _figures(challenger: Candidate, holder: Candidate, validation: Validation) -> Iterator[Figure]:
    """On the windows that are fair to both, unless those are too few."""
    if not challenger.seen or not holder.seen:
        return
    models, windows = (challenger, holder), validation.examples.windows
    is_fair = ~challenger.seen.unfair("validation", windows) & ~holder.seen.unfair("validation", windows)
    fair = validation.examples[is_fair]
    if not fair.can_score:
        return
    scores = [each.scores(validation)[is_fair] for each in models]
    yield _figure(validation.dataset, fair, scores, ranking_metric(validation.examples))
    if validation.genome is None:
        return
    genome = validation.genome[~(challenger.seen.fitted | holder.seen.fitted).overlaps(validation.genome)]
    genome = np.random.default_rng(0).permutation(genome)[:_MOST_GENOME_WINDOWS]
    if len(genome) >= _FEWEST_GENOME_WINDOWS:
        examples = Examples.join([fair[fair.labels], Examples(genome, np.zeros(len(genome), bool))])
        scores = [
            np.concatenate([own[fair.labels], each.predictor.score(genome)])
            for own, each in zip(scores, models, strict=True)
        ]
        yield _figure(validation.dataset, examples, scores, "genome recall")


def _figure(dataset: str, examples: Examples, scores: Sequence[Scores], metric: PairedMetric) -> Figure:
    found = lead(examples.labels, scores[0], scores[1], held_out_groups(examples, "overlap-aware"), metric)
    return Figure(**dict(found), dataset=dataset, windows=len(examples), positives=examples.positives)


def _is_same(first: Examples, second: Examples) -> bool:
    return np.array_equal(first.windows, second.windows) and np.array_equal(first.labels, second.labels)
