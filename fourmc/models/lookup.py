"""The lookup network: a sum of one vector per position and dinucleotide, then two small dense layers."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..sequence import Windows, kmer_codes
from .scorer import Logits


@dataclass(frozen=True)
class LookupWeights:
    """logit = relu(relu(sum over i of pairs[i, dinucleotide at i]) @ hidden + hidden_bias) @ output + output_bias."""

    pairs: NDArray[np.float32]  # (40, 16, width); single-base terms and the first bias are folded in.
    hidden: NDArray[np.float32]  # (width, units)
    hidden_bias: NDArray[np.float32]  # (units,)
    output: NDArray[np.float32]  # (units,)
    output_bias: NDArray[np.float32]  # ()


class LookupScorer:
    kind: ClassVar[str] = "lookup"
    requirements: tuple[str, ...] = ("numba",)

    def __init__(self, weights: LookupWeights) -> None:
        self.weights = weights

    def logits(self, windows: Windows) -> Logits:
        weights = self.weights
        first = sum(table[kmers] for table, kmers in zip(weights.pairs, kmer_codes(windows, 2).T, strict=True))
        second = np.maximum(np.maximum(first, 0) @ weights.hidden + weights.hidden_bias, 0)
        return second @ weights.output + weights.output_bias

    def save(self, folder: Path) -> None:
        np.savez(folder / "lookup.npz", **vars(self.weights))

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / "lookup.npz") as arrays:
            return cls(LookupWeights(**arrays))
