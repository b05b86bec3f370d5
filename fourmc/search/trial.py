"""A trial's pieces of work as a worker runs them, and what is kept of a trial."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from fourmc.errors import UserError
from fourmc.search.pruning import Rungs
from fourmc.training.architecture import DivergedError, Epoch

State = Literal["complete", "pruned", "failed"]
Task = Callable[[Callable[[Epoch], None]], Any]  # It is given the function to which it may report epochs.


@dataclass(frozen=True)
class TrialRecord:
    """A study is rebuilt from these alone."""

    number: int  # From 1, not counting interrupted attempts.
    state: State
    arch: str
    settings: dict[str, Any]
    score: float | None  # Only a complete trial has one.
    seconds: float = 0  # Of processor time.
    reason: str = ""
    run_id: str = ""
    params: dict[str, Any] = field(default_factory=dict)  # As the sampler drew them.
    kind: str = ""  # Its architecture, and the variant of it.
    rungs: Rungs = field(default_factory=Rungs)

    @property
    def first_score(self) -> float | None:
        """What every trial that did not fail has measured: its first fold, or all there is without folds."""
        return None if self.state == "failed" else next(iter(self.rungs.scores), self.score)


@dataclass(frozen=True)
class Attempt:
    """What came of one task."""

    state: State
    value: Any = None
    reason: str = ""
    epochs: tuple[Epoch, ...] = ()
    seconds: float = 0


def attempt(task: Task) -> Attempt:
    """Whatever goes wrong in a task is its own trial's failure, and not the search's."""
    epochs: list[Epoch] = []
    start = time.process_time()
    try:
        value = task(epochs.append)
    except Exception as error:
        return Attempt("failed", None, _cause(error), tuple(epochs), time.process_time() - start)
    return Attempt("complete", value, "", tuple(epochs), time.process_time() - start)


def _cause(error: Exception) -> str:
    text = " ".join(str(error).split())[:500]
    return text if isinstance(error, UserError | DivergedError) else f"{type(error).__name__}: {text}".rstrip(": ")
