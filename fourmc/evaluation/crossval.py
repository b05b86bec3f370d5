"""The one cross-validation loop."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fourmc.data.dataset import Examples, Rows
from fourmc.data.splits import SplitKind, describe_split, hold_out, k_folds
from fourmc.evaluation.metrics import Scores, measure
from fourmc.models.card import METRICS, Metrics

_REPEATED_SPLIT_SHARE = 0.2


@dataclass(frozen=True)
class Folding:
    """`folds` folds, `repeats` times over. With repeats and no folds, each repeat is a new 80/20 split."""

    folds: int = 0
    repeats: int = 1

    @property
    def fits(self) -> int:
        return self.folds * self.repeats or self.repeats * (self.repeats > 1)

    def splits(self, examples: Examples, kind: SplitKind, seed: int) -> Iterator[tuple[Rows, Rows]]:
        for repeat_seed in range(seed, seed + self.repeats):
            if self.folds:
                yield from k_folds(examples, self.folds, kind, repeat_seed)
            elif self.repeats > 1:
                yield hold_out(examples, _REPEATED_SPLIT_SHARE, kind, repeat_seed)

    def __str__(self) -> str:
        if not self.folds:
            return f"{self.repeats} 80/20 splits"
        return f"{self.folds}-fold CV" + (f" x {self.repeats}" if self.repeats > 1 else "")


@dataclass(frozen=True)
class CrossValidation:
    folds: list[Metrics]
    mean: Metrics
    spread: dict[str, float]  # The standard deviation between folds.


# From a fold's number, training side and held-out windows to their scores and the cut-off. It never sees their labels.
FitAndScore = Callable[[int, Examples, np.ndarray], tuple[Scores, float]]


def cross_validate(
    fit_and_score: FitAndScore,
    examples: Examples,
    folding: Folding,
    kind: SplitKind,
    seed: int,
    on_fold: Callable[[int, Metrics], None],
) -> CrossValidation:
    label = f"{describe_split(examples, kind)}, {folding}"
    folds = []
    for number, (fitted, held_out) in enumerate(folding.splits(examples, kind, seed)):
        scores, cutoff = fit_and_score(number, examples[fitted], examples.windows[held_out])
        folds.append(measure(examples.labels[held_out], scores, cutoff, label))
        on_fold(number, folds[-1])
    return summarise_folds(folds, examples)


def summarise_folds(folds: list[Metrics], examples: Examples) -> CrossValidation:
    """The folds' mean, with Nadeau and Bengio's interval, which allows for the folds sharing training data."""
    from scipy.special import stdtrit

    values = {name: np.array([getattr(fold, name) for fold in folds]) for name in METRICS}
    means = {name: float(column.mean()) for name, column in values.items()}
    spread = {name: float(column.std(ddof=1)) for name, column in values.items()}
    held_out = np.mean([fold.windows for fold in folds])
    margin = stdtrit(len(folds) - 1, 0.975) * np.sqrt(1 / len(folds) + held_out / (len(examples) - held_out))
    intervals = {
        name: (max(-(name == "mcc"), mean - margin * spread[name]), min(1, mean + margin * spread[name]))
        for name, mean in means.items()
    }
    mean = Metrics(
        **means,
        intervals=intervals,
        threshold=np.mean([fold.threshold for fold in folds]),
        windows=len(examples),
        positives=examples.positives,
        split=folds[0].split,
    )
    return CrossValidation(folds, mean, spread)
