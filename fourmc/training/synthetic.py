"""Unlabelled windows that resemble real ones, for a teacher to label."""

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.sequence import FLANK, WINDOW, C, Windows

_CHUNK = 1 << 16
_HIGHEST_MUTATION_RATE = 0.15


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
    windows[:, FLANK] = C
    return windows
