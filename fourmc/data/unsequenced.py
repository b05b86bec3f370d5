"""The stretches of a genome that a list of detections shows no sign of having covered."""

import numpy as np

from fourmc.data.dataset import Labels
from fourmc.data.reference import Reference, Sites

# Chance leaves a stretch empty that should have this many rows once in 10^11 times, which allows for uneven genomes.
_ROWS_THAT_CANNOT_BE_MISSED = 25
_LEAST_ROWS_FOR_A_SPACING = 10
_SHORTEST_READ = 1000  # A shorter gap within a contig was spanned by the reads on either side.
# Rows come in clusters, and some gaps are the very stretches sought. This quantile of the gaps minds neither.
_TYPICAL_GAP = 0.9


def unsequenced(reference: Reference, has_row: Labels, has_unknown_contigs: bool) -> list[slice]:
    """The stretches with no row of any kind, where the spacing of the file's other rows promises many.

    Where the file has contigs that the genome lacks, any contig with no row may be one of them under another name.
    """
    rows = np.flatnonzero(has_row)
    contig_starts = np.array(list(reference.starts.values()))
    contig_ends = contig_starts + list(reference.lengths.values())
    starts = np.sort(np.concatenate([contig_starts, rows + 1]))
    ends = np.sort(np.concatenate([rows, contig_ends]))
    is_whole_contig = np.isin(starts, contig_starts) & np.isin(ends, contig_ends)
    is_unspanned = is_whole_contig | (ends - starts >= _SHORTEST_READ)
    promises_rows = ends - starts >= _ROWS_THAT_CANNOT_BE_MISSED * _spacing(rows)
    is_silent = (is_unspanned & promises_rows) | (is_whole_contig & has_unknown_contigs)
    return list(map(slice, starts[is_silent].tolist(), ends[is_silent].tolist(), strict=True))


def _spacing(rows: Sites) -> float:
    """The mean gap between rows, had they been random."""
    if len(rows) < _LEAST_ROWS_FOR_A_SPACING:
        return np.inf
    return float(np.quantile(np.diff(rows), _TYPICAL_GAP) / -np.log(1 - _TYPICAL_GAP))
