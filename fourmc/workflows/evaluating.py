"""Judging a finished model on a dataset, and auditing a dataset."""

from typing import Any, ClassVar

import numpy as np

from fourmc.data.audit import audit_dataset
from fourmc.data.dataset import Dataset, Examples
from fourmc.data.partition import Partition, partition, without_overlap
from fourmc.errors import UserError
from fourmc.evaluation.assessment import assess
from fourmc.evaluation.metrics import measure
from fourmc.models.predictor import Predictor
from fourmc.parallel import INLINE, Workers
from fourmc.tracking import results
from fourmc.tracking.store import Store
from fourmc.workflows.jobs import Job, Result, keep_result
from fourmc.workflows.loading import load, locate


class ModelJob(Job):
    model: str

    def identity(self) -> dict[str, Any]:
        """A species' model can change, so the model itself counts, not its name."""
        return super().identity() | {"model": locate(self.model).load().card.model_dump(mode="json")}

    def partition_for(self, predictor: Predictor, dataset: Dataset) -> Partition:
        """On its own dataset, a model's test part is the one that its own split left out."""
        if not _is_own(predictor, dataset):
            return partition(dataset, self.split)
        return partition(dataset, "random" if predictor.card.split == "random" else "overlap-aware")


def _is_own(predictor: Predictor, dataset: Dataset) -> bool:
    return predictor.card.datasets[predictor.card.dataset] == dataset.digest


class EvaluateJob(ModelJob):
    kind: ClassVar[str] = "evaluate"

    whole: bool = False  # Every window of the dataset, not only its test part.

    def run(self, store: Store, workers: Workers = INLINE) -> Result:
        predictor, dataset = load(self.model), self.datasets(store)[0]
        card, is_own = predictor.card, _is_own(predictor, dataset)
        if self.whole and dataset.digest in card.datasets.values():
            raise UserError(f"{self.model} was fitted on {dataset.name}. Leave out --whole to use its test part.")
        if self.whole:
            held_out = training = dataset.examples
            label, megabases = "whole dataset", dataset.megabases
        else:
            parts = self.partition_for(predictor, dataset)
            held_out, training = parts.test, parts.train
            label, megabases = parts.origin.test_label, parts.origin.test_megabases
        clear, note = (held_out, "") if is_own else self._clear_of_training(held_out)
        label += note
        with self.tracked(store, f"evaluate {card.arch}") as run:
            run.log({"model": self.model, "dataset": dataset.name, "dataset_digest": dataset.digest})
            assessment = assess(predictor, clear, label, training, megabases and megabases * len(clear) / len(held_out))
            results.log_assessment(run, assessment)
            figures = {"test": assessment.metrics}
            result = Result(run_id=run.id, dataset=dataset.name, arch=card.arch, figures=figures, assessment=assessment)
            return keep_result(run, result)

    def _clear_of_training(self, held_out: Examples) -> tuple[Examples, str]:
        """Benchmarks share windows. Returns those that the model has not seen, and a note for the split's label."""
        if (own := locate(self.model).fitted_on()) is None:
            return held_out, ", overlap with the model's training unknown"
        clear = without_overlap(held_out, np.concatenate([own.development.windows, own.pooled.windows]))
        if clear.positives in (0, len(clear)):
            raise UserError(f"{self.model} was fitted on these windows, or ones that overlap them. Use other data.")
        dropped = len(held_out) - len(clear)
        return clear, f", less {dropped:,} windows that overlap the model's training" if dropped else ""


class AuditJob(Job):
    kind: ClassVar[str] = "audit"

    def run(self, store: Store, workers: Workers = INLINE) -> Result:
        dataset = self.datasets(store)[0]
        audit = audit_dataset(dataset)
        splits = [
            {name: getattr(leak, name) for name in ("split", "training", "dropped", "overlapping")}
            | {
                "test": len(leak.labels),
                "lookup_rule": measure(leak.labels, 1.0 * leak.lookup_calls, 0.5, leak.split).model_dump(),
            }
            for leak in audit.leaks
        ]
        counts = {
            "windows": len(dataset.examples),
            "positives": dataset.examples.positives,
            "duplicates": audit.duplicates,
            "conflicts": audit.conflicts,
        }
        with self.tracked(store, "audit") as run:
            run.log({"dataset": dataset.name, "dataset_digest": dataset.digest}, counts)
            return keep_result(run, Result(run_id=run.id, dataset=dataset.name, details=counts | {"splits": splits}))
