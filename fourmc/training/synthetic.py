"""Simulated windows that resemble real ones: for a teacher to label, and to stand in for a genome."""

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.data.genomes import site_windows
from fourmc.data.shortcuts import outer_flanks
from fourmc.sequence import FLANK, WINDOW, Windows, kmer_codes, reverse_complement

_CHUNK = 1 << 16
_HIGHEST_MUTATION_RATE = 0.15
_MARKOV_ORDER = 3
_CHAINS, _CHAIN_LENGTH = 500, 90  # Some 10,000 sites, of which a tenth of a percent can still be counted.


def synthetic_windows(real: Examples, count: int, seed: int) -> Windows:
    """Each is a real window with a stretch taken from another, and some point mutations."""
    random = np.random.default_rng(seed)
    # Both classes give half the parents, however rare the positives are.
    chances = np.where(real.labels, 0.5 / real.positives, 0.5 / (len(real) - real.positives))
    parents = random.choice(len(real), (2, count), p=chances)
    windows, positions = real.windows[parents[0]], np.arange(WINDOW)
    for start in range(0, count, _CHUNK):
        chunk = windows[start : start + _CHUNK]
        first, second = random.integers(WINDOW + 1, size=(2, len(chunk), 1))
        np.copyto(
            chunk, real.windows[parents[1, start : start + _CHUNK]], where=(positions < first) ^ (positions < second)
        )
        mutated = random.random(chunk.shape, np.float32) < random.uniform(0, _HIGHEST_MUTATION_RATE, (len(chunk), 1))
        chunk[mutated] = random.integers(4, size=mutated.sum())
    windows[:, FLANK] = real.windows[0, FLANK]
    return windows


def background_windows(real: Windows, mark: str) -> Windows:
    """The mark's base in simulated DNA, from a Markov chain with the composition of the real windows' outer bases."""
    ends = outer_flanks(real)
    words = kmer_codes(np.concatenate([ends, reverse_complement(ends)]), _MARKOV_ORDER + 1)
    counts = 1 + np.bincount(words.ravel(), minlength=4 ** (_MARKOV_ORDER + 1)).reshape(-1, 4)
    random = np.random.default_rng(0)
    chains, contexts = np.empty((_CHAINS, _CHAIN_LENGTH), np.uint8), random.integers(len(counts), size=_CHAINS)
    for position in range(_CHAIN_LENGTH):
        chains[:, position] = random.multinomial(1, counts[contexts] / counts[contexts].sum(1, keepdims=True)).argmax(1)
        contexts = (4 * contexts + chains[:, position]) % len(counts)
    return site_windows(chains, mark)
