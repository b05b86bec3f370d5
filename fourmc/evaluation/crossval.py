"""The one cross-validation loop."""

import itertools
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from pydantic import Field, field_validator

from fourmc.data.dataset import Examples, Rows
from fourmc.data.splits import SplitKind, describe_split, hold_out, k_folds
from fourmc.evaluation.metrics import Scores, measure
from fourmc.models.card import METRICS, Metrics, Record
from fourmc.parallel import INLINE, Workers
from fourmc.sequence import Windows

_REPEATED_SPLIT_SHARE = 0.2
_log = logging.getLogger(__name__)


class Folding(Record):
    """`folds` folds, `repeats` times over. With repeats and no folds, each repeat is a new 80/20 split."""

    folds: int = Field(0, ge=0)
    repeats: int = Field(1, ge=1)
    fold_limit: int | None = Field(None, ge=2)  # Run only this many of the folds.

    @field_validator("folds")
    @classmethod
    def _not_one(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("use 0 for no cross-validation, or 2 or more")
        return folds

    @property
    def cross_validates(self) -> bool:
        return self.folds > 0 or self.repeats > 1

    def splits(self, examples: Examples, kind: SplitKind, seed: int) -> Iterator[tuple[Rows, Rows]]:
        for repeat_seed in range(seed, seed + self.repeats):
            if self.folds:
                yield from itertools.islice(k_folds(examples, self.folds, kind, repeat_seed), self.fold_limit)
            else:
                yield hold_out(examples, _REPEATED_SPLIT_SHARE, kind, repeat_seed)

    def describe_folds(self) -> str:
        if not self.folds:
            return f"{self.repeats} 80/20 splits"
        limit = f"{self.fold_limit} folds of " if self.fold_limit and self.fold_limit < self.folds else ""
        return f"{limit}{self.folds}-fold CV" + (f" x {self.repeats}" if self.repeats > 1 else "")


@dataclass(frozen=True)
class CrossValidation:
    folds: list[Metrics]
    mean: Metrics
    spread: dict[str, float]  # The standard deviation between folds.


# From a fold's training side and held-out windows to their scores and the cut-off. It never sees their labels.
FitAndScore = Callable[[Examples, Windows], tuple[Scores, float]]


def cross_validate(
    fit_and_score: FitAndScore,
    examples: Examples,
    folding: Folding,
    kind: SplitKind,
    seed: int,
    workers: Workers = INLINE,
) -> CrossValidation:
    label = f"{describe_split(examples, kind)}, {folding.describe_folds()}"

    def run_fold(sides: tuple[Examples, Examples]) -> Metrics:
        training, held_out = sides
        return measure(held_out.labels, *fit_and_score(training, held_out.windows), label)

    folds = []
    for fold in workers.map(run_fold, ((examples[a], examples[b]) for a, b in folding.splits(examples, kind, seed))):
        folds.append(fold)
        _log.debug("fold %d: AUC %.4f, MCC %.3f", len(folds), fold.auc, fold.mcc)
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
        threshold=float(np.mean([fold.threshold for fold in folds])),
        windows=min(len(examples), sum(fold.windows for fold in folds)),
        positives=min(examples.positives, sum(fold.positives for fold in folds)),
        split=folds[0].split,
    )
    return CrossValidation(folds, mean, spread)
