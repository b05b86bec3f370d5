"""What an architecture provides: typed settings, their search space, and a way to fit them."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.models.card import Record
from fourmc.models.scorer import Logits, Scorer
from fourmc.options import SplitKind
from fourmc.sequence import Windows


@dataclass(frozen=True)
class FloatRange:
    """A continuous dimension of a search space. A grid takes `points` values from it."""

    low: float
    high: float
    log: bool = False
    points: int = 3


@dataclass(frozen=True)
class IntRange:
    """A dimension of whole numbers, with both ends included. A grid takes `points` values from it."""

    low: int
    high: int
    log: bool = False
    points: int = 3


Dimension = FloatRange | IntRange | tuple[Any, ...]  # A tuple lists the choices: numbers, text, booleans or None.


class LogitSource(Protocol):
    """All that a teacher has to be."""

    def logits(self, windows: Windows) -> Logits: ...


class Fitted(Protocol):
    """A model as its library left it."""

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
    loss: float
    validation_loss: float | None
    validation_score: float | None  # AUC, or average precision where positives are rare.


@dataclass(frozen=True)
class FitJob:
    train: Examples
    validation: Examples | None  # Scored after each epoch. It may choose the epoch, and nothing else.
    seed: int
    split: SplitKind = "overlap-aware"  # For any folds made inside the fit.
    earlier: tuple[Examples, ...] = ()  # Sets to train through before `train`, where `trains_in_stages`.
    teacher: LogitSource | None = None
    on_epoch: Callable[[Epoch], None] = lambda epoch: None  # May raise, to end the fit.
    initial_weights: Sequence[np.ndarray] | None = None  # A network's, as `get_weights` gives them.


class DivergedError(Exception):
    """The loss or the scores stopped being finite."""


def require_finite(logits: Logits) -> Logits:
    if not np.isfinite(logits).all():
        raise DivergedError("the scores are not finite")
    return logits


class Settings(Record):
    """One architecture's hyperparameters. The defaults are its known good settings, and a search starts there."""

    space: ClassVar[Mapping[str, Dimension]] = {}
    starts: ClassVar[tuple[Mapping[str, Any], ...]] = ()  # Further settings that a search tries before it samples.
    trains_in_stages: ClassVar[bool] = False

    @property
    def needs_validation(self) -> bool:
        """Whether held-out windows decide when the fit stops."""
        return False

    @property
    def variant(self) -> str:
        """A name for settings that make another kind of model. The first trial of each kind always finishes."""
        return ""

    def for_windows(self, count: int) -> Self:
        """These settings, with any that depend on the amount of data filled in."""
        return self

    def for_folds(self, folds: int, count: int, rarer_class: int) -> Self:
        """The same for a fold's model. Both counts are of the windows before they are divided into folds."""
        return self.for_windows(count)

    def for_labels(self, positive_share: float) -> Self:
        """These settings, with any that depend on the balance of the classes filled in. It follows `for_windows`."""
        return self

    def device(self) -> str:
        return "CPU"

    @abstractmethod
    def fit(self, job: FitJob) -> Fitted: ...
