"""From a genome and its modification calls to labelled windows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fourmc.data.dataset import Examples, Labels
from fourmc.data.evidence import DOUBTFUL, MODIFIED, UNKNOWN_CONTIG, UNMODIFIED, UNSEEN, CallFilter, Evidence
from fourmc.data.reference import Reference, Sites
from fourmc.data.refusals import check_calls
from fourmc.sequence import AMBIGUOUS

_LARGEST_BLOCK, _SMALLEST_BLOCK, _BLOCKS_WANTED = 50_000, 500, 100
# Chance leaves a stretch empty that should have this many rows once in 10^11 times, which allows for uneven genomes.
_ROWS_THAT_CANNOT_BE_MISSED = 25
_LEAST_ROWS_FOR_A_SPACING = 10
_SHORTEST_READ = 1000  # A shorter gap within a contig was spanned by the reads on either side.
# Rows come in clusters, and some gaps are the very stretches sought. This quantile of the gaps minds neither.
_TYPICAL_GAP = 0.9


@dataclass(frozen=True)
class Methylome:
    examples: Examples  # Every labelled site of some or all blocks, so that positives have their true share.
    sites: Sites  # Of each example, in `reference`.
    reference: Reference
    training_only: Examples  # The positives of the other blocks.
    megabases: float
    rows: int
    dropped_rows: dict[str, int]  # By reason.
    dropped_sites: dict[str, int]


def read_methylome(calls: Path | Sequence[Path], genome: Path, wanted: CallFilter) -> Methylome:
    """Several files of calls are read as one. A site that any of them calls is a positive."""
    reference = Reference.read(genome)
    evidence = Evidence(reference, wanted)
    tallies = [evidence.read(path) for path in ([calls] if isinstance(calls, Path) else calls)]
    check_calls(evidence, tallies, genome)

    states, markable, unsequenced = evidence.states, evidence.can_be_marked(), 0
    if tallies[0].format != "bedmethyl":
        # These formats list only what was detected, so silence is the evidence of absence.
        has_unknown_contigs = any(tally.dropped[UNKNOWN_CONTIG] for tally in tallies)
        for span in _unsequenced(reference, states, has_unknown_contigs):
            states[span] = DOUBTFUL
            unsequenced += _count(markable[span])
        states[markable & (states < UNMODIFIED)] = UNMODIFIED
    labelled = (states == UNMODIFIED) | (states == MODIFIED)
    block_size = int(np.clip(len(states) // _BLOCKS_WANTED, _SMALLEST_BLOCK, _LARGEST_BLOCK))
    sampled = _sites_of_sampled_blocks(labelled, block_size, wanted.max_windows)
    other_calls = _calls_outside(sampled, states, wanted.max_windows)
    examples, sites = _examples(reference, states, sampled, block_size)
    training_only, _ = _examples(reference, states, other_calls, block_size)

    all_sites, all_labelled = _count(markable), _count(labelled)
    chosen = len(sampled) + len(other_calls)
    calls_left_out = _count(states == MODIFIED) - _count(states[sampled] == MODIFIED) - len(other_calls)
    dropped_sites = {
        "weak or unidentified evidence, or none": all_sites - all_labelled - unsequenced,
        "in a contig or a long stretch with no row, which was probably not sequenced": unsequenced,
        f"negatives in blocks left out to stay within {wanted.max_windows:,} windows": (
            all_labelled - chosen - calls_left_out
        ),
        f"positives past a further {wanted.max_windows:,} in those blocks": calls_left_out,
        "window has an ambiguous base or passes a contig's end": chosen - len(examples) - len(training_only),
    }
    return Methylome(
        examples,
        sites,
        reference,
        training_only,
        megabases=sum(reference.lengths.values()) / 1e6 * len(examples) / all_sites,
        rows=sum(tally.rows for tally in tallies),
        dropped_rows=dict(sum((tally.dropped for tally in tallies), Counter[str]())),
        dropped_sites={reason: count for reason, count in dropped_sites.items() if count},
    )


def _count(flags: Labels) -> int:
    return int(np.count_nonzero(flags))


def _examples(reference: Reference, states: NDArray[np.uint8], sites: Sites, block_size: int) -> tuple[Examples, Sites]:
    """Those of the sites that have a whole window."""
    examples = Examples(reference.windows(sites), states[sites] == MODIFIED, (sites // block_size).astype(np.int32))
    whole = examples.windows.max(axis=1, initial=0) < AMBIGUOUS
    return examples[whole], sites[whole]


def _unsequenced(reference: Reference, states: NDArray[np.uint8], has_unknown_contigs: bool) -> list[slice]:
    """The stretches with no row of any kind, where the spacing of the file's other rows promises many.

    Where the file has contigs that the genome lacks, any contig with no row may be one of them under another name.
    """
    rows = np.flatnonzero(states != UNSEEN)
    contig_starts = np.array(list(reference.starts.values()))
    contig_ends = contig_starts + list(reference.lengths.values())
    starts = np.sort(np.concatenate([contig_starts, rows + 1]))
    ends = np.sort(np.concatenate([rows, contig_ends]))
    is_whole_contig = np.isin(starts, contig_starts) & np.isin(ends, contig_ends)
    is_unspanned = is_whole_contig | (ends - starts >= _SHORTEST_READ)
    promises_rows = ends - starts >= _ROWS_THAT_CANNOT_BE_MISSED * _spacing(rows)
    unsequenced = (is_unspanned & promises_rows) | (is_whole_contig & has_unknown_contigs)
    return list(map(slice, starts[unsequenced].tolist(), ends[unsequenced].tolist()))


def _spacing(rows: Sites) -> float:
    """The mean gap between rows, had they been random."""
    if len(rows) < _LEAST_ROWS_FOR_A_SPACING:
        return np.inf
    return float(np.quantile(np.diff(rows), _TYPICAL_GAP) / -np.log(1 - _TYPICAL_GAP))


def _sites_of_sampled_blocks(labelled: Labels, block_size: int, limit: int) -> Sites:
    """Sampling whole blocks keeps the true share of positives."""
    starts = np.random.default_rng(0).permutation(np.arange(0, len(labelled), block_size))
    counts = [_count(labelled[start : start + block_size]) for start in starts]
    chosen = np.sort(starts[: max(1, int(np.searchsorted(np.cumsum(counts), limit, side="right")))])
    return np.concatenate([start + np.flatnonzero(labelled[start : start + block_size]) for start in chosen])


def _calls_outside(sampled: Sites, states: NDArray[np.uint8], limit: int) -> Sites:
    is_other_call = states == MODIFIED
    is_other_call[sampled] = False
    sites = np.flatnonzero(is_other_call)
    if len(sites) > limit:
        return np.sort(np.random.default_rng(0).choice(sites, limit, replace=False))
    return sites
