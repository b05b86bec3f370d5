"""The samplers. A grid is not among them, because the loop queues its points."""

import math
from typing import Any, override

import numpy as np
from optuna import Study, samplers
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from fourmc.options import SamplerName

_RANDOM_TRIALS = 6  # Before either TPE trusts its model. The libraries' 10 and 20 would use up a default search.


def make_sampler(name: SamplerName, seed: int) -> samplers.BaseSampler:
    if name == "tpe":
        return samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=seed)
    return HyperoptSampler(seed) if name == "hyperopt" else samplers.RandomSampler(seed)


class HyperoptSampler(samplers.BaseSampler):
    """hyperopt's TPE. It models each parameter alone, so it is asked for one at a time, with that one's history."""

    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    @override
    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        return {}

    @override
    def sample_relative(self, study: Study, trial: FrozenTrial, search_space: Any) -> dict[str, Any]:
        return {}

    @override
    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        from hyperopt import JOB_STATE_DONE, STATUS_OK, base, tpe
        from hyperopt.fmin import generate_trials_to_calculate

        finished = study.get_trials(deepcopy=False, states=(TrialState.COMPLETE,))
        past = [each for each in finished if param_name in each.params]
        history = generate_trials_to_calculate(
            [{param_name: _hyperopt_value(each.params[param_name], param_distribution)} for each in past]
        )
        history.refresh()
        for record, each in zip(history.trials, past, strict=True):
            record.update(state=JOB_STATE_DONE, result={"status": STATUS_OK, "loss": -(each.value or 0)})
        domain = base.Domain(lambda _: 0, _hyperopt_space(param_name, param_distribution))
        seed = self._random.integers(2**31)
        (suggestion,) = tpe.suggest([len(past)], domain, history, seed, n_startup_jobs=_RANDOM_TRIALS, verbose=False)
        value = suggestion["misc"]["vals"][param_name][0]
        if isinstance(param_distribution, FloatDistribution):
            return float(np.clip(value, param_distribution.low, param_distribution.high))
        if isinstance(param_distribution, IntDistribution):
            return int(np.clip(round(value), param_distribution.low, param_distribution.high))
        return param_distribution.to_external_repr(value)


def _hyperopt_value(value: Any, distribution: BaseDistribution) -> float:
    internal = distribution.to_internal_repr(value)
    return int(internal) if isinstance(distribution, CategoricalDistribution) else internal


def _hyperopt_space(name: str, distribution: BaseDistribution) -> Any:
    from hyperopt import hp

    if isinstance(distribution, CategoricalDistribution):
        return hp.choice(name, list(range(len(distribution.choices))))
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    if distribution.log:
        return hp.loguniform(name, math.log(distribution.low), math.log(distribution.high))
    return hp.uniform(name, distribution.low, distribution.high)
