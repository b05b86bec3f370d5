"""Attributions that need only a model's scores, and so fit any model."""

import numpy as np
from numpy.typing import NDArray

from fourmc.models.scorer import Scorer
from fourmc.sequence import WINDOW, Windows

_ORDERS = 4  # For each window. A logo averages hundreds of windows, so few are enough.


def sampled_shapley(scorer: Scorer, windows: Windows, background: Windows) -> NDArray[np.float64]:
    """Each position's part in a window's log-odds, against the background. Shape (n, 41).

    A background window turns into the window one base at a time, in random order, and each base is credited with the
    change that it makes (Strumbelj and Kononenko 2010). So the parts add up to the whole change exactly.
    """
    random = np.random.default_rng(0)
    steps = np.arange(WINDOW + 1)[:, None]
    values = np.zeros(windows.shape)
    for _ in range(_ORDERS):
        starts = background[random.integers(len(background), size=len(windows))]
        turns = random.random(windows.shape).argsort(axis=1)
        paths = np.where(turns[:, None] < steps, windows[:, None], starts[:, None])
        logits = scorer.logits(paths.reshape(-1, WINDOW)).reshape(len(windows), -1)
        values += np.take_along_axis(np.diff(logits, axis=1), turns, axis=1)
    return values / _ORDERS
