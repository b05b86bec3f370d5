"""The IUPAC motifs that explain a set of calls, and the predictor that knows nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourmc.data.dataset import Examples, Labels
from fourmc.sequence import BASES, FLANK, Windows

# Indexed by a set of bases, with A, C, G and T as bits 0 to 3.
_IUPAC = "-ACMGRSVTWYHKDBN"
_MEMBERS = np.array([[bits >> base & 1 for base in range(4)] for bits in range(16)], bool)
_ANY = 15
_REACH = 14  # The halves of a bipartite motif lie up to about this far apart.
# A letter must pay for itself. Excluding one base that is never methylated gains a factor of 4/3 at most.
_GAIN_PER_LETTER = 1.15
_MOST_MOTIFS = 8
_LEAST_CALLS = 15
_LEAST_SHARE_OF_CALLS = 0.01
_LEAST_SHARE_CALLED = 0.15


@dataclass(frozen=True)
class Motif:
    pattern: str
    position: int  # Of the methylated base, from 1.
    sites: int
    called: int

    @property
    def share_called(self) -> float:
        return self.called / self.sites

    def matches(self, windows: Windows) -> Labels:
        found = np.ones(len(windows), bool)
        for column, letter in enumerate(self.pattern, start=FLANK + 1 - self.position):
            found &= _MEMBERS[_IUPAC.index(letter)][windows[:, column]]
        return found


def find_motifs(examples: Examples) -> list[Motif]:
    """Take the best motif, set its sites aside, and repeat."""
    motifs: list[Motif] = []
    remaining = examples
    while len(motifs) < _MOST_MOTIFS and remaining.positives >= _LEAST_CALLS:
        letters = _best_pattern(remaining)
        if not letters:
            break
        first, last = min(FLANK, *letters), max(FLANK, *letters)
        centre = BASES[examples.windows[0, FLANK]]
        pattern = "".join(centre if at == FLANK else _IUPAC[letters.get(at, _ANY)] for at in range(first, last + 1))
        shape = Motif(pattern, FLANK + 1 - first, 0, 0)
        new, every = shape.matches(remaining.windows), shape.matches(examples.windows)
        explained = int(remaining.labels[new].sum())
        needed = max(_LEAST_CALLS, _LEAST_SHARE_OF_CALLS * examples.positives, _LEAST_SHARE_CALLED * new.sum())
        if explained < needed:
            break
        motifs.append(Motif(pattern, shape.position, int(every.sum()), int(examples.labels[every].sum())))
        remaining = remaining[~new]
    return motifs


def motif_scores(motifs: Sequence[Motif], windows: Windows) -> NDArray[np.float64]:
    """For each window, the highest share called among the motifs that it has, or 0."""
    return np.max([motif.share_called * motif.matches(windows) for motif in motifs], axis=0)


def _best_pattern(examples: Examples) -> dict[int, int]:
    """Change one letter at a time while calls x precision improves. Returns a set of bases by column."""
    columns = [column for column in range(FLANK - _REACH, FLANK + _REACH + 1) if column != FLANK]
    # A label and a base in one small number, so that one bincount tallies both.
    cells = {column: examples.windows[:, column] + examples.labels.astype(np.uint8) * 4 for column in columns}
    letters: dict[int, int] = {}
    merit = examples.positives**2 / len(examples)
    while True:
        misses = {column: ~_MEMBERS[bases][cells[column] & 3] for column, bases in letters.items()}
        mismatches = sum(misses.values(), np.zeros(len(examples), np.uint8))
        matching = np.flatnonzero(mismatches == 0)
        options = []
        for column in columns:
            rows = mismatches == misses[column] if column in letters else matching
            uncalled, called = np.bincount(cells[column][rows], minlength=8).reshape(2, 4) @ _MEMBERS.T
            length = len(letters) - (column in letters) + (np.arange(16) != _ANY)
            merits = called**2 / np.maximum(called + uncalled, 1) / _GAIN_PER_LETTER**length
            options.append((merits.max(), column, int(merits.argmax())))
        best, column, bases = max(options)
        if best <= merit * (1 + 1e-9):
            return letters
        merit = best
        letters = {at: chosen for at, chosen in (letters | {column: bases}).items() if chosen != _ANY}
