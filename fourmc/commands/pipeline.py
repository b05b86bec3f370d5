"""`pipeline`: search, add cheap classifiers, pick an ensemble, distil it, and promote."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from fourmc.commands.base_candidate import teacher_with_base
from fourmc.commands.distil import distil
from fourmc.commands.ensemble import ensemble
from fourmc.commands.evaluate import evaluate
from fourmc.commands.promote import Promotion, promote, standing
from fourmc.commands.search import parse_duration, search
from fourmc.commands.train import fit
from fourmc.data.catalogue import main_benchmark
from fourmc.data.partition import Partition, PartitionInfo
from fourmc.data.species import Target, canonical_species
from fourmc.errors import UserError
from fourmc.evaluation.result import Result
from fourmc.fingerprint import digest, fingerprint
from fourmc.options import (
    BASE,
    SEARCH_FOLDS,
    DataConfig,
    FitConfig,
    FoldConfig,
    ModelConfig,
    PipelineConfig,
    SearchConfig,
    SpaceConfig,
    TrainingConfig,
    Values,
)
from fourmc.search.space import Space, archs_of
from fourmc.tracking import results
from fourmc.tracking.library import Library
from fourmc.tracking.models import StoredModel, find_model, model_card
from fourmc.tracking.partitions import divide
from fourmc.tracking.registry import resolve_uri
from fourmc.tracking.session import Session
from fourmc.tracking.store import FINISHED, Run, Store
from fourmc.tracking.tags import Tag
from fourmc.training.members import architecture

_DEFAULT_SPECIES = "C.elegans"
# Where a family does better than at its defaults, as a partner for networks.
_FAMILY_SETTINGS: dict[str, Values] = {"gradient-boosting": {"trees": 300, "depth": 6, "learning_rate": 0.06}}
# Past this many training windows the SVM is neither exact nor cheap, and no ensemble picks it.
_MOST_WINDOWS = {"svm": 15_000}
# The base is slow to label windows, so its student sees fewer of them, more often.
_STUDENT_OF_THE_BASE: Values = {"windows": 600_000, "epochs": 6}


class PipelineResult(Result):
    """`model` is the version in use at the end, and `teacher` the most accurate model that was made."""

    model: str
    teacher: str
    student: str
    promotion: Promotion

    def summary(self) -> dict[str, Any]:
        found = super().summary()
        del found["promotion"]
        return self.promotion.summary() | found


@dataclass(frozen=True)
class Stages:
    """The configs of a pipeline's stages."""

    data: DataConfig
    space: SpaceConfig
    training: TrainingConfig
    search: SearchConfig
    after: PipelineConfig

    def __post_init__(self) -> None:
        """A mistake in any stage should not wait for the stages before it."""
        Space.of(self.space)
        parse_duration(self.search.timeout)
        FoldConfig(self.search.folds or 0)
        architecture(ModelConfig("lookup", self.after.student))
        for arch, settings in self.training.partners.items():
            architecture(ModelConfig(arch, settings))


def pipeline(session: Session, stages: Stages) -> PipelineResult:
    """Every stage is skipped if it has finished before, so the same command carries on."""
    store = session.store
    partition = divide(store.library, stages.data)
    info = partition.info
    key = fingerprint(partition.key, stages)
    tags = {Tag.SPECIES: info.species, Tag.FINGERPRINT: key}
    begin = store.start if session.rerun else store.resume
    with session.alone(f"pipeline {key}"), begin("pipeline", f"pipeline on {info.dataset}", info.species, tags) as run:
        own = {Tag.PIPELINE: run.id}
        store.end_interrupted(own)
        session = session.under(run, own)
        results.log_partition(run, info)
        teacher = _teacher(session, run, stages, partition)
        student = _student(session, teacher, stages)
        promotion = _promote_once(store, run, info)
        _name_champion(run, promotion, info.dataset)
        result = PipelineResult(
            run_id=run.id,
            dataset=info.dataset,
            arch=promotion.arch,
            model=promotion.model,
            metrics=promotion.metrics,
            teacher=teacher,
            student=student,
            promotion=promotion,
        )
        # A champion of another dataset may have been fitted on this one's test part, and then has no figure on it.
        with suppress(UserError):
            tested = evaluate(session, promotion.model, info.dataset, whole=False)
            return result.model_copy(
                update={"metrics": result.metrics | tested.metrics, "assessment": tested.assessment}
            )
        return result


def dataset_for(library: Library, species: str | None, dataset: str | None) -> str:
    """The dataset that was named, or else the species' main benchmark."""
    if dataset is None:
        return main_benchmark(canonical_species(species or _DEFAULT_SPECIES))
    if species and library.load(dataset).species != canonical_species(species):
        raise UserError(f"{dataset} is a dataset of {library.load(dataset).species}, not of {species}. Give only one.")
    return dataset


def _teacher(session: Session, run: Run, stages: Stages, partition: Partition) -> str:
    """The ensemble of all that was fitted, or the best of it where there can be none."""
    scores, folds = _searched(session, run, stages, partition)
    config = FitConfig(training=stages.training, folds=folds)
    for family in _families(stages.after):
        if len(partition.train) <= _MOST_WINDOWS.get(family, len(partition.train)):
            model = ModelConfig(family, _FAMILY_SETTINGS.get(family, {}))
            result = fit(session, partition, replace(config, model=model), test=False)
            scores[resolve_uri(session.store, result.model)] = result.score
    session.workers.release()
    if joined := ensemble(session, list(scores), stages.after.ensemble, config, partition):
        teacher = joined.model
    elif scores:
        teacher = max(scores, key=scores.__getitem__).uri
    else:
        raise UserError("The models of this search have been deleted. Add --rerun to fit them again.")
    if BASE in stages.after.family:
        return teacher_with_base(session, teacher, list(scores), stages.after.ensemble, config, partition)
    return teacher


def _student(session: Session, teacher: str, stages: Stages) -> str:
    store, settings = session.store, stages.after.student
    if model_card(store, resolve_uri(store, teacher)).lineage:
        settings = {**_STUDENT_OF_THE_BASE, **settings}
    session.workers.release()
    return distil(session, teacher, settings, stages.training.seed, test=False).model


def _searched(
    session: Session, run: Run, stages: Stages, partition: Partition
) -> tuple[dict[StoredModel, float], FoldConfig]:
    """The completed trials' models with their scores, and their folds. With no trials, the defaults are fitted."""
    store, config = session.store, stages.search
    if config.trials:
        found = search(session, stages.data, stages.space, stages.training, config)
        run.log(tags={Tag.STUDY: found.study})
        models = ((_model_of_run(store, trial.run_id), trial.score or 0) for trial in found.trials)
        return {model: score for model, score in models if model}, found.folds
    folds = FoldConfig(SEARCH_FOLDS if config.folds is None else config.folds, config.repeats, config.fold_limit)
    arch, *_ = archs_of(stages.space) or (ModelConfig.arch,)
    model = ModelConfig(arch, stages.space.settings)
    result = fit(session, partition, FitConfig(model, stages.training, folds), test=False)
    return {resolve_uri(store, result.model): result.score}, folds


def _model_of_run(store: Store, run_id: str) -> StoredModel | None:
    run = store.find_run(run_id)
    is_kept = run and run.info.lifecycle_stage == "active" and Tag.MODEL in run.data.tags
    return find_model(store, run.data.tags[Tag.MODEL]) if run and is_kept else None


def _families(config: PipelineConfig) -> list[str]:
    return [family for family in config.family if family not in ("none", BASE)]


def _promote_once(store: Store, run: Run, info: PartitionInfo) -> Promotion:
    """A pipeline with no new trial holds no second contest, which would undo an appointment."""
    target, tags = Target(info.species, info.mark), store.client.get_run(run.id).data.tags
    trials = store.runs({Tag.KIND: "trial", Tag.STUDY: tags.get(Tag.STUDY, "")}, FINISHED)
    fitted = digest(sorted(each.info.run_id for each in trials))
    if tags.get(Tag.PROMOTED) == fitted and (found := standing(store, target)):
        return found
    promotion = promote(store, target)
    run.log(tags={Tag.PROMOTED: fitted})
    return promotion


def _name_champion(run: Run, promotion: Promotion, dataset: str) -> None:
    sentence = f"The champion of {promotion.target} is {promotion.champion}. {promotion.reason}"
    tags = {Tag.CHAMPION: promotion.champion, Tag.DESCRIPTION: sentence}
    run.log(
        tags=tags | {Tag.RUN_NAME: f"pipeline on {dataset}: champion {promotion.champion.removeprefix('models:/')}"}
    )
    if project_run := run.store.project_run():
        project_run.log(tags=tags)
