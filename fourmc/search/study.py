"""A study in SQL storage: its trials, and what it takes to resume it."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from fourmc.errors import UserError
from fourmc.search.pruning import Bar, Finished, Point
from fourmc.search.samplers import SamplerName, make_sampler
from fourmc.search.space import Params, Space
from fourmc.search.trial import Outcome, State

STUDY_FORMAT = 1
_STATES: dict[State, TrialState] = {
    "complete": TrialState.COMPLETE,
    "pruned": TrialState.PRUNED,
    "failed": TrialState.FAIL,
}
_LEAST_FOR_IMPORTANCE = 3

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
    arch: str
    settings: dict[str, Any]
    handle: optuna.Trial


def open_storage(uri: str) -> optuna.storages.RDBStorage:
    """The first call creates the tables, and must not run beside another."""
    options = {"connect_args": {"timeout": 60}} if uri.startswith("sqlite") else {"pool_pre_ping": True}
    return optuna.storages.RDBStorage(uri, engine_kwargs=options)


class Study:
    """One process at a time drives a study. So a trial that is running when the study opens was interrupted."""

    def __init__(
        self,
        name: str,
        storage: optuna.storages.BaseStorage | None,
        space: Space,
        sampler: SamplerName,
        seed: int,
        identity: Mapping[str, str],
    ) -> None:
        self._study = optuna.create_study(storage=storage, study_name=name, direction="maximize", load_if_exists=True)
        self._space, self._sampler, self._seed = space, sampler, seed
        self._check_identity(name, {**identity, **space.describe()})
        self._queue = space.grid(seed) if sampler == "grid" else list(space.starts())
        self.size = len(self._queue) if sampler == "grid" else None
        self.records: list[TrialRecord] = []
        self._curves: list[Finished] = []
        self._unfinished: dict[int, Params] = {}
        for trial in self._study.get_trials(deepcopy=False):
            if trial.state.is_finished() and "record" in trial.user_attrs:
                self._remember(trial.user_attrs)
            elif "number" in trial.user_attrs:
                self._unfinished[trial.user_attrs["number"]] = trial.params
            if trial.state == TrialState.RUNNING:
                self._study.tell(trial.number, state=TrialState.FAIL)
        self._taken = {record.number for record in self.records}

    @property
    def best(self) -> TrialRecord | None:
        completed = (record for record in self.records if record.state == "complete")
        return max(completed, key=lambda record: record.score or 0, default=None)

    @property
    def bar(self) -> Bar:
        return Bar(tuple(self._curves))

    def ask(self) -> OpenTrial:
        number = min(set(range(1, len(self._taken) + 2)) - self._taken)
        self._taken.add(number)
        params = self._unfinished.get(number) or (number <= len(self._queue) and self._queue[number - 1])
        if params and not self._study.get_trials(deepcopy=False, states=(TrialState.WAITING,)):
            self._study.enqueue_trial(params)
        # A sampler per trial, so that a resumed search goes on as an unbroken one would have.
        self._study.sampler = make_sampler(self._sampler, self._seed * 1_000_003 % 2**31 + number)
        handle = self._study.ask()
        arch, settings = self._space.suggest(handle)
        handle.set_user_attr("number", number)
        return OpenTrial(number, arch, settings, handle)

    def tell(self, trial: OpenTrial, outcome: Outcome, run_id: str) -> TrialRecord:
        record = TrialRecord(
            trial.number,
            outcome.state,
            trial.arch,
            trial.settings,
            outcome.score,
            outcome.seconds,
            outcome.reason,
            run_id,
        )
        attributes = {"curve": outcome.curve, "record": vars(record)}
        for name, value in attributes.items():
            trial.handle.set_user_attr(name, value)
        if outcome.state == "pruned":
            trial.handle.report(outcome.curve[-1].score, round(100 * outcome.curve[-1].progress))
        self._study.tell(trial.handle, outcome.score if outcome.trained else None, _STATES[outcome.state])
        self._remember(attributes)
        return record

    def importance(self) -> dict[str, dict[str, float]]:
        """For each architecture, its settings' shares of the variation in score. A pruned trial counts as it stood."""
        shares = {}
        for arch, dimensions in self._space.dimensions.items():
            scored = [
                _as_completed(trial)
                for trial in self._study.get_trials(deepcopy=False, states=(TrialState.COMPLETE, TrialState.PRUNED))
                if trial.params["arch"] == arch
            ]
            if dimensions and len(scored) >= _LEAST_FOR_IMPORTANCE:
                alone = optuna.create_study(direction="maximize")
                alone.add_trials(scored)
                names = [f"{arch}.{name}" for name in dimensions]
                with warnings.catch_warnings(action="ignore"):
                    found = optuna.importance.get_param_importances(alone, params=names)
                shares[arch] = {name.removeprefix(f"{arch}."): float(share) for name, share in found.items()}
        return shares

    def _remember(self, attributes: Mapping[str, Any]) -> None:
        record = TrialRecord(**attributes["record"])
        self.records.append(record)
        if record.state == "complete" and attributes["curve"]:
            self._curves.append(Finished(record.arch, [Point(*point) for point in attributes["curve"]]))

    def _check_identity(self, name: str, identity: dict[str, str]) -> None:
        if "identity" not in self._study.user_attrs:
            self._study.set_user_attr("format", STUDY_FORMAT)
            self._study.set_user_attr("identity", identity)
        if self._study.user_attrs["format"] > STUDY_FORMAT:
            raise UserError(f"The study {name!r} was written by a newer fourmc. Upgrade fourmc.")
        stored = self._study.user_attrs["identity"]
        for key in {**stored, **identity}:
            if stored.get(key) != identity.get(key):
                raise UserError(
                    f"The study {name!r} cannot resume: {key} was {stored.get(key)}, and is now {identity.get(key)}. "
                    "Restore that, or name another --study."
                )


def _as_completed(trial: FrozenTrial) -> FrozenTrial:
    return optuna.trial.create_trial(params=trial.params, distributions=trial.distributions, value=trial.value)
