"""Models whose probabilities are averaged."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from ..sequence import Windows
from .scorer import Logits, Scorer, load_scorer, save_scorer, sigmoid


def average_logits(members: Sequence[Logits]) -> Logits:
    """The log-odds of the mean probability. Each side is summed apart, so that confident scores keep their order."""
    stacked = np.stack(members)
    return (np.log(sigmoid(stacked).sum(axis=0)) - np.log(sigmoid(-stacked).sum(axis=0))).astype(np.float32)


class EnsembleScorer:
    kind: ClassVar[str] = "ensemble"

    def __init__(self, members: Sequence[Scorer]) -> None:
        self.members = members
        self.requirements = tuple(sorted({name for member in members for name in member.requirements}))

    def logits(self, windows: Windows) -> Logits:
        return average_logits([member.logits(windows) for member in self.members])

    def save(self, folder: Path) -> None:
        for index, member in enumerate(self.members):
            save_scorer(member, folder / f"member-{index:03}")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls([load_scorer(member) for member in sorted(folder.glob("member-*"))])
