"""`cv`: cross-validation over a whole dataset, as papers report it. It leaves no model behind."""

from dataclasses import dataclass, replace
from functools import partial

from fourmc.data.partition import development_and_test
from fourmc.data.splits import describe_split
from fourmc.errors import UserError
from fourmc.evaluation.result import Result
from fourmc.fingerprint import fingerprint
from fourmc.options import DataConfig, FitConfig, SamplerName
from fourmc.tracking import results
from fourmc.tracking.partitions import divide
from fourmc.tracking.scores import log_fold_scores
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import Run
from fourmc.training.architecture import DivergedError
from fourmc.training.folds import Tuner, cross_validate
from fourmc.training.members import describe, resolve


@dataclass(frozen=True)
class Tuning:
    """How the settings come about. Windows that helped to choose them are never scored."""

    trials: int = 0  # Of a search inside each fold, which tunes what is not set.
    sampler: SamplerName = "random"
    searched_before: bool = False  # On the training and validation parts, so only the test part is held out.


def cv(session: Session, data: DataConfig, config: FitConfig, tuning: Tuning) -> Result:
    library = session.store.library
    source = library.load(data.dataset)
    examples, always_fitted = source.examples, None
    pooled = divide(library, data).pooled if data.pool else examples[:0]
    datasets = {each.name: each.digest for each in map(library.load, (data.dataset, *data.pool))}
    whole = resolve(FitConfig(config.model, config.training), examples, pooled)
    resolved = replace(whole, folds=config.folds)
    if tuning.searched_before:
        development, test = development_and_test(source, data.split)
        examples, always_fitted = examples[test], examples[development]

    def work(run: Run) -> Result:
        results.log_datasets(run, datasets, "cross-validation")
        results.log_config(run, config if tuning.trials else resolved)
        run.log({"split": describe_split(examples, data.split), "tuning_trials": tuning.trials})
        fitted = config if tuning.trials else resolved
        try:
            found = cross_validate(
                fitted, examples, data.split, pooled, session.workers, _tuner(tuning, data), always_fitted
            )
        except DivergedError as error:
            raise UserError(f"Training diverged: {error}. Lower the learning_rate.") from error
        results.log_metrics(run, {"cv": found.mean})
        results.log_folds(run, found)
        log_fold_scores(run, found, examples)
        return Result(run_id=run.id, dataset=source.name, arch=config.model.arch, metrics={"cv": found.mean})

    fixed = sorted(config.model.settings) if tuning.trials else []
    key = fingerprint(datasets, source.species, source.mark, data.split, resolved, tuning, fixed)
    return session.once(Step("cv", f"{describe(config)} CV on {source.name}", source.species, key), Result, work)


def _tuner(tuning: Tuning, data: DataConfig) -> Tuner | None:
    if not tuning.trials:
        return None
    from fourmc.search.tuning import tune

    return partial(tune, tuning.trials, tuning.sampler, data.split)
