"""Where a search for motifs starts: pairs of 3-mers, one over the site and one beside it or further away.

No single letter of a bipartite motif stands out from the noise, but a pair of its words does.
"""

import numpy as np
from numpy.typing import NDArray

from fourmc.data.dataset import Examples
from fourmc.data.likelihood import nats_against
from fourmc.data.patterns import Pattern, WindowIndex
from fourmc.sequence import FLANK, Windows

REACH = 16  # The far half of a bipartite motif ends within this many bases of the methylated one.

_WORD, _WORDS = 3, 64
_STARTS = range(FLANK - REACH, FLANK + REACH - _WORD + 2)
_PAIRS = [
    (central, other)
    for central in range(FLANK - _WORD + 1, FLANK + 1)
    for other in _STARTS
    if abs(other - central) >= _WORD
]
_MOST_WINDOWS = 200_000  # Of each class. Seeds need only be ranked, for which a sample will do.
_LEAST_NATS = 10  # Chance gives about one of the 80,000 seeds this much.


class Seeds:
    """The counts of every seed among the windows that have not been set aside."""

    def __init__(self, examples: Examples) -> None:
        self._called, self._uncalled = _Sample(examples, True), _Sample(examples, False)
        self._tried = np.zeros(len(_PAIRS) * _WORDS**2, bool)

    def set_aside(self, pattern: Pattern) -> None:
        self._called.remove(pattern)
        self._uncalled.remove(pattern)

    def take_best(self, background: float) -> Pattern | None:
        """The untried seed whose calls are the least likely at the background's rate, if any is unlikely."""
        cells = np.flatnonzero((self._called.counts > 2) & ~self._tried)
        called = self._called.counts[cells] * self._called.weight
        sites = called + (self._uncalled.counts[cells] + 1) * self._uncalled.weight
        nats = nats_against(background, called, sites) * (called > sites * background)
        if nats.max(initial=0) < _LEAST_NATS:
            return None
        best = cells[nats.argmax()]
        self._tried[best] = True
        pair, *bases = np.unravel_index(best, (len(_PAIRS), *[4] * 2 * _WORD))
        columns = [start + offset for start in _PAIRS[pair] for offset in range(_WORD)]
        seed = Pattern()
        for column, base in zip(columns, bases, strict=True):
            seed = seed.with_letter(column, 1 << int(base))
        return seed


class _Sample:
    def __init__(self, examples: Examples, label: bool) -> None:
        rows = np.flatnonzero(examples.labels == label)
        self.weight = max(len(rows) / _MOST_WINDOWS, 1)
        if len(rows) > _MOST_WINDOWS:
            rows = np.sort(np.random.default_rng(0).choice(rows, _MOST_WINDOWS, replace=False))
        self._index = WindowIndex(examples.windows[rows])
        self._left = self._index.everything.copy()
        self.counts = _count(self._index.windows)

    def remove(self, pattern: Pattern) -> None:
        found = self._index.matching(pattern, self._left)
        self._left &= ~found
        self.counts -= _count(self._index.windows[self._index.rows(found)])


def _count(windows: Windows) -> NDArray[np.int64]:
    columns = np.ascontiguousarray(windows.T).astype(np.uint16)
    words = columns[:-2] << 4 | columns[1:-1] << 2 | columns[2:]
    return np.concatenate(
        [np.bincount(words[central] * _WORDS + words[other], minlength=_WORDS**2) for central, other in _PAIRS]
    )
