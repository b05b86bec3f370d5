"""The rule for champions: a model in use gives way only to one that is measurably better, and nowhere worse."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.data.seen import Seen
from fourmc.data.splits import held_out_groups
from fourmc.evaluation.contest import Comparison, Contest, Figure
from fourmc.evaluation.metrics import PairedMetric, Scores, ranking_metric
from fourmc.evaluation.paired import lead
from fourmc.models.predictor import Predictor
from fourmc.sequence import Windows

_FEWEST_GENOME_WINDOWS = 2_000  # Twenty of them then pass a cut-off of 1%.


@dataclass(frozen=True, eq=False)
class Genome:
    """A sample of the sites in a genome's held-out stretches."""

    windows: Windows


@dataclass(frozen=True, eq=False)
class Validation:
    """A dataset's validation part, and held-out genome of its species if there is any."""

    dataset: str
    examples: Examples
    genome: Genome | None = None


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str  # As a table shows it.
    predictor: Predictor
    seen: Seen | None  # None if nothing is left that could tell.
    # It may take a download, so it is asked for only when needed. A bundle that came without its data has none.
    validation: Callable[[], Validation | None]
    _scores: dict[Validation | Genome, Scores] = field(default_factory=dict)

    def scores(self, of: Validation | Genome) -> Scores:
        """NaN for a window that cannot fairly score it."""
        if of not in self._scores:
            windows = of.windows if isinstance(of, Genome) else of.examples.windows
            is_fair = np.zeros(len(windows), bool)
            if self.seen and isinstance(of, Genome):
                is_fair = ~self.seen.fitted.overlaps(windows)
            elif self.seen:
                is_fair = ~self.seen.unfair("validation", windows)
            self._scores[of] = np.full(len(windows), np.nan)
            if is_fair.any():
                self._scores[of][is_fair] = self.predictor.score(windows[is_fair])
        return self._scores[of]


class Rule:
    """It keeps the comparisons that it makes, as the evidence for its choice."""

    def __init__(self, only: Validation | None = None) -> None:
        """With `only`, models meet on those windows in place of their own datasets'."""
        self._only = only
        self._comparisons: list[Comparison] = []

    def choose[Model: Candidate](self, in_use: Model | None, challengers: Sequence[Model]) -> Model:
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
    scores = np.array([challenger.scores(validation), holder.scores(validation)])
    is_fair = ~np.isnan(scores).any(axis=0)
    examples, scores = validation.examples[is_fair], scores[:, is_fair]
    if not examples.can_score:
        return
    yield _figure(validation.dataset, examples, scores, ranking_metric(validation.examples))
    if validation.genome is None:
        return
    on_genome = np.array([challenger.scores(validation.genome), holder.scores(validation.genome)])
    is_fair = ~np.isnan(on_genome).any(axis=0)
    if is_fair.sum() >= _FEWEST_GENOME_WINDOWS:
        genome = Examples(validation.genome.windows[is_fair], np.zeros(is_fair.sum(), bool))
        scores = np.hstack([scores[:, examples.labels], on_genome[:, is_fair]])
        yield _figure(validation.dataset, Examples.join([examples[examples.labels], genome]), scores, "genome recall")


def _figure(dataset: str, examples: Examples, scores: Scores, metric: PairedMetric) -> Figure:
    """`scores` has a row for each of the two models."""
    found = lead(examples.labels, scores[0], scores[1], held_out_groups(examples, "overlap-aware"), metric)
    return Figure(**dict(found), dataset=dataset, windows=len(examples), positives=examples.positives)


def _is_same(first: Examples, second: Examples) -> bool:
    return np.array_equal(first.windows, second.windows) and np.array_equal(first.labels, second.labels)
