"""Ways to tell a dataset's classes apart that have nothing to do with the site."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourmc.data.dataset import Examples
from fourmc.sequence import BASES, C, Codes, G, Windows, kmer_codes

OUTER = 14  # This many bases at each end of a window are too far from the site to share its bias.
_K = 3
# Genomes favour some 3-mers over others with the same bases. The catalogue's are 14% or more from chance.
_LEAST_STRUCTURE = 0.09
_MOST_WINDOWS = 100_000


@dataclass(frozen=True)
class FlankProfile:
    """The outer flanks of one class."""

    gc: float
    spread: float  # The count of the commonest 3-mer over that of the rarest.
    structure: float  # How far the 3-mers' shares are from those of shuffled bases, as a root mean square.
    looks_random: bool  # Never said of a sample that is too small to show it.


def outer_flanks(windows: Windows) -> Codes:
    """Shape (2n, OUTER)."""
    return np.concatenate([windows[:, :OUTER], windows[:, -OUTER:]])


def flank_profile(windows: Windows) -> FlankProfile:
    flanks = outer_flanks(windows[:: 1 + len(windows) // _MOST_WINDOWS])
    shares = (np.bincount(flanks.ravel(), minlength=len(BASES)) + 1) / (flanks.size + len(BASES))
    counts = np.bincount(kmer_codes(flanks, _K).ravel(), minlength=len(BASES) ** _K)
    total = int(counts.sum())
    expected = total * np.einsum("i,j,k->ijk", shares, shares, shares).ravel()
    chi_square = float(((counts - expected) ** 2 / expected).sum())
    freedom = len(counts) - len(BASES)
    # Sampling alone gives a chi-square of about its degrees of freedom, with twice that as its variance.
    excess = max(chi_square - freedom, 0) / total
    error = np.sqrt(2 * freedom) / total
    return FlankProfile(
        gc=float(shares[C] + shares[G]),
        spread=int(counts.max()) / max(int(counts.min()), 1),
        structure=float(np.sqrt(excess)),
        looks_random=bool(excess + 2 * error < _LEAST_STRUCTURE**2),
    )


def flank_composition_scores(training: Examples, held_out: Windows) -> NDArray[np.float64]:
    """A logistic regression that sees only how many of each base the two outer flanks hold."""
    from sklearn.linear_model import LogisticRegression

    if len(training) > _MOST_WINDOWS:
        order = np.random.default_rng(0).permutation(len(training))
        classes = [order[training.labels[order] == label][: _MOST_WINDOWS // 2] for label in (False, True)]
        training = training[np.concatenate(classes)]
    model = LogisticRegression(class_weight="balanced").fit(_base_counts(training.windows), training.labels)
    scores: NDArray[np.float64] = model.predict_proba(_base_counts(held_out))[:, 1]
    return scores


def _base_counts(windows: Windows) -> NDArray[np.int64]:
    flanks = (windows[:, :OUTER], windows[:, -OUTER:])
    return np.stack([(flank == base).sum(axis=1) for flank in flanks for base in range(len(BASES))], axis=1)
