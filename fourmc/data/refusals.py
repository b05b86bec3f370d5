"""Call files that cannot give right labels, each refused with its cause."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fourmc.data.evidence import (
    MODIFIED,
    NOTHING_DETECTED,
    OTHER_MARK,
    SHIFTS,
    UNKNOWN_CONTIG,
    UNMODIFIED,
    CallFilter,
    Evidence,
    Tally,
)
from fourmc.data.reference import Reference, Sites
from fourmc.errors import UserError
from fourmc.formats.marks import UNIDENTIFIED, UNNAMED, chemical_name, mark_of
from fourmc.sequence import ADENINE_MARK, FLANK, MARK, A, base_name, centre_of

_LEAST_SHARE_ON_BASE = 0.8
_MOST_SHARE_CALLED = 0.6  # The widest motif in use, CHH, covers 56% of the cytosines.
_CONTEXT = slice(FLANK - 2, FLANK + 3)
# This many sites show nearly all of the 256 contexts. CHH has 56% of them.
_SAMPLED_SITES = 2000
_LEAST_SHARE_OF_CONTEXTS = 0.7
_WHOLE_PILEUP = "Give all that `modkit pileup` writes when it is run without --motif, --cpg or --include-bed."


def check_calls(evidence: Evidence, tallies: Sequence[Tally], genome: Path) -> None:
    files = " and ".join(str(tally.path) for tally in tallies)
    pileups = [tally.format == "bedmethyl" for tally in tallies]
    if any(pileups) and not all(pileups):
        raise UserError(
            f"{files} mix bedMethyl with GFF3 or BED. A site with no row is unlabelled in the first, and "
            "unmethylated in the others. Give files of one kind."
        )
    for tally in tallies:
        _check_contigs(tally, tallies, evidence.reference, genome)
    _check_mark(files, tallies, evidence.wanted)
    _check_some_call(files, tallies, evidence.wanted.mark)
    for tally in tallies:
        if tally.modified:
            _check_base(tally, evidence.wanted.mark, genome)
    if all(pileups):
        _check_whole_pileup(files, tallies, evidence)
    else:
        _check_some_uncalled(files, evidence)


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


def _check_mark(files: str, tallies: Sequence[Tally], wanted: CallFilter) -> None:
    for tally in tallies:
        if tally.format == "bedmethyl" and set(tally.codes) == {UNNAMED} and wanted.code is None:
            raise UserError(f"{tally.path} does not name its mark in column 4. Name it, as in --code 4mC.")
        if tally.format == "gff" and set(tally.codes) <= {UNIDENTIFIED, UNNAMED} and not _any_marked(tallies):
            raise _unidentified(tally.path)
    if _any_marked(tallies):
        return
    codes = sum((tally.codes for tally in tallies), Counter[str]())
    found = ", ".join(f"{code} ({count:,} rows)" for code, count in codes.most_common(6))
    marks = set(map(mark_of, codes))
    if wanted.mark in marks:
        raise UserError(f"No {wanted.mark} row of {files} is on a contig of the genome. Check the contigs' names.")
    if others := sorted(filter(chemical_name, marks)):
        remedy = f"To model another mark, name it, as in --code {others[0]}."
    else:
        remedy = "Call marks with `ipdSummary --identify m6A,m4C`, or basecall with a model that has yours."
    raise UserError(f"{files} has no {wanted.mark} rows. It has {found}. {remedy}")


def _any_marked(tallies: Sequence[Tally]) -> bool:
    return any(tally.marked for tally in tallies)


def _unidentified(path: Path) -> UserError:
    return UserError(
        f"In {path}, no mark was identified: a row of type {UNIDENTIFIED} may be any mark, on any base. "
        "Call the reads again with `ipdSummary --identify m6A,m4C`."
    )


def _check_some_call(files: str, tallies: Sequence[Tally], mark: str) -> None:
    if any(tally.modified for tally in tallies):
        return
    unmodified = sum(tally.unmodified for tally in tallies)
    dropped = sum((tally.dropped for tally in tallies), Counter[str]())
    about_others = (UNKNOWN_CONTIG, OTHER_MARK, NOTHING_DETECTED)
    reasons = ", ".join(f"{reason} ({count:,})" for reason, count in dropped.items() if reason not in about_others)
    if unmodified and not any(reason.startswith("modified fraction") for reason in dropped):
        exceptions = f", apart from these: {reasons}" if reasons else ""
        raise UserError(
            f"In {files}, every {mark} row is unmodified{exceptions}. The sample shows no {mark} to learn from. "
            "Check that it is native DNA, not amplified, or choose another mark with --code."
        )
    if unmodified:
        raise UserError(
            f"In {files}, {unmodified:,} {mark} rows are unmodified, and none of the others is a call: {reasons}. "
            "A few weak rows are the noise of amplified or unmethylated DNA. Only if you expect the mark in a part of "
            "the reads, lower --min-fraction."
        )
    raise UserError(f"No {mark} row of {files} is a call: {reasons}. Lower the minimums.")


def _check_base(tally: Tally, mark: str, genome: Path) -> None:
    shares = {shift: tally.on_base[shift] / tally.modified for shift in SHIFTS}
    best = max(SHIFTS, key=lambda shift: (shares[shift], shift == 0))
    found = f"Only {shares[0]:.0%} of the calls in {tally.path} are on {base_name(mark)}s of {genome}"
    if shares[best] >= _LEAST_SHARE_ON_BASE and shares[best] > shares[0] + 0.1:
        raise UserError(
            f"{found}, but {shares[best]:.0%} are when shifted by {best:+}. The coordinates look shifted by one: "
            "GFF counts from 1 and BED from 0. Correct the file."
        )
    if shares[0] < _LEAST_SHARE_ON_BASE:
        if mark == UNIDENTIFIED:
            raise _unidentified(tally.path)
        other = MARK if centre_of(mark) == A else ADENINE_MARK
        raise UserError(
            f"{found}. This looks like the wrong genome, another version of it, or a mark on another base. "
            f"Give the assembly that the calls were made on, or name their mark, as in --code {other}."
        )


def _check_some_uncalled(files: str, evidence: Evidence) -> None:
    """No enzyme marks most sites of its base, but a pileup that was cut down to its first columns lists them."""
    called = np.count_nonzero(evidence.states == MODIFIED)
    share = called / np.count_nonzero(evidence.can_be_marked())
    base = base_name(evidence.wanted.mark)
    if share > _MOST_SHARE_CALLED:
        raise UserError(
            f"{files} calls {share:.0%} of the genome's {base}s, so it seems to list unmethylated ones too. "
            "Give a bedMethyl file, or only the methylated rows."
        )


def _check_whole_pileup(files: str, tallies: Sequence[Tally], evidence: Evidence) -> None:
    """A pileup's unmodified rows are the only negatives, so they must stand for all the genome's sites."""
    reference, base = evidence.reference, base_name(evidence.wanted.mark)
    sites = np.flatnonzero(evidence.states >= UNMODIFIED)
    spanned = np.count_nonzero(evidence.can_be_marked(slice(sites[0], sites[-1] + 1)))
    lacks_zeros = min(tally.lowest_fraction for tally in tallies) > 0 and len(sites) < spanned / 2
    if lacks_zeros or not any(tally.unmodified for tally in tallies):
        raise UserError(
            f"{files} lacks the rows of unmethylated {base}s, so this pileup was filtered to methylated rows. "
            f"{_WHOLE_PILEUP} Or keep only the rows that you accept as calls, and give their first six columns as BED, "
            "where every row is methylated and a site with no row is not."
        )
    random = np.random.default_rng(0)
    covered = random.choice(sites, min(len(sites), _SAMPLED_SITES), replace=False)
    places = random.integers(len(reference.codes), size=20 * _SAMPLED_SITES)
    typical = places[evidence.can_be_marked(places)][: len(covered)]
    if _contexts(reference, covered) < _LEAST_SHARE_OF_CONTEXTS * _contexts(reference, typical):
        raise UserError(
            f"{files} covers only some motifs, so a model would learn nothing of other {base}s, and would call "
            f"them at random. {_WHOLE_PILEUP}"
        )


def _contexts(reference: Reference, sites: Sites) -> int:
    """How many different 5-mers are centred on these sites."""
    return len(np.unique(reference.windows(sites)[:, _CONTEXT], axis=0))
