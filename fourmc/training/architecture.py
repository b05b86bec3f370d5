"""What an architecture provides: typed settings, their search space, and a way to fit them."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.data.splits import SplitKind
from fourmc.models.card import Record
from fourmc.models.scorer import Logits, Scorer
from fourmc.sequence import Windows


@dataclass(frozen=True)
class Span:
    """A continuous dimension of a search space. A grid takes `points` values from it."""

    low: float
    high: float
    log: bool = False
    points: int = 3


Dimension = Span | tuple[Any, ...]  # A tuple lists the choices: numbers, text, booleans or None.


class Fitted(Protocol):
    """A model as its library left it. Export can be slow, so the models of folds are scored without it."""

    def logits(self, windows: Windows) -> Logits: ...

    def export(self) -> Scorer: ...


@dataclass(frozen=True)
class Exported:
    """A model that is already in the form in which it is saved."""

    scorer: Scorer

    def logits(self, windows: Windows) -> Logits:
        return self.scorer.logits(windows)

    def export(self) -> Scorer:
        return self.scorer


@dataclass(frozen=True)
class Epoch:
    number: int  # From 1.
    progress: float  # The share of the planned epochs that is done.
    work: float  # Multiply-adds so far: a measure of cost that, unlike seconds, is the same in every run.
    loss: float
    validation_loss: float | None
    validation_score: float | None  # AUC, or average precision where positives are rare.


@dataclass(frozen=True)
class FitJob:
    train: Examples
    validation: Examples | None  # Present where the settings need it; it may choose the epoch and nothing else.
    seed: int
    split: SplitKind = "overlap-aware"  # For any folds made inside the fit.
    earlier: tuple[Examples, ...] = ()  # Sets to train through before `train`, where `trains_in_stages`.
    teacher: Callable[[Windows], Logits] | None = None
    on_epoch: Callable[[Epoch], None] = lambda epoch: None  # May raise, to end the fit.


class DivergedError(Exception):
    """The loss or the scores stopped being finite."""


def require_finite(logits: Logits) -> Logits:
    if not np.isfinite(logits).all():
        raise DivergedError("the scores are not finite")
    return logits


class Settings(Record):
    """One architecture's hyperparameters. The defaults are its known good settings, and a search starts there."""

    space: ClassVar[Mapping[str, Dimension]] = {}
    trains_in_stages: ClassVar[bool] = False

    @property
    def needs_validation(self) -> bool:
        return False

    @abstractmethod
    def fit(self, job: FitJob) -> Fitted: ...
