"""Drawing a study's trials. Optuna keeps nothing: its sampler is rebuilt from the trials' records."""

import itertools
import json
from collections.abc import Iterable
from dataclasses import dataclass

import optuna
from optuna.trial import TrialState

from fourmc.options import ModelConfig, SamplerName
from fourmc.search.samplers import make_sampler
from fourmc.search.space import Params, Space
from fourmc.search.trial import TrialRecord

_REDRAWS = 3

optuna.logging.set_verbosity(optuna.logging.ERROR)


@dataclass(frozen=True)
class OpenTrial:
    number: int
    model: ModelConfig
    params: Params


class Study:
    """A trial is drawn from the results of all but the latest `width - 1`, which may still be running.

    So a resumed study draws what an unbroken one would have. Add each trial's record to `records`, in order.
    """

    def __init__(
        self, space: Space, sampler: SamplerName, seed: int, records: Iterable[TrialRecord] = (), width: int = 1
    ) -> None:
        self.space = space
        self.records = list(records)
        self.width = width
        self._optuna = optuna.create_study(direction="maximize")
        self._sampler = sampler
        self._seed = seed
        self._queue = space.grid(seed) if sampler == "grid" else space.starts()
        self.size = len(self._queue) if sampler == "grid" else space.size
        self._handles: list[optuna.Trial] = []
        self._drawn: set[str] = set()
        self._told = 0
        self._number = max((record.number for record in self.records), default=0)

    @property
    def best(self) -> TrialRecord | None:
        return max(self.completed, key=lambda record: record.score or 0, default=None)

    @property
    def completed(self) -> list[TrialRecord]:
        return [record for record in self.records if record.state == "complete"]

    def total(self, trials: int) -> int:
        """As many of `trials` as the space holds."""
        return min(trials, self.size or trials)

    def ask(self) -> OpenTrial:
        """The next trial, whose settings no earlier one has had."""
        for record in self.records[len(self._handles) :]:
            self._keep(self._draw(record.params, attempt=0)[0])
        while self._told <= len(self._handles) - self.width:
            self._optuna.tell(self._handles[self._told], self.records[self._told].first_score or 0)
            self._told += 1
        self._number += 1
        params = next(iter(self._queue[len(self._handles) :]), None)
        for attempt in itertools.count():
            handle, model = self._draw(params, attempt)
            if _key(handle.params) not in self._drawn:
                break
            self._optuna.tell(handle, state=TrialState.FAIL)
            params = self._undrawn() if attempt >= _REDRAWS or self._sampler == "grid" else None
        self._keep(handle)
        return OpenTrial(self._number, model, handle.params)

    def _keep(self, handle: optuna.Trial) -> None:
        self._handles.append(handle)
        self._drawn.add(_key(handle.params))

    def _draw(self, params: Params | None, attempt: int) -> tuple[optuna.Trial, ModelConfig]:
        if params:
            self._optuna.enqueue_trial(params)
        seed = (self._seed * 1_000_003 + attempt * 100_003) % 2**31 + self._number
        # TPE may favour an architecture whose few settings have all been tried, and propose them for ever.
        self._optuna.sampler = make_sampler("random" if attempt > _REDRAWS else self._sampler, seed)
        handle = self._optuna.ask()
        return handle, self.space.suggest(handle)

    def _undrawn(self) -> Params | None:
        """A sampler that has settled on its favourites may never propose the rest of a small space."""
        if self.size is None:
            return None
        points = self._queue if self._sampler == "grid" else self.space.every_point()
        return next(params for params in points if _key(params) not in self._drawn)


def _key(params: Params) -> str:
    """1 and 1.0 are one setting."""
    plain = {name: float(value) if type(value) is int else value for name, value in params.items()}
    return json.dumps(plain, sort_keys=True)
