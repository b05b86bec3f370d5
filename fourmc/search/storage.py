"""Optuna's own storage: the studies that earlier releases kept there, and a copy of the trials for Optuna's tools."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from fourmc.fingerprint import digest
from fourmc.search.definition import Definition, without_defaults
from fourmc.search.pruning import Rungs
from fourmc.search.space import Space
from fourmc.search.trial import TrialRecord
from fourmc.training.architecture import Dimension, FloatRange

_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}
# The defaults of format 1.
_ARCHS = ["convnet", "cnn-rnn-attention"]
_CONVNET_SPACE: dict[str, Dimension] = {
    "filters": (32, 48, 64, 96),
    "kernel": (3, 5, 7, 9),
    "dense_units": (64, 128, 256),
    "dropout": FloatRange(0.1, 0.5),
    "batch_size": (128, 256, 512),
    "learning_rate": FloatRange(0.002, 0.02, log=True),
    "weight_decay": FloatRange(0.1, 1, log=True),
}


@dataclass(frozen=True)
class EarlierStudy:
    given_name: str | None
    definition: Definition
    code: str
    records: list[TrialRecord]


class OptunaStorage:
    def __init__(self, uri: str) -> None:
        """The first call creates the tables, and must not run beside another."""
        options = {"connect_args": {"timeout": 60}} if uri.startswith("sqlite") else {"pool_pre_ping": True}
        self._storage = optuna.storages.RDBStorage(uri, engine_kwargs=options)

    def read(self, name: str, species: str, run_ids: Collection[str]) -> EarlierStudy | None:
        """Unless there is no study of that name whose trials are among these runs."""
        if name not in optuna.get_all_study_names(self._storage):
            return None
        study = optuna.load_study(study_name=name, storage=self._storage)
        attributes = study.user_attrs
        records = [_record(trial) for trial in study.get_trials(deepcopy=False) if "record" in trial.user_attrs]
        if not attributes.keys() & {"definition", "identity"} or any(each.run_id not in run_ids for each in records):
            return None
        old = attributes.get("definition") or _as_format_2(name, attributes["identity"])
        archs = None if old["has_default_archs"] else list(old["space"])
        folds = None if old["has_default_folds"] else old["folds"]
        changes = old.get("steering", old.get("changes"))
        key = digest(species, old["options"], changes, archs, folds, old["prune"], ())
        same = {field: old[field] for field in ("partition", "options", "space", "folds")}
        return EarlierStudy(old["name"], Definition(key=key, changes=changes, **same), old["code"], records)

    def copy(self, name: str, run_id: str, space: Space, records: Sequence[TrialRecord]) -> None:
        """Add the trials that it lacks. If the name is another search's, the run's id joins it."""
        ours = {record.run_id for record in records}
        for free_name in (name, f"{name} {run_id}"):
            study = optuna.create_study(
                storage=self._storage, study_name=free_name, direction="maximize", load_if_exists=True
            )
            held = {trial.user_attrs["record"]["run_id"] for trial in study.trials if "record" in trial.user_attrs}
            if not held or held & ours:
                break
        for record in (each for each in records if each.run_id not in held):
            space.suggest(drawn := optuna.trial.FixedTrial(record.params))
            trial = optuna.trial.create_trial(
                state=_STATES[record.state],
                value=record.score,
                params=drawn.params,
                distributions=drawn.distributions,
                user_attrs={"record": asdict(record)},
            )
            study.add_trial(trial)


def _record(trial: FrozenTrial) -> TrialRecord:
    fields, progress = dict(trial.user_attrs["record"]), trial.user_attrs.get("progress", {})
    if fields["state"] != "complete":
        fields["score"] = None  # It was an estimate.
    rungs = Rungs(progress.get("rungs", []), progress.get("rungs_passed", 0))
    return replace(TrialRecord(**fields), params=trial.params, kind=progress.get("kind", ""), rungs=rungs)


def _as_format_2(name: str, identity: Mapping[str, str]) -> dict[str, Any]:
    """Format 1 kept a definition as one flat mapping of text."""
    fields = dict(identity)
    space: dict[str, dict[str, Any]] = {
        arch: {"varied": {}, "fixed": {}} for arch in fields.pop("architectures").split(", ")
    }
    for key in [key for key in fields if "." in key]:
        arch, setting = key.split(".")
        value = json.loads(fields.pop(key))
        space[arch]["varied" if isinstance(value, list | dict) else "fixed"][setting] = value
    data = {key: fields.pop(key) for key in ("the dataset", "the split", "the sampler")}
    folds = int(fields.pop("folds"))
    return {
        "name": None if re.fullmatch(r".+-[0-9a-f]{8}", name) else name,
        "partition": None,
        "options": data | without_defaults(fields),
        "changes": Space.from_json(space).changes({"convnet": _CONVNET_SPACE}),
        "space": space,
        "folds": folds,
        "prune": True,
        "has_default_archs": list(space) == _ARCHS,
        "has_default_folds": folds == 0,
        "code": "0.1.0",
    }
