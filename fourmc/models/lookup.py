"""The lookup network: a sum of one vector per position and dinucleotide, then two small dense layers."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..sequence import FLANK, WINDOW, Codes, T, Windows
from .arrays import read_arrays, require, require_arrays
from .compiling import compiled
from .scorer import Logits
from .simd import VECTOR_SIZE, add, add_scaled, load, multiply, rectified, store, total_of

WIDTH = 4 * VECTOR_SIZE  # The usual one. Any multiple of the vector size will do.
UNITS = 2 * VECTOR_SIZE
# Three neighbouring dinucleotides fold into one table of 4-mers, so 14 lookups stand for 40. Tables of 5-mers would
# need fewer, but outgrow the second-level cache.
_STEP = 3
_TABLES, _KMERS = math.ceil((WINDOW - 1) / _STEP), 4 ** (_STEP + 1)
_LAST_KMER = WINDOW - 1 - _STEP  # Where the last table's starts. It overlaps the one before, to end with the window.
_PIECE = 2 * VECTOR_SIZE  # The columns that are summed together. Tables are padded to a multiple of it.
_GROUP = 4  # Windows that share each row of weights, and give eight independent sums.
_BATCH = 2048  # Windows whose 4-mers fit in the cache.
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
        width = weights.pairs.shape[-1]
        if width % VECTOR_SIZE:
            raise ValueError(f"A lookup network's width must be a multiple of {VECTOR_SIZE}.")
        padding = -width % _PIECE
        tables = np.zeros((_TABLES, _KMERS, width + padding), np.float32)
        for position, vectors in enumerate(weights.pairs):
            table = position // _STEP
            offset = position - min(_STEP * table, _LAST_KMER)
            tables[table, :, :width] += vectors[np.arange(_KMERS) >> 2 * (_STEP - 1 - offset) & 15]
        self._arrays = (
            _aligned(tables.ravel()),
            _aligned(np.pad(weights.hidden.reshape(width * UNITS), (0, padding * UNITS))),
            _aligned(weights.hidden_bias.reshape(UNITS)),
            _aligned(weights.output.reshape(UNITS)),
        )

    def __reduce__(self) -> tuple[type[Self], tuple[LookupWeights]]:
        """The weights travel to a worker, not the tables, which are several times their size."""
        return type(self), (self.weights,)

    def logits(self, windows: Windows) -> Logits:
        codes = np.require(windows, np.uint8, ("C", "W")).reshape(len(windows), WINDOW)
        logits = np.empty(len(windows), np.float32)
        for start in range(0, len(windows), _BATCH):
            end_to_end = codes[start : start + _BATCH].ravel()
            centres = np.arange(FLANK, len(end_to_end), WINDOW)
            logits[start : start + _BATCH] = self.logits_at(end_to_end, centres, np.zeros(len(centres), bool))
        return logits

    def logits_at(self, contig: Codes, positions: NDArray[np.int64], minus: NDArray[np.bool_]) -> Logits:
        """The `logits` of what `cut_windows` would give. Neighbouring sites share their 4-mers, and none is copied."""
        return _logits(contig, positions, minus, *self._arrays) + self.weights.output_bias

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


@compiled(inline="always")
def _kmers_of_both_strands(contig: Codes) -> NDArray[np.uint8]:
    """Those of the plus strand, and then of the minus strand, each from its own 5' end."""
    count = max(0, len(contig) - _STEP)
    kmers = np.empty(2 * count, np.uint8)
    plus, minus = kmers[:count], kmers[count:]
    for at in range(count):
        kmer = np.uint8(0)
        for offset in range(_STEP + 1):
            kmer = np.uint8(4 * kmer + (contig[np.uintp(at + offset)] & T))
        plus[at] = kmer
    for at in range(count):
        kmer = np.uint8(0)
        for offset in range(_STEP + 1):
            kmer = np.uint8(4 * kmer + (~contig[np.uintp(len(contig) - 1 - at - offset)] & T))
        minus[at] = kmer
    return kmers


@compiled()
def _logits(
    contig: Codes,
    positions: NDArray[np.int64],
    minus: NDArray[np.bool_],
    tables: Floats,
    hidden: Floats,
    hidden_bias: Floats,
    output: Floats,
) -> Logits:
    width, count = len(hidden) // UNITS, len(positions)
    kmers = _kmers_of_both_strands(contig)
    # A group's first layer is summed while the group before passes the second, so that the processor multiplies as it
    # waits for the tables. The logits therefore lag by a group, and the last round sums padding.
    starts = np.zeros(count + 2 * _GROUP, np.intp)
    for site in range(count):
        if not FLANK <= positions[site] < len(contig) - FLANK:
            raise IndexError("A window passes the contig's end.")
        start = positions[site] - FLANK
        starts[site] = start + minus[site] * (len(kmers) - 1 - 2 * start - _LAST_KMER)
    logits = np.empty(count + 2 * _GROUP, np.float32)
    first = np.zeros(2 * _GROUP * width, np.float32)
    filling, full = 0, _GROUP * width
    for group in range(0, count + _GROUP if count else 0, _GROUP):
        a0 = b0 = c0 = d0 = load(hidden_bias, 0)
        a1 = b1 = c1 = d1 = load(hidden_bias, VECTOR_SIZE)
        for column in range(0, width, _PIECE):
            for member in range(_GROUP):
                start = starts[np.uintp(group + member)]
                row = kmers[np.uintp(start)] * width + column
                left, right = load(tables, row), load(tables, row + VECTOR_SIZE)
                for table in range(1, _TABLES):
                    kmer = kmers[np.uintp(start + min(_STEP * table, _LAST_KMER))]
                    row = (table * _KMERS + kmer) * width + column
                    left, right = add(left, load(tables, row)), add(right, load(tables, row + VECTOR_SIZE))
                store(first, filling + member * width + column, rectified(left))
                store(first, filling + member * width + column + VECTOR_SIZE, rectified(right))
                for step in range(_PIECE // _GROUP):
                    unit = column + member * (_PIECE // _GROUP) + step
                    low, high = load(hidden, unit * UNITS), load(hidden, unit * UNITS + VECTOR_SIZE)
                    at = full + unit
                    a, b = first[np.uintp(at)], first[np.uintp(at + width)]
                    c, d = first[np.uintp(at + 2 * width)], first[np.uintp(at + 3 * width)]
                    a0, a1 = add_scaled(a0, a, low), add_scaled(a1, a, high)
                    b0, b1 = add_scaled(b0, b, low), add_scaled(b1, b, high)
                    c0, c1 = add_scaled(c0, c, low), add_scaled(c1, c, high)
                    d0, d1 = add_scaled(d0, d, low), add_scaled(d1, d, high)
        for member, (low, high) in enumerate(((a0, a1), (b0, b1), (c0, c1), (d0, d1))):
            terms = add(multiply(rectified(low), load(output, 0)), multiply(rectified(high), load(output, VECTOR_SIZE)))
            logits[np.uintp(group + member)] = total_of(terms)
        filling, full = full, filling
    return logits[_GROUP : _GROUP + count]
