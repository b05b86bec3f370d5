"""A model's one speed, which is measured when it is fitted or imported."""

import time

import numpy as np

from fourmc.models.predictor import Predictor
from fourmc.sequence import BASES, WINDOW

_TIMED_WINDOWS = 1024
# A lookup network needs a tenth of a millisecond for these, and its first calls find the processor's cache cold.
_LEAST_TIMINGS, _LEAST_SECONDS = 3, 0.03


def scoring_rate(predictor: Predictor) -> float:
    """Windows per second of processor time, which other work on the machine disturbs less than the clock."""
    batch = np.random.default_rng(0).integers(len(BASES), size=(_TIMED_WINDOWS, WINDOW), dtype=np.uint8)
    timings: list[float] = []
    while len(timings) < _LEAST_TIMINGS or sum(timings) < _LEAST_SECONDS:
        start = time.process_time()
        predictor.score(batch)
        timings.append(time.process_time() - start)
    return _TIMED_WINDOWS / max(min(timings), 1e-6)
