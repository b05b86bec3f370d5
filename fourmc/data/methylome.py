"""From a genome and its modification calls to labelled windows."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from fourmc import defaults
from fourmc.data.dataset import Examples, Labels
from fourmc.data.overlap import MAX_WINDOWS
from fourmc.data.reference import Reference, Sites
from fourmc.errors import UserError
from fourmc.formats.calls import CallFormat, Calls, read_calls
from fourmc.sequence import AMBIGUOUS, MARK, C, G

# Where rows disagree about a cytosine, the larger state wins.
_UNSEEN, _UNMODIFIED, _DOUBTFUL, _MODIFIED = range(4)
_CODE_4MC = {"gff": "m4C", "bedmethyl": "21839", "bed": ""}
_CODES_OF_4MC = ("4mC", "m4C", "21839")
_MARKS = {"m": "5mC", "m5C": "5mC", "h": "5hmC"}
_LARGEST_BLOCK, _SMALLEST_BLOCK, _BLOCKS_WANTED = 50_000, 500, 100
_SHIFTS = (-1, 0, 1)
_LEAST_SHARE_ON_CYTOSINES = 0.8
_CALLS_THAT_CANNOT_BE_MISSED = 20


class CallFilter(BaseModel):
    """Which rows count as evidence. A figure that a file lacks filters nothing."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    code: str = Field(defaults.CODE, pattern=r"^\w+$")
    min_score: float = Field(defaults.MIN_SCORE, ge=0)  # PacBio's detection QV, column 6.
    min_identification_qv: float = Field(defaults.MIN_IDENTIFICATION_QV, ge=0)
    min_coverage: float = Field(defaults.MIN_COVERAGE, ge=0)
    min_fraction: float | None = Field(None, ge=0, le=1)  # Unset: 0.7 for bedMethyl, none for PacBio.
    max_negative_fraction: float = Field(defaults.MAX_NEGATIVE_FRACTION, ge=0, le=1)  # bedMethyl only.
    max_windows: int = Field(defaults.MAX_WINDOWS, ge=1000, le=MAX_WINDOWS)

    @property
    def mark(self) -> str:
        """Its name in a track."""
        return MARK if self.code in _CODES_OF_4MC else _MARKS.get(self.code, self.code)


@dataclass(frozen=True)
class Methylome:
    examples: Examples
    megabases: float
    rows: int
    dropped_rows: dict[str, int]  # By reason.
    dropped_sites: dict[str, int]


@dataclass
class _Evidence:
    """What the rows read so far say about each base of the reference."""

    reference: Reference
    wanted: CallFilter
    states: np.ndarray
    format: CallFormat = "bed"
    rows: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    codes: Counter[str] = field(default_factory=Counter)
    unknown_contigs: Counter[str] = field(default_factory=Counter)
    strong_rows: int = 0
    on_cytosine: Counter[int] = field(default_factory=Counter)  # Strong rows that are on a C, by trial shift.

    @property
    def code(self) -> str:
        return _CODE_4MC[self.format] if self.wanted.code in _CODES_OF_4MC or self.format == "bed" else self.wanted.code

    def add(self, calls: Calls) -> None:
        self.format, self.rows = calls.format, self.rows + len(calls.positions)
        self.codes.update(dict(zip(calls.code_names, np.bincount(calls.codes).tolist(), strict=True)))
        starts = np.array([self.reference.starts.get(name, -1) for name in calls.contig_names])[calls.contigs]
        lengths = np.array([self.reference.lengths.get(name, 0) for name in calls.contig_names])[calls.contigs]
        self.unknown_contigs.update(calls.contig_names[index] for index in np.unique(calls.contigs[starts < 0]))
        inside = (calls.positions >= 0) & (calls.positions < lengths)
        sites = np.where(inside, starts + calls.positions, 1)
        has_code = np.array([name == self.code for name in calls.code_names])[calls.codes]
        on_cytosine = self._on_cytosine(sites, calls.strands)

        modified, unmodified, weaknesses = self._judge(calls, has_code)
        self.strong_rows += int((modified & (starts >= 0)).sum())
        for shift in _SHIFTS:
            self.on_cytosine[shift] += int(self._on_cytosine(sites[modified] + shift, calls.strands[modified]).sum())

        states = np.where(modified, _MODIFIED, np.where(unmodified, _UNMODIFIED, _DOUBTFUL)).astype(np.uint8)
        # A pileup has a row for each code at a site. Another mark's absence says nothing about this one.
        silent = ~has_code & (calls.format == "bedmethyl") & ~(calls.fraction > self.wanted.max_negative_fraction)
        np.maximum.at(self.states, sites[on_cytosine & ~silent], states[on_cytosine & ~silent])

        kept = np.ones(len(sites), bool)
        for reason, failing in (
            ("contig is not in the genome", starts < 0),
            ("position is outside its contig", ~inside),
            ("another or an unidentified modification", ~has_code),
            ("not on a reference cytosine", ~on_cytosine),
            *weaknesses,
        ):
            self.dropped[reason] += int((kept & failing).sum())
            kept &= ~failing

    def _judge(self, calls: Calls, has_code: Labels) -> tuple[Labels, Labels, list[tuple[str, Labels]]]:
        """Which rows show the mark, which show its absence, and the ways in which others fall short."""
        wanted, pileup = self.wanted, calls.format == "bedmethyl"
        min_fraction = wanted.min_fraction if wanted.min_fraction is not None else 0.7 * pileup
        absent = pileup & (calls.fraction <= np.float32(wanted.max_negative_fraction))
        weaknesses = [
            (f"coverage is below {wanted.min_coverage:g}", calls.coverage < wanted.min_coverage),
            (f"score is below {wanted.min_score:g}", calls.score < wanted.min_score),
            (
                f"identification QV is below {wanted.min_identification_qv:g}",
                calls.identification_qv < wanted.min_identification_qv,
            ),
            (f"modified fraction is below {min_fraction:g}", (calls.fraction < np.float32(min_fraction)) & ~absent),
        ]
        sound = has_code & ~np.any([failing for _, failing in weaknesses], axis=0)
        return sound & ~absent, sound & absent, weaknesses

    def _on_cytosine(self, sites: Sites, strands: np.ndarray) -> Labels:
        bases = self.reference.codes[sites]
        return ((bases == C) & (strands >= 0)) | ((bases == G) & (strands <= 0))


def read_methylome(calls: Path, genome: Path, wanted: CallFilter) -> Methylome:
    reference = Reference.read(genome)
    evidence = _Evidence(reference, wanted, np.zeros(len(reference.codes), np.uint8))
    for rows in read_calls(calls):
        evidence.add(rows)
    _check_match(evidence, calls, genome)

    states, cytosines, unsequenced = evidence.states, reference.is_cytosine(), 0
    if evidence.format != "bedmethyl":
        # These formats list only what was detected, so silence is the evidence of absence.
        for span in _unsequenced(reference, states):
            states[span] = _DOUBTFUL
            unsequenced += int(cytosines[span].sum())
        states[cytosines & (states == _UNSEEN)] = _UNMODIFIED
    labelled = (states == _UNMODIFIED) | (states == _MODIFIED)
    total = int(labelled.sum())
    block_size = int(np.clip(len(states) // _BLOCKS_WANTED, _SMALLEST_BLOCK, _LARGEST_BLOCK))
    sites = _sites_of_sampled_blocks(labelled, block_size, wanted.max_windows)
    examples = Examples(reference.windows(sites), states[sites] == _MODIFIED, (sites // block_size).astype(np.int32))
    examples = examples[examples.windows.max(axis=1) < AMBIGUOUS]
    dropped_sites = {
        "weak or unidentified evidence, or none": int(cytosines.sum()) - total - unsequenced,
        "on a long contig with no row, which was probably not sequenced": unsequenced,
        f"in blocks left out to stay within {wanted.max_windows:,} windows": total - len(sites),
        "window has an ambiguous base or passes a contig's end": len(sites) - len(examples),
    }
    megabases = sum(reference.lengths.values()) / 1e6 * len(examples) / int(cytosines.sum())
    return Methylome(examples, megabases, evidence.rows, dict(+evidence.dropped), dict(+Counter(dropped_sites)))


def _unsequenced(reference: Reference, states: np.ndarray) -> list[slice]:
    """The contigs with no row, where the others' density of calls promises many."""
    spans = [slice(start, start + reference.lengths[name]) for name, start in reference.starts.items()]
    silent = [span for span in spans if not states[span].any()]
    covered = sum(reference.lengths.values()) - sum(span.stop - span.start for span in silent)
    density = np.count_nonzero(states == _MODIFIED) / covered
    return [span for span in silent if density * (span.stop - span.start) >= _CALLS_THAT_CANNOT_BE_MISSED]


def _sites_of_sampled_blocks(labelled: Labels, block_size: int, limit: int) -> Sites:
    """Sampling whole blocks keeps the true share of positives."""
    starts = np.random.default_rng(0).permutation(np.arange(0, len(labelled), block_size))
    counts = [np.count_nonzero(labelled[start : start + block_size]) for start in starts]
    chosen = np.sort(starts[: max(1, int(np.searchsorted(np.cumsum(counts), limit, side="right")))])
    return np.concatenate([start + np.flatnonzero(labelled[start : start + block_size]) for start in chosen])


def _check_match(evidence: _Evidence, calls: Path, genome: Path) -> None:
    if evidence.dropped["contig is not in the genome"] > evidence.rows / 2:
        theirs, ours = (", ".join(list(names)[:3]) for names in (evidence.unknown_contigs, evidence.reference.starts))
        raise UserError(
            f"The contig names differ: {calls} has {theirs}, and {genome} has {ours}. "
            "Give the genome that the calls were made on, or rename its contigs."
        )
    if evidence.code not in evidence.codes:
        found = ", ".join(f"{code} ({count:,} rows)" for code, count in evidence.codes.most_common(6))
        mark = f"4mC rows (code {evidence.code})" if evidence.wanted.code in _CODES_OF_4MC else f"{evidence.code} rows"
        raise UserError(f"{calls} has no {mark}. It has {found}. To model another cytosine mark, name it with --code.")
    if not evidence.strong_rows:
        reasons = ", ".join(f"{reason} ({count:,})" for reason, count in (+evidence.dropped).items())
        raise UserError(f"No row of {calls} is a call: {reasons or 'all are unmodified'}. Lower the minimums.")
    shares = {shift: evidence.on_cytosine[shift] / evidence.strong_rows for shift in _SHIFTS}
    best = max(_SHIFTS, key=lambda shift: (shares[shift], shift == 0))
    found = f"Only {shares[0]:.0%} of the calls in {calls} are on a cytosine of {genome}"
    if shares[best] >= _LEAST_SHARE_ON_CYTOSINES and shares[best] > shares[0] + 0.1:
        raise UserError(
            f"{found}, but {shares[best]:.0%} are when shifted by {best:+}. The coordinates look shifted by one: "
            "GFF counts from 1 and BED from 0. Correct the file."
        )
    if shares[0] < _LEAST_SHARE_ON_CYTOSINES:
        raise UserError(
            f"{found}. This looks like the wrong genome, another version of it, or a mark that is not on cytosines. "
            "Give the assembly that the calls were made on."
        )
