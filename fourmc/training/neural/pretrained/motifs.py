"""Making a shipped model call the motifs of its training data.

A motif marks few of a benchmark's sites, so a network ranks it below the contexts that mark many, and below the
cut-off. Its teacher therefore gets a bonus for each motif.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from fourmc.data.dataset import Examples
from fourmc.data.partition import Partition
from fourmc.data.words import Word, find_words
from fourmc.models.card import CalledMotif
from fourmc.models.predictor import Predictor
from fourmc.models.scorer import Logits, sigmoid
from fourmc.sequence import Windows
from fourmc.training.architecture import LogitSource
from fourmc.training.background import fit_cutoffs

_SHARE_TO_CALL = 0.7  # By the teacher. Its student must still call most, and follows it only roughly.
_ROUNDS = 3  # A bonus raises the cut-off, which then asks for a little more.


@dataclass(frozen=True)
class WithBonuses:
    teacher: LogitSource
    bonuses: Mapping[Word, float]  # In log-odds.

    def logits(self, windows: Windows) -> Logits:
        bonuses = sum(bonus * word.matches(windows) for word, bonus in self.bonuses.items())
        return np.asarray(self.teacher.logits(windows) + bonuses, np.float32)


def with_motifs_called(teacher: LogitSource, training: Examples, partition: Partition) -> WithBonuses:
    """Each motif gets the least bonus with which enough of its sites pass the default cut-off."""
    sites = training.windows[training.labels]
    lifted = WithBonuses(teacher, dict.fromkeys(find_words(training), 0.0))
    for _ in range(_ROUNDS if lifted.bonuses else 0):
        cutoff = _default_cutoff(lifted, partition)
        bonuses = {}
        for word, bonus in lifted.bonuses.items():
            lowest_to_call = np.quantile(lifted.logits(sites[word.matches(sites)]), 1 - _SHARE_TO_CALL)
            bonuses[word] = bonus + max(cutoff - float(lowest_to_call), 0)
        lifted = replace(lifted, bonuses=bonuses)
    return lifted


def called_motifs(predictor: Predictor, training: Examples) -> tuple[CalledMotif, ...]:
    motifs = []
    for word in find_words(training):
        having = training[word.matches(training.windows)]
        called = predictor.score(having.windows[having.labels]) >= predictor.stringency().score
        counts = {"sites": having.positives, "non_sites": len(having) - having.positives, "called": int(called.sum())}
        motifs.append(CalledMotif(pattern=str(word), **counts))
    return tuple(motifs)


def _default_cutoff(teacher: WithBonuses, partition: Partition) -> float:
    """In log-odds."""

    def score(windows: Windows) -> np.ndarray:
        return sigmoid(teacher.logits(windows).astype(np.float64))

    cutoffs = fit_cutoffs(partition, score(partition.validation.windows), score)
    return float(logit(cutoffs.stringencies[cutoffs.default].score))
