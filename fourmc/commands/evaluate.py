"""`evaluate`: judge a finished model, or another tool's scores, on a dataset."""

import numpy as np

from fourmc.data.dataset import Dataset, Labels
from fourmc.data.overlap import overlapping
from fourmc.data.partition import Partition, development_and_test
from fourmc.data.splits import split_kind
from fourmc.errors import UserError
from fourmc.evaluation.assessment import Assessment
from fourmc.evaluation.other_tools import ScoreFile, score_from_table
from fourmc.evaluation.paired import Scored
from fourmc.evaluation.result import Result
from fourmc.evaluation.testing import HeldOut
from fourmc.evaluation.thresholds import reported_cutoff
from fourmc.fingerprint import digest, fingerprint
from fourmc.models.card import Metrics, ModelCard
from fourmc.options import DataConfig
from fourmc.tracking import results
from fourmc.tracking.library import Library
from fourmc.tracking.loading import Location, announced, locate
from fourmc.tracking.partitions import divide, seen_by
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import Run


def evaluate(session: Session, model: str, dataset: str, whole: bool, keep_overlap: bool = False) -> Result:
    """On the test part, or with `whole` on every window. Benchmarks share windows, so some may not be new to it."""
    store, location = session.store, locate(model)
    predictor, source = announced(location), store.library.load(dataset)
    card = predictor.card
    predictor.require_base(source.mark, source.name)
    if whole and source.digest in card.datasets.values():
        raise UserError(f"{model} was fitted on {source.name}. Leave out --whole to use its test part.")
    parts = None if whole else partition_for(store.library, card, source)

    def work(run: Run) -> Result:
        held_out, record = HeldOut.of(source, parts, split_kind(card.split)), seen_by(store, location, card)
        windows = held_out.examples.windows
        seen = record.unfair("test", windows, trust_split=not keep_overlap) if record else None
        kept = np.ones(len(windows), bool) if seen is None or keep_overlap else ~seen
        if not held_out.can_measure(kept):
            raise UserError(f"{model} was fitted on these windows, or ones that overlap them. Use other data.")
        log_subject(run, location, source)
        scored = Scored(predictor.score(windows), [reported_cutoff(card.stringencies)])
        assessment = held_out.assess(scored, kept, _overlap_note(seen, keep_overlap, "model"))
        beside = held_out.without_overlap(scored, ~seen) if keep_overlap and seen is not None else {}
        return _logged(run, source, assessment, beside).model_copy(update={"arch": card.arch, "model": location.name})

    data_key = parts.key if parts else (source.name, source.digest)
    key = fingerprint(location.name, card.model_dump(), data_key, keep_overlap)
    name = _run_name(f"{location.name} ({card.arch})", source, whole, keep_overlap)
    return session.once(Step("evaluate", name, source.species, key), Result, work)


def evaluate_scores(session: Session, file: ScoreFile, dataset: str, whole: bool, keep_overlap: bool) -> Result:
    """With `keep_overlap`, the tool is taken to have trained on all of the dataset outside its test part."""
    if whole and keep_overlap:
        raise UserError("With --scores, --keep-overlap needs a training part to look in. Leave out --whole.")
    source = session.store.library.load(dataset)
    parts = None if whole else divide(session.store.library, DataConfig(source.name))
    held_out = HeldOut.of(source, parts, DataConfig.split)
    scored = score_from_table(file, held_out.examples, parts.id_prefix("test") if parts else None)

    def work(run: Run) -> Result:
        run.log({"scores": file.path.name, "scores_used": scored.origin})
        results.log_datasets(run, {source.name: source.digest}, "evaluation")
        kept = ~np.isnan(scored.scores)
        seen, beside = None, {}
        if keep_overlap:
            others = np.delete(source.examples.windows, development_and_test(source, DataConfig.split)[1], axis=0)
            seen = overlapping(held_out.examples.windows, others) & kept
            beside = held_out.without_overlap(scored, kept & ~seen)
        note = "" if kept.all() else f", less {np.sum(~kept):,} windows that the table lacks"
        assessment = held_out.assess(
            scored, kept, note + _overlap_note(seen, keep_overlap, "tool") + f"; {scored.origin}"
        )
        return _logged(run, source, assessment, beside)

    content = digest(scored.scores.tobytes().hex(), scored.origin)
    key = fingerprint(file.path.name, content, source.name, source.digest, whole, keep_overlap)
    name = _run_name(f"{file.path.name} ({content[:6]})", source, whole, keep_overlap)
    return session.once(Step("evaluate", name, source.species, key), Result, work)


def partition_for(library: Library, card: ModelCard, dataset: Dataset) -> Partition:
    """On its own dataset, a model's test part is the one that its own kind of split leaves out."""
    is_own = card.datasets[card.dataset] == dataset.digest
    return divide(library, DataConfig(dataset.name, split_kind(card.split) if is_own else DataConfig.split))


def log_subject(run: Run, location: Location, dataset: Dataset) -> None:
    run.log({"model": location.name})
    results.log_datasets(run, {dataset.name: dataset.digest}, "evaluation")


def _run_name(subject: str, dataset: Dataset, whole: bool, keep_overlap: bool) -> str:
    """The report keeps the newest result under each name, so different evaluations need different names."""
    windows = f"all of {dataset.name}" if whole else dataset.name
    name = f"evaluate {subject} on {windows}"
    return f"{name}, overlap kept" if keep_overlap else name


def _overlap_note(seen: Labels | None, keep_overlap: bool, whose: str) -> str:
    if seen is None:
        return f", overlap with the {whose}'s training unknown"
    if not seen.any():
        return ""
    return f", {'with' if keep_overlap else 'less'} {seen.sum():,} windows that overlap the {whose}'s training"


def _logged(run: Run, source: Dataset, assessment: Assessment, beside: dict[str, Metrics]) -> Result:
    results.log_assessment(run, assessment)
    results.log_metrics(run, beside)
    metrics = {"test": assessment.metrics} | beside
    return Result(run_id=run.id, dataset=source.name, metrics=metrics, assessment=assessment)
