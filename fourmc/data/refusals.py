"""Call files that cannot give right labels, each refused with its cause."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fourmc.data.evidence import (
    MODIFIED,
    NOTHING_DETECTED,
    OTHER_MARK,
    SHALLOW,
    SHIFTS,
    UNKNOWN_CONTIG,
    UNSEEN,
    Evidence,
    Tally,
)
from fourmc.data.reference import Reference, Sites
from fourmc.errors import UserError
from fourmc.formats.marks import KNOWN_MARKS, UNIDENTIFIED, UNNAMED, mark_of
from fourmc.sequence import ADENINE_MARK, FLANK, MARK, A, base_name, centre_of

_LEAST_SHARE_ON_BASE = 0.8
_MOST_SHARE_CALLED = 0.6  # The widest motif in use, CHH, covers 56% of the cytosines.
_CONTEXT = slice(FLANK - 2, FLANK + 3)
# This many sites show nearly all of the 256 contexts. CHH has 56% of them.
_SAMPLED_SITES = 2000
_LEAST_SHARE_OF_CONTEXTS = 0.7
_WHOLE_PILEUP = "Give all that `modkit pileup` writes when it is run without --motif, --cpg or --include-bed."


def check_files(evidence: Evidence, genome: Path) -> None:
    """The faults that spoil every mark."""
    tallies = evidence.tallies
    pileups = [tally.format == "bedmethyl" for tally in tallies]
    if any(pileups) and not all(pileups):
        raise UserError(
            f"{_files(evidence)} mix bedMethyl with GFF3 or BED. A site with no row is unlabelled in the first, and "
            "unmethylated in the others. Give files of one kind."
        )
    if evidence.wanted.mark == UNIDENTIFIED:
        raise UserError(f"{UNIDENTIFIED} is a call whose mark was not identified. Name the mark, as in --code 6mA.")
    for tally in tallies:
        _check_contigs(tally, tallies, evidence.reference, genome)
        if tally.format == "bedmethyl" and set(tally.codes) == {UNNAMED} and evidence.wanted.code is None:
            raise UserError(f"{tally.path} does not name its mark in column 4. Name it, as in --code 4mC.")
        _check_base(tally, UNIDENTIFIED, genome)


def check_every_mark(evidence: Evidence, genome: Path) -> None:
    """For a table of motifs. A file that calls nothing has no fault, and no motif."""
    for mark in evidence.identified_marks:
        if mark not in evidence.presumed:
            for tally in evidence.tallies:
                _check_base(tally, mark, genome)
        _check_negatives(evidence, mark)
    if all(evidence.rows_of(mark).max() <= SHALLOW for mark in (*KNOWN_MARKS, UNIDENTIFIED, evidence.wanted.mark)):
        raise UserError(
            f"No row of {_files(evidence)} is of a known mark and has enough reads. "
            "Check the file, or lower --min-coverage."
        )


def check_labels(evidence: Evidence, marks: Sequence[str], genome: Path) -> None:
    """For a model of the wanted mark. `marks` are all that the files show."""
    mark = evidence.wanted.mark
    if mark not in marks:
        raise _no_call(evidence, marks)
    for tally in evidence.tallies:
        _check_base(tally, mark, genome)
    _check_negatives(evidence, mark)


def _files(evidence: Evidence) -> str:
    return " and ".join(str(tally.path) for tally in evidence.tallies)


def _check_negatives(evidence: Evidence, mark: str) -> None:
    (_check_whole_pileup if evidence.is_pileup else _check_some_uncalled)(evidence, mark)


def _check_contigs(tally: Tally, tallies: Sequence[Tally], reference: Reference, genome: Path) -> None:
    """Rows for other contigs are no fault where the genome is one bin of a metagenome, and has its own."""
    unknown_rows = tally.dropped[UNKNOWN_CONTIG]
    if unknown_rows <= tally.rows / 2:
        return
    with_rows = {name for each in tallies for name in each.contigs}
    lacking = [name for name in reference.lengths if name not in with_rows]
    bases_lacking = sum(reference.lengths[name] for name in lacking)
    if unknown_rows == tally.rows or bases_lacking > sum(reference.lengths.values()) / 2:
        theirs = ", ".join([name for name in tally.contigs if name not in reference.lengths][:3])
        ours = ", ".join((lacking or list(reference.lengths))[:3])
        raise UserError(
            f"The contig names differ: {tally.path} has {theirs}, and {genome} has {ours}. "
            "Give the genome that the calls were made on, or rename its contigs."
        )


def _no_call(evidence: Evidence, marks: Sequence[str]) -> UserError:
    files, tallies, mark = _files(evidence), evidence.tallies, evidence.wanted.mark
    others = (
        f" It has {' and '.join(marks)}. To model another mark, name it, as in --code {marks[-1]}." if marks else ""
    )
    if any(tally.marked[mark] for tally in tallies):
        return UserError(_why_no_row_is_a_call(files, tallies, mark) + others)
    codes = sum((tally.codes for tally in tallies), Counter[str]())
    if mark in map(mark_of, codes):
        return UserError(f"No {mark} row of {files} is on a contig of the genome. Check the contigs' names.")
    found = ", ".join(f"{code} ({count:,})" for code, count in codes.most_common(6))
    remedy = " Call marks with `ipdSummary --identify m6A,m4C`, or basecall with a model that has yours."
    unidentified = f", and no motif among its unidentified calls on {base_name(mark)}s" * (UNIDENTIFIED in codes)
    return UserError(f"{files} has no {mark} rows{unidentified}. Its rows are {found}.{others or remedy}")


def _why_no_row_is_a_call(files: str, tallies: Sequence[Tally], mark: str) -> str:
    unmodified = sum(tally.unmodified[mark] for tally in tallies)
    dropped = sum((tally.dropped for tally in tallies), Counter[str]())
    about_others = (UNKNOWN_CONTIG, OTHER_MARK, NOTHING_DETECTED)
    reasons = ", ".join(f"{reason} ({count:,})" for reason, count in dropped.items() if reason not in about_others)
    if unmodified and not any(reason.startswith("modified fraction") for reason in dropped):
        exceptions = f", apart from these: {reasons}" if reasons else ""
        return (
            f"In {files}, every {mark} row is unmodified{exceptions}. The sample shows no {mark} to learn from. "
            "Check that it is native DNA, not amplified."
        )
    if unmodified:
        return (
            f"In {files}, {unmodified:,} {mark} rows are unmodified, and none of the others is a call: {reasons}. "
            "A few weak rows are the noise of amplified or unmethylated DNA. Only if you expect the mark in a part of "
            "the reads, lower --min-fraction."
        )
    return f"No {mark} row of {files} is a call: {reasons}. Lower the minimums."


def _check_base(tally: Tally, mark: str, genome: Path) -> None:
    if not tally.with_base[mark]:
        return
    shares = {shift: tally.on_base[mark, shift] / tally.with_base[mark] for shift in SHIFTS}
    best = max(SHIFTS, key=lambda shift: (shares[shift], shift == 0))
    bases = "the bases that their contexts show" if mark == UNIDENTIFIED else f"{base_name(mark)}s"
    found = f"Only {shares[0]:.0%} of the calls in {tally.path} are on {bases} in {genome}"
    if shares[best] >= _LEAST_SHARE_ON_BASE and shares[best] > shares[0] + 0.1:
        raise UserError(
            f"{found}, but {shares[best]:.0%} are when shifted by {best:+}. The coordinates look shifted by one: "
            "GFF counts from 1 and BED from 0. Correct the file."
        )
    if shares[0] < _LEAST_SHARE_ON_BASE:
        other = MARK if centre_of(mark) == A else ADENINE_MARK
        unnamed = f" If they are of a mark on another base, name it, as in --code {other}." * (UNNAMED in tally.codes)
        raise UserError(
            f"{found}. This looks like the wrong genome, or another version of it. "
            f"Give the assembly that the calls were made on.{unnamed}"
        )


def _check_some_uncalled(evidence: Evidence, mark: str) -> None:
    """No enzyme marks most sites of its base, but a pileup that was cut down to its first columns lists them."""
    called = np.count_nonzero(evidence.rows_of(mark) == MODIFIED)
    share = called / (np.count_nonzero(evidence.can_carry(mark)) or 1)
    if share > _MOST_SHARE_CALLED:
        raise UserError(
            f"{_files(evidence)} calls {share:.0%} of the genome's {base_name(mark)}s, so it seems to list "
            "unmethylated ones too. Give a bedMethyl file, or only the methylated rows."
        )


def _check_whole_pileup(evidence: Evidence, mark: str) -> None:
    """A pileup's unmodified rows are the only negatives, so they must stand for all the genome's sites."""
    files, tallies, reference, base = _files(evidence), evidence.tallies, evidence.reference, base_name(mark)
    has_row = evidence.rows_of(mark) != UNSEEN
    sites = np.flatnonzero(has_row)
    # In a deep pileup no row is at zero, but each has the next site's row beside it.
    in_order = has_row[evidence.can_carry(mark)]
    is_scattered = np.count_nonzero(in_order[1:] & in_order[:-1]) < len(sites) / 2
    lacks_zeros = is_scattered and min(tally.lowest_fraction for tally in tallies) > 0
    if lacks_zeros or not any(tally.unmodified[mark] for tally in tallies):
        raise UserError(
            f"{files} lacks the rows of unmethylated {base}s, so this pileup was filtered to methylated rows. "
            f"{_WHOLE_PILEUP} Or keep only the rows that you accept as calls, and give their first six columns as BED, "
            "where every row is methylated and a site with no row is not."
        )
    random = np.random.default_rng(0)
    covered = random.choice(sites, min(len(sites), _SAMPLED_SITES), replace=False)
    places = random.integers(len(reference.codes), size=20 * _SAMPLED_SITES)
    typical = places[evidence.can_carry(mark, places)][: len(covered)]
    if _contexts(reference, covered) < _LEAST_SHARE_OF_CONTEXTS * _contexts(reference, typical):
        raise UserError(
            f"{files} covers only some motifs, so it says nothing of other {base}s, and a model would call "
            f"them at random. {_WHOLE_PILEUP}"
        )


def _contexts(reference: Reference, sites: Sites) -> int:
    """How many different 5-mers are centred on these sites."""
    return len(np.unique(reference.windows(sites)[:, _CONTEXT], axis=0))
