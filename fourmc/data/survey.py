"""A genome with its calls and their motifs: what is known of each site before any model is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from fourmc import progress
from fourmc.data.candidates import Candidate
from fourmc.data.evidence import DOUBTFUL, MODIFIED, SHALLOW, UNMODIFIED, UNSEEN, CallFilter, Evidence, States
from fourmc.data.motif_table import MotifTable, find_table
from fourmc.data.reference import Reference, Sites
from fourmc.data.refusals import check_files
from fourmc.formats.cells import write_table
from fourmc.formats.marks import UNIDENTIFIED

_NONE = "."
_STATES = {
    UNSEEN: "no-evidence",
    SHALLOW: "no-evidence",
    UNMODIFIED: "unmethylated",
    DOUBTFUL: "weak",
    MODIFIED: "methylated",
}


class SiteFacts(NamedTuple):
    """As cells of a table, with a dot for what is unknown."""

    motif: str
    coverage: str  # Of the nearest row, if the site has none.
    evidence: str
    other_strand: str  # The state of the site of the motif's partner.


@dataclass(frozen=True)
class Survey:
    evidence: Evidence
    genome: Path
    table: MotifTable
    motifs: list[Candidate]

    @classmethod
    def read(cls, calls: Path | Sequence[Path], genome: Path, wanted: CallFilter) -> Self:
        """Several files of calls are read as one. A site that any of them calls is methylated."""
        with progress.stage("Reading the calls"):
            evidence = Evidence(Reference.read(genome), wanted)
            for path in [calls] if isinstance(calls, Path) else calls:
                evidence.read(path)
        check_files(evidence, genome)
        return cls(evidence, genome, *find_table(evidence))

    @property
    def marks(self) -> list[str]:
        """Those that some row calls, or that some motif is presumed to have."""
        return sorted({*self.evidence.identified_marks, *(motif.mark for motif in self.motifs)})

    def states(self, mark: str) -> States:
        """An unidentified call in a motif has the motif's mark.

        Outside the motifs most are noise. They count only if the caller identified nothing at all, and only those that
        are as strong as the motifs' median call.
        """
        evidence, states = self.evidence, self.evidence.states(mark)
        calls = [motif.calls for motif in self.motifs if motif.mark == mark]
        if calls:
            in_motifs = np.concatenate(calls)
            states[in_motifs] = MODIFIED
            if not evidence.identified_marks:
                is_strong = evidence.strength >= np.median(evidence.strength[in_motifs])
                states[is_strong & (evidence.rows_of(UNIDENTIFIED) == MODIFIED) & evidence.can_carry(mark)] = MODIFIED
        return states

    def facts(self, sites: Sites, mark: str) -> list[SiteFacts]:
        names: list[list[str]] = [[] for _ in sites]
        other_strands = [_NONE] * len(sites)
        for motif in (each for each in self.motifs if each.mark == mark):
            members = np.flatnonzero(np.isin(sites, motif.sites))
            for at in members.tolist():
                names[at].append(motif.pattern.text)
            if partner := motif.partner_among(self.motifs):
                distance = len(motif.pattern.text) + 1 - partner.pattern.position - motif.pattern.position
                states = partner.genome_states[self.evidence.reference.along(sites[members], distance)]
                for at, state in zip(members.tolist(), states.tolist(), strict=True):
                    other_strands[at] = _STATES[state]
        motifs = [",".join(each) or _NONE for each in names]
        return list(map(SiteFacts, motifs, self._coverages(sites), self._signals(sites), other_strands, strict=True))

    def write_unmethylated(self, path: Path) -> int:
        """Every unmethylated site of a motif, those that are so on both strands first. Returns their number."""
        reference, rows = self.evidence.reference, []
        for mark in {motif.mark for motif in self.motifs}:
            own = [motif.sites[motif.states == UNMODIFIED] for motif in self.motifs if motif.mark == mark]
            sites = np.unique(np.concatenate(own))
            places = zip(*reference.locate(sites), reference.is_minus(sites).tolist(), strict=True)
            for site, (contig, at, minus), facts in zip(sites.tolist(), places, self.facts(sites, mark), strict=True):
                line = "\t".join([contig, str(at), str(at + 1), facts.motif, "0", "+-"[minus], mark, *facts[1:]])
                rows.append((facts.other_strand != _STATES[UNMODIFIED], site, line))
        write_table(path, (f"{line}\n".encode() for *_, line in sorted(rows)))
        return len(rows)

    def _coverages(self, sites: Sites) -> list[str]:
        rows = np.flatnonzero(self.evidence.has_row)
        midpoints = (rows[:-1] + rows[1:]) / 2
        coverages = self.evidence.coverage[rows[np.searchsorted(midpoints, sites)]]
        return [str(coverage or _NONE) for coverage in coverages.tolist()]

    def _signals(self, sites: Sites) -> list[str]:
        strengths = self.evidence.strength[sites].tolist()
        if self.evidence.is_pileup:
            return [f"{percent}%-modified" for percent in strengths]
        is_detected = self.evidence.is_detected(sites).tolist()
        return [
            f"QV={score}" if score else "called" if detected else "not-detected"
            for score, detected in zip(strengths, is_detected, strict=True)
        ]
