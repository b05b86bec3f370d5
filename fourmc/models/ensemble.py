"""Models whose probabilities are averaged."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np

from ..sequence import Windows
from .arrays import require
from .scorer import Logits, Scorer, load_scorer, save_scorer, sigmoid

_VOTES = "votes.json"


class Vote(NamedTuple):
    """A member's say: `weight` times the probability sigmoid(slope * logit + intercept)."""

    weight: float = 1.0
    slope: float = 1.0
    intercept: float = 0.0

    def calibrate(self, logits: Logits) -> Logits:
        return np.float32(self.slope) * logits + np.float32(self.intercept)


def average_logits(members: Sequence[Logits], weights: Sequence[float]) -> Logits:
    """The log-odds of the mean probability. Each side is summed apart, so that confident scores keep their order."""
    stacked, shares = np.stack(members), np.array(weights)[:, None]
    for_site = (shares * sigmoid(stacked)).sum(axis=0)
    against_site = (shares * sigmoid(-stacked)).sum(axis=0)
    return (np.log(for_site) - np.log(against_site)).astype(np.float32)


class EnsembleScorer:
    kind: ClassVar[str] = "ensemble"

    def __init__(self, members: Sequence[Scorer], votes: Sequence[Vote] = ()) -> None:
        """Without `votes`, the members count equally and as they are."""
        self.members = members
        self.votes = votes or [Vote()] * len(members)
        self.requirements = tuple(sorted({name for member in members for name in member.requirements}))

    def logits(self, windows: Windows) -> Logits:
        logits = [vote.calibrate(each.logits(windows)) for each, vote in zip(self.members, self.votes, strict=True)]
        return average_logits(logits, [vote.weight for vote in self.votes])

    def holds_windows(self) -> bool:
        return any(member.holds_windows() for member in self.members)

    def save(self, folder: Path) -> None:
        (folder / _VOTES).write_text(json.dumps(self.votes))
        for index, member in enumerate(self.members):
            save_scorer(member, folder / f"member-{index:03}")

    @classmethod
    def load(cls, folder: Path) -> Self:
        members = [load_scorer(member) for member in sorted(folder.glob("member-*"))]
        if not (folder / _VOTES).exists():  # Bundle format 1 has equal votes only.
            return cls(members)
        votes = np.array(json.loads((folder / _VOTES).read_bytes()), float)
        require(votes.shape == (len(members), len(Vote._fields)), "the votes are not one for each member")
        require(np.isfinite(votes).all(), "a vote is not a finite number")
        weights, slopes, _ = votes.T
        require(weights.min() >= 0 and slopes.min() >= 0 and weights.any(), "a vote is below zero, or none counts")
        return cls(members, [Vote(*vote) for vote in votes.tolist()])


def averaged(members: Sequence[Scorer]) -> Scorer:
    return members[0] if len(members) == 1 else EnsembleScorer(members)
