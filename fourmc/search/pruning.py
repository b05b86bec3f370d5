"""Ending weak trials early. A trial is only ever measured against earlier trials of its own kind."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

Curve = Sequence[Sequence[float]]  # Pairs of a first fit's progress and its best score so far.

# Early epochs say little, above all under a warm-up.
_LEAST_PROGRESS = 0.3
_LEAST_PEERS = 2
# Only survivors set the median, so it is a high bar. A trial whose error is this share above it may still win.
_SLACK = 0.05
_ONE_IN = 3  # Of the trials that reach a rung, about one in this many goes on.
_LEAST_DEFICIT = 1e-6


@dataclass
class Progress:
    """How far a trial got."""

    kind: str  # Its architecture, and the variant of it.
    curve: list[Sequence[float]] = field(default_factory=list)
    rungs: list[float] = field(default_factory=list)  # Its out-of-fold score at each point where losers are dropped.
    finished_first_fit: bool = False
    rungs_passed: int = 0


@dataclass(frozen=True)
class MedianPruner:
    """Ends a first fit that lags its peers. A trial takes it along, so a worker needs no access to the study."""

    peers: Sequence[Curve] = ()

    @classmethod
    def of(cls, kind: str, earlier: Sequence[Progress]) -> "MedianPruner":
        return cls([each.curve for each in earlier if each.kind == kind and each.finished_first_fit and each.curve])

    def prune(self, progress: float, score: float) -> str | None:
        """Why the trial should end here, if it should."""
        if len(self.peers) < _LEAST_PEERS or not _LEAST_PROGRESS <= progress < 1:
            return None
        median = np.median([_score_at(curve, progress) for curve in self.peers])
        if score >= median - _SLACK * (1 - median):
            return None
        return f"{score:.4f} at {progress:.0%} of its first fit, where the median of its kind is {median:.4f}"


def rung_sizes(folds: int) -> list[int]:
    """How many folds a trial has run at each rung: 1, 3, 7 and so on, and last of all every fold."""
    sizes = [2**rung - 1 for rung in range(1, folds.bit_length() + 1)]
    return [size for size in sizes if size < folds] + [folds]


def prune_at_rung(trial: Progress, earlier: Sequence[Progress]) -> str | None:
    """Successive halving (Li et al. 2020), at the rung that the trial has just reached.

    Once a sampler has found a good region, most of its trials are in the best third so far. So the places are also
    counted, and when they are taken only a new leader goes on.
    """
    rung, score = len(trial.rungs) - 1, trial.rungs[-1]
    rivals = [each for each in earlier if each.kind == trial.kind and len(each.rungs) >= rung]
    better = sum(len(each.rungs) > rung and each.rungs[rung] > score for each in rivals)
    places = (len(rivals) + 1) // _ONE_IN
    taken = sum(each.rungs_passed > rung for each in rivals)
    if better == 0 or (better < places and taken < places):
        return None
    return f"{score:.4f} out of fold, behind {better} of the {len(rivals)} earlier trials of its kind"


def estimate_score(trial: Progress, completed: Sequence[tuple[float, Progress]]) -> float | None:
    """A pruned trial's score: that of the completed trial which led where it ended, less its lag there.

    Its own last score would not do, since one fold or one epoch can be easier than the whole.
    """
    if trial.rungs:
        rung, own = len(trial.rungs) - 1, trial.rungs[-1]
        standings = [(each.rungs[rung], final) for final, each in completed if len(each.rungs) > rung]
    else:
        progress, own = trial.curve[-1]
        standings = [(_score_at(each.curve, progress), final) for final, each in completed if each.curve]
    if not standings:
        return None
    leading, final = max(standings)
    return max(0, final - max(leading - own, _LEAST_DEFICIT))


def _score_at(curve: Curve, progress: float) -> float:
    return float(np.interp(progress, *np.transpose(curve)))
