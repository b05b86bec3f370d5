"""Telling an enzyme's motif from the other patterns that a caller's signal follows."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fourmc.data.dataset import Labels
from fourmc.data.evidence import MODIFIED, UNMODIFIED, Evidence, States
from fourmc.data.likelihood import SIGNIFICANT_NATS, nats_of_division
from fourmc.data.patterns import ANY, IUPAC, Pattern, other_strand
from fourmc.data.reference import Sites
from fourmc.data.seeds import REACH
from fourmc.sequence import FLANK

WEAK, SHADOW, OFF_TARGET = "weak context", "shadow", "off-target"

_FAINT = 0.4  # Of another motif's median signal. In one SMRT run, 4mC has a little under half that of 6mA.
_NEARLY = 0.9
_SHARE_BESIDE_HOST = 0.7
_LEAST_SHARE_IDENTIFIED = 0.1
_MORE_MISSES_OFF_TARGET = 3
_SAMPLED_CALLS = 2000


@dataclass(frozen=True, eq=False)
class Candidate:
    """A pattern of one mark, with its sites in the whole genome."""

    pattern: Pattern
    mark: str
    evidence: Evidence
    genome_states: States  # The mark's, with unidentified calls counted as its own.

    @cached_property
    def sites(self) -> Sites:
        return self.evidence.reference.find(self.pattern)

    @cached_property
    def states(self) -> States:
        return self.genome_states[self.sites]

    @cached_property
    def calls(self) -> Sites:
        return self.sites[self.states == MODIFIED]

    @property
    def with_evidence(self) -> int:
        return int(np.count_nonzero(self.states >= UNMODIFIED))

    @property
    def share(self) -> float:
        return len(self.calls) / max(self.with_evidence, 1)

    @cached_property
    def strength(self) -> float:
        return float(np.median(self.evidence.strength[self.calls]))

    def identified_as(self, mark: str) -> int:
        """How many of its calls are, or 0 if they are few enough to be the caller's mistakes."""
        count = int(np.count_nonzero(self.evidence.rows_of(mark)[self.calls] == MODIFIED))
        return count if count >= _LEAST_SHARE_IDENTIFIED * len(self.calls) else 0

    def with_pattern(self, pattern: Pattern) -> Candidate:
        return Candidate(pattern, self.mark, self.evidence, self.genome_states)

    def partner_among(self, others: Sequence[Candidate]) -> Candidate | None:
        """The motif that is this one read from the other strand. A palindrome is its own."""
        text = other_strand(self.pattern.text)
        return next((each for each in (self, *others) if each.pattern.text == text), None)


def sift(candidates: Sequence[Candidate]) -> tuple[list[Candidate], list[tuple[str, Candidate]]]:
    """The motifs, and the others, each with its kind."""
    left_out = [(WEAK, each) for each in candidates if _is_faint(each, candidates)]
    clear = [each for each in candidates if not _is_faint(each, candidates)]
    motifs: list[Candidate] = []
    for each in sorted(clear, key=lambda each: -len(each.calls)):
        if any(_is_shadow(each, host, clear) for host in clear if host is not each):
            left_out.append((SHADOW, each))
        else:
            motifs.append(each)
    for first, second in itertools.combinations_with_replacement(range(len(motifs)), 2):
        if not motifs[first].partner_among(motifs) and not motifs[second].partner_among(motifs):
            pair = next(_as_partners(motifs[first], motifs[second]), (motifs[first], motifs[second]))
            for at, narrowed in dict(zip((first, second), pair, strict=True)).items():
                left_out += [(OFF_TARGET, rest) for rest in _lost(motifs[at], narrowed)]
                motifs[at] = narrowed
    return motifs, left_out


def _is_faint(candidate: Candidate, candidates: Sequence[Candidate]) -> bool:
    """Many of its sites have no call, and the rest have a far weaker signal than the mark gives elsewhere."""
    strongest = max(each.strength for each in candidates if each.mark == candidate.mark)
    return candidate.share < _NEARLY and candidate.strength < _FAINT * strongest


def _is_shadow(candidate: Candidate, host: Candidate, candidates: Sequence[Candidate]) -> bool:
    """A mark disturbs the signal of its neighbours on the same strand.

    Another enzyme's motif can hold the host's too, as GGATCC holds GATC. Then its calls are identified or strong, and
    it has a partner or is called as often as the host.
    """
    is_faint = candidate.strength < _FAINT * host.strength and not candidate.identified_as(candidate.mark)
    is_partial = candidate.share < _NEARLY * host.share and not candidate.partner_among(candidates)
    if not (is_faint or is_partial) or len(candidate.calls) > len(host.calls):
        return False
    calls = candidate.calls[:: 1 + len(candidate.calls) // _SAMPLED_CALLS]
    distances = (distance for distance in range(-REACH, REACH + 1) if distance)
    return any(_beside(calls, host, distance).mean() >= _SHARE_BESIDE_HOST for distance in distances)


def _beside(calls: Sites, host: Candidate, distance: int) -> Labels:
    reference = host.evidence.reference
    places = reference.along(calls, distance)
    nearest = host.calls[np.searchsorted(host.calls[:-1], places)]
    return (nearest == places) & (reference.is_minus(places) == reference.is_minus(calls))


def _as_partners(first: Candidate, second: Candidate) -> Iterator[tuple[Candidate, Candidate]]:
    """An enzyme knows both strands of its site. If two motifs are within a letter of being each other's partners, and
    that letter divides well methylated sites from the rest, then the rest are off its target."""
    ours, theirs = first.pattern.text, other_strand(second.pattern.text)
    for shift in (-1, 0, 1):
        starts = max(shift, 0), max(-shift, 0)
        length = max(starts[0] + len(ours), starts[1] + len(theirs))
        padded = [("N" * start + text).ljust(length, "N") for start, text in zip(starts, (ours, theirs), strict=True)]
        shared = "".join(IUPAC[IUPAC.index(a) & IUPAC.index(b)] for a, b in zip(*padded, strict=True))
        if IUPAC[0] in shared or any(sum(map(str.__ne__, text, shared, strict=True)) > 1 for text in padded):
            continue
        positions = starts[0] + first.pattern.position, length - starts[1] - len(theirs) + second.pattern.position
        if max(*positions, *(length + 1 - position for position in positions)) > FLANK:
            continue
        pair = (
            first.with_pattern(Pattern.parse(shared, positions[0])),
            second.with_pattern(Pattern.parse(other_strand(shared), positions[1])),
        )
        if _is_core(first, pair[0]) and _is_core(second, pair[1]):
            yield pair


def _is_core(whole: Candidate, part: Candidate) -> bool:
    if part.pattern == whole.pattern:
        return True
    counts = np.array([len(part.calls), part.with_evidence, len(whole.calls), whole.with_evidence])
    rest_called, rest = counts[2:] - counts[:2]
    misses_more = rest - rest_called > _MORE_MISSES_OFF_TARGET * (1 - part.share) * rest
    return bool(misses_more and nats_of_division(*counts) > SIGNIFICANT_NATS)


def _lost(whole: Candidate, part: Candidate) -> Iterator[Candidate]:
    for column, (letter, kept) in enumerate(zip(whole.pattern.columns, part.pattern.columns, strict=True)):
        if letter != kept:
            yield whole.with_pattern(whole.pattern.with_letter(column, letter & (ANY - kept)))
