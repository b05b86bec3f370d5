"""Sets of bases around a site, and an index that finds the windows that have them."""

from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fourmc.data.dataset import Labels, Rows
from fourmc.sequence import FLANK, WINDOW, Codes, Windows

Bits = NDArray[np.uint64]  # One for each window of an index.

# A letter is a set of bases, with A, C, G and T as bits 0 to 3.
IUPAC = "-ACMGRSVTWYHKDBN"
ANY = 15
MEMBERS = np.array([[letter >> base & 1 for base in range(4)] for letter in range(16)], bool)

_MEMBERS_OR_AMBIGUOUS = np.pad(MEMBERS, ((0, 0), (0, 1)))
_COMPLEMENTS = str.maketrans("ACMGRSVTWYHKDBN", "TGKCYSBAWRDMHVN")
_WORD = 64
_CHUNK = 64 * _WORD  # These many windows are transposed within the processor's cache.


def other_strand(text: str) -> str:
    """The reverse complement of IUPAC letters."""
    return text.translate(_COMPLEMENTS)[::-1]


@dataclass(frozen=True, order=True)
class Pattern:
    """A letter for each column of a window."""

    columns: tuple[int, ...] = (ANY,) * WINDOW

    @classmethod
    def parse(cls, text: str, position: int) -> Self:
        """`position` is that of the site in `text`, from 1."""
        return cls(tuple(map(IUPAC.index, ("N" * (FLANK + 1 - position) + text).ljust(WINDOW, "N"))))

    @property
    def letters(self) -> dict[int, int]:
        """By column, without the Ns."""
        return {column: letter for column, letter in enumerate(self.columns) if letter != ANY}

    @property
    def text(self) -> str:
        return "".join(IUPAC[letter] for letter in self.columns).strip("N")

    @property
    def position(self) -> int:
        return FLANK + 1 - min(self.letters)

    def with_letter(self, column: int, letter: int) -> Self:
        return type(self)((*self.columns[:column], letter, *self.columns[column + 1 :]))

    def on_other_strand(self) -> Self:
        """What the plus strand shows around a site of the minus strand."""
        return self.parse(other_strand(self.text), len(self.text) + 1 - self.position)

    def matches(self, windows: Codes) -> Labels:
        found = np.ones(len(windows), bool)
        for column, letter in self.letters.items():
            found &= _MEMBERS_OR_AMBIGUOUS[letter][windows[:, column]]
        return found


class WindowIndex:
    """A bit for each window, column and base, so that a pattern is matched against 64 windows at a time."""

    def __init__(self, windows: Windows) -> None:
        self.windows = windows
        self.everything = self.pack(np.ones(len(windows), bool))
        low, high = np.zeros((2, WINDOW, len(self.everything) * 8), np.uint8)
        for start in range(0, len(windows), _CHUNK):
            columns = np.ascontiguousarray(windows[start : start + _CHUNK].T)
            for plane, bit in ((low, 1), (high, 2)):
                packed = np.packbits(columns & bit, axis=1)
                plane[:, start // 8 :][:, : packed.shape[1]] = packed
        self.planes = np.stack([~low & ~high, low & ~high, ~low & high, low & high], axis=1).view(np.uint64)

    @staticmethod
    def pack(flags: Labels) -> Bits:
        return np.packbits(np.pad(flags, (0, -len(flags) % _WORD))).view(np.uint64)

    @staticmethod
    def rows(bits: Bits) -> Rows:
        words = np.flatnonzero(bits != 0)
        places = np.flatnonzero(np.unpackbits(bits[words].view(np.uint8)).view(bool))
        return words[places // _WORD] * _WORD + places % _WORD

    def matching(self, pattern: Pattern, among: Bits) -> Bits:
        found = among.copy()
        for column, letter in pattern.letters.items():
            found &= reduce(np.bitwise_or, [self.planes[column, base] for base in range(4) if letter >> base & 1])
        return found

    def count_bases(self, bits: Bits, column: int) -> NDArray[np.int64]:
        """How many of these windows have each base in the column."""
        return np.bitwise_count(self.planes[column] & bits).sum(axis=1, dtype=np.uint32).astype(np.int64)
