"""Labelled windows."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fourmc.sequence import MARK, Windows

Labels = NDArray[np.bool_]
Rows = NDArray[np.intp]

# Below this share of positives, AUC and a cut-off of 0.5 say little: average precision and F1 take over.
RARE_SHARE = 0.1
LEAST_PER_CLASS = 10  # For a figure to mean anything.


@dataclass(frozen=True)
class Examples:
    windows: Windows
    labels: Labels
    # The genomic block of each window, where it is known. A block is never divided by a split.
    blocks: NDArray[np.int32] | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Rows | Labels | slice) -> Examples:
        return Examples(self.windows[rows], self.labels[rows], None if self.blocks is None else self.blocks[rows])

    @property
    def positives(self) -> int:
        return int(self.labels.sum())

    @property
    def positives_are_rare(self) -> bool:
        return self.positives < RARE_SHARE * len(self)

    @property
    def can_score(self) -> bool:
        return min(self.positives, len(self) - self.positives) >= LEAST_PER_CLASS

    @classmethod
    def join(cls, parts: Iterable[Examples]) -> Self:
        """The parts in order. Blocks are kept if every part has them, so those must come from one genome."""
        parts = list(parts)
        blocks = [part.blocks for part in parts if part.blocks is not None]
        return cls(
            np.concatenate([part.windows for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate(blocks) if len(blocks) == len(parts) else None,
        )


@dataclass(frozen=True)
class Dataset:
    name: str
    species: str
    credit: str  # Where the windows and their labels come from, in one sentence for the model card.
    examples: Examples
    published_test: Labels | None = None  # Marks the rows of a test part that the source fixes.
    megabases: float | None = None  # How much genome the windows cover, if they are all its labelled sites.
    mark: str = MARK
    # The positives outside a genome's sampled blocks. Held out, they would overstate how common positives are.
    training_only: Examples | None = None
    fixed_validation: Labels | None = None  # Of a dataset that was appended to, whose windows keep their parts.

    @property
    def positives(self) -> int:
        return self.examples.positives + len(self.training_only or ())

    @property
    def negatives(self) -> int:
        return len(self.examples) - self.examples.positives

    @cached_property
    def digest(self) -> str:
        content = hashlib.sha256()
        examples = self.examples
        for array in (examples.windows, examples.labels, examples.blocks, self.published_test, self.fixed_validation):
            if array is not None:
                content.update(np.ascontiguousarray(array).data)
        if self.training_only:
            content.update(np.ascontiguousarray(self.training_only.windows).data)
        return content.hexdigest()[:16]
