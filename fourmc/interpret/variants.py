"""What single-base variants do to the sites around them."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from fourmc.data.reference import Reference, Sites
from fourmc.errors import UserError
from fourmc.formats.cells import text_cells
from fourmc.formats.streams import name_of
from fourmc.formats.vcf import Variants, read_variants
from fourmc.interpret.effect_rows import HEADER, effect_rows
from fourmc.models.predictor import Predictor
from fourmc.parallel import INLINE, Workers
from fourmc.sequence import AMBIGUOUS, BASES, FLANK, WINDOW, Codes, T, centre_of, cut_windows, encode

_SCORED = "single-base variants scored"
_ON_AMBIGUOUS_BASE = "variants on an ambiguous base skipped"
_SPAN = np.arange(-2 * FLANK, 2 * FLANK + 1)  # The bases of every window that holds the variant.
_BATCH = 2048


@dataclass
class VariantEffects:
    predictor: Predictor
    cutoff: float
    genome: Reference
    counts: Counter[str] = field(default_factory=lambda: Counter({_SCORED: 0}))

    def table(self, vcf: Path, workers: Workers = INLINE) -> Iterator[bytes]:
        """A row for each site, in either allele, whose window holds the variant. An allele without it scores 0."""
        chunks = workers.map(self._rows, self._placed(vcf))
        # The header waits for the first rows, so that bad input leaves standard output empty.
        yield HEADER + next(chunks, b"")
        yield from chunks

    def _placed(self, vcf: Path) -> Iterator[tuple[Variants, Sites]]:
        for variants in read_variants(vcf, _BATCH, self.counts):
            sites = self._sites(vcf, variants)
            usable = self.genome.codes[sites] != AMBIGUOUS
            self.counts[_SCORED] += int(usable.sum())
            if not usable.all():
                self.counts[_ON_AMBIGUOUS_BASE] += int((~usable).sum())
                variants = Variants._make(list(itertools.compress(column, usable)) for column in variants)
            if usable.any():
                yield variants, sites[usable]
        if not self.counts[_SCORED]:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.counts.items() if count)
            cause = reasons or "it is empty, or has only a header"
            raise UserError(f"{name_of(vcf)} has no single-base variant to score: {cause}. Check the file.")

    def _sites(self, vcf: Path, variants: Variants) -> Sites:
        """Where the variants lie in the genome, which must agree with them."""
        starts, lengths = self.genome.extents(variants.contigs)
        positions = np.array(variants.positions)
        inside = (positions >= 0) & (positions < lengths)
        sites = np.where(inside, starts + positions, 0)
        found = self.genome.codes[sites]
        # A caller writes an IUPAC code of the genome as one of the bases that it stands for.
        agrees = inside & ((found == encode("".join(variants.references).encode())) | (found == AMBIGUOUS))
        if agrees.all():
            return sites
        row = int(np.argmin(agrees))
        place, contig = f"{name_of(vcf)}, line {variants.lines[row]}", variants.contigs[row]
        if contig not in self.genome.starts:
            known = ", ".join(list(self.genome.starts)[:3])
            raise UserError(f"{place}: the contig {contig!r} is not in the genome, which has {known}.")
        base = BASES[found[row]] if inside[row] else "no base"
        raise UserError(
            f"{place}: REF is {variants.references[row]}, but the genome has {base} at {contig}:{positions[row] + 1}. "
            "Give the assembly that the variants were called on."
        )

    def _rows(self, batch: tuple[Variants, Sites]) -> bytes:
        variants, sites = batch
        before = self.genome.codes.take(np.add.outer(sites, _SPAN), mode="clip")
        after = before.copy()
        after[:, 2 * FLANK] = encode("".join(variants.alternatives).encode())
        whole = _whole_windows(before)
        centre = centre_of(self.predictor.card.mark)
        has_site = [_has_site(stretches, whole, centre) for stretches in (before, after)]
        either = np.flatnonzero(has_site[0] | has_site[1])
        owners, offsets, strands = np.unravel_index(either, has_site[0].shape)
        centres, minus = owners * len(_SPAN) + FLANK + offsets, strands == 1
        scores = np.zeros((2, len(either)))
        for allele, stretches in enumerate((before, after)):
            present = has_site[allele].ravel()[either]
            windows = cut_windows(stretches.ravel(), centres[present], minus[present])
            scores[allele, present] = self.predictor.score(windows)
        site_positions = np.array(variants.positions)[owners] + 1 + offsets - FLANK
        return effect_rows(_cells(variants), np.ascontiguousarray(owners), site_positions, minus, scores, self.cutoff)


def _whole_windows(stretches: Codes) -> NDArray[np.bool_]:
    """Shape (variants, 41 offsets)."""
    whole = np.ones((len(stretches), WINDOW), bool)
    ambiguous = stretches == AMBIGUOUS
    flawed = np.flatnonzero(ambiguous.any(axis=1))
    whole[flawed] = ~sliding_window_view(ambiguous[flawed], WINDOW, axis=1).any(axis=2)
    return whole


def _has_site(stretches: Codes, whole: NDArray[np.bool_], centre: int) -> NDArray[np.bool_]:
    """Shape (variants, 41 offsets, 2 strands)."""
    centres = stretches[:, FLANK:-FLANK]
    return np.stack([(centres == centre) & whole, (centres == T - centre) & whole], axis=2)


def _cells(variants: Variants) -> list[bytes]:
    contigs, ids = text_cells(variants.contigs), text_cells(variants.ids)
    columns = zip(contigs, variants.positions, ids, variants.references, variants.alternatives, strict=True)
    return [f"{contig}\t{at + 1}\t{name}\t{before}\t{after}\t".encode() for contig, at, name, before, after in columns]
