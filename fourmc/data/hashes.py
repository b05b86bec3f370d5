"""A small record of windows that tells which others overlap them, and does not give them away.

A window that overlaps another by 20 bases or more holds the other's first or last 20-mer, so only those two are
recorded, as 32-bit hashes. Hashes can collide, so beside half a million windows, about one new window in
200 counts as overlapping.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from fourmc.data.dataset import Labels
from fourmc.data.overlap import OVERLAP, canonical_kmers
from fourmc.sequence import AMBIGUOUS, WINDOW, Codes, Windows

Arrays = dict[str, np.ndarray]

_KMERS_PER_WINDOW = WINDOW - OVERLAP + 1
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing: the product's top bits depend on every base.
_CHUNK = 1 << 13
_PREFIX_SHIFT = 8


@dataclass(frozen=True)
class HashedWindows:
    hashes: NDArray[np.uint32]  # Sorted.
    # Sorted 20-mers that are known to be unseen although their hash is there. They keep the benchmarks' parts whole.
    exceptions: NDArray[np.uint64]

    @classmethod
    def of(cls, windows: Windows) -> Self:
        ends = np.concatenate([windows[:, :OVERLAP], windows[:, -OVERLAP:]])
        return cls(np.unique(_hashed(_canonical_kmers(ends))), np.empty(0, np.uint64))

    @classmethod
    def record(cls, sequences: Iterable[Codes], held_out: Windows) -> Self:
        """Each of `sequences` has rows of one length: windows, or stretches of a genome.

        No window of `held_out` will count as seen. The caller must have kept what overlaps them out of training.
        """
        clear = np.unique(_canonical_kmers(held_out))
        kmers = np.concatenate([_landmarks(rows, clear) for rows in sequences])
        hashes = np.unique(_hashed(kmers))
        return cls(hashes, clear[_among(_hashed(clear), hashes)])

    def contains(self, windows: Windows) -> Labels:
        seen = np.zeros(len(windows), bool)
        for start in range(0, len(windows), _CHUNK):
            kmers = _canonical_kmers(windows[start : start + _CHUNK])
            hashes = _hashed(kmers)
            hits = self._prefixes[hashes >> _PREFIX_SHIFT]
            hits[hits] = _among(hashes[hits], self.hashes) & ~_among(kmers[hits], self.exceptions)
            seen[start : start + _CHUNK] = hits.any(axis=1)
        return seen

    def save(self, path: Path) -> None:
        np.savez_compressed(path, allow_pickle=False, **self._to_arrays(""))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls._from_arrays("", arrays)

    @staticmethod
    def pack(name: str, records: Sequence[HashedWindows]) -> Arrays:
        """As arrays whose names start with `name`, for a file that holds more."""
        packed: Arrays = {}
        for number, record in enumerate(records):
            packed |= record._to_arrays(f"{name}.{number}.")
        return packed

    @classmethod
    def unpack(cls, name: str, arrays: Mapping[str, np.ndarray]) -> tuple[Self, ...]:
        count = sum(key.startswith(f"{name}.") and key.endswith(".gaps") for key in arrays)
        return tuple(cls._from_arrays(f"{name}.{number}.", arrays) for number in range(count))

    @cached_property
    def _prefixes(self) -> Labels:
        """Which top 24 bits occur. That rules out most hashes with one look, where a search takes twenty."""
        found = np.zeros(1 << 32 - _PREFIX_SHIFT, bool)
        found[self.hashes >> _PREFIX_SHIFT] = True
        return found

    def __reduce__(self) -> tuple[type[Self], tuple[np.ndarray, np.ndarray]]:
        """A worker is not sent the table of prefixes."""
        return type(self), (self.hashes, self.exceptions)

    def _to_arrays(self, prefix: str) -> Arrays:
        """The gaps between the hashes are small, so with their bytes laid out by significance they compress well."""
        gaps = np.diff(self.hashes, prepend=np.uint32(0)).astype("<u4")
        return {f"{prefix}gaps": gaps.view(np.uint8).reshape(-1, 4).T.copy(), f"{prefix}exceptions": self.exceptions}

    @classmethod
    def _from_arrays(cls, prefix: str, arrays: Mapping[str, np.ndarray]) -> Self:
        gaps = arrays[f"{prefix}gaps"].T.copy().view("<u4").ravel()
        return cls(np.cumsum(gaps, dtype=np.uint32), arrays[f"{prefix}exceptions"].astype(np.uint64).ravel())


def _landmarks(rows: Codes, clear: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The first and last 20-mer of each run that was trained on, and enough between that any window holds one."""
    kmers = _canonical_kmers(rows)
    ambiguous = sliding_window_view(rows == AMBIGUOUS, OVERLAP, axis=1).any(axis=2)
    trained = ~ambiguous & ~_among(kmers, clear)
    padded = np.pad(trained, ((0, 0), (1, 1)))
    ends_a_run = ~padded[:, :-2] | ~padded[:, 2:]
    on_grid = np.arange(kmers.shape[1]) % _KMERS_PER_WINDOW == 0
    landmarks: NDArray[np.uint64] = kmers[trained & (ends_a_run | on_grid)]
    return landmarks


def _canonical_kmers(rows: Codes) -> NDArray[np.uint64]:
    """Shape (n, length - 19). One that holds an ambiguous base means nothing."""
    return np.stack(list(canonical_kmers(rows & np.uint8(3))), axis=1)


def _hashed(kmers: NDArray[np.uint64]) -> NDArray[np.uint32]:
    return (kmers * _GOLDEN_RATIO >> np.uint64(32)).astype(np.uint32)


def _among(values: NDArray[np.unsignedinteger], known: NDArray[np.unsignedinteger]) -> Labels:
    """`known` is sorted."""
    if not len(known):
        return np.zeros(values.shape, bool)
    found: Labels = known[np.searchsorted(known, values).clip(max=len(known) - 1)] == values
    return found
