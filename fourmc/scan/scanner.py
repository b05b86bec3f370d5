"""Scoring every cytosine on both strands of a genome."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from fourmc.errors import UserError, unknown
from fourmc.formats.genome import Piece
from fourmc.formats.tracks import Sites
from fourmc.models.predictor import Predictor
from fourmc.parallel import Workers
from fourmc.scan.stretches import Region, Stretch, batches, cut_stretches
from fourmc.sequence import AMBIGUOUS, FLANK, C, G, cut_windows

CHUNK = 1 << 17


@dataclass
class Scan:
    """Iterate over `sites` once. The counts are complete when it ends."""

    predictor: Predictor
    cutoff: float
    circular: bool = False
    region: Region | None = None
    chunk: int = CHUNK

    lengths: dict[str, int] = field(default_factory=dict)
    bases: int = 0
    scored: int = 0
    called: int = 0
    skipped: int = 0  # Cytosines whose window has an ambiguous base or passes a contig's end.

    def sites(self, pieces: Iterable[Piece], workers: Workers) -> Iterator[Sites]:
        """The called sites, in the order of the input."""
        stretches = cut_stretches(pieces, self.chunk, self.circular, self.lengths)
        work = batches(self.region.clip(stretches) if self.region else stretches, self.chunk)
        for sites, bases, scored, skipped in workers.map(partial(_score, self.predictor, self.cutoff), work):
            self.bases, self.scored = self.bases + bases, self.scored + scored
            self.called, self.skipped = self.called + len(sites.scores), self.skipped + skipped
            yield sites
        if self.region and not self.bases:
            if self.region.contig not in self.lengths:
                raise unknown("contig", self.region.contig, self.lengths)
            raise UserError(
                f"The region {self.region.text} starts past the contig's {self.lengths[self.region.contig]:,} bases."
            )

    def summary(self) -> dict[str, str | float | None]:
        """The false calls assume that nearly every site is unmethylated, and like those that set the cut-offs."""
        named = self.predictor.card.stringencies.values()
        rates = [each.false_positive_rate for each in named if each.score <= self.cutoff]
        return {
            "species": self.predictor.card.species,
            "recall": next((each.recall for each in named if each.score == self.cutoff), None),
            "contigs": len(self.lengths),
            **{name: getattr(self, name) for name in ("bases", "scored", "called", "skipped", "cutoff")},
            "expected_false_calls": min(self.called, round(min(rates) * self.scored)) if rates else None,
        }


def _score(predictor: Predictor, cutoff: float, batch: list[Stretch]) -> tuple[Sites, int, int, int]:
    codes = np.concatenate([stretch.codes for stretch in batch])
    ends = np.cumsum([len(stretch.codes) for stretch in batch])
    firsts = np.append(0, ends[:-1]) + FLANK
    is_site = (codes == C) | (codes == G)
    is_site[np.add.outer(ends, np.arange(-FLANK, FLANK)) % len(codes)] = False  # The flanks are other stretches' sites.
    places = np.flatnonzero(is_site)
    cytosines = len(places)
    if len(ambiguous := np.flatnonzero(codes == AMBIGUOUS)):
        following = np.append(ambiguous, len(codes))[np.searchsorted(ambiguous, places - FLANK)]
        places = places[following > places + FLANK]
    minus = codes[places] == G
    windows = cut_windows(codes, places, minus)
    scores = predictor.score(windows)
    called = np.flatnonzero(scores >= cutoff)
    owners = np.searchsorted(ends, places[called])
    shifts = np.array([stretch.start for stretch in batch]) - firsts
    names = np.array([stretch.contig for stretch in batch], object)
    contigs, positions = names[owners].tolist(), places[called] + shifts[owners]
    sites = Sites(contigs, positions, minus[called], scores[called], windows[called], predictor.card.mark)
    return sites, len(codes) - 2 * FLANK * len(batch), len(places), cytosines - len(places)
