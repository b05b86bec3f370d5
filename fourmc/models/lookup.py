"""The lookup network: a sum of one vector per position and dinucleotide, then two small dense layers."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..sequence import WINDOW, Windows
from .arrays import read_arrays, require, require_arrays
from .compiling import compiled
from .scorer import Logits
from .simd import VECTOR_SIZE, add, add_scaled, load, store_rectified

WIDTH = 4 * VECTOR_SIZE  # The usual one. Any multiple of the vector size will do.
UNITS = 2 * VECTOR_SIZE
# Four neighbouring dinucleotides fold exactly into one table of 5-mers, so ten lookups stand for forty.
_STEP = 4
_TABLES, _KMERS = (WINDOW - 1) // _STEP, 4 ** (_STEP + 1)
_BLOCK = 64  # Windows whose activations share the first-level cache. A multiple of four.
_CACHE_LINE = 64
_LARGEST_WEIGHT = 1e9  # Three layers of these stay within single precision.

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class LookupWeights:
    """logit = relu(relu(sum over i of pairs[i, dinucleotide at i]) @ hidden + hidden_bias) @ output + output_bias."""

    pairs: Floats  # (40, 16, width); single-base terms and the first bias are folded in.
    hidden: Floats  # (width, UNITS)
    hidden_bias: Floats  # (UNITS,)
    output: Floats  # (UNITS,)
    output_bias: Floats  # ()

    def check(self) -> None:
        width = len(self.hidden)
        require_arrays(self, np.float32, pairs=(WINDOW - 1, 16, width), hidden=(width, UNITS), hidden_bias=(UNITS,))
        require_arrays(self, np.float32, output=(UNITS,), output_bias=())
        for name, values in vars(self).items():
            require(np.abs(values).max() < _LARGEST_WEIGHT, f"{name} holds a weight that could overflow")


class LookupScorer:
    kind: ClassVar[str] = "lookup"
    requirements: tuple[str, ...] = ("numba",)

    def __init__(self, weights: LookupWeights) -> None:
        self.weights = weights
        pairs = weights.pairs.reshape(_TABLES, _STEP, 16, -1)
        if pairs.shape[-1] % VECTOR_SIZE:
            raise ValueError(f"A lookup network's width must be a multiple of {VECTOR_SIZE}.")
        tables = sum(pairs[:, at, np.arange(_KMERS) >> 2 * (_STEP - 1 - at) & 15] for at in range(_STEP))
        self._arrays = (
            _aligned(np.reshape(tables, -1)),
            _aligned(weights.hidden.reshape(pairs.shape[-1] * UNITS)),
            _aligned(weights.hidden_bias.reshape(UNITS)),
            _aligned(weights.output.reshape(UNITS)),
        )

    def __reduce__(self) -> tuple[type[Self], tuple[LookupWeights]]:
        """The weights travel to a worker, not the tables, which are sixteen times their size."""
        return type(self), (self.weights,)

    def logits(self, windows: Windows) -> Logits:
        codes = np.require(windows, np.uint8, ("C", "W")).reshape(len(windows), WINDOW)
        return _logits(codes, *self._arrays) + self.weights.output_bias

    def holds_windows(self) -> bool:
        return False

    def save(self, folder: Path) -> None:
        np.savez(folder / "lookup.npz", **vars(self.weights))

    @classmethod
    def load(cls, folder: Path) -> Self:
        weights = LookupWeights(**read_arrays(folder / "lookup.npz"))
        weights.check()
        return cls(weights)


def _aligned(values: Floats) -> Floats:
    """A copy that starts on a cache line, so that no vector straddles two."""
    room = np.empty(len(values) + VECTOR_SIZE, np.float32)
    aligned = room[-room.ctypes.data % _CACHE_LINE // room.itemsize :][: len(values)]
    aligned[:] = values
    return aligned


@compiled()
def _logits(windows: Windows, tables: Floats, hidden: Floats, hidden_bias: Floats, output: Floats) -> Logits:
    width = len(hidden) // UNITS
    logits = np.empty(len(windows), np.float32)
    first = np.zeros(_BLOCK * width, np.float32)
    second = np.zeros(_BLOCK * UNITS, np.float32)
    rows = np.empty((_BLOCK, _TABLES), np.intp)
    totals = np.empty(_BLOCK, np.float32)
    for start in range(0, len(windows), _BLOCK):
        count = min(_BLOCK, len(windows) - start)
        # Finding the rows first leaves the next loop nothing but loads, so more of its cache misses overlap.
        for site in range(count):
            for table in range(_TABLES):
                kmer = 0
                for offset in range(_STEP + 1):
                    kmer = 4 * kmer + windows[np.uintp(start + site), np.uintp(_STEP * table + offset)]
                rows[site, table] = (table * _KMERS + (kmer & (_KMERS - 1))) * width
        for site in range(count):
            for column in range(0, width, VECTOR_SIZE):
                total = load(tables, rows[site, 0] + column)
                for table in range(1, _TABLES):
                    total = add(total, load(tables, rows[site, table] + column))
                store_rectified(first, site * width + column, total)
        # Four windows at a time share each row of weights, and give eight independent sums.
        for site in range(0, count, 4):
            a0 = b0 = c0 = d0 = load(hidden_bias, 0)
            a1 = b1 = c1 = d1 = load(hidden_bias, VECTOR_SIZE)
            for unit in range(width):
                low, high = load(hidden, unit * UNITS), load(hidden, unit * UNITS + VECTOR_SIZE)
                at = site * width + unit
                a, b = first[np.uintp(at)], first[np.uintp(at + width)]
                c, d = first[np.uintp(at + 2 * width)], first[np.uintp(at + 3 * width)]
                a0, a1 = add_scaled(a0, a, low), add_scaled(a1, a, high)
                b0, b1 = add_scaled(b0, b, low), add_scaled(b1, b, high)
                c0, c1 = add_scaled(c0, c, low), add_scaled(c1, c, high)
                d0, d1 = add_scaled(d0, d, low), add_scaled(d1, d, high)
            for part, sums in enumerate((a0, a1, b0, b1, c0, c1, d0, d1)):
                store_rectified(second, site * UNITS + part * VECTOR_SIZE, sums)
        totals[:] = 0
        for unit in range(UNITS):
            for site in range(_BLOCK):
                totals[site] += second[np.uintp(site * UNITS + unit)] * output[unit]
        for site in range(count):
            logits[start + site] = totals[site]
    return logits
