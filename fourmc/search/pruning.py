"""Ending weak trials early, by cost as well as by score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# A trial may spend as much as the best one did while its error is a quarter higher, twice as much at an eighth, etc.
_ALLOWANCE = 0.25
# Early epochs say little, above all under a warm-up.
_LEAST_PROGRESS = 0.2
# Only survivors set the median, so it is a high bar. A trial whose error is this share above it may still win.
_SLACK = 0.05


class Point(NamedTuple):
    progress: float
    work: float
    score: float  # The best on the validation windows so far.


@dataclass(frozen=True)
class Finished:
    arch: str
    curve: Sequence[Point]


@dataclass(frozen=True)
class Bar:
    """What the completed trials reached. A trial takes a copy along, so a worker needs no access to the study."""

    finished: Sequence[Finished] = ()

    def objection(self, arch: str, point: Point) -> str | None:
        """Why the trial should end here, if it should."""
        if not self.finished or point.progress >= 1:
            return None
        best = max((trial.curve[-1] for trial in self.finished), key=lambda end: end.score)
        excess_error = (best.score - point.score) / max(1 - best.score, 1e-3)
        if excess_error * point.work / best.work > _ALLOWANCE:
            return f"{point.score:.4f} at {point.work / best.work:.1f} times the best trial's cost"
        peers = [np.array(trial.curve).T for trial in self.finished if trial.arch == arch]
        if peers and point.progress >= _LEAST_PROGRESS:
            median = np.median([np.interp(point.progress, progress, scores) for progress, _, scores in peers])
            if point.score < median - _SLACK * (1 - median):
                return f"{point.score:.4f}, below the completed trials' median of {median:.4f}"
        return None
