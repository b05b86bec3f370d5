"""From a genome and its modification calls to labelled windows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fourmc.data.dataset import Examples, Labels
from fourmc.data.evidence import MODIFIED, OTHER_MARK, UNMODIFIED, CallFilter, States
from fourmc.data.reference import Reference, Sites
from fourmc.data.refusals import check_labels
from fourmc.data.survey import Survey
from fourmc.sequence import AMBIGUOUS

_LARGEST_BLOCK, _SMALLEST_BLOCK, _BLOCKS_WANTED = 50_000, 500, 100


@dataclass(frozen=True)
class Methylome:
    examples: Examples  # Every labelled site of some or all blocks, so that positives have their true share.
    sites: Sites  # Of each example, in `reference`.
    survey: Survey
    training_only: Examples  # The positives of the other blocks.
    megabases: float
    rows: int
    dropped_rows: dict[str, int]  # By reason.
    dropped_sites: dict[str, int]

    @property
    def reference(self) -> Reference:
        return self.survey.evidence.reference


def read_methylome(calls: Path | Sequence[Path], genome: Path, wanted: CallFilter) -> Methylome:
    return label_sites(Survey.read(calls, genome, wanted))


def label_sites(survey: Survey) -> Methylome:
    """The windows of the wanted mark."""
    evidence = survey.evidence
    reference, wanted, tallies = evidence.reference, evidence.wanted, evidence.tallies
    states, markable = survey.states(wanted.mark), evidence.can_carry(wanted.mark)
    check_labels(evidence, survey.marks, survey.genome)

    unsequenced = sum(_count(markable[span]) for span in evidence.unsequenced)
    dropped_rows = sum((tally.dropped for tally in tallies), Counter[str]())
    dropped_rows[OTHER_MARK] -= _count(states == MODIFIED) - _count(evidence.rows_of(wanted.mark) == MODIFIED)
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
        survey,
        training_only,
        megabases=sum(reference.lengths.values()) / 1e6 * len(examples) / all_sites,
        rows=sum(tally.rows for tally in tallies),
        dropped_rows=dict(+dropped_rows),
        dropped_sites={reason: count for reason, count in dropped_sites.items() if count},
    )


def _count(flags: Labels) -> int:
    return int(np.count_nonzero(flags))


def _examples(reference: Reference, states: States, sites: Sites, block_size: int) -> tuple[Examples, Sites]:
    """Those of the sites that have a whole window."""
    examples = Examples(reference.windows(sites), states[sites] == MODIFIED, (sites // block_size).astype(np.int32))
    whole = examples.windows.max(axis=1, initial=0) < AMBIGUOUS
    return examples[whole], sites[whole]


def _sites_of_sampled_blocks(labelled: Labels, block_size: int, limit: int) -> Sites:
    """Sampling whole blocks keeps the true share of positives."""
    starts = np.random.default_rng(0).permutation(np.arange(0, len(labelled), block_size))
    counts = [_count(labelled[start : start + block_size]) for start in starts]
    chosen = np.sort(starts[: max(1, int(np.searchsorted(np.cumsum(counts), limit, side="right")))])
    return np.concatenate([start + np.flatnonzero(labelled[start : start + block_size]) for start in chosen])


def _calls_outside(sampled: Sites, states: States, limit: int) -> Sites:
    is_other_call = states == MODIFIED
    is_other_call[sampled] = False
    sites = np.flatnonzero(is_other_call)
    if len(sites) > limit:
        return np.sort(np.random.default_rng(0).choice(sites, limit, replace=False))
    return sites
