"""The one pruner: successive halving over the folds (Li et al. 2020)."""

from collections.abc import Sequence
from dataclasses import dataclass, field

_ONE_IN = 4  # Of the trials that reach a rung, about one in this many goes on.
_LEAST_DEFICIT = 1e-6


@dataclass
class Rungs:
    """How far a trial got. A rung is a point where losers are dropped."""

    scores: list[float] = field(default_factory=list)  # Out of fold, at each rung that it reached.
    won: int = 0  # The rungs at which it was judged and went on.


def rung_sizes(folds: int) -> list[int]:
    """How many folds a trial has run at each rung: 1, 3, 7 and so on."""
    return [size for rung in range(1, folds.bit_length() + 1) if (size := 2**rung - 1) < folds]


def prune(trial: Rungs, earlier: Sequence[Rungs]) -> str | None:
    """Why the trial ends at the rung that it has just reached, if it does.

    Once a sampler has found a good region, most of its trials are in the best quarter so far. So the places are also
    counted, and when they are taken only a new leader goes on.
    """
    rung, score = len(trial.scores) - 1, trial.scores[-1]
    better = sum(len(each.scores) > rung and each.scores[rung] > score for each in earlier)
    places = (sum(len(each.scores) >= rung for each in earlier) + 1) // _ONE_IN
    taken = sum(each.won > rung for each in earlier)
    if better == 0 or max(better, taken) < places:
        return None
    folds = f"first {2 ** (rung + 1) - 1} folds" if rung else "first fold"
    return f"{score:.4f} on its {folds} alone, behind {better} of the {len(earlier)} earlier trials there"


def estimate_score(trial: Rungs, completed: Sequence[tuple[float, Rungs]]) -> float | None:
    """For placing a pruned trial in a plot: the score of the completed trial that led at its rung, less its lag there.

    Its own figure would not do, since one fold can be easier than the whole.
    """
    rung = len(trial.scores) - 1
    standings = [(each.scores[rung], score) for score, each in completed if 0 <= rung < len(each.scores)]
    if not standings:
        return None
    leading, score = max(standings)
    return max(0, score - max(leading - trial.scores[rung], _LEAST_DEFICIT))
