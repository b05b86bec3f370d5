"""What single-base variants do to the sites around them."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from fourmc.data.reference import Reference
from fourmc.errors import UserError
from fourmc.formats.cells import text_cell, under_header
from fourmc.formats.vcf import Variant, read_variants
from fourmc.models.predictor import Predictor
from fourmc.sequence import AMBIGUOUS, BASES, FLANK, WINDOW, C, G, cut_windows

_HEADER = "contig\tposition\tid\tref\talt\tsite\tstrand\tref_score\talt_score\tchange\teffect\n"
_EFFECTS = {(False, True): "gain", (True, False): "loss"}
_SPAN = np.arange(-2 * FLANK, 2 * FLANK + 1)
_BATCH = 2048


@dataclass
class VariantEffects:
    predictor: Predictor
    cutoff: float
    genome: Reference
    counts: Counter[str] = field(default_factory=lambda: Counter({"single-base variants scored": 0}))

    def table(self, vcf: Path) -> Iterator[bytes]:
        """A row for each cytosine, in either allele, whose window holds the variant. No cytosine scores 0."""
        return under_header(_HEADER, self._batches(vcf))

    def _batches(self, vcf: Path) -> Iterator[str]:
        variants = (each for each in read_variants(vcf) if self._is_usable(vcf, each))
        while batch := list(itertools.islice(variants, _BATCH)):
            yield "".join(self._rows(batch))

    def _is_usable(self, vcf: Path, variant: Variant) -> bool:
        place = f"{vcf}, line {variant.line}"
        if variant.contig not in self.genome.starts:
            known = ", ".join(list(self.genome.starts)[:3])
            raise UserError(f"{place}: the contig {variant.contig!r} is not in the genome, which has {known}.")
        if not {variant.reference, variant.alternative} <= set(BASES):
            self.counts["other variants skipped"] += 1
            return False
        inside = 0 <= variant.position < self.genome.lengths[variant.contig]
        found = (BASES + "N")[self.genome.codes[self._site(variant)]] if inside else "no base"
        if found != variant.reference:
            raise UserError(
                f"{place}: REF is {variant.reference}, but the genome has {found} at {variant.contig}:"
                f"{variant.position + 1}. Give the assembly that the variants were called on."
            )
        self.counts["single-base variants scored"] += 1
        return True

    def _site(self, variant: Variant) -> int:
        return self.genome.starts[variant.contig] + variant.position

    def _rows(self, batch: list[Variant]) -> Iterator[str]:
        before = self.genome.codes.take(np.add.outer(list(map(self._site, batch)), _SPAN), mode="clip")
        after = before.copy()
        after[:, 2 * FLANK] = [BASES.index(variant.alternative) for variant in batch]
        old, new = self._scores(before), self._scores(after)
        sites = np.nonzero(~np.isnan(old) | ~np.isnan(new))
        columns = (*sites, np.nan_to_num(old[sites]), np.nan_to_num(new[sites]))
        for row, offset, minus, was, now in zip(*(column.tolist() for column in columns), strict=True):
            variant = batch[row]
            effect = _EFFECTS.get((was >= self.cutoff, now >= self.cutoff), "")
            yield (
                f"{text_cell(variant.contig)}\t{variant.position + 1}\t{text_cell(variant.id)}\t{variant.reference}\t"
                f"{variant.alternative}\t{variant.position + 1 + offset - FLANK}\t{'+-'[minus]}\t"
                f"{was:.6f}\t{now:.6f}\t{now - was:.6f}\t{effect}\n"
            )

    def _scores(self, stretches: np.ndarray) -> np.ndarray:
        """Shape (variants, 41 offsets, 2 strands), with NaN where there is no cytosine with a whole window."""
        rows, offsets, minus = np.nonzero(stretches[:, FLANK:-FLANK, None] == [C, G])
        windows = cut_windows(stretches.ravel(), rows * len(_SPAN) + FLANK + offsets, minus == 1)
        whole = windows.max(axis=1, initial=0) < AMBIGUOUS
        scores = np.full((len(stretches), WINDOW, 2), np.nan)
        scores[rows[whole], offsets[whole], minus[whole]] = self.predictor.score(windows[whole])
        return scores
