"""One trial, as a worker runs it."""

import time
from dataclasses import dataclass
from typing import Literal

from fourmc.data.partition import Partition
from fourmc.search.pruning import Bar, Point
from fourmc.training.architecture import DivergedError, Epoch
from fourmc.training.recipe import Recipe
from fourmc.training.trainer import Trained, train_model

State = Literal["complete", "pruned", "failed"]


@dataclass(frozen=True)
class Outcome:
    state: State
    reason: str
    epochs: list[Epoch]
    curve: list[Point]
    trained: Trained | None
    seconds: float

    @property
    def score(self) -> float | None:
        if self.trained:
            return self.trained.score
        return self.curve[-1].score if self.state == "pruned" else None


class _PrunedError(Exception):
    pass


def run_trial(recipe: Recipe, partition: Partition, bar: Bar) -> Outcome:
    epochs: list[Epoch] = []
    curve: list[Point] = []

    def on_epoch(epoch: Epoch) -> None:
        epochs.append(epoch)
        curve.append(Point(epoch.progress, epoch.work, max(each.validation_score or 0 for each in epochs)))
        if objection := bar.objection(recipe.arch, curve[-1]):
            raise _PrunedError(objection)

    start = time.perf_counter()
    try:
        trained = train_model(recipe, partition, on_epoch)
    except (_PrunedError, DivergedError) as error:
        state: State = "pruned" if isinstance(error, _PrunedError) else "failed"
        return Outcome(state, str(error), epochs, curve, None, time.perf_counter() - start)
    return Outcome("complete", "", epochs, curve, trained, time.perf_counter() - start)
