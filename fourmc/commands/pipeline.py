"""`pipeline`: search every family in one study, pick an ensemble of its trials, distil it, and promote."""

import logging
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from fourmc import progress
from fourmc.commands.distil import distil
from fourmc.commands.evaluate import evaluate
from fourmc.commands.promote import Promotion, promote, standing
from fourmc.commands.search import SearchResult, log_worth, parse_duration, run_study
from fourmc.commands.train import FitResult, log_fit
from fourmc.data.catalogue import main_benchmark
from fourmc.data.partition import Partition, PartitionInfo
from fourmc.data.species import Target
from fourmc.errors import UserError
from fourmc.evaluation.gain import Gain
from fourmc.evaluation.result import RESULT_FILE, Result
from fourmc.fingerprint import digest, fingerprint
from fourmc.options import (
    DataConfig,
    FitConfig,
    FoldConfig,
    ModelConfig,
    PipelineConfig,
    SearchConfig,
    SpaceConfig,
    TrainingConfig,
)
from fourmc.search.definition import Request
from fourmc.search.families import taking_part
from fourmc.search.space import Space, archs_of
from fourmc.search.trial import TrialRecord
from fourmc.tracking import results
from fourmc.tracking.lease import driving
from fourmc.tracking.library import Library
from fourmc.tracking.loading import Location
from fourmc.tracking.models import StoredModel, find_model, load_model, model_card
from fourmc.tracking.partitions import divide, fitted_on
from fourmc.tracking.registry import resolve_uri
from fourmc.tracking.scores import read_out_of_fold
from fourmc.tracking.searches import check_search, check_study_name
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import FINISHED, WITH_MODEL, Run, Store
from fourmc.tracking.tags import Tag
from fourmc.tracking.trials import gain_between
from fourmc.training.ensembling import ENSEMBLE, Candidate, pick_ensemble
from fourmc.training.fine_tuning import base_file
from fourmc.training.members import architecture

_DEFAULT_SPECIES = "C.elegans"
_log = logging.getLogger(__name__)


class PipelineResult(Result):
    """`model` is the version in use at the end, and `teacher` the most accurate model that was made.

    `gain` is the teacher's lead over the trial `defaults`, and `champion_trials` numbers those that are in `model`.
    """

    model: str
    teacher: str
    student: str
    promotion: Promotion
    search_run_id: str
    defaults: TrialRecord
    gain: Gain | None
    champion_trials: list[int]
    seconds: float
    verdict: str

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
        Space.of(self.space).with_families([each for each in self.after.family if each != "none"], vary=True)
        base_file(self.space.base)
        check_study_name(self.search.study)
        parse_duration(self.search.timeout)
        FoldConfig(self.search.folds or 0)
        architecture(ModelConfig("lookup", self.after.student))
        for arch, settings in self.training.partners.items():
            architecture(ModelConfig(arch, settings))

    def options(self) -> dict[str, Any]:
        """All but the data's. `ensemble` is the number of picks."""
        every = asdict(self.space) | asdict(self.training) | asdict(self.search) | asdict(self.after)
        return every | {"arch": ", ".join(archs_of(self.space)) or None, "family": ", ".join(self.after.family)}


@dataclass(frozen=True)
class _Teacher:
    name: str
    model: str
    run_id: str
    score: float


def pipeline(session: Session, stages: Stages) -> PipelineResult:
    """Every stage is skipped if it has finished before, so the same command carries on."""
    store, start = session.store, time.monotonic()
    partition = divide(store.library, stages.data)
    info, request = partition.info, _request(stages, partition)
    if not session.rerun:
        check_search(store, request)
    tags = {Tag.SPECIES: info.species, Tag.FINGERPRINT: fingerprint(partition.key, stages)}
    with store.workspace.lock("pipelines"):
        earlier = None if session.rerun else next(store.runs({Tag.KIND: "pipeline", **tags}), None)
        name = f"pipeline on {info.dataset}"
        run = store.handle(earlier) if earlier else store.start("pipeline", name, info.species, tags)
    with driving(session, run):
        session = session.under(run, {Tag.PIPELINE: run.id})
        results.log_partition(run, info)
        run.log(stages.options())
        found = run_study(session, request)
        run.log(tags={Tag.STUDY: found.study, Tag.SEARCH: found.run_id})
        searched = time.monotonic()
        session.workers.release()
        teacher = _teacher(session, found, stages, partition)
        student = distil(session, teacher.model, stages.after.student, stages.training.seed, test=False).model
        with progress.stage("Promoting"):
            promotion = _promote_once(store, run, info, found)
        gain = gain_between(store, teacher.run_id, found.defaults.run_id, partition)
        in_champion = _trials_in(store, promotion.model, found)
        # Running a finished pipeline again adds nothing to what it cost.
        seconds = earlier.data.metrics.get("seconds") if earlier and earlier.info.status == "FINISHED" else None
        seconds = seconds or max(searched - start, found.seconds) + time.monotonic() - searched
        verdict = [
            found.worth(teacher.name, teacher.score, gain),
            f"The pipeline took {seconds:,.0f} s, of which its {len(found.trials)} trials took {found.seconds:,.0f} s.",
            f"The champion comes from {_listed(in_champion)}." if in_champion else "No trial is in the champion.",
        ]
        result = PipelineResult(
            run_id=run.id,
            dataset=info.dataset,
            arch=promotion.arch,
            model=promotion.model,
            metrics=promotion.metrics,
            teacher=teacher.model,
            student=student,
            promotion=promotion,
            search_run_id=found.run_id,
            defaults=found.defaults,
            gain=gain,
            champion_trials=[trial.number for trial in in_champion],
            seconds=seconds,
            verdict=" ".join(verdict),
        )
        _log_result(run, result)
        return _tested(session, result)


def dataset_for(library: Library, species: str | None, dataset: str | None) -> str:
    """The dataset that was named, or else the species' main benchmark."""
    if dataset is None:
        return main_benchmark(species or _DEFAULT_SPECIES)
    if species:
        source, wanted = library.load(dataset), Target.parse(species)
        if wanted.species != source.species or wanted.mark not in (None, source.mark):
            raise UserError(f"{dataset} is a dataset of {Target(source.species, source.mark)}, not of {species}.")
    return dataset


def _request(stages: Stages, partition: Partition) -> Request:
    """However few the trials, every family's defaults get one."""
    families = taking_part(stages.after.family, partition, stages.space.base)
    archs = {*(archs_of(stages.space) or [ModelConfig.arch]), *families}
    search = replace(stages.search, trials=max(stages.search.trials, len(archs)))
    return Request(partition, stages.space, stages.training, search, families)


def _teacher(session: Session, found: SearchResult, stages: Stages, partition: Partition) -> _Teacher:
    """The ensemble, unless it scores below the best trial."""
    models = _models(session.store, found)
    if not models:
        raise UserError("The models of this search have been deleted. Add --rerun to fit them again.")
    model, best = max(models.items(), key=lambda each: each[1].score or 0)
    config = FitConfig(training=stages.training, folds=found.folds)
    joined = _ensemble(session, models, stages.after.ensemble, config, partition)
    if joined and joined.score > (best.score or 0):
        members = _trials_in(session.store, joined.model, found)
        if len(members) > 1:
            return _Teacher(f"an ensemble of {len(members)} trials", joined.model, joined.run_id, joined.score)
    return _Teacher(_listed([best]), model.uri, best.run_id, best.score or 0)


def _models(store: Store, found: SearchResult) -> dict[StoredModel, TrialRecord]:
    """Of the completed trials, as far as they are kept."""
    trials = {trial.run_id: trial for trial in found.trials}
    runs = store.runs({Tag.PARENT: found.run_id}, FINISHED, WITH_MODEL, order="start_time ASC")
    pairs = ((find_model(store, run.data.tags[Tag.MODEL]), trials.get(run.info.run_id)) for run in runs)
    return {model: trial for model, trial in pairs if model and trial}


def _ensemble(
    session: Session, models: dict[StoredModel, TrialRecord], picks: int, config: FitConfig, partition: Partition
) -> FitResult | None:
    """There is none without two models that have out-of-fold scores."""
    store = session.store
    scored = {model: held for model in models if (held := read_out_of_fold(store, model.run_id))}
    if len(scored) < 2 or picks < 2:
        return None

    def work(run: Run) -> FitResult:
        # A fine-tune has no score for a window that the base has seen.
        rows = min((held.rows for held in scored.values()), key=len)
        candidates = [Candidate(each.uri, load_model(store, each), held.among(rows)) for each, held in scored.items()]
        # An ensemble that may hold a fine-tune is scored as one, on the windows that are new to the base.
        cards = {model: each.predictor.card for model, each in zip(scored, candidates, strict=True)}
        tuned = (fitted_on(store, Location.of(model), card) for model, card in cards.items() if card.lineage)
        fitted = next(tuned, None) or partition
        trained = pick_ensemble(candidates, picks, config, fitted)
        members = trained.predictor.card.settings["members"]
        numbers = {model.uri: trial.number for model, trial in models.items()}
        results.log_partition(run, fitted.info)
        run.log({"arch": ENSEMBLE, "picks": picks, "candidates": len(candidates)})
        run.log({f"weight.trial_{numbers[member['model']]:03}": member["weight"] for member in members})
        _log.info("Ensemble of %d of the %d models: %.4f", len(members), len(candidates), trained.score)
        return log_fit(run, trained, fitted, test=False)

    info, key = partition.info, fingerprint(partition.key, [model.id for model in scored], picks)
    with progress.stage("Picking an ensemble"):
        return session.once(Step(ENSEMBLE, f"ensemble on {info.dataset}", info.species, key), FitResult, work)


def _trials_in(store: Store, uri: str, found: SearchResult) -> list[TrialRecord]:
    """Those that the model is, averages, or learnt from."""
    model = resolve_uri(store, uri)
    card, sources = model_card(store, model), [model.uri]
    if teacher := card.teacher:
        with suppress(UserError):  # An imported student's teacher is in another store.
            card, sources = model_card(store, resolve_uri(store, teacher)), [teacher]
    if card.arch == ENSEMBLE:
        sources = [member["model"] for member in card.settings["members"]]
    return [trial for each, trial in _models(store, found).items() if each.uri in sources]


def _listed(trials: list[TrialRecord]) -> str:
    return f"trial{'s' * (len(trials) > 1)} " + ", ".join(f"{trial.number} ({trial.arch})" for trial in trials)


def _promote_once(store: Store, run: Run, info: PartitionInfo, found: SearchResult) -> Promotion:
    """A pipeline with no new trial holds no second contest, which would undo an appointment."""
    target, fitted = Target(info.species, info.mark), digest([trial.run_id for trial in found.trials])
    if store.client.get_run(run.id).data.tags.get(Tag.PROMOTED) == fitted and (kept := standing(store, target)):
        return kept
    promotion = promote(store, target)
    run.log(tags={Tag.PROMOTED: fitted})
    return promotion


def _log_result(run: Run, result: PipelineResult) -> None:
    promotion = result.promotion
    sentence = f"The champion of {promotion.target} is {promotion.champion}. {promotion.reason} {result.verdict}"
    tags = {Tag.CHAMPION: promotion.champion, Tag.DESCRIPTION: sentence}
    name = f"pipeline on {result.dataset}: champion {promotion.champion.removeprefix('models:/')}"
    run.log(tags=tags | {Tag.RUN_NAME: name})
    log_worth(run, result.defaults, result.gain, result.seconds)
    run.log_json(RESULT_FILE, result.model_dump(mode="json"))
    if project_run := run.store.project_run():
        project_run.log(tags=tags)


def _tested(session: Session, result: PipelineResult) -> PipelineResult:
    """A champion of another dataset may have been fitted on this one's test part, and then has no figure on it."""
    with suppress(UserError):
        tested = evaluate(session, result.model, result.dataset, whole=False)
        return result.model_copy(update={"metrics": result.metrics | tested.metrics, "assessment": tested.assessment})
    return result
