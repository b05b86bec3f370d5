"""Varying training windows where it does not change their class."""

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.sequence import WINDOW

_LONGEST_SWAP = 10  # Bases at each end. Those nearer the site act together, and stay together.


def swap_flanks(examples: Examples, share: float, random: np.random.Generator) -> Examples:
    """Give a share of the windows' ends to others of their class, so that a network cannot learn them by heart."""
    windows = examples.windows.copy()
    for distance_from_end in (np.arange(WINDOW), np.arange(WINDOW)[::-1]):
        donors = np.arange(len(examples))
        for rows in (np.flatnonzero(examples.labels), np.flatnonzero(~examples.labels)):
            donors[rows] = random.permutation(rows)
        lengths = random.integers(1, _LONGEST_SWAP + 1, len(examples))
        lengths[random.random(len(examples)) >= share] = 0
        np.copyto(windows, examples.windows[donors], where=distance_from_end < lengths[:, None])
    return Examples(windows, examples.labels)
