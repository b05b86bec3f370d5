"""A genome in memory, as one array, and the windows of its sites."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fourmc.data.dataset import Examples, Labels
from fourmc.data.patterns import ANY, Pattern
from fourmc.formats.genome import read_genome
from fourmc.sequence import AMBIGUOUS, FLANK, Codes, cut_windows, is_site, on_minus

Sites = NDArray[np.int64]  # Places in `Reference.codes`. A site on a G or a T is on the minus strand.

_STRETCH = 1 << 18  # This many bases are matched within the processor's cache.


@dataclass(frozen=True)
class Reference:
    # The contigs end to end, with a flank of ambiguous bases around each, so that no window spans two.
    codes: Codes
    starts: dict[str, int]
    lengths: dict[str, int]

    @classmethod
    def read(cls, path: Path) -> Self:
        contigs = read_genome(path)
        lengths = {name: len(codes) for name, codes in contigs.items()}
        codes = np.full(sum(lengths.values()) + FLANK * (len(lengths) + 1), AMBIGUOUS, np.uint8)
        starts, start = {}, FLANK
        for name, length in lengths.items():
            starts[name] = start
            codes[start : start + length] = contigs.pop(name)
            start += length + FLANK
        return cls(codes, starts, lengths)

    def is_minus(self, sites: Sites) -> Labels:
        return on_minus(self.codes[sites])

    def windows(self, sites: Sites) -> Codes:
        """Each site's window, which may hold ambiguous bases."""
        return cut_windows(self.codes, sites, self.is_minus(sites))

    def find(self, pattern: Pattern) -> Sites:
        """Its sites on both strands, in order."""
        return np.concatenate([self._find_from(start, pattern) for start in range(0, len(self.codes), _STRETCH)])

    def _find_from(self, start: int, pattern: Pattern) -> Sites:
        letters = np.left_shift(1, self.codes[start : start + _STRETCH + 2 * FLANK]) & ANY
        found = np.ones((2, max(0, len(letters) - 2 * FLANK)), bool)
        for matching, strand in zip(found, (pattern, pattern.on_other_strand()), strict=True):
            for column, letter in strand.letters.items():
                matching &= letters[column : column + len(matching)] & letter != 0
        return start + FLANK + np.flatnonzero(found[0] | found[1])

    def along(self, sites: Sites, distance: int) -> Sites:
        """The places so many bases downstream, each on its site's strand."""
        return sites + np.where(self.is_minus(sites), -distance, distance)

    def extents(self, contigs: Sequence[str]) -> tuple[Sites, NDArray[np.int64]]:
        """Each contig's start and length, which are -1 and 0 if the genome lacks it."""
        starts = np.array([self.starts.get(contig, -1) for contig in contigs])
        lengths = np.array([self.lengths.get(contig, 0) for contig in contigs])
        return starts, lengths

    def locate(self, sites: Sites) -> tuple[list[str], NDArray[np.int64]]:
        """Each site's contig, and its position there from 0."""
        names, starts = list(self.starts), np.array(list(self.starts.values()))
        owners = np.searchsorted(starts, sites, side="right") - 1
        return [names[owner] for owner in owners.tolist()], sites - starts[owners]

    def sample_negatives(self, count: int, positives: Examples, seed: int = 0) -> Examples:
        """Up to `count` random sites of the positives' central base, less any whose window is one of theirs."""
        random = np.random.default_rng(seed)
        sites = random.choice(len(self.codes), min(len(self.codes), 10 * count), replace=False)
        windows = self.windows(sites[is_site(self.codes[sites], positives.windows[0, FLANK])][: 2 * count])
        known = {window.tobytes() for window in positives.windows}
        usable = (windows.max(axis=1) < AMBIGUOUS) & np.array([window.tobytes() not in known for window in windows])
        windows = windows[usable][:count]
        return Examples(windows, np.zeros(len(windows), bool))
