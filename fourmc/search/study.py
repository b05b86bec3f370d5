"""A study's trials: drawing the next one, and keeping what came of it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import optuna
from optuna.trial import TrialState

from fourmc.options import ModelConfig, SamplerName
from fourmc.search.pruning import Progress
from fourmc.search.samplers import make_sampler
from fourmc.search.space import Params, Space
from fourmc.search.trial import Outcome, State

_STATES: dict[State, TrialState] = {
    "complete": TrialState.COMPLETE,
    "pruned": TrialState.PRUNED,
    "failed": TrialState.FAIL,
}
_REDRAWS = 3

optuna.logging.set_verbosity(optuna.logging.ERROR)


@dataclass(frozen=True)
class TrialRecord:
    number: int  # From 1, not counting interrupted attempts.
    state: State
    arch: str
    settings: dict[str, Any]
    score: float | None
    seconds: float
    reason: str
    run_id: str


@dataclass(frozen=True)
class OpenTrial:
    number: int
    model: ModelConfig
    handle: optuna.Trial


class Study:
    """One process at a time drives a study, and a trial counts from the one write that stores its record.

    So a trial that has no record when the study opens was interrupted, and runs again.
    """

    def __init__(self, space: Space, sampler: SamplerName, seed: int, stored: optuna.Study | None = None) -> None:
        """Without `stored`, it is kept in memory."""
        self.space = space
        self.records: list[TrialRecord] = []
        self.progress: list[Progress] = []  # Of each record.
        self._study = stored or optuna.create_study(direction="maximize")
        self._sampler = sampler
        self._seed = seed
        self._queue = space.grid(seed) if sampler == "grid" else space.starts()
        self.size = len(self._queue) if sampler == "grid" else space.size
        self._interrupted: dict[int, Params] = {}
        self._drawn: dict[int, str] = {}  # Each finished or open trial's parameters, by its number.
        self._end_open_trials()
        for trial in self._study.get_trials(deepcopy=False):
            if "record" in trial.user_attrs:
                self._remember(trial.user_attrs)
                self._drawn[self.records[-1].number] = _key(trial.params)
            elif "number" in trial.user_attrs:
                self._interrupted[trial.user_attrs["number"]] = trial.params

    @property
    def best(self) -> TrialRecord | None:
        completed = (record for record in self.records if record.state == "complete")
        return max(completed, key=lambda record: record.score or 0, default=None)

    @property
    def completed(self) -> list[tuple[float, Progress]]:
        """Each completed trial's score, and its way there."""
        pairs = zip(self.records, self.progress, strict=True)
        return [(record.score or 0, progress) for record, progress in pairs if record.state == "complete"]

    def ask(self) -> OpenTrial:
        """The next trial, whose settings no earlier one has had."""
        number = min(set(range(1, len(self._drawn) + 2)) - set(self._drawn))
        queued = self._queue[number - 1] if number <= len(self._queue) else None
        trial = self._draw(number, self._interrupted.get(number, queued), attempt=0)
        attempt = 0
        while _key(trial.handle.params) in self._drawn.values():
            self._study.tell(trial.handle, state=TrialState.FAIL)
            attempt += 1
            trial = self._draw(number, self._undrawn() if attempt > _REDRAWS else None, attempt)
        trial.handle.set_user_attr("number", number)
        self._drawn[number] = _key(trial.handle.params)
        return trial

    def tell(self, trial: OpenTrial, outcome: Outcome, run_id: str) -> TrialRecord:
        record = TrialRecord(
            trial.number,
            outcome.state,
            trial.model.arch,
            dict(trial.model.settings),
            outcome.score,
            outcome.seconds,
            outcome.reason,
            run_id,
        )
        if outcome.state == "pruned":
            trial.handle.report(outcome.score, step=0)
        attributes = {"progress": asdict(outcome.progress), "record": asdict(record)}
        for name, value in attributes.items():
            trial.handle.set_user_attr(name, value)
        self._remember(attributes)
        self._end(trial.handle.number, record)
        return record

    def _end(self, optuna_number: int, record: TrialRecord) -> None:
        score = record.score if record.state == "complete" else None
        self._study.tell(optuna_number, score, _STATES[record.state])

    def _end_open_trials(self) -> None:
        # The next draw would take a waiting trial, whichever number its settings were queued for.
        for _ in self._study.get_trials(deepcopy=False, states=(TrialState.WAITING,)):
            self._study.ask()
        for trial in self._study.get_trials(deepcopy=False, states=(TrialState.RUNNING,)):
            if "record" in trial.user_attrs:
                self._end(trial.number, TrialRecord(**trial.user_attrs["record"]))
            else:
                self._study.tell(trial.number, state=TrialState.FAIL)

    def _draw(self, number: int, params: Params | None, attempt: int) -> OpenTrial:
        if params:
            self._study.enqueue_trial(params)
        # A sampler for each draw, so that a resumed search goes on as an unbroken one would have.
        seed = (self._seed * 1_000_003 + attempt * 100_003) % 2**31 + number
        # TPE may favour an architecture whose few settings have all been tried, and propose them for ever.
        self._study.sampler = make_sampler("random" if attempt > _REDRAWS else self._sampler, seed)
        handle = self._study.ask()
        return OpenTrial(number, self.space.suggest(handle), handle)

    def _undrawn(self) -> Params | None:
        """A sampler that has settled on its favourites may never propose the rest of a small space."""
        if self.space.size is None:
            return None
        drawn = set(self._drawn.values())
        return next(params for params in self.space.every_point() if _key(params) not in drawn)

    def _remember(self, attributes: Mapping[str, Any]) -> None:
        self.records.append(TrialRecord(**attributes["record"]))
        # Study format 1 kept curves of another kind, which no trial is measured against.
        self.progress.append(Progress(**attributes.get("progress", {"kind": ""})))


def _key(params: Params) -> str:
    """1 and 1.0 are one setting."""
    plain = {name: float(value) if type(value) is int else value for name, value in params.items()}
    return json.dumps(plain, sort_keys=True)
