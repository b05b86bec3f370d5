"""Cutting a stream of contigs into stretches that can be scored apart."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np

from fourmc.errors import UserError
from fourmc.formats.genome import Piece
from fourmc.sequence import AMBIGUOUS, FLANK, Codes

_OFF_THE_END = np.full(FLANK, AMBIGUOUS, np.uint8)
_RANGE = re.compile(r"(.+):(\d[\d,]*)(?:-(\d[\d,]*)?)?")


class Stretch(NamedTuple):
    contig: str
    start: int  # Of the first base to score, from 0.
    codes: Codes  # The bases to score, with a flank on each side.


class Region(NamedTuple):
    text: str
    contig: str
    start: int
    end: int | None

    @classmethod
    def parse(cls, text: str) -> Self:
        """`chr1`, `chr1:500` or `chr1:500-1,000`, counted from 1 and inclusive, as in samtools."""
        if not (parts := _RANGE.fullmatch(text)):
            return cls(text, text, 0, None)
        first, last = (int(part.replace(",", "")) if part else None for part in parts.groups()[1:])
        if not first or (last is not None and last < first):
            raise UserError(f"The region {text!r} is empty. Write NAME:FIRST-LAST, counting from 1.")
        return cls(text, parts[1], first - 1, last)

    def clip(self, stretches: Iterable[Stretch]) -> Iterator[Stretch]:
        for contig, start, codes in stretches:
            if contig == self.text:  # A contig's own name may look like a range.
                yield Stretch(contig, start, codes)
            elif contig == self.contig:
                skip, length = max(0, self.start - start), len(codes) - 2 * FLANK
                keep = length if self.end is None else min(length, self.end - start)
                if keep > skip:
                    yield Stretch(contig, start + skip, codes[skip : keep + 2 * FLANK])


def cut_stretches(pieces: Iterable[Piece], size: int, circular: bool, lengths: dict[str, int]) -> Iterator[Stretch]:
    """Each scores at most `size` bases. `lengths` gains each contig's length as it is read.

    `circular` joins the ends of every contig, except those that their file marks as linear.
    """
    joined_any = False
    for (contig, linear), group in itertools.groupby(pieces, lambda piece: (piece.contig, piece.linear)):
        parts: Iterable[Codes] = (piece.codes for piece in group)
        if circular and not linear:
            joined_any = True
            # The first sites need the last bases, so a circular contig is held whole.
            whole = np.concatenate(list(parts))
            parts = [np.pad(whole, FLANK, "wrap")] if len(whole) else []
        else:
            parts = itertools.chain([_OFF_THE_END], parts, [_OFF_THE_END])
        start, waiting, held = 0, [], 0
        for part in parts:
            waiting.append(part)
            held += len(part)
            if held >= size + 2 * FLANK:
                codes = np.concatenate(waiting)
                while len(codes) >= size + 2 * FLANK:
                    yield Stretch(contig, start, codes[: size + 2 * FLANK])
                    codes, start = codes[size:], start + size
                waiting, held = [codes], len(codes)
        if held > 2 * FLANK:
            yield Stretch(contig, start, np.concatenate(waiting))
        lengths[contig] = start + max(0, held - 2 * FLANK)
    if circular and not joined_any:
        raise UserError("No GenBank record is marked circular. Drop --circular, or correct their LOCUS lines.")


def batches(stretches: Iterable[Stretch], size: int) -> Iterator[list[Stretch]]:
    """Short contigs are scored together."""
    batch: list[Stretch] = []
    held = 0
    for stretch in stretches:
        batch.append(stretch)
        held += len(stretch.codes)
        if held >= size:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch
