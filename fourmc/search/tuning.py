"""A small untracked search inside one fold, so that tuning never sees the windows that the fold scores."""

from dataclasses import replace

from fourmc.data.dataset import Examples
from fourmc.evaluation.metrics import ranking_score
from fourmc.options import FitConfig, SamplerName, SpaceConfig, SplitKind
from fourmc.search.space import Space
from fourmc.search.study import Study
from fourmc.search.trial import TrialRecord
from fourmc.training.architecture import FitJob
from fourmc.training.members import fit_model, with_stopping_windows


def tune(trials: int, sampler: SamplerName, split: SplitKind, config: FitConfig, training: Examples) -> FitConfig:
    """The settings in `config` are held fixed, and the others chosen on a tenth of `training`."""
    space = Space.of(SpaceConfig(arch=config.model.arch, settings=config.model.settings))
    study = Study(space, sampler, config.training.seed)
    job = with_stopping_windows(FitJob(training, None, config.training.seed, split))
    assert job.validation
    for _ in range(study.total(trials)):
        trial = study.ask()
        scorer = fit_model(replace(config, model=trial.model), job, training[:0]).scorer
        score = ranking_score(job.validation, scorer.logits(job.validation.windows))
        study.records.append(TrialRecord(trial.number, "complete", trial.model.arch, dict(trial.model.settings), score))
    assert study.best
    return replace(config, model=replace(config.model, settings=study.best.settings))
