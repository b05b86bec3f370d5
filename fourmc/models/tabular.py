"""Classical classifiers and their stacks, with the encoding, the chosen columns and the scaling that they need."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..features.encodings import Features, column_names, encode_windows
from ..sequence import Windows
from .arrays import read_arrays, require, require_arrays, require_indices
from .heads import HEADS, Head
from .scorer import Logits, sigmoid

_BATCH = 1 << 9


@dataclass(frozen=True)
class Columns:
    """How windows become a classifier's input."""

    encoding: str
    chosen: NDArray[np.intp]
    centre: Features
    scale: Features

    def of(self, windows: Windows) -> Features:
        return (encode_windows(windows, self.encoding).take(self.chosen, axis=1) - self.centre) / self.scale

    def check(self) -> None:
        shape = (len(self.chosen),)
        require_arrays(self, np.integer, chosen=shape)
        require_arrays(self, np.floating, centre=shape, scale=shape)
        require_indices(self.chosen, len(column_names(self.encoding)), "a chosen column")
        require(self.scale.min() > 0, "a column's scale is not above zero")


def probabilities(heads: Sequence[Head], features: Features) -> Features:
    """What one round of a stack hands to the next. Shape (n, heads)."""
    return sigmoid(np.stack([head.logits(features) for head in heads], axis=1)).astype(np.float32)


@dataclass
class TabularScorer:
    kind: ClassVar[str] = "tabular"

    columns: Columns
    rounds: Sequence[Sequence[Head]]  # The last round has one head. A plain classifier has only that.
    requirements: tuple[str, ...] = field(init=False)

    def __post_init__(self) -> None:
        self.requirements = ("numba", *getattr(self.rounds[-1][0], "requirements", ()))

    def logits(self, windows: Windows) -> Logits:
        logits = np.empty(len(windows), np.float32)
        for start in range(0, len(windows), _BATCH):
            features = self.columns.of(windows[start : start + _BATCH])
            for heads in self.rounds[:-1]:
                features = probabilities(heads, features)
            logits[start : start + _BATCH] = self.rounds[-1][0].logits(features)
        return logits

    def holds_windows(self) -> bool:
        """Later rounds see only the probabilities of the one before."""
        return any(head.holds_windows() for head in self.rounds[0])

    def save(self, folder: Path) -> None:
        names = {kind: name for name, kind in HEADS.items()}
        (folder / "rounds.json").write_text(
            json.dumps([[names[type(head)] for head in heads] for heads in self.rounds])
        )
        np.savez(folder / "columns.npz", **vars(self.columns))
        for number, heads in enumerate(self.rounds):
            for place, head in enumerate(heads):
                arrays = {each.name: getattr(head, each.name) for each in fields(head)}  # type: ignore[arg-type]
                np.savez_compressed(folder / f"head-{number}-{place}.npz", **arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = read_arrays(folder / "columns.npz")
        rounds = [
            [HEADS[name](**read_arrays(folder / f"head-{number}-{place}.npz")) for place, name in enumerate(names)]
            for number, names in enumerate(json.loads((folder / "rounds.json").read_bytes()))
        ]
        columns = Columns(arrays.pop("encoding").item(), **arrays)
        columns.check()
        width = len(columns.chosen)
        for heads in rounds:
            for head in heads:
                head.check(width)
            width = len(heads)
        require(rounds and width == 1, "the last round is not one classifier")
        require(sum(map(len, rounds)) == len(list(folder.glob("head-*.npz"))), "a classifier is in no round")
        return cls(columns, rounds)
