"""The motifs of every mark in a methylome, counted over the whole genome."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields
from pathlib import Path

import numpy as np

from fourmc import progress
from fourmc.data.candidates import OFF_TARGET, Candidate, sift
from fourmc.data.dataset import Examples
from fourmc.data.evidence import MODIFIED, UNMODIFIED, Evidence, States
from fourmc.data.motif_search import Found, search
from fourmc.data.reference import Reference
from fourmc.formats.cells import write_table
from fourmc.formats.marks import UNIDENTIFIED
from fourmc.sequence import AMBIGUOUS, FLANK, centre_of

_MOST_SITES = 5_000_000  # The search takes a sample of a genome that has more, which few bacteria do.
_NAMED_IN_NOTE = 3


@dataclass(frozen=True)
class MotifRow:
    motif: str  # IUPAC.
    position: int  # Of the methylated base, from 1.
    mark: str
    sites: int  # In the genome, on both strands.
    methylated: int
    share: float  # Of the sites that have evidence.
    partner: str  # The motif of the other strand, if that is methylated too.
    unmethylated: int  # The other sites with evidence have a weak call, or another mark.
    no_evidence: int
    presumed: bool  # Whether the mark was told from the base alone.


@dataclass(frozen=True)
class LeftOut:
    """A pattern that is called at over half of its sites, and yet is no motif."""

    kind: str
    pattern: str
    position: int
    mark: str
    methylated: int
    share: float


@dataclass(frozen=True)
class MotifTable:
    rows: list[MotifRow]  # By mark, with the most methylated sites first.
    left_out: list[LeftOut]
    weak_contexts: int  # Called at about half of their sites, or fewer.

    def cells(self) -> tuple[list[str], list[list[str]]]:
        """The header and the rows, for people to read."""
        header = ["motif", "position", "mark", "sites", "methylated", "share", "partner", "no evidence"]
        return header, [
            [
                *(row.motif, str(row.position), row.mark + " (presumed)" * row.presumed),
                *(f"{row.sites:,}", f"{row.methylated:,}", f"{row.share:.1%}", row.partner, f"{row.no_evidence:,}"),
            ]
            for row in self.rows
        ]

    def notes(self) -> Iterator[str]:
        if not self.rows:
            yield "No motif was found."
        if any(row.presumed for row in self.rows):
            yield "A presumed mark was not identified by the caller. It was told from its base alone."
        off_target = sum(each.kind == OFF_TARGET for each in self.left_out)
        counts = {
            "weak contexts and shadows of a nearby mark": self.weak_contexts + len(self.left_out) - off_target,
            "sets of off-target sites": off_target,
        }
        if any(counts.values()):
            kinds = "; ".join(f"{kind}, {count}" for kind, count in counts.items() if count)
            named = [
                f"{each.pattern} at {each.position} ({each.kind}, {each.methylated:,} calls, {each.share:.0%})"
                for each in self.left_out[:_NAMED_IN_NOTE]
            ]
            yield f"Left out: {kinds}." + f" The largest that are mostly called: {', '.join(named)}." * bool(named)

    def write(self, path: Path) -> None:
        rows = [[field.name for field in fields(MotifRow)], *map(astuple, self.rows)]
        write_table(path, [("\t".join(map(_cell, row)) + "\n").encode() for row in rows])


def find_table(evidence: Evidence) -> tuple[MotifTable, list[Candidate]]:
    """The table, and the motif of each of its rows."""
    candidates, weak_contexts = [], 0
    for mark in progress.track(_marks(evidence), "Finding motifs"):
        states = evidence.states(mark)
        states[(evidence.rows_of(UNIDENTIFIED) == MODIFIED) & evidence.can_carry(mark)] = MODIFIED
        found = _search(evidence.reference, states)
        weak_contexts += len(found.weak)
        candidates += [Candidate(pattern, mark, evidence, states) for pattern in found.strong]
    motifs, others = sift([each for each in candidates if _mark_of(each) == each.mark])
    motifs.sort(key=lambda motif: (motif.mark, -len(motif.calls), motif.pattern.text))
    left_out = [
        LeftOut(kind, each.pattern.text, each.pattern.position, each.mark, len(each.calls), each.share)
        for kind, each in sorted(others, key=lambda other: -len(other[1].calls))
    ]
    return MotifTable([_row(motif, motifs) for motif in motifs], left_out, weak_contexts), motifs


def _marks(evidence: Evidence) -> list[str]:
    has_unidentified = any(tally.modified[UNIDENTIFIED] for tally in evidence.tallies)
    return sorted({*evidence.identified_marks, *(evidence.wanted.presumed_marks if has_unidentified else ())})


def _search(reference: Reference, states: States) -> Found:
    sites = np.flatnonzero(states >= UNMODIFIED)
    sites = sites[:: 1 + len(sites) // _MOST_SITES]
    ambiguous = np.flatnonzero(reference.codes == AMBIGUOUS)
    sites = sites[ambiguous[np.searchsorted(ambiguous, sites - FLANK)] > sites + FLANK]
    return search(Examples(reference.windows(sites), states[sites] == MODIFIED))


def _mark_of(candidate: Candidate) -> str:
    """An unidentified call takes part in the search for each mark of its base, so the identified ones decide."""
    evidence = candidate.evidence
    marks = [*evidence.wanted.presumed_marks, *evidence.identified_marks]
    on_base = [mark for mark in marks if centre_of(mark) == centre_of(candidate.mark)]
    return max(on_base, key=candidate.identified_as)


def _row(motif: Candidate, motifs: list[Candidate]) -> MotifRow:
    partner = motif.partner_among(motifs)
    return MotifRow(
        motif=motif.pattern.text,
        position=motif.pattern.position,
        mark=motif.mark,
        sites=len(motif.sites),
        methylated=len(motif.calls),
        share=motif.share,
        partner=partner.pattern.text if partner else "",
        unmethylated=int(np.count_nonzero(motif.states == UNMODIFIED)),
        no_evidence=len(motif.sites) - motif.with_evidence,
        presumed=motif.mark in motif.evidence.presumed or not motif.identified_as(motif.mark),
    )


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.4f}" if isinstance(value, float) else str(value)
