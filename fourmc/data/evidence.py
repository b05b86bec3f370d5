"""What the rows of call files say about each base of a genome."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from fourmc import defaults
from fourmc.data.dataset import Labels
from fourmc.data.overlap import MAX_WINDOWS
from fourmc.data.reference import Reference, Sites
from fourmc.formats.calls import Calls, read_calls
from fourmc.formats.layouts import CallFormat
from fourmc.formats.marks import UNNAMED, mark_of
from fourmc.sequence import MARK, T, base_name, centre_of, is_site

# Where rows disagree about a base, the larger state wins. A row off the mark's base only shows it sequenced.
UNSEEN, SEQUENCED, UNMODIFIED, DOUBTFUL, MODIFIED = range(5)
SHIFTS = (-1, 0, 1)
UNKNOWN_CONTIG = "contig is not in the genome"
OTHER_MARK = "another or an unidentified modification"
NOTHING_DETECTED = "a motif site with nothing detected"

_PILEUP_MIN_FRACTION = 0.7


class CallFilter(BaseModel):
    """Which rows count as evidence. A figure that a file lacks filters nothing."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    code: str | None = Field(None, pattern=r"^\w+$")  # Unset: 4mC, but a bedMethyl file must then name its mark.
    min_score: float = Field(defaults.MIN_SCORE, ge=0)  # PacBio's detection QV, column 6.
    min_identification_qv: float = Field(defaults.MIN_IDENTIFICATION_QV, ge=0)
    min_coverage: float = Field(defaults.MIN_COVERAGE, ge=0)
    min_fraction: float | None = Field(None, ge=0, le=1)  # Unset: 0.7 for bedMethyl, none for PacBio.
    max_negative_fraction: float = Field(defaults.MAX_NEGATIVE_FRACTION, ge=0, le=1)  # bedMethyl only.
    max_windows: int = Field(defaults.MAX_WINDOWS, ge=1000, le=MAX_WINDOWS)

    @property
    def mark(self) -> str:
        """Its name in a track."""
        return mark_of(self.code or MARK)


@dataclass
class Tally:
    """The counts of one file."""

    path: Path
    format: CallFormat = "bed"
    rows: int = 0
    dropped: Counter[str] = field(default_factory=Counter)  # By reason.
    codes: Counter[str] = field(default_factory=Counter)
    contigs: dict[str, None] = field(default_factory=dict)  # A set that keeps the file's order.
    # The rest count only rows of the wanted mark on the genome's contigs.
    marked: int = 0
    modified: int = 0
    unmodified: int = 0
    lowest_fraction: float = 1.0
    on_base: Counter[int] = field(default_factory=Counter)  # Modified rows on the mark's base, by trial shift.


class Evidence:
    def __init__(self, reference: Reference, wanted: CallFilter) -> None:
        self.reference, self.wanted = reference, wanted
        self.states = np.full(len(reference.codes), UNSEEN, np.uint8)

    def read(self, path: Path) -> Tally:
        tally = Tally(path)
        for calls in read_calls(path):
            self._add(calls, tally)
        return tally

    def can_be_marked(self, sites: Sites | slice = slice(None)) -> Labels:
        """Where either strand has the wanted mark's base."""
        return is_site(self.reference.codes[sites], centre_of(self.wanted.mark))

    def _add(self, calls: Calls, tally: Tally) -> None:
        starts, lengths = (each[calls.contigs] for each in self.reference.extents(calls.contig_names))
        known = starts >= 0
        inside = (calls.positions >= 0) & (calls.positions < lengths)
        # Other rows are sent to the padding before the first contig, where there is no base.
        sites = np.where(inside, starts + calls.positions, 1)
        on_base = self._on_base(sites, calls.strands)
        marked = self._has_mark(calls) & known
        modified, unmodified, weaknesses = self._judge(calls, marked)
        undetected = self._nothing_detected(calls)

        states = np.full(len(sites), DOUBTFUL, np.uint8)
        states[modified] = MODIFIED
        states[unmodified] = UNMODIFIED
        states[~on_base] = SEQUENCED
        says_nothing = undetected
        if calls.format == "bedmethyl":
            # A pileup has a row for each code at a site. Another mark's absence says nothing about this one.
            says_nothing = ~marked & ~(calls.fraction > self.wanted.max_negative_fraction)
        counted = inside & ~says_nothing
        np.maximum.at(self.states, sites[counted], states[counted])

        tally.format = calls.format
        tally.rows += len(sites)
        tally.contigs |= dict.fromkeys(calls.contig_names)
        for code, count in zip(calls.code_names, np.bincount(calls.codes).tolist(), strict=True):
            tally.codes[code] += count
        tally.marked += int(marked.sum())
        tally.modified += int(modified.sum())
        tally.unmodified += int(unmodified.sum())
        tally.lowest_fraction = float(np.fmin.reduce(calls.fraction[marked], initial=tally.lowest_fraction))
        for shift in SHIFTS:
            tally.on_base[shift] += int(self._on_base(sites[modified] + shift, calls.strands[modified]).sum())
        kept = np.ones(len(sites), bool)
        for reason, failing in (
            (UNKNOWN_CONTIG, ~known),
            ("position is outside its contig", ~inside),
            (NOTHING_DETECTED, undetected),
            (OTHER_MARK, ~marked),
            (f"not on a reference {base_name(self.wanted.mark)}", ~on_base),
            *weaknesses,
        ):
            tally.dropped[reason] += int(np.count_nonzero(kept & failing))
            kept &= ~failing

    def _has_mark(self, calls: Calls) -> Labels:
        unnamed_is_ours = calls.format == "bed" or (calls.format == "bedmethyl" and self.wanted.code is not None)
        if unnamed_is_ours and calls.code_names == [UNNAMED]:
            return np.ones(len(calls.codes), bool)
        return np.array([mark_of(name) == self.wanted.mark for name in calls.code_names])[calls.codes]

    def _nothing_detected(self, calls: Calls) -> Labels:
        """PacBio's motifs.gff adds a row without a type for each motif site where basemods.gff has none."""
        untyped = np.array([calls.format == "gff" and name == UNNAMED for name in calls.code_names])[calls.codes]
        return untyped & ~(calls.coverage < self.wanted.min_coverage)

    def _judge(self, calls: Calls, marked: Labels) -> tuple[Labels, Labels, list[tuple[str, Labels]]]:
        """Which rows show the mark, which show its absence, and the ways in which others fall short."""
        wanted, pileup = self.wanted, calls.format == "bedmethyl"
        min_fraction = wanted.min_fraction
        if min_fraction is None:
            min_fraction = _PILEUP_MIN_FRACTION if pileup else 0.0
        absent = pileup & (calls.fraction <= np.float32(wanted.max_negative_fraction))
        weaknesses = [
            (f"coverage is below {wanted.min_coverage:g}", calls.coverage < wanted.min_coverage),
            ("no read covers it", calls.coverage == 0),
            (f"score is below {wanted.min_score:g}", calls.score < wanted.min_score),
            (
                f"identification QV is below {wanted.min_identification_qv:g}",
                calls.identification_qv < wanted.min_identification_qv,
            ),
            (f"modified fraction is below {min_fraction:g}", (calls.fraction < np.float32(min_fraction)) & ~absent),
        ]
        sound = marked & ~np.any([failing for _, failing in weaknesses], axis=0)
        return sound & ~absent, sound & absent, weaknesses

    def _on_base(self, sites: Sites, strands: NDArray[np.int8]) -> Labels:
        bases, centre = self.reference.codes[sites], centre_of(self.wanted.mark)
        return ((bases == centre) & (strands >= 0)) | ((bases == T - centre) & (strands <= 0))
