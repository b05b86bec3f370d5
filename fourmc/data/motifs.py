"""The IUPAC motifs that explain labelled windows, and the predictor that knows nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourmc.data.dataset import Examples, Labels
from fourmc.data.motif_search import search
from fourmc.data.patterns import Pattern
from fourmc.sequence import Windows


@dataclass(frozen=True)
class Motif:
    pattern: str
    position: int  # Of the methylated base, from 1.
    sites: int
    called: int

    @property
    def share_called(self) -> float:
        return self.called / self.sites

    def matches(self, windows: Windows) -> Labels:
        return Pattern.parse(self.pattern, self.position).matches(windows)


def find_motifs(examples: Examples) -> list[Motif]:
    """Those whose windows are mostly positive, where others are mostly not. The one with most calls comes first."""
    motifs = []
    for pattern in search(examples).strong:
        labels = examples.labels[pattern.matches(examples.windows)]
        motifs.append(Motif(pattern.text, pattern.position, len(labels), int(labels.sum())))
    return sorted(motifs, key=lambda motif: -motif.called)


def motif_scores(motifs: Sequence[Motif], windows: Windows) -> NDArray[np.float64]:
    """For each window, the highest share called among the motifs that it has, or 0."""
    return np.max([motif.share_called * motif.matches(windows) for motif in motifs], axis=0)
