"""The base among a pipeline's candidates. It teaches only where windows that it has never seen say that it should."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from fourmc.commands.ensemble import ensemble
from fourmc.commands.fine_tune import FineTuning, fine_tuning
from fourmc.commands.train import fit
from fourmc.data.partition import Partition
from fourmc.data.splits import held_out_groups
from fourmc.errors import UserError
from fourmc.evaluation.crossval import make_folds
from fourmc.evaluation.metrics import ranking_metric, ranking_score
from fourmc.evaluation.paired import lead
from fourmc.evaluation.result import Result
from fourmc.fingerprint import fingerprint
from fourmc.models.predictor import Predictor
from fourmc.options import BASE, FitConfig, FoldConfig
from fourmc.tracking import results
from fourmc.tracking.models import StoredModel, load_model, model_card
from fourmc.tracking.registry import resolve_uri
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import Run, Store
from fourmc.training.architecture import FitJob
from fourmc.training.folds import scoring_rows
from fourmc.training.members import fit_model
from fourmc.training.negatives import thin_negatives

# The base is ten times as slow as a convnet. It gets about this many windows, and past them it has a screening first.
_AFFORDABLE_WINDOWS = 30_000
_MOST_SEEN_SHARE = 0.5  # Of the training part. Past it, out-of-fold scores would speak for too little of it.
_log = logging.getLogger(__name__)


class Screening(Result):
    lead: float  # Over the best model that was fitted from scratch, on a sample of the validation windows.


def teacher_with_base(
    session: Session, teacher: str, models: Sequence[StoredModel], picks: int, config: FitConfig, partition: Partition
) -> str:
    """The fine-tuned base, or an ensemble of it and `models`, or else `teacher` as it is."""
    store = session.store
    try:
        tuning = _affordable(config, partition)
        start = fine_tuning(store, tuning, partition)
    except UserError as error:
        _log.info("The base is not tried. %s", error)
        return teacher
    has_folds = _can_cross_validate(start)
    if not has_folds:
        tuning = replace(tuning, folds=FoldConfig())
    elif len(partition.train) > _AFFORDABLE_WINDOWS and _screen(session, tuning, partition, teacher) <= 0.002:
        _log.info("The base does no better than a model fitted from scratch, and is left out.")
        return teacher
    tuned = fit(session, partition, tuning, test=False).model
    everyone = [*models, resolve_uri(store, tuned)]
    if has_folds and (joined := ensemble(session, everyone, picks, config, start.partition)):
        members = model_card(store, resolve_uri(store, joined.model)).settings["members"]
        return joined.model if any(member["model"] == tuned for member in members) else teacher
    return tuned if _is_surely_better(_load(store, tuned), _load(store, teacher), start.partition) else teacher


def _affordable(config: FitConfig, partition: Partition) -> FitConfig:
    negatives = min(max(_AFFORDABLE_WINDOWS // partition.train.positives, 2), config.training.negatives_per_positive)
    training = replace(config.training, ensemble=1, partners={}, bootstrap=False, negatives_per_positive=negatives)
    return FitConfig(training=training, folds=config.folds, init=BASE)


def _can_cross_validate(start: FineTuning) -> bool:
    partition, config = start.partition, start.config
    if partition.inherited.overlaps(partition.train.windows).mean() > _MOST_SEEN_SHARE:
        return False
    folds = make_folds(config.folds, partition.train, partition.info.split, config.training.seed)
    try:
        return bool([scoring_rows(partition, fold) for fold in folds])
    except UserError:
        return False


def _screen(session: Session, config: FitConfig, partition: Partition, rival: str) -> float:
    """Scoring every cytosine of a methylome out of fold takes the base minutes, and one fit takes it seconds."""
    start = fine_tuning(session.store, replace(config, folds=FoldConfig()), partition)
    info, training = start.partition.info, config.training

    def work(run: Run) -> Screening:
        results.log_partition(run, info)
        results.log_config(run, start.config)
        job = FitJob(partition.train, None, training.seed, info.split, initial_weights=start.weights)
        scorer = fit_model(start.config, job, partition.pooled[:0]).scorer
        judges = thin_negatives(start.partition.fair.validation, training.negatives_per_positive, 0, seed=0)
        ours = ranking_score(judges, scorer.logits(judges.windows), ranking_metric(partition.validation))
        theirs = _load(session.store, rival).score(judges.windows)
        ahead = ours - ranking_score(judges, theirs, ranking_metric(partition.validation))
        run.log(metrics={"lead": ahead})
        return Screening(run_id=run.id, dataset=info.dataset, lead=ahead)

    key = fingerprint(start.partition.key, start.config, rival)
    step = Step("screening", f"screen the base on {info.dataset}", info.species, key)
    return session.once(step, Screening, work).lead


def _is_surely_better(tuned: Predictor, rival: Predictor, partition: Partition) -> bool:
    """The rival has out-of-fold scores behind it, which a few validation windows must not overrule."""
    fair = partition.fair.validation
    groups = held_out_groups(fair, partition.info.split)
    return lead(
        fair.labels, tuned.score(fair.windows), rival.score(fair.windows), groups, ranking_metric(fair)
    ).is_better


def _load(store: Store, uri: str) -> Predictor:
    return load_model(store, resolve_uri(store, uri))
