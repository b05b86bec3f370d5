"""What the rows of call files say about each base of a genome."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from fourmc import defaults
from fourmc.data.dataset import Labels
from fourmc.data.overlap import MAX_WINDOWS
from fourmc.data.reference import Reference, Sites
from fourmc.data.unsequenced import unsequenced
from fourmc.formats.calls import Calls, read_calls
from fourmc.formats.layouts import CallFormat
from fourmc.formats.marks import KNOWN_MARKS, UNIDENTIFIED, UNNAMED, mark_of
from fourmc.sequence import ADENINE_MARK, AMBIGUOUS, MARK, A, C, T, base_name, centre_of, is_site

States = NDArray[np.uint8]

# Where rows disagree about a base, the larger state wins. So a row with too few reads says nothing against a sound one.
UNSEEN, SHALLOW, UNMODIFIED, DOUBTFUL, MODIFIED = range(5)
SHIFTS = (-1, 0, 1)
UNKNOWN_CONTIG = "contig is not in the genome"
OUTSIDE_CONTIG = "position is outside its contig"
OTHER_MARK = "another or an unidentified modification"
NOTHING_DETECTED = "a motif site with nothing detected"

_PILEUP_MIN_FRACTION = 0.7
_UNKNOWN_MARK = "?"
_LARGEST_FIGURE = np.iinfo(np.uint16).max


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

    @property
    def presumed_marks(self) -> list[str]:
        """What a call on an adenine and one on a cytosine are taken for, where nothing identifies them."""
        return list(({A: ADENINE_MARK, C: MARK} | {centre_of(self.mark): self.mark}).values())


@dataclass
class Tally:
    """The counts of one file."""

    path: Path
    format: CallFormat = "bed"
    rows: int = 0
    dropped: Counter[str] = field(default_factory=Counter)  # By the reason that they label no site of the wanted mark.
    codes: Counter[str] = field(default_factory=Counter)
    contigs: dict[str, None] = field(default_factory=dict)  # A set that keeps the file's order.
    lowest_fraction: float = 1.0
    # The rest count rows on the genome's contigs, by mark.
    marked: Counter[str] = field(default_factory=Counter)
    modified: Counter[str] = field(default_factory=Counter)
    unmodified: Counter[str] = field(default_factory=Counter)
    with_base: Counter[str] = field(default_factory=Counter)  # Modified rows whose mark or context names their base.
    on_base: Counter[tuple[str, int]] = field(default_factory=Counter)  # Those that lie on it, also by trial shift.


class Evidence:
    """Every mark of the files at once. Each array has an entry for each place in the reference."""

    def __init__(self, reference: Reference, wanted: CallFilter) -> None:
        self.reference, self.wanted = reference, wanted
        self.tallies: list[Tally] = []
        self.presumed: set[str] = set()  # The marks that some file's rows were given by their base alone.
        self.has_row = np.zeros(len(reference.codes), bool)  # Of any kind, on either strand.
        self.coverage = np.zeros(len(reference.codes), np.uint16)
        self.strength = np.zeros(len(reference.codes), np.uint16)  # PacBio's QV, or a pileup's percentage.
        self._rows: dict[str, States] = defaultdict(lambda: np.zeros(len(reference.codes), np.uint8))

    @property
    def is_pileup(self) -> bool:
        return self.tallies[0].format == "bedmethyl"

    @property
    def identified_marks(self) -> list[str]:
        """Those that some row calls."""
        called = {mark for tally in self.tallies for mark in +tally.modified}
        return sorted(called - {UNIDENTIFIED, _UNKNOWN_MARK})

    @cached_property
    def unsequenced(self) -> list[slice]:
        """GFF3 and BED list only what was detected, so they cannot say outright what was not sequenced."""
        has_unknown_contigs = any(tally.dropped[UNKNOWN_CONTIG] for tally in self.tallies)
        return [] if self.is_pileup else unsequenced(self.reference, self.has_row, has_unknown_contigs)

    def read(self, path: Path) -> None:
        self.tallies.append(Tally(path))
        for calls in read_calls(path):
            self._add(calls, self.tallies[-1])

    def can_carry(self, mark: str, sites: Sites | slice = slice(None)) -> Labels:
        """Where either strand has the mark's base."""
        return is_site(self.reference.codes[sites], centre_of(mark))

    def rows_of(self, mark: str) -> States:
        """What the mark's own rows say, or those that are `UNIDENTIFIED`."""
        return self._rows[mark] if mark in self._rows else np.zeros(len(self.has_row), np.uint8)

    def is_detected(self, sites: Sites) -> Labels:
        """Whether a row of any mark has more to say than that the site is unmodified."""
        return np.any([rows[sites] >= DOUBTFUL for rows in self._rows.values()], axis=0)

    def states(self, mark: str) -> States:
        """What all the rows say of the mark at each site of its base. An unidentified call is doubtful."""
        states = self.rows_of(mark).copy()
        for other, rows in self._rows.items():
            if other != mark:
                # Another mark's absence says nothing of this one.
                np.maximum(states, np.minimum(rows, DOUBTFUL) * (rows != UNMODIFIED), out=states)
        if not self.is_pileup:
            is_silent = states == UNSEEN
            for span in self.unsequenced:
                is_silent[span] = False
            states += is_silent * np.uint8(UNMODIFIED)
        return states * self.can_carry(mark)

    def _add(self, calls: Calls, tally: Tally) -> None:
        starts, lengths = (each[calls.contigs] for each in self.reference.extents(calls.contig_names))
        known = starts >= 0
        inside = (calls.positions >= 0) & (calls.positions < lengths)
        # Other rows are sent to the padding before the first contig, where there is no base.
        sites = np.where(inside, starts + calls.positions, 1)
        states, weaknesses = self._judge(calls)
        undetected = self._nothing_detected(calls)
        self.has_row[sites[inside]] = True
        self._keep_figures(calls, sites, states)

        marked = np.zeros(len(sites), bool)
        for mark, has_mark in self._by_mark(calls):
            rows = np.flatnonzero(has_mark & known & ~undetected)
            self._add_mark(mark, calls, rows, sites[rows], states[rows], tally)
            if mark == self.wanted.mark:
                marked = has_mark

        tally.format = calls.format
        tally.rows += len(sites)
        tally.contigs |= dict.fromkeys(calls.contig_names)
        tally.lowest_fraction = float(np.fmin.reduce(calls.fraction[known], initial=tally.lowest_fraction))
        for code, count in zip(calls.code_names, np.bincount(calls.codes).tolist(), strict=True):
            tally.codes[code] += count
        on_base = self._on_base(sites, calls.strands, centre_of(self.wanted.mark))
        kept = np.ones(len(sites), bool)
        for reason, failing in (
            (UNKNOWN_CONTIG, ~known),
            (OUTSIDE_CONTIG, ~inside),
            (NOTHING_DETECTED, undetected),
            (OTHER_MARK, ~marked),
            (f"not on a reference {base_name(self.wanted.mark)}", ~on_base),
            *weaknesses,
        ):
            tally.dropped[reason] += int(np.count_nonzero(kept & failing))
            kept &= ~failing

    def _add_mark(self, mark: str, calls: Calls, rows: Sites, sites: Sites, states: States, tally: Tally) -> None:
        strands = calls.strands[rows]
        if mark in (UNIDENTIFIED, _UNKNOWN_MARK):
            bases = calls.bases[rows]
            counts = self._on_base(sites, strands, A) | self._on_base(sites, strands, C)
        else:
            bases = np.full(len(rows), centre_of(mark), np.uint8)
            counts = self._on_base(sites, strands, centre_of(mark))
        np.maximum.at(self._rows[mark], sites[counts], states[counts])

        tally.marked[mark] += len(rows)
        tally.modified[mark] += int(np.count_nonzero(states == MODIFIED))
        tally.unmodified[mark] += int(np.count_nonzero(states == UNMODIFIED))
        checked = np.flatnonzero((states == MODIFIED) & (bases != AMBIGUOUS))
        tally.with_base[mark] += len(checked)
        for shift in SHIFTS:
            tally.on_base[mark, shift] += int(
                self._on_base(sites[checked] + shift, strands[checked], bases[checked]).sum()
            )

    def _keep_figures(self, calls: Calls, sites: Sites, states: States) -> None:
        on_site = self._on_base(sites, calls.strands, A) | self._on_base(sites, calls.strands, C)
        strength = 100 * calls.fraction * (states != SHALLOW) if calls.format == "bedmethyl" else calls.score
        for kept, figures in ((self.coverage, calls.coverage), (self.strength, strength * on_site)):
            np.maximum.at(kept, sites, np.fmin(np.fmax(figures, 0), _LARGEST_FIGURE).round().astype(np.uint16))

    def _by_mark(self, calls: Calls) -> Iterator[tuple[str, Labels]]:
        if calls.code_names == [UNNAMED] and calls.format != "gff":
            marks = [self.wanted.mark] if self.wanted.code else self.wanted.presumed_marks
            self.presumed.update(() if self.wanted.code else marks)
            yield from ((mark, np.ones(len(calls.codes), bool)) for mark in marks)
            return
        known = (*KNOWN_MARKS, UNIDENTIFIED, self.wanted.mark)
        marks = [mark if mark in known else _UNKNOWN_MARK for mark in map(mark_of, calls.code_names)]
        for mark in dict.fromkeys(marks):
            yield mark, (np.array(marks) == mark)[calls.codes]

    def _nothing_detected(self, calls: Calls) -> Labels:
        """PacBio's motifs.gff adds a row without a type for each motif site where basemods.gff has none."""
        untyped = np.array([calls.format == "gff" and name == UNNAMED for name in calls.code_names])[calls.codes]
        return untyped & ~(calls.coverage < self.wanted.min_coverage)

    def _judge(self, calls: Calls) -> tuple[States, list[tuple[str, Labels]]]:
        """What each row says of its own mark, and the ways in which rows fall short."""
        wanted, pileup = self.wanted, calls.format == "bedmethyl"
        min_fraction = wanted.min_fraction
        if min_fraction is None:
            min_fraction = _PILEUP_MIN_FRACTION if pileup else 0.0
        absent = pileup & (calls.fraction <= np.float32(wanted.max_negative_fraction))
        too_few_reads = [
            (f"coverage is below {wanted.min_coverage:g}", calls.coverage < wanted.min_coverage),
            ("no read covers it", calls.coverage == 0),
        ]
        doubts = [
            (f"score is below {wanted.min_score:g}", calls.score < wanted.min_score),
            (
                f"identification QV is below {wanted.min_identification_qv:g}",
                calls.identification_qv < wanted.min_identification_qv,
            ),
            (f"modified fraction is below {min_fraction:g}", (calls.fraction < np.float32(min_fraction)) & ~absent),
            ("its reads have another mark", absent & (calls.other_fraction > np.float32(wanted.max_negative_fraction))),
        ]
        states = np.where(absent, np.uint8(UNMODIFIED), np.uint8(MODIFIED))
        for state, weaknesses in ((DOUBTFUL, doubts), (SHALLOW, too_few_reads)):
            states[np.any([failing for _, failing in weaknesses], axis=0)] = state
        return states, too_few_reads + doubts

    def _on_base(self, sites: Sites, strands: NDArray[np.int8], base: int | States) -> Labels:
        bases = self.reference.codes[sites]
        return ((bases == base) & (strands >= 0)) | ((bases == T - base) & (strands <= 0))
