"""A dataset divided into the windows that fit a model, those that choose one, and those that only test it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from fourmc.data.archive import Archive, read_archive, write_archive
from fourmc.data.catalogue import benchmarks
from fourmc.data.dataset import Dataset, Examples, Rows
from fourmc.data.overlap import overlapping
from fourmc.data.seen import Seen, WindowSet, seen_by_shipped
from fourmc.data.splits import describe_split, hold_out, rows_clear_of
from fourmc.errors import UserError
from fourmc.options import SplitKind
from fourmc.sequence import MARK

# The parts ignore the training seed. Models of one dataset are then all compared on windows that none was fitted on.
_SEED = 0
HELD_OUT_SHARE = 0.1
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
    pretrained: bool = False  # Whether the earliest is a base or a shipped model.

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
    inherited: WindowSet = field(default_factory=WindowSet)  # What the networks of its lineage were fitted on.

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

    @cached_property
    def seen(self) -> Seen:
        """What a model of this partition has seen."""
        fitted = [self.train, self.pooled]
        if self.info.split == "random":
            fitted.append(self.validation)  # As in the papers, it may stop the fit.
        train = np.concatenate([part.windows for part in fitted])
        return Seen(self.inherited, WindowSet(train), WindowSet(self.validation.windows), WindowSet(self.test.windows))

    @cached_property
    def fair(self) -> Partition:
        """With only the validation and test windows that may score its model, and with labels that say so."""
        info = self.info
        if not info.lineage:
            return self
        (validation, split_note), (test, test_note) = self._unseen("validation"), self._unseen("test")
        info = replace(
            info,
            split_label=info.split_label + split_note,
            test_label=info.test_label + test_note,
            test_megabases=info.test_megabases and info.test_megabases * len(test) / max(len(self.test), 1),
        )
        return replace(self, info=info, validation=validation, test=test)

    def id_prefix(self, part: str) -> str:
        """A window's id is this and its row, from 1. So an id from another dataset or split matches nothing."""
        return f"{part}_{self.data_key[:6]}_"

    def starting_from(self, lineage: Sequence[str], inherited: WindowSet, pretrained: bool) -> Self:
        """For a model that starts from other networks, which were fitted on `inherited`."""
        info = replace(self.info, lineage=tuple(lineage), pretrained=pretrained)
        return replace(self, info=info, inherited=inherited)

    def save(self, path: Path) -> None:
        parts = {name: getattr(self, name) for name in _PARTS}
        parts["inherited"] = Examples(self.inherited.windows, np.zeros(len(self.inherited.windows), bool))
        write_archive(path, Archive(asdict(self.info), parts, self.inherited.hashed))

    @classmethod
    def load(cls, path: Path) -> Self:
        about, parts, hashed = read_archive(path)
        try:
            about["lineage"] = tuple(about.get("lineage", ()))
            info = PartitionInfo(**about)
            own = {name: parts[name] for name in _PARTS}
        except (TypeError, KeyError) as error:
            raise UserError(f"{path} is damaged ({error}). Export the model again.") from None
        if info.pretrained and not hashed:  # Format 1 relied on the record that its release shipped.
            hashed = seen_by_shipped("0.2").hashed
        return cls(info, **own, inherited=WindowSet(parts.get("inherited", parts["train"][:0]).windows, hashed))

    def _unseen(self, name: str) -> tuple[Examples, str]:
        part: Examples = getattr(self, name)
        seen = self.inherited.overlaps(part.windows)
        if not seen.any():
            return part, ""
        if not part[~seen].can_score:
            raise UserError(
                f"{self.info.lineage[-1]} has seen {seen.sum():,} of the {len(part):,} {name} windows of "
                f"{self.info.dataset}, which leaves too few to score a model that starts from it. Leave out --init."
            )
        return part[~seen], f", less {seen.sum():,} windows that the starting network has seen"


def development_and_test(dataset: Dataset, split: SplitKind) -> tuple[Rows, Rows]:
    """A published test part is kept whole, and overlapping windows leave the other side."""
    if dataset.published_test is not None:
        return rows_clear_of(dataset.examples, dataset.published_test, split), np.flatnonzero(dataset.published_test)
    return hold_out(dataset.examples, _test_share(dataset), split, _SEED)


def three_parts(dataset: Dataset, split: SplitKind = "overlap-aware") -> tuple[Rows, Rows, Rows]:
    """The rows of the training, validation and test parts."""
    rest, test = development_and_test(dataset, split)
    development = dataset.examples[rest]
    if dataset.fixed_validation is None:
        train, validation = hold_out(development, HELD_OUT_SHARE / (1 - _test_share(dataset)), split, _SEED)
    else:
        is_validation = dataset.fixed_validation[rest]
        train, validation = rows_clear_of(development, is_validation, split), np.flatnonzero(is_validation)
    return rest[train], rest[validation], test


def partition(dataset: Dataset, split: SplitKind = "overlap-aware", pool: Sequence[Dataset] = ()) -> Partition:
    train, validation, test = (dataset.examples[rows] for rows in three_parts(dataset, split))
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
    return HELD_OUT_SHARE if dataset.megabases is None else _GENOMIC_TEST_SHARE
