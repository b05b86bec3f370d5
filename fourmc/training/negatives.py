"""Which windows to train on: a fraction, and fewer negatives where they outnumber the positives."""

import math

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.sequence import FLANK, kmer_codes

BOOTSTRAP_BINS = 5
_K = 6
_ENOUGH_NEGATIVES = 200_000


def sample_fraction(examples: Examples, fraction: float, seed: int) -> Examples:
    """That share of each class. With one seed, a smaller sample is part of a larger one."""
    if fraction == 1:
        return examples
    order = np.random.default_rng(seed).permutation(len(examples))
    classes = order[examples.labels[order]], order[~examples.labels[order]]
    return examples[np.sort(np.concatenate([rows[: math.ceil(fraction * len(rows))] for rows in classes]))]


def thinned_size(examples: Examples, per_positive: int) -> int:
    negatives = min(per_positive * examples.positives, max(_ENOUGH_NEGATIVES, examples.positives))
    return min(len(examples), examples.positives + negatives)


def thin_negatives(examples: Examples, per_positive: int, hard_share: float, seed: int) -> Examples:
    """All positives, and up to `per_positive` negatives for each. `hard_share` of those most resemble positives."""
    wanted = thinned_size(examples, per_positive) - examples.positives
    negatives = np.flatnonzero(~examples.labels)
    if len(negatives) <= wanted:
        return examples
    random = np.random.default_rng(seed)
    negatives = random.permutation(negatives)
    if hard := int(hard_share * wanted):
        order = np.argsort(-_resemblance(examples)[negatives], kind="stable")
        negatives = negatives[np.concatenate([order[:hard], np.sort(order[hard:])])]
    return examples[np.sort(np.concatenate([np.flatnonzero(examples.labels), negatives[:wanted]]))]


def balanced_sets(examples: Examples, seed: int) -> list[Examples]:
    """Deep4mC's bootstrapping: the negatives in five bins, each joined with all the positives."""
    negatives = np.random.default_rng(seed).permutation(np.flatnonzero(~examples.labels))
    positives = np.flatnonzero(examples.labels)
    return [examples[np.concatenate([positives, rows])] for rows in np.array_split(negatives, BOOTSTRAP_BINS)]


def _resemblance(examples: Examples) -> np.ndarray:
    """The highest share of positives among windows that have one of the same 6-mers over the centre."""
    best = np.zeros(len(examples))
    for start in range(FLANK - _K + 1, FLANK + 1):
        kmers = kmer_codes(examples.windows[:, start : start + _K], _K)[:, 0]
        best = np.maximum(best, (np.bincount(kmers, examples.labels) / (np.bincount(kmers) + 10))[kmers])
    return best
