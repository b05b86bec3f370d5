"""`evaluate`: judge a finished model on a dataset."""

import numpy as np

from fourmc.commands.result import Result
from fourmc.commands.session import Session, Step
from fourmc.data.dataset import Dataset, Examples
from fourmc.data.library import Library
from fourmc.data.overlap import overlapping
from fourmc.data.partition import Partition
from fourmc.data.prior import seen_before
from fourmc.data.seen import seen_by_shipped
from fourmc.data.splits import split_kind
from fourmc.errors import UserError
from fourmc.evaluation.assessment import assess
from fourmc.fingerprint import fingerprint
from fourmc.models.card import ModelCard
from fourmc.options import DataConfig
from fourmc.tracking import results
from fourmc.tracking.loading import Location, announced, locate
from fourmc.tracking.partitions import divide
from fourmc.tracking.store import Run


def evaluate(session: Session, model: str, dataset: str, whole: bool) -> Result:
    """On the test part, or with `whole` on every window."""
    store, location = session.store, locate(model)
    predictor, source = announced(location), store.library.load(dataset)
    card = predictor.card
    if whole and source.digest in card.datasets.values():
        raise UserError(f"{model} was fitted on {source.name}. Leave out --whole to use its test part.")
    parts = None if whole else partition_for(store.library, card, source)

    def work(run: Run) -> Result:
        held_out = parts.test if parts else source.examples
        label = parts.info.test_label if parts else "whole dataset"
        megabases = parts.info.test_megabases if parts else source.megabases
        clear, note = _clear_of_training(held_out, location.fitted_on(store, card), card, model)
        log_subject(run, location, source)
        scored_megabases = megabases and megabases * len(clear) / len(held_out)
        assessment = assess(predictor, clear, label + note, parts.train if parts else None, scored_megabases)
        results.log_assessment(run, assessment)
        return Result(
            run_id=run.id,
            dataset=source.name,
            arch=card.arch,
            model=location.name,
            metrics={"test": assessment.metrics},
            assessment=assessment,
        )

    key = fingerprint(location.name, card.model_dump(), parts.key if parts else (source.name, source.digest))
    name = f"evaluate {location.name} ({card.arch}) on {source.name}"
    return session.once(Step("evaluate", name, source.species, key), Result, work)


def partition_for(library: Library, card: ModelCard, dataset: Dataset) -> Partition:
    """On its own dataset, a model's test part is the one that its own kind of split leaves out."""
    is_own = card.datasets[card.dataset] == dataset.digest
    return divide(library, DataConfig(dataset.name, split_kind(card.split) if is_own else DataConfig.split))


def log_subject(run: Run, location: Location, dataset: Dataset) -> None:
    run.log({"model": location.name})
    results.log_datasets(run, {dataset.name: dataset.digest}, "evaluation")


def _clear_of_training(held_out: Examples, own: Partition | None, card: ModelCard, model: str) -> tuple[Examples, str]:
    """Benchmarks share windows. Returns those that the model has not seen, and a note for the split's label."""
    if own is None and not card.pretrained:
        return held_out, ", overlap with the model's training unknown"
    seen = seen_before(own, held_out.windows) if own else seen_by_shipped(held_out.windows)
    if own and not np.array_equal(own.test.windows, held_out.windows):
        seen |= overlapping(held_out.windows, np.concatenate([own.development.windows, own.pooled.windows]))
    clear = held_out[~seen]
    if clear.positives in (0, len(clear)):
        raise UserError(f"{model} was fitted on these windows, or ones that overlap them. Use other data.")
    dropped = len(held_out) - len(clear)
    return clear, f", less {dropped:,} windows that overlap the model's training" if dropped else ""
