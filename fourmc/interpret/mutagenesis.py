"""What changing bases does to a score. It needs only a `Predictor`, so it works for every model."""

import itertools

import numpy as np
from numpy.typing import NDArray

from fourmc.errors import UserError
from fourmc.models.predictor import Predictor
from fourmc.sequence import AMBIGUOUS, BASES, FLANK, WINDOW, Windows, centre_of, encode

_FLANK_POSITIONS = np.delete(np.arange(WINDOW), FLANK)
_RIVALS = 100


def log_odds(predictor: Predictor, windows: Windows) -> NDArray[np.floating]:
    """Less a constant. Effects are measured on this scale, where a confident score is not flattened."""
    return predictor.card.calibration.slope * predictor.scorer.logits(windows)


def saturate(predictor: Predictor, windows: Windows) -> NDArray[np.float64]:
    """The change in log-odds for each base at each position. Shape (n, 41, 4); zero at the centre, which stays."""
    effects, before = np.zeros((len(windows), WINDOW, len(BASES))), log_odds(predictor, windows)
    for position, step in itertools.product(_FLANK_POSITIONS, (1, 2, 3)):
        mutants = windows.copy()
        mutants[:, position] = (windows[:, position] + step) % len(BASES)
        effects[np.arange(len(windows)), position, mutants[:, position]] = log_odds(predictor, mutants) - before
    return effects


def position_importance(effects: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean size of a mutation's effect at each of the 41 positions."""
    return np.abs(effects).sum(axis=2).mean(axis=0) / (len(BASES) - 1)


def preferences(effects: NDArray[np.float64]) -> NDArray[np.float64]:
    """How much better each base does than the average one at its position. Shape (41, 4)."""
    return (effects - effects.mean(axis=2, keepdims=True)).mean(axis=0)


def probe_motif(predictor: Predictor, motif: str, windows: Windows) -> dict[str, float]:
    """Write a motif into windows at the place where it helps most, and rank it among random words at that place."""
    codes = encode(motif.encode())
    if not 0 < len(codes) <= FLANK or codes.max() == AMBIGUOUS:
        raise UserError(f"The motif {motif!r} must be 1 to {FLANK} letters of A, C, G and T.")
    before, centre = log_odds(predictor, windows).mean(), centre_of(predictor.card.mark)

    def gain(word: np.ndarray, start: int) -> float:
        changed = windows.copy()
        changed[:, start : start + len(word)] = word
        changed[:, FLANK] = centre
        return float(log_odds(predictor, changed).mean() - before)

    starts = [
        at for at in range(WINDOW - len(codes) + 1) if not at <= FLANK < at + len(codes) or codes[FLANK - at] == centre
    ]
    best, start = max((gain(codes, at), at) for at in starts)
    rivals = [gain(word, start) for word in np.random.default_rng(0).integers(4, size=(_RIVALS, len(codes)))]
    return {"start": start - FLANK, "gain": best, "beats_share": float(np.mean(np.array(rivals) < best))}
