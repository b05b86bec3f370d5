"""Which windows share a 20-mer on either strand, and so may be the same piece of genome."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fourmc.data.dataset import Labels, Rows
from fourmc.errors import UserError
from fourmc.sequence import WINDOW, Windows

OVERLAP = 20
_PER_WINDOW = WINDOW - OVERLAP + 1
# A 20-mer takes 40 bits. With the row number in the other 24, one plain sort does the work of a slower argsort.
_ROW_BITS = 24
MAX_WINDOWS = 1 << _ROW_BITS
_CHUNK = 1 << 14


def overlapping(windows: Windows, others: Windows) -> Labels:
    """For each of `windows`, whether it shares a 20-mer with any of `others`."""
    found = np.zeros(len(windows), bool)
    if len(windows) and len(others):
        known = _sorted_entries(others) >> _ROW_BITS
        # Sorted queries walk `known` in order, which is several times faster than probing it at random.
        for queries in np.array_split(_sorted_entries(windows), 1 + len(windows) // _CHUNK):
            kmers = queries >> _ROW_BITS
            nearest = known[np.searchsorted(known, kmers).clip(max=len(known) - 1)]
            found[_rows(queries[nearest == kmers])] = True
    return found


def overlap_groups(windows: Windows, largest: int) -> Rows:
    """A group number per window, such that overlapping windows have the same one.

    A chain of more than `largest` windows is cut into stretches, and then windows at a cut do overlap across groups.
    """
    from scipy import sparse

    entries = _sorted_entries(windows)
    repeats = np.flatnonzero(entries[1:] >> _ROW_BITS == entries[:-1] >> _ROW_BITS)
    repeats = repeats[entries[repeats] != entries[repeats + 1]]  # A window's overlap with itself is no link.
    edges = (_rows(entries[repeats]), _rows(entries[repeats + 1]))
    graph = sparse.csr_array((np.ones(len(repeats), bool), edges), shape=(len(windows),) * 2)
    graph = graph + graph.T
    _, chains = sparse.csgraph.connected_components(graph, directed=False)
    # This ordering lays each chain out end to end, so that few windows sit at a cut. It starts from a window of least
    # degree, and which of several depends on the processor's sort. A loop on all but the first leaves it no choice.
    by_degree = np.argsort(np.diff(graph.indptr), kind="stable")
    has_loop = np.ones(len(windows), bool)
    has_loop[by_degree[np.unique(chains[by_degree], return_index=True)[1]]] = False
    order = sparse.csgraph.reverse_cuthill_mckee(graph + sparse.diags_array(has_loop, dtype=bool), symmetric_mode=True)
    order = order[np.argsort(chains[order], kind="stable")]
    place_in_chain = np.arange(len(order)) - np.searchsorted(chains[order], chains[order])
    groups = np.empty(len(order), np.intp)
    groups[order] = np.cumsum(place_in_chain % largest == 0) - 1
    return groups


def _sorted_entries(windows: Windows) -> NDArray[np.uint64]:
    if len(windows) > MAX_WINDOWS:
        raise UserError(f"{len(windows):,} windows is past the limit of {MAX_WINDOWS:,} in a dataset. Use a sample.")
    entries = np.empty((_PER_WINDOW, len(windows)), np.uint64)
    for start in range(0, len(windows), _CHUNK):
        chunk = windows[start : start + _CHUNK]
        rows = np.arange(start, start + len(chunk), dtype=np.uint64)
        for offset, kmers in enumerate(canonical_kmers(chunk)):
            entries[offset, start : start + _CHUNK] = kmers << _ROW_BITS | rows
    flat = entries.ravel()
    flat.sort()
    return flat


def canonical_kmers(windows: Windows) -> Iterator[NDArray[np.uint64]]:
    """At each offset in turn, every row's 20-mer or its reverse complement, whichever is less."""
    forward = reverse = np.zeros(len(windows), np.uint64)
    for position, bases in enumerate(windows.T.astype(np.uint64, order="C")):
        forward = (forward << 2 | bases) & (4**OVERLAP - 1)
        reverse = reverse >> 2 | (3 - bases) << 2 * (OVERLAP - 1)
        if position >= OVERLAP - 1:
            yield np.minimum(forward, reverse)


def _rows(entries: NDArray[np.uint64]) -> Rows:
    return (entries & (MAX_WINDOWS - 1)).astype(np.intp)
