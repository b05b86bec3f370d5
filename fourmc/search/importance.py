"""Which settings set the good trials apart, by the score that all of them measured on their first fold."""

import warnings
from collections.abc import Sequence

import optuna

from fourmc.search.space import Space
from fourmc.search.trial import TrialRecord

# With fewer trials for each setting, the forest behind fANOVA names a setting by chance.
_LEAST_TRIALS, _LEAST_TRIALS_PER_SETTING = 10, 2


def importance(space: Space, records: Sequence[TrialRecord]) -> tuple[dict[str, dict[str, float]], dict[str, str]]:
    """By architecture, its settings' shares of the variation by fANOVA, and for the others why there are none."""
    shares, missing = {}, {}
    for arch, dimensions in space.dimensions.items():
        scored = [record for record in records if record.arch == arch and record.first_score is not None]
        needed = max(_LEAST_TRIALS, _LEAST_TRIALS_PER_SETTING * len(dimensions))
        if len(dimensions) < 2:
            missing[str(arch)] = "fewer than two of its settings vary"
        elif len(scored) < needed:
            missing[str(arch)] = f"it has {len(scored)} of the {needed} trials that they need"
        elif len({record.first_score for record in scored}) == 1:
            missing[str(arch)] = "all its trials scored the same"
        else:
            shares[str(arch)] = _fanova(space, scored)
    return shares, missing


def _fanova(space: Space, records: Sequence[TrialRecord]) -> dict[str, float]:
    """Optuna's default evaluator needs about fifty trials."""
    study = optuna.create_study(direction="maximize")
    arch = records[0].arch
    names = {f"{arch}.{name}": name for name in space.dimensions[arch]}
    for record in records:
        study.enqueue_trial(record.params)
        trial = study.ask()
        space.suggest(trial)
        study.tell(trial, record.first_score)
    with warnings.catch_warnings(action="ignore"):
        evaluator = optuna.importance.FanovaImportanceEvaluator(seed=0)
        found = optuna.importance.get_param_importances(study, evaluator=evaluator, params=list(names))
    return {names[param]: float(share) for param, share in found.items()}
