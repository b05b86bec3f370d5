"""A trial's pieces of work as a worker runs them, and how a trial ends."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from fourmc.errors import UserError
from fourmc.search.pruning import MedianPruner, Progress
from fourmc.training.architecture import DivergedError, Epoch
from fourmc.training.outside import StopFitError
from fourmc.training.trainer import Trained

State = Literal["complete", "pruned", "failed"]
Task = Callable[[Callable[[Epoch], None]], Any]  # It is given the function to which it may report epochs.


@dataclass(frozen=True)
class Attempt:
    """What came of one task."""

    state: State
    value: Any = None
    reason: str = ""
    epochs: tuple[Epoch, ...] = ()
    seconds: float = 0  # Of processor time.

    @property
    def curve(self) -> list[tuple[float, float]]:
        return _curve(self.epochs)


@dataclass(frozen=True)
class Outcome:
    state: State
    score: float  # Estimated for a pruned trial, and that of chance for a failed one.
    progress: Progress
    reason: str = ""
    seconds: float = 0
    epochs: tuple[Epoch, ...] = ()
    trained: Trained | None = None


def attempt(task: Task, pruner: MedianPruner) -> Attempt:
    """Whatever goes wrong in a task is its own trial's failure, and not the search's."""
    epochs: list[Epoch] = []

    def on_epoch(epoch: Epoch) -> None:
        epochs.append(epoch)
        if reason := pruner.prune(*_curve(epochs)[-1]):
            raise StopFitError(reason)

    start = time.process_time()
    state: State = "complete"
    value, reason = None, ""
    try:
        value = task(on_epoch)
    except StopFitError as error:
        state, reason = "pruned", str(error)
    except Exception as error:
        state, reason = "failed", _cause(error)
    return Attempt(state, value, reason, tuple(epochs), time.process_time() - start)


def _curve(epochs: list[Epoch] | tuple[Epoch, ...]) -> list[tuple[float, float]]:
    curve, best = [], 0.0
    for epoch in epochs:
        best = max(best, epoch.validation_score or 0)
        curve.append((epoch.progress, best))
    return curve


def _cause(error: Exception) -> str:
    text = " ".join(str(error).split())[:500]
    return text if isinstance(error, UserError | DivergedError) else f"{type(error).__name__}: {text}".rstrip(": ")
