"""The interface between a kind of model and `Predictor`, and how each kind is saved."""

import importlib
from pathlib import Path
from typing import ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from ..sequence import Codes, Windows, cut_windows

Logits = NDArray[np.float32]

# Imported on demand: a lookup network needs no ONNX Runtime, and an ONNX graph no Numba.
_KINDS = {
    "ensemble": "ensemble:EnsembleScorer",
    "lookup": "lookup:LookupScorer",
    "onnx": "network:NetworkScorer",
    "tabular": "tabular:TabularScorer",
}


class Scorer(Protocol):
    """Windows to uncalibrated log-odds. Safe to call from several threads; a row's result ignores its batch."""

    kind: ClassVar[str]
    requirements: tuple[str, ...]  # The distributions that scoring imports, beyond NumPy and Pydantic.

    def logits(self, windows: Windows) -> Logits: ...

    def holds_windows(self) -> bool:
        """Whether it keeps some of its training windows, in any encoding."""

    def save(self, folder: Path) -> None:
        """Write into an existing, empty folder. No pickle."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Raise `ValueError` for arrays that `logits` could not be trusted with."""


def logits_at(scorer: Scorer, contig: Codes, positions: NDArray[np.int64], minus: NDArray[np.bool_]) -> Logits:
    """The logits of the windows at these sites. A scorer with a method of this name reads them where they lie."""
    if hasattr(scorer, "logits_at"):
        return scorer.logits_at(contig, positions, minus)
    return scorer.logits(cut_windows(contig, positions, minus))


def save_scorer(scorer: Scorer, folder: Path) -> None:
    folder.mkdir()
    (folder / "kind.txt").write_text(scorer.kind)
    scorer.save(folder)


def load_scorer(folder: Path) -> Scorer:
    module, name = _KINDS[(folder / "kind.txt").read_text()].split(":")
    scorer: Scorer = getattr(importlib.import_module(f".{module}", __package__), name).load(folder)
    return scorer


def sigmoid(logits: NDArray[np.floating]) -> NDArray[np.float64]:
    return 1 / (1 + np.exp(-np.clip(logits, -700, 700), dtype=np.float64))
