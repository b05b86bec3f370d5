"""Deep4mC's sequence encodings, each a function from (n, 41) base codes to (n, columns) numbers."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..errors import unknown
from ..sequence import BASES, FLANK, WINDOW, Windows, kmer_codes, one_hot, reverse_complement

Features = NDArray[np.float32]

# Ring structure, functional group and hydrogen bonding of A, C, G and T.
CHEMISTRY = np.array([[1, 1, 1], [0, 1, 0], [1, 0, 0], [0, 0, 1]], np.float32)
# Their electron-ion interaction pseudopotentials.
EIIP = np.array([0.1260, 0.1340, 0.0806, 0.1335], np.float32)
ENAC_SPAN = 5
_GAPS = range(6)
_LAGS, _LAG_WEIGHT = (1, 2), 0.1
# Standardised twist, tilt, roll, shift, slide and rise of each dinucleotide, as PseDNC uses them (Chen et al. 2013).
# A dinucleotide has the values of its reverse complement.
_SHAPE = {
    "AA": (0.063, 0.502, 0.09, 1.587, 0.111, -0.109),
    "AC": (1.502, 0.502, 1.19, 0.126, 1.289, 1.044),
    "AG": (0.783, 0.359, -0.28, 0.679, -0.241, -0.623),
    "AT": (1.071, 0.215, 0.83, -1.019, 2.513, 1.171),
    "CA": (-1.376, -1.364, -1.01, -0.861, -0.623, -1.254),
    "CC": (0.063, 1.077, -0.28, 0.560, -0.822, 0.242),
    "CG": (-1.664, -1.220, -1.38, -0.822, -0.287, -1.389),
    "GA": (-0.081, 0.502, 0.09, 0.126, -0.394, 0.711),
    "GC": (-0.081, 0.215, 2.3, -0.348, 0.646, 1.585),
    "TA": (-1.233, -2.368, -1.38, -2.243, -1.511, -1.389),
}
_CHUNK = 2048  # Windows whose intermediate arrays fit in the cache.
_POSITIONS = [f"{position:+}" for position in range(-FLANK, FLANK + 1)]


def _kmers(k: int) -> list[str]:
    return ["".join(letters) for letters in itertools.product(BASES, repeat=k)]


# For each dinucleotide, its place among the ten that remain when the strands are merged.
_PAIRS = np.array(list(itertools.product(range(4), repeat=2)), np.uint8)
_STRANDLESS = np.unique(
    np.minimum(np.arange(16), kmer_codes(reverse_complement(_PAIRS), 2)[:, 0]), return_inverse=True
)[1]


def _frequencies(codes: NDArray[np.integer], kinds: int) -> NDArray[np.float64]:
    cells = codes + kinds * np.arange(len(codes))[:, None]
    return np.bincount(cells.ravel(), minlength=kinds * len(codes)).reshape(-1, kinds) / codes.shape[1]


def _composition(windows: Windows, k: int) -> NDArray[np.float64]:
    return _frequencies(kmer_codes(windows, k), 4**k)


def _anf(windows: Windows) -> NDArray[np.float64]:
    counts = one_hot(windows).cumsum(axis=1)
    return np.take_along_axis(counts, windows[..., None], axis=2)[..., 0] / np.arange(1, WINDOW + 1)


def _cksnap(windows: Windows) -> NDArray[np.float64]:
    return np.hstack([_frequencies(4 * windows[:, : -gap - 1] + windows[:, gap + 1 :], 16) for gap in _GAPS])


def _enac(windows: Windows) -> Features:
    bases, count = one_hot(windows), WINDOW - ENAC_SPAN + 1
    return np.add.reduce([bases[:, start : start + count] for start in range(ENAC_SPAN)]) / ENAC_SPAN


def _pseeiip(windows: Windows) -> NDArray[np.float64]:
    return _composition(windows, 3) * np.add.outer(np.add.outer(EIIP, EIIP), EIIP).ravel()


def _psednc(windows: Windows) -> NDArray[np.float64]:
    shapes = np.array(list(_SHAPE.values()))[_STRANDLESS]
    distances = ((shapes[:, None] - shapes) ** 2).mean(axis=2)
    pairs = kmer_codes(windows, 2)
    thetas = np.stack([distances[pairs[:, :-lag], pairs[:, lag:]].mean(axis=1) for lag in _LAGS], axis=1)
    return np.hstack([_frequencies(pairs, 16), _LAG_WEIGHT * thetas]) / (1 + _LAG_WEIGHT * thetas.sum(1, keepdims=True))


@dataclass(frozen=True)
class Encoding:
    compute: Callable[[Windows], NDArray[np.floating]]
    columns: list[str]


def _product(first: Sequence[str], second: Sequence[str]) -> list[str]:
    return [f"{one}.{other}" for one in first for other in second]


ENCODINGS = {
    "anf": Encoding(_anf, _POSITIONS),
    "binary": Encoding(one_hot, _product(_POSITIONS, BASES)),
    "cksnap": Encoding(_cksnap, _product([f"gap{gap}" for gap in _GAPS], _kmers(2))),
    "dnc": Encoding(partial(_composition, k=2), _kmers(2)),
    "eiip": Encoding(EIIP.take, _POSITIONS),
    "enac": Encoding(_enac, _product(_POSITIONS[ENAC_SPAN // 2 : -(ENAC_SPAN // 2)], BASES)),
    "kmer": Encoding(partial(_composition, k=4), _kmers(4)),
    "nac": Encoding(partial(_composition, k=1), _kmers(1)),
    "ncp": Encoding(lambda windows: CHEMISTRY.take(windows, axis=0), _product(_POSITIONS, ("purine", "amino", "weak"))),
    "psednc": Encoding(_psednc, _kmers(2) + [f"theta{lag}" for lag in _LAGS]),
    "pseeiip": Encoding(_pseeiip, _kmers(3)),
    "rckmer": Encoding(lambda windows: _frequencies(_STRANDLESS[kmer_codes(windows, 2)], len(_SHAPE)), list(_SHAPE)),
    "tnc": Encoding(partial(_composition, k=3), _kmers(3)),
}


def parse_encodings(names: str) -> list[str]:
    """`binary+ncp` as its parts."""
    parts = [name.strip().lower() for name in names.replace(",", "+").split("+")]
    for name in parts:
        if name not in ENCODINGS:
            raise unknown("encoding", name, ENCODINGS)
    return list(dict.fromkeys(parts))


def column_names(encoding: str) -> list[str]:
    """Positions count from the centre, as in `binary.-3.A`."""
    return [f"{name}.{column}" for name in parse_encodings(encoding) for column in ENCODINGS[name].columns]


def encode_windows(windows: Windows, encoding: str) -> Features:
    """`encoding` is one name, or several joined with `+`."""
    parts = [ENCODINGS[name] for name in parse_encodings(encoding)]
    features = np.empty((len(windows), sum(len(part.columns) for part in parts)), np.float32)
    for start in range(0, len(windows), _CHUNK):
        chunk = windows[start : start + _CHUNK]
        features[start : start + _CHUNK] = np.hstack([part.compute(chunk).reshape(len(chunk), -1) for part in parts])
    return features
