"""Finding the patterns whose sites are methylated.

A seed is narrowed until its sites are alike, and then widened for as long as the sites that it gains are methylated
too. Going from narrow to wide keeps two enzymes apart, where going the other way stops at what they have in common.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourmc.data.dataset import Examples, Rows
from fourmc.data.likelihood import SIGNIFICANT_NATS, nats_against, nats_of_division
from fourmc.data.patterns import ANY, MEMBERS, Bits, Pattern, WindowIndex
from fourmc.data.seeds import REACH, Seeds
from fourmc.sequence import FLANK

Counts = NDArray[np.int64]

_COLUMNS = slice(FLANK - REACH, FLANK + REACH + 1)
# On a scale from the background to a pattern's own share, some sites are methylated above the first of these, and
# plainly unmethylated below the second.
_METHYLATED, _UNMETHYLATED = 0.4, 0.1
_LEAST_SHARE, _LEAST_ENRICHMENT = 0.5, 3
_NATS_OF_A_LEAD = 4  # About three standard errors.
_NATS_PER_LETTER = 6  # About the logarithm of the number of letters and columns to choose from.
# In calls, by a letter's number of bases, so that a handful of sites adds no letter and makes none degenerate.
_LETTER_COSTS = np.array([np.inf, 2, 3, 4, 0])[MEMBERS.sum(axis=1)]
_PATIENCE = 40  # The search ends when so many seeds in a row have led to no strong pattern.
_SAMPLED_CALLS = 1000


@dataclass(frozen=True)
class Found:
    """A strong pattern is called at over half of its sites, and three times as often as other sites are."""

    strong: list[Pattern]
    weak: list[Pattern]


def search(examples: Examples) -> Found:
    """Take the best pattern, set its sites aside, and repeat."""
    sites, seeds = _Sites(examples), Seeds(examples)
    strong: list[Pattern] = []
    weak: list[Pattern] = []
    left, failures = sites.index.everything, 0
    while failures < _PATIENCE and (seed := seeds.take_best(background := sites.background(left))):
        pattern = sites.fit(sites.narrow(seed, left), left, background)
        failures += 1
        if sites.stands_out(pattern, left, background):
            is_strong = sites.is_strong(pattern, left)
            (strong if is_strong else weak).append(pattern)
            failures *= not is_strong
            seeds.set_aside(pattern)
            left = left & ~sites.index.matching(pattern, left)
    return Found(_refit(sites, strong), weak)


def _refit(sites: _Sites, patterns: list[Pattern]) -> list[Pattern]:
    """Fit each pattern to the sites that the others leave, and drop it if they explain it, until none changes."""
    seen = set()
    while tuple(patterns) not in seen:
        seen.add(tuple(patterns))
        background = sites.background(sites.outside(patterns))
        for at in reversed(range(len(patterns))):
            left = sites.outside(patterns[:at] + patterns[at + 1 :])
            fitted = sites.fit(patterns[at], left, background)
            is_kept = sites.stands_out(fitted, left, background) and sites.is_strong(fitted, left)
            patterns[at : at + 1] = [fitted] if is_kept else []
    return patterns


class _Sites:
    """`among` is always the sites that no other pattern has taken."""

    def __init__(self, examples: Examples) -> None:
        self.labels = examples.labels
        self.index = WindowIndex(examples.windows)
        self.called = self.index.pack(examples.labels)

    def outside(self, patterns: Iterable[Pattern]) -> Bits:
        left = self.index.everything
        for pattern in patterns:
            left = left & ~self.index.matching(pattern, left)
        return left

    def background(self, among: Bits) -> float:
        called, sites = self._count(among)
        return (called + 1) / (sites + 2)

    def is_strong(self, pattern: Pattern, among: Bits) -> bool:
        """The search can cut a few sites with a lucky share out of a weak context, so a narrow lead is not enough."""
        called, sites = self._count(self.index.matching(pattern, among))
        least = max(_LEAST_SHARE, _LEAST_ENRICHMENT * self.background(self.outside([pattern])))
        return bool(called > least * sites and nats_against(least, called, sites) > _NATS_OF_A_LEAD)

    def stands_out(self, pattern: Pattern, among: Bits, background: float) -> bool:
        """Whether its calls pay for its letters. The copies of a repeat count as one."""
        rows = self._rows(pattern, among)
        calls = rows[self.labels[rows]]
        if len(calls) <= len(rows) * background:
            return False
        nats = nats_against(background, len(calls), len(rows))
        sample = self.index.windows[calls[:_SAMPLED_CALLS]]
        distinct = len(set(map(bytes, sample))) / len(sample)
        return bool(nats * distinct > _NATS_PER_LETTER * len(pattern.letters))

    def narrow(self, pattern: Pattern, among: Bits) -> Pattern:
        """Keep the better side of the best division by one letter, until no division is significant."""
        rows = self._rows(pattern, among)
        while True:
            called, sites = self._by_letter(rows)
            all_called, all_sites = called[0, ANY], sites[0, ANY]
            is_better = called * all_sites > all_called * sites
            nats = nats_of_division(called, sites, all_called, all_sites) * is_better
            if nats.max() < SIGNIFICANT_NATS:
                return pattern
            column, letter = _best(nats)
            pattern = pattern.with_letter(column, letter & pattern.columns[column])
            rows = rows[MEMBERS[letter][self.index.windows[rows, column]]]

    def fit(self, pattern: Pattern, among: Bits, background: float) -> Pattern:
        """Change one letter at a time, so as to gain methylated sites and lose others."""
        seen = set()
        while pattern not in seen:
            seen.add(pattern)
            share = self._share(pattern, among)
            bar, floor = (background + level * (share - background) for level in (_METHYLATED, _UNMETHYLATED))
            changed = next(self._changes(pattern, among, share, bar, floor), None)
            pattern = changed or self._with_best_new_letter(pattern, among, bar)
        return pattern

    def _changes(self, pattern: Pattern, among: Bits, share: float, bar: float, floor: float) -> Iterator[Pattern]:
        """The patterns that gain by another letter in one of its columns, best first."""
        changes = []
        for column, letter in pattern.letters.items():
            if column != FLANK:
                near = self.index.matching(pattern.with_letter(column, ANY), among)
                called, sites = (self.index.count_bases(bits, column) for bits in (near & self.called, near))
                merits = MEMBERS @ (called - bar * sites) - _LETTER_COSTS
                gains = merits - merits[letter]
                changes += [(gains[new], column, new) for new in np.flatnonzero(gains > 0).tolist()]
        for _, column, letter in sorted(changes, reverse=True):
            gained = (base for base in (1, 2, 4, 8) if base & letter & ~pattern.columns[column])
            if not any(self._is_mixed(pattern.with_letter(column, base), among, floor, share) for base in gained):
                yield pattern.with_letter(column, letter)

    def _with_best_new_letter(self, pattern: Pattern, among: Bits, bar: float) -> Pattern:
        called, sites = self._by_letter(self._rows(pattern, among))
        merits = called - bar * sites - _LETTER_COSTS
        merits[np.array(pattern.columns[_COLUMNS]) != ANY] = -np.inf
        return pattern.with_letter(*_best(merits))

    def _is_mixed(self, gained: Pattern, among: Bits, floor: float, share: float) -> bool:
        """Whether these sites are called less often than `share`, because one letter picks out an unmethylated third.

        The rest are then another enzyme's.
        """
        called, sites = self._by_letter(self._rows(gained, among))
        all_called, all_sites = called[0, ANY], sites[0, ANY]
        if all_called >= share * all_sites or nats_against(share, all_called, all_sites) < SIGNIFICANT_NATS:
            return False
        is_significant = nats_of_division(called, sites, all_called, all_sites) > SIGNIFICANT_NATS
        return bool(np.any(is_significant & (called <= floor * sites) & (3 * sites >= all_sites)))

    def _by_letter(self, rows: Rows) -> tuple[Counts, Counts]:
        """The calls and the sites among these rows that have each letter in each column. Shape (33, 16)."""
        width = 2 * REACH + 1
        cells = np.add(self.index.windows[rows, _COLUMNS], np.arange(0, 8 * width, 8, dtype=np.uint16))
        cells[self.labels[rows]] += 4
        counts = np.bincount(cells.ravel(), minlength=8 * width).reshape(width, 2, 4) @ MEMBERS.T
        return counts[:, 1], counts.sum(axis=1)

    def _rows(self, pattern: Pattern, among: Bits) -> Rows:
        return self.index.rows(self.index.matching(pattern, among))

    def _share(self, pattern: Pattern, among: Bits) -> float:
        called, sites = self._count(self.index.matching(pattern, among))
        return called / max(sites, 1)

    def _count(self, bits: Bits) -> tuple[int, int]:
        return int(np.bitwise_count(bits & self.called).sum()), int(np.bitwise_count(bits).sum())


def _best(merits: NDArray[np.float64]) -> tuple[int, int]:
    column, letter = divmod(int(merits.argmax()), len(MEMBERS))
    return column + _COLUMNS.start, letter
