"""Which settings set the good trials apart."""

import warnings
from collections.abc import Sequence

import optuna

from fourmc.search.space import Space
from fourmc.search.study import TrialRecord

# With fewer trials for each setting, the forest behind fANOVA names a setting by chance.
_LEAST_TRIALS, _LEAST_TRIALS_PER_SETTING = 10, 2


def importance(space: Space, records: Sequence[TrialRecord]) -> dict[str, dict[str, float]]:
    """For each architecture with enough trials, its settings' shares of the variation in score, by fANOVA."""
    shares = {}
    for arch, dimensions in space.dimensions.items():
        scored = [record for record in records if record.arch == arch and record.state != "failed"]
        enough = len(scored) >= max(_LEAST_TRIALS, _LEAST_TRIALS_PER_SETTING * len(dimensions))
        if enough and len(dimensions) > 1 and len({record.score for record in scored}) > 1:
            shares[arch] = _fanova(space, scored)
    return shares


def _fanova(space: Space, records: Sequence[TrialRecord]) -> dict[str, float]:
    """Optuna's default evaluator needs about fifty trials."""
    study = optuna.create_study(direction="maximize")
    arch = records[0].arch
    names = {f"{arch}.{name}": name for name in space.dimensions[arch]}
    for record in records:
        study.enqueue_trial({"arch": arch} | {param: record.settings[name] for param, name in names.items()})
        trial = study.ask()
        space.suggest(trial)
        study.tell(trial, record.score)
    with warnings.catch_warnings(action="ignore"):
        evaluator = optuna.importance.FanovaImportanceEvaluator(seed=0)
        found = optuna.importance.get_param_importances(study, evaluator=evaluator, params=list(names))
    return {names[param]: float(share) for param, share in found.items()}
