"""What the tracked steps share: a request, a result, and a way to find work that is already done."""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from pydantic import Field

from fourmc import defaults
from fourmc.data.dataset import Dataset
from fourmc.data.partition import Partition, partition
from fourmc.data.splits import SplitKind
from fourmc.errors import UserError
from fourmc.evaluation.assessment import Assessment
from fourmc.models.card import Metrics, Record
from fourmc.parallel import INLINE, Workers
from fourmc.tracking import tags
from fourmc.tracking.store import Run, Store

_RESULT = "result.json"


class Result(Record):
    run_id: str
    dataset: str
    arch: str | None = None
    model: str | None = None  # A `models:/` URI.
    figures: dict[str, Metrics] = Field(default_factory=dict)  # Under "validation", "cv", "test" and the like.
    assessment: Assessment | None = None
    details: dict[str, Any] = Field(default_factory=dict)

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        found = self.model_dump(include={"run_id", "dataset", "arch", "model"}, exclude_none=True)
        found |= {part: each.model_dump() for part, each in self.figures.items()}
        if self.assessment:
            found |= self.assessment.model_dump(include={"motifs", "motif_baseline", "false_calls_per_megabase"})
        return found | self.details


class Job(Record):
    """One step of work on a dataset, as a command or an experiment's cell asks for it."""

    kind: ClassVar[str]

    dataset: str
    split: SplitKind = defaults.SPLIT

    @abstractmethod
    def run(self, store: Store, workers: Workers = INLINE) -> Result: ...

    def dataset_names(self) -> tuple[str, ...]:
        return (self.dataset,)

    def identity(self) -> dict[str, Any]:
        """All that the result depends on besides the data, with defaults spelt out."""
        return self.model_dump(mode="json")

    def datasets(self, store: Store) -> list[Dataset]:
        return [store.library.load(name) for name in self.dataset_names()]

    def key(self, store: Store) -> str:
        return job_key(self.kind, self.identity(), [dataset.digest for dataset in self.datasets(store)])

    def once(self, store: Store, workers: Workers = INLINE) -> Result:
        return finished_result(store, self.key(store)) or self.run(store, workers)

    @contextmanager
    def tracked(self, store: Store, name: str) -> Iterator[Run]:
        dataset = self.datasets(store)[0]
        labels = {tags.SPECIES: dataset.species, tags.JOB: self.key(store)}
        with store.start(self.kind, f"{name} on {dataset.name}", dataset.species, labels) as run:
            yield run


class PoolingJob(Job):
    pool: tuple[str, ...] = ()  # Other datasets to pretrain on.

    def dataset_names(self) -> tuple[str, ...]:
        return (self.dataset, *self.pool)

    def partition(self, store: Store) -> Partition:
        dataset, *pooled = datasets = self.datasets(store)
        if len({each.name for each in datasets}) < len(datasets):
            raise UserError(f"A dataset is named twice among {', '.join(self.dataset_names())}. Pool each once.")
        return partition(dataset, self.split, pooled)


def job_key(*content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:20]


def finished_result(store: Store, key: str) -> Result | None:
    runs = store.runs({tags.JOB: key}, "attributes.status = 'FINISHED'")
    return next((read_result(store, run.info.run_id) for run in runs), None)


def keep_result(run: Run, result: Result) -> Result:
    run.log_json(_RESULT, result.model_dump(mode="json"))
    return result


def read_result(store: Store, run_id: str) -> Result:
    return Result.model_validate(store.read_json(run_id, _RESULT))
