"""The rows of the table of variant effects. There are twenty for each variant, too many for Python to format."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fourmc.models.compiling import compiled

HEADER = b"contig\tposition\tid\tref\talt\tsite\tstrand\tref_score\talt_score\tchange\teffect\n"

Bytes = NDArray[np.uint8]
Integers = NDArray[np.int64]

_MILLION = 1_000_000
_LONGEST_TAIL = 64  # From a row's site to its end.
_TAB, _NEWLINE, _PLUS, _MINUS, _POINT, _ZERO = b"\t\n+-.0"
_GAIN, _LOSS = tuple(b"gain"), tuple(b"loss")
_THREE_DIGITS = np.frombuffer("".join(f"{number:03}" for number in range(1000)).encode(), np.uint8).reshape(1000, 3)


def effect_rows(
    variant_cells: Sequence[bytes],
    owners: Integers,
    sites: Integers,
    minus: NDArray[np.bool_],
    scores: NDArray[np.float64],
    cutoff: float,
) -> bytes:
    """A row for each site, which starts with the cells of the variant that owns it. `scores` has shape (2, sites)."""
    lengths = np.fromiter(map(len, variant_cells), np.int64, len(variant_cells))
    bounds = np.append(0, np.cumsum(lengths))
    heads = np.frombuffer(b"".join(variant_cells), np.uint8)
    text = np.empty(lengths[owners].sum() + _LONGEST_TAIL * len(owners), np.uint8)
    size = _write_rows(text, heads, bounds, owners, sites, minus, scores, cutoff)
    return text[:size].tobytes()


@compiled(inline="always")
def _write_score(text: Bytes, at: int, score: float) -> int:
    """A tab, and the score with six decimals."""
    text[at] = _TAB
    at += 1
    millionths = round(abs(score) * _MILLION)
    if score < 0 and millionths:
        text[at] = _MINUS
        at += 1
    text[at] = _ZERO + millionths // _MILLION
    text[at + 1] = _POINT
    high, low = divmod(millionths % _MILLION, 1000)
    for digit in range(3):
        text[at + 2 + digit] = _THREE_DIGITS[high, digit]
        text[at + 5 + digit] = _THREE_DIGITS[low, digit]
    return at + 8


@compiled(inline="always")
def _write_integer(text: Bytes, at: int, number: int) -> int:
    end, bound = at + 1, 10
    while number >= bound:
        end += 1
        bound *= 10
    for place in range(end - 1, at - 1, -1):
        text[place] = _ZERO + number % 10
        number //= 10
    return end


@compiled()
def _write_rows(
    text: Bytes,
    heads: Bytes,
    bounds: Integers,
    owners: Integers,
    sites: Integers,
    minus: NDArray[np.bool_],
    scores: NDArray[np.float64],
    cutoff: float,
) -> int:
    at = 0
    for row, owner in enumerate(owners):
        for byte in heads[bounds[owner] : bounds[owner + 1]]:
            text[at] = byte
            at += 1
        at = _write_integer(text, at, sites[row])
        text[at] = _TAB
        text[at + 1] = _MINUS if minus[row] else _PLUS
        before, after = scores[0, row], scores[1, row]
        at = _write_score(text, at + 2, before)
        at = _write_score(text, at, after)
        at = _write_score(text, at, after - before)
        text[at] = _TAB
        at += 1
        if (before >= cutoff) != (after >= cutoff):
            for byte in _GAIN if after >= cutoff else _LOSS:
                text[at] = byte
                at += 1
        text[at] = _NEWLINE
        at += 1
    return at
