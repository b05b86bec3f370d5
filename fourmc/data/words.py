"""The motifs that a balanced benchmark shows: short words that mark its sites, and in which every letter matters.

A benchmark does not say what share of a motif's places is methylated, so `find_motifs` cannot be used on one.
"""

from dataclasses import dataclass

import numpy as np

from fourmc.data.dataset import Examples, Labels
from fourmc.sequence import BASES, FLANK, Windows, kmer_codes

# A shorter word stands at a sixteenth of all bases, of which a cut-off for a genome could never call most.
_LENGTHS = (4, 5, 6)
_FEWEST_SITES, _LEAST_SHARE_OF_SITES = 50, 0.01
_LEAST_RATIO = 10  # Of its share of the sites to its share of the other windows.
# With any one letter changed, that ratio must be this many times lower. A loose context fades, and an enzyme stops.
_LEAST_SHARPNESS = 5


@dataclass(frozen=True)
class Word:
    letters: str
    site: int  # The place of the modified base among them, from 0.

    def __str__(self) -> str:
        return f"{self.letters[: self.site]}[{self.letters[self.site]}]{self.letters[self.site + 1 :]}"

    def matches(self, windows: Windows) -> Labels:
        start, codes = FLANK - self.site, [BASES.index(letter) for letter in self.letters]
        found: Labels = (windows[:, start : start + len(codes)] == codes).all(axis=1)
        return found


def find_words(examples: Examples) -> list[Word]:
    """Take the sharpest word, set its windows aside, and repeat."""
    totals = len(examples) - examples.positives, examples.positives
    words: list[Word] = []
    while True:
        candidates = [_sharpest(examples, totals, length, site) for length in _LENGTHS for site in range(length)]
        sharpness, word = max(candidates, key=lambda each: each[0])
        if sharpness < _LEAST_SHARPNESS:
            return words
        words.append(word)
        examples = examples[~word.matches(examples.windows)]


def _sharpest(examples: Examples, totals: tuple[int, int], length: int, site: int) -> tuple[float, Word]:
    """Of the words of one length and place that mark enough sites. `totals` counts the negatives and the positives."""
    codes = kmer_codes(examples.windows[:, FLANK - site : FLANK - site + length], length)[:, 0]
    counts = np.bincount(codes + examples.labels * 4**length, minlength=2 * 4**length).reshape(2, *[4] * length)

    def ratio(counts: np.ndarray) -> np.ndarray:
        return np.asarray((counts[1] + 1) / totals[1] / ((counts[0] + 1) / totals[0]))

    changed = [ratio(counts.sum(1 + place, keepdims=True) - counts) for place in range(length) if place != site]
    marks_sites = counts[1] >= max(_FEWEST_SITES, _LEAST_SHARE_OF_SITES * totals[1])
    sharpness = np.where(marks_sites & (ratio(counts) >= _LEAST_RATIO), ratio(counts) / np.max(changed, axis=0), 0)
    best = np.unravel_index(sharpness.argmax(), sharpness.shape)
    return float(sharpness[best]), Word("".join(BASES[base] for base in best), site)
