"""The commands that fit models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from annotated_types import Ge, Le

from fourmc import options as o
from fourmc.arguments import command
from fourmc.errors import UserError
from fourmc.options import (
    DataConfig,
    FoldConfig,
    ModelConfig,
    Option,
    PipelineConfig,
    SearchConfig,
    SpaceConfig,
    TrainingConfig,
)
from fourmc.workflows.configs import build, fit_config, pipeline_stages, taking_from_run, with_archs

if TYPE_CHECKING:
    import pandas as pd

    from fourmc.commands.pipeline import PipelineResult
    from fourmc.commands.search import SearchResult
    from fourmc.commands.train import FitResult
    from fourmc.evaluation.result import Result


@command
@taking_from_run
def train(
    dataset: Annotated["str | pd.DataFrame | None", o.DATASET_OR_TABLE] = None,
    *,
    arch: Annotated[o.ArchName | type | None, Option(f"{o.ARCH_HELP} Default: {ModelConfig.arch}.")] = None,
    settings: o.Settings = None,
    from_run: Annotated[
        str | None, Option("Take from this run every option that is not given.", metavar="RUN_ID")
    ] = None,
    init: o.Init = None,
    split: o.Split = DataConfig.split,
    pool: o.Pool = DataConfig.pool,
    folds: o.Folds = FoldConfig.folds,
    repeats: o.Repeats = FoldConfig.repeats,
    fold_limit: o.FoldLimit = FoldConfig.fold_limit,
    fold_seed: o.FoldSeed = FoldConfig.fold_seed,
    ensemble: o.Ensemble = TrainingConfig.ensemble,
    partners: o.Partners = None,
    bootstrap: o.Bootstrap = TrainingConfig.bootstrap,
    negatives_per_positive: o.NegativesPerPositive = TrainingConfig.negatives_per_positive,
    hard_share: o.HardShare = TrainingConfig.hard_share,
    train_fraction: o.TrainFraction = TrainingConfig.train_fraction,
    seed: o.Seed = TrainingConfig.seed,
    seeds: Annotated[
        int, Ge(1), Le(100), Option("Fit this many seeds on the same folds, for a mean and a spread.")
    ] = 1,
    test: o.Test = True,
    rerun: o.Rerun = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
) -> "FitResult":
    """Fit one model, and log it with its metrics.

    With folds, the model is the average of its fold models. In `from_run`, a search or a pipeline means its best trial.
    With `init`, no window that the starting network has seen scores the model. With `seeds`, the metrics are means,
    and the result also has their `spread` and each seed's own result.

    Example:
        >>> result = workflows.train("lin2017/E.coli", arch="svm", settings={"encoding": "ncp"}, folds=5)
        >>> result.metrics["cv"].describe("auc"), result.model
    """
    given = with_archs(locals())
    from fourmc.commands import train
    from fourmc.commands.seeds import train_seeds
    from fourmc.tracking.session import open_session
    from fourmc.training.registry import ARCHITECTURES

    if init and given["arch"] in ARCHITECTURES and not from_run:
        raise UserError("--init takes the architecture of its network. Leave out --arch.")
    if dataset is None:
        raise UserError("Give --dataset, or --from-run.")
    config = fit_config(given)
    with open_session(jobs, scheduler, rerun) as session:
        data = build(DataConfig, given, dataset=session.store.library.name_of(dataset))
        if seeds > 1:
            return train_seeds(session, data, config, test, seeds)
        return train.train(session, data, config, test)


@command
def search(
    dataset: Annotated["str | pd.DataFrame", o.DATASET_OR_TABLE],
    *,
    arch: o.Archs = None,
    settings: o.Settings = None,
    vary: o.Vary = None,
    range: o.Ranges = None,
    space: o.SpaceFile = None,
    base: o.Base = SpaceConfig.base,
    sampler: o.Sampler = SearchConfig.sampler,
    trials: o.Trials = SearchConfig.trials,
    timeout: o.Timeout = SearchConfig.timeout,
    prune: o.Prune = SearchConfig.prune,
    study: o.Study = SearchConfig.study,
    folds: o.SearchFolds = SearchConfig.folds,
    repeats: o.Repeats = SearchConfig.repeats,
    fold_limit: o.FoldLimit = SearchConfig.fold_limit,
    split: o.Split = DataConfig.split,
    pool: o.Pool = DataConfig.pool,
    ensemble: o.Ensemble = TrainingConfig.ensemble,
    partners: o.Partners = None,
    bootstrap: o.Bootstrap = TrainingConfig.bootstrap,
    negatives_per_positive: o.NegativesPerPositive = TrainingConfig.negatives_per_positive,
    hard_share: o.HardShare = TrainingConfig.hard_share,
    train_fraction: o.TrainFraction = TrainingConfig.train_fraction,
    seed: o.Seed = TrainingConfig.seed,
    rerun: o.Rerun = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
) -> "SearchResult":
    """Search for good settings, and log every trial.

    Trials race over the same folds, and losers are dropped early. The same call carries on an interrupted search.

    Example:
        >>> result = workflows.search("li2020/E.coli", trials=10, range={"dropout": "0.2:0.5"})
        >>> result.best.settings, result.model
    """
    given = with_archs(locals(), in_a_study=True)
    from fourmc.commands.search import search
    from fourmc.tracking.session import open_session

    with open_session(jobs, scheduler, rerun) as session:
        data = build(DataConfig, given, dataset=session.store.library.name_of(dataset))
        return search(
            session, data, build(SpaceConfig, given), build(TrainingConfig, given), build(SearchConfig, given)
        )


@command
def search_space(
    *,
    arch: o.Archs = None,
    settings: o.Settings = None,
    vary: o.Vary = None,
    range: o.Ranges = None,
    space: o.SpaceFile = None,
) -> str:
    """Show what a search with these options would try, as YAML that its `space` option reads.

    Example:
        >>> print(workflows.search_space(arch="svm", range={"c": "0.1:10:log"}))
    """
    from fourmc.search.space import Space

    return Space.of(build(SpaceConfig, with_archs(locals(), in_a_study=True))).to_yaml()


@command
def pipeline(
    species: Annotated[str | None, Option("Use this species' main benchmark. Default: C.elegans.")] = None,
    dataset: Annotated[str | None, Option("Use this dataset instead.")] = None,
    *,
    arch: o.Archs = None,
    settings: o.Settings = None,
    vary: o.Vary = None,
    range: o.Ranges = None,
    space: o.SpaceFile = None,
    base: o.Base = SpaceConfig.base,
    sampler: o.Sampler = SearchConfig.sampler,
    trials: o.Trials = SearchConfig.trials,
    timeout: o.Timeout = SearchConfig.timeout,
    prune: o.Prune = SearchConfig.prune,
    study: o.Study = SearchConfig.study,
    folds: o.SearchFolds = SearchConfig.folds,
    repeats: o.Repeats = SearchConfig.repeats,
    fold_limit: o.FoldLimit = SearchConfig.fold_limit,
    pool: o.Pool = DataConfig.pool,
    partners: o.Partners = None,
    bootstrap: o.Bootstrap = TrainingConfig.bootstrap,
    negatives_per_positive: o.NegativesPerPositive = TrainingConfig.negatives_per_positive,
    hard_share: o.HardShare = TrainingConfig.hard_share,
    train_fraction: o.TrainFraction = TrainingConfig.train_fraction,
    seed: o.Seed = TrainingConfig.seed,
    family: o.Families = PipelineConfig.family,
    ensemble: o.Picks = PipelineConfig.ensemble,
    student: o.Student = None,
    rerun: o.Rerun = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
) -> "PipelineResult":
    """Search, pick an ensemble, distil it and promote.

    Finished stages are not run again. However few the trials, each family's defaults get one. The options of the
    space apply to `arch`, and each `family` keeps its own.

    Example:
        >>> result = workflows.pipeline("E.coli", trials=10)
        >>> result.model, result.gain, result.verdict
    """
    from fourmc.commands.pipeline import dataset_for, pipeline
    from fourmc.tracking.session import open_session

    with open_session(jobs, scheduler, rerun) as session:
        return pipeline(session, pipeline_stages(locals(), dataset_for(session.store.library, species, dataset)))


@command
def distil(
    teacher: Annotated[str, Option("A species with a champion, or a models:/ or runs:/ URI.")],
    settings: o.Settings = None,
    seed: o.Seed = TrainingConfig.seed,
    *,
    test: o.Test = True,
    bundles: Annotated[
        o.File | None, Option("Also write the student to a folder here, named by its species.", cli_type=Path)
    ] = None,
    rerun: o.Rerun = False,
) -> "FitResult":
    """Teach a lookup network to score as a slower model does.

    Example:
        >>> workflows.distil("E.coli").metrics["validation"].describe("auc")
    """
    from fourmc.commands.distil import distil, write_bundle
    from fourmc.tracking.session import open_session

    with open_session(rerun=rerun) as session:
        student = distil(session, teacher, settings or {}, seed, test)
        if bundles:
            write_bundle(student.model, Path(bundles))
        return student


@command
def cv(
    dataset: Annotated["str | pd.DataFrame", o.DATASET_OR_TABLE],
    *,
    arch: o.Arch = ModelConfig.arch,
    settings: o.Settings = None,
    split: o.Split = DataConfig.split,
    pool: o.Pool = DataConfig.pool,
    folds: o.Folds = 10,
    repeats: o.Repeats = FoldConfig.repeats,
    fold_limit: o.FoldLimit = FoldConfig.fold_limit,
    fold_seed: o.FoldSeed = FoldConfig.fold_seed,
    trials: Annotated[int, Ge(0), Option("Tune what is not set inside each fold, with this many trials.")] = 0,
    sampler: o.Sampler = "random",
    searched_before: Annotated[
        bool, Option("The settings come from a search of this dataset, so hold out only windows of its test part.")
    ] = False,
    ensemble: o.Ensemble = TrainingConfig.ensemble,
    partners: o.Partners = None,
    bootstrap: o.Bootstrap = TrainingConfig.bootstrap,
    negatives_per_positive: o.NegativesPerPositive = TrainingConfig.negatives_per_positive,
    hard_share: o.HardShare = TrainingConfig.hard_share,
    train_fraction: o.TrainFraction = TrainingConfig.train_fraction,
    seed: o.Seed = TrainingConfig.seed,
    rerun: o.Rerun = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
) -> "Result":
    """Cross-validate over a whole dataset, as papers do.

    It keeps no model, and its metrics are under "cv".

    Example:
        >>> workflows.cv("lin2017/E.coli", arch="svm").metrics["cv"].describe("mcc")
    """
    from fourmc.commands.cv import Tuning, cv
    from fourmc.tracking.session import open_session

    given = with_archs(locals())
    with open_session(jobs, scheduler, rerun) as session:
        data = build(DataConfig, given, dataset=session.store.library.name_of(dataset))
        return cv(session, data, fit_config(given), build(Tuning, given))
