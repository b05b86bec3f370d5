"""Scoring every site of a model's base on both strands of a genome."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from fourmc.errors import UserError, unknown
from fourmc.formats.genome import Piece
from fourmc.formats.tracks import Sites
from fourmc.models.card import Calibration, Stringency
from fourmc.models.predictor import Predictor, calibrated
from fourmc.models.scorer import logits_at
from fourmc.models.worth import describe_worth, times
from fourmc.parallel import Workers
from fourmc.scan.stretches import Region, Stretch, batches, cut_stretches
from fourmc.sequence import AMBIGUOUS, FLANK, base_name, centre_of, cut_windows, is_site, on_minus

CHUNK = 1 << 17
_MARGIN = 1e-4  # Of a score. Far more than rounding can move one.
# A scan's own share of calls is remarked on where it passes the card's by more than chance would explain.
_FEWEST_CALLS_TO_COMPARE, _NOTABLE_EXCESS = 100, 1.5


@dataclass
class Scan:
    """Iterate over `sites` once. The counts are complete when it ends."""

    predictor: Predictor
    cutoff: float
    circular: bool = False
    region: Region | None = None
    chunk: int = CHUNK
    own_genome: bool = False  # Whether the model was fitted on this genome's methylome.

    lengths: dict[str, int] = field(default_factory=dict)
    bases: int = 0
    scored: int = 0
    called: int = 0
    skipped: int = 0  # Sites whose window has an ambiguous base or passes a contig's end.

    def sites(self, pieces: Iterable[Piece], workers: Workers) -> Iterator[Sites]:
        """The called sites, in the order of the input."""
        stretches = cut_stretches(pieces, self.chunk, self.circular, self.lengths)
        work = batches(self.region.clip(stretches) if self.region else stretches, self.chunk)
        for sites, bases, scored, skipped in workers.map(partial(_score, self.predictor, self.cutoff), work):
            self.bases += bases
            self.scored += scored
            self.called += len(sites.scores)
            self.skipped += skipped
            yield sites
        if self.region and not self.bases:
            if self.region.contig not in self.lengths:
                raise unknown("contig", self.region.contig, self.lengths)
            raise UserError(
                f"The region {self.region.text} starts past the contig's {self.lengths[self.region.contig]:,} bases."
            )

    def summary(self) -> dict[str, str | float | None]:
        """The counts, and what a call is worth. A cut-off that the card does not name has no `recall` or `worth`."""
        card = self.predictor.card
        named = next((each for each in card.stringencies.values() if each.score == self.cutoff), None)
        return {
            "species": card.species,
            "mark": card.mark,
            "base": base_name(card.mark),
            "contigs": len(self.lengths),
            **{name: getattr(self, name) for name in ("bases", "scored", "called", "skipped", "cutoff")},
            "share_called": self.called / self.scored if self.scored else None,
            "recall": named.recall if named else None,
            "enrichment": named.enrichment if named and named.enrichment_interval else None,
            "enrichment_interval": named.enrichment_interval if named else None,
            "background": card.background,
            "expected_false_calls": self._false_calls(),
            "worth": self._worth(named) if named else None,
        }

    def nothing_to_score(self, name: object) -> UserError:
        return UserError(
            f"{name} has nothing to score: its {self.bases:,} bases have no {base_name(self.predictor.card.mark)} "
            f"with {FLANK} of A, C, G and T on each side. Give longer DNA sequences."
        )

    def _false_calls(self) -> int | None:
        """At most. A rate of false calls holds only where it was measured: another genome has other enzymes."""
        looser = [each for each in self.predictor.card.stringencies.values() if each.score <= self.cutoff]
        if not self.own_genome or not looser:
            return None
        nearest = max(looser, key=lambda each: each.score)
        return min(self.called, round(nearest.false_positive_rate * self.scored))

    def _worth(self, named: Stringency) -> str:
        sentences = [describe_worth(self.predictor.card, named)]
        if not named.share_called:
            return sentences[0]
        expected = named.share_called * self.scored
        if self.called >= _FEWEST_CALLS_TO_COMPARE and self.called > _NOTABLE_EXCESS * expected:
            sentences.append(f"This sequence has {times(self.called / expected)} that share of calls.")
            if named.enrichment_interval:
                enrichment = named.recall * self.scored / self.called
                sentences.append(f"Unless it is richer in sites, a call here is only {times(enrichment)} as likely.")
        elif (false_calls := self._false_calls()) not in (None, self.called):
            sentences.append(f"About {false_calls:,} of the calls may be false.")
        return " ".join(sentences)


def _logit_below(cutoff: float, calibration: Calibration) -> float:
    """No logit under this one is called, so few need to be calibrated."""
    score = min(cutoff, 1) - _MARGIN
    if score <= 0:
        return -math.inf
    return (math.log(score / (1 - score)) - calibration.intercept) / calibration.slope


def _score(predictor: Predictor, cutoff: float, batch: list[Stretch]) -> tuple[Sites, int, int, int]:
    codes = np.concatenate([stretch.codes for stretch in batch])
    ends = np.cumsum([len(stretch.codes) for stretch in batch])
    firsts = np.append(0, ends[:-1]) + FLANK
    wanted = is_site(codes, centre_of(predictor.card.mark))
    wanted[np.add.outer(ends, np.arange(-FLANK, FLANK)) % len(codes)] = False  # The flanks are other stretches' sites.
    places = np.flatnonzero(wanted)
    found = len(places)
    if len(ambiguous := np.flatnonzero(codes == AMBIGUOUS)):
        following = np.append(ambiguous, len(codes))[np.searchsorted(ambiguous, places - FLANK)]
        places = places[following > places + FLANK]
    minus = on_minus(codes.take(places))
    logits = logits_at(predictor.scorer, codes, places, minus)
    near = np.flatnonzero(logits >= _logit_below(cutoff, predictor.card.calibration))
    scores = calibrated(logits[near], predictor.card.calibration)
    called, scores = near[scores >= cutoff], scores[scores >= cutoff]
    windows = cut_windows(codes, places[called], minus[called])
    owners = np.searchsorted(ends, places[called])
    shifts = np.array([stretch.start for stretch in batch]) - firsts
    names = np.array([stretch.contig for stretch in batch], object)
    contigs, positions = names[owners].tolist(), places[called] + shifts[owners]
    sites = Sites(contigs, positions, minus[called], scores, windows, predictor.card.mark)
    return sites, len(codes) - 2 * FLANK * len(batch), len(places), found - len(places)
