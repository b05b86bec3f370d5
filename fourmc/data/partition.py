"""A dataset divided into the windows that fit a model, those that choose one, and those that only test it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from fourmc.data.archive import read_archive, write_archive
from fourmc.data.catalogue import benchmarks
from fourmc.data.dataset import Dataset, Examples, Rows
from fourmc.data.overlap import overlapping
from fourmc.data.splits import describe_split, hold_out, rows_clear_of
from fourmc.options import SplitKind
from fourmc.sequence import MARK

# The parts ignore the training seed. Models of one dataset are then all compared on windows that none was fitted on.
_SEED = 0
_SHARE = 0.1
# A methylome has few positives, so its test part is larger, to keep the intervals useful.
_GENOMIC_TEST_SHARE = 0.2
_PARTS = ("train", "validation", "test", "pooled")


@dataclass(frozen=True)
class PartitionInfo:
    """Where a partition's windows come from, and how they were divided."""

    species: str
    datasets: dict[str, str]  # Name to digest; the first was divided and the others pooled.
    credit: str
    split: SplitKind
    split_label: str
    test_label: str
    test_megabases: float | None
    mark: str = MARK
    lineage: Sequence[str] = ()  # The networks that its model starts from, the earliest first.
    pretrained: bool = False  # Whether the earliest is the base or a shipped model, whose windows are on record.

    @property
    def dataset(self) -> str:
        return next(iter(self.datasets))

    @property
    def digest(self) -> str:
        return self.datasets[self.dataset]


@dataclass(frozen=True)
class Partition:
    info: PartitionInfo
    train: Examples
    validation: Examples
    test: Examples
    pooled: Examples  # For training only: from other datasets, or with blocks from the rest of a sampled genome.
    inherited: Examples | None = None  # What the networks of its lineage were fitted on. It is not fitted on again.

    @property
    def development(self) -> Examples:
        return Examples.join([self.train, self.validation])

    @property
    def key(self) -> str:
        """Equal keys mean the same data, and the same networks to start from."""
        if not self.info.lineage:
            return self.data_key
        return hashlib.sha256(json.dumps([self.data_key, self.info.lineage]).encode()).hexdigest()[:16]

    @cached_property
    def data_key(self) -> str:
        """Equal keys mean the same windows and labels in each part, of the same datasets, species and mark."""
        info = self.info
        content = hashlib.sha256(json.dumps([info.species, info.mark, info.datasets, info.split]).encode())
        for name in _PARTS:
            part: Examples = getattr(self, name)
            content.update(f"{name} {len(part)}".encode())
            content.update(np.ascontiguousarray(part.windows).data)
            content.update(np.ascontiguousarray(part.labels).data)
        return content.hexdigest()[:16]

    def save(self, path: Path) -> None:
        parts = {name: getattr(self, name) for name in _PARTS}
        if self.inherited:
            parts["inherited"] = self.inherited
        write_archive(path, asdict(self.info), parts)

    @classmethod
    def load(cls, path: Path) -> Self:
        info, parts = read_archive(path)
        info["lineage"] = tuple(info.get("lineage", ()))
        return cls(PartitionInfo(**info), **parts)


def development_and_test(dataset: Dataset, split: SplitKind) -> tuple[Rows, Rows]:
    """A published test part is kept whole, and overlapping windows leave the other side."""
    if dataset.published_test is not None:
        return rows_clear_of(dataset.examples, dataset.published_test, split), np.flatnonzero(dataset.published_test)
    return hold_out(dataset.examples, _test_share(dataset), split, _SEED)


def partition(dataset: Dataset, split: SplitKind = "overlap-aware", pool: Sequence[Dataset] = ()) -> Partition:
    development, test = (dataset.examples[rows] for rows in development_and_test(dataset, split))
    share = _SHARE / (1 - _test_share(dataset))
    train, validation = (development[rows] for rows in hold_out(development, share, split, _SEED))
    pooled = train[:0]
    if pool:
        divided = [[other.examples[rows] for rows in development_and_test(other, "overlap-aware")] for other in pool]
        # The pooled datasets' test parts stay clean too, so the model can be tested on each of them.
        their_tests = np.concatenate([their_test.windows for _, their_test in divided])
        train = without_overlap(train, their_tests)
        pooled = Examples.join(Examples(theirs.windows, theirs.labels) for theirs, _ in divided)
        pooled = without_overlap(pooled, np.concatenate([validation.windows, test.windows, their_tests]))
    if dataset.training_only:
        own = without_overlap(dataset.training_only, np.concatenate([validation.windows, test.windows]))
        pooled = Examples.join([pooled, without_overlap(own, their_tests)]) if pool else own
    label = describe_split(dataset.examples, split)
    fixed_test = "published" if dataset.name in benchmarks() else "fixed"
    info = PartitionInfo(
        dataset.species,
        {each.name: each.digest for each in (dataset, *pool)},
        " ".join(each.credit for each in (dataset, *pool)),
        split,
        label,
        label if dataset.published_test is None else f"{fixed_test} test part, {label} training",
        dataset.megabases and dataset.megabases * len(test) / len(dataset.examples),
        dataset.mark,
    )
    return Partition(info, train, validation, test, pooled)


def without_overlap(examples: Examples, held_out: np.ndarray) -> Examples:
    return examples[~overlapping(examples.windows, held_out)]


def _test_share(dataset: Dataset) -> float:
    return _SHARE if dataset.megabases is None else _GENOMIC_TEST_SHARE
