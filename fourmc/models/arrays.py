"""Reading a scorer's arrays. A bundle comes from anywhere, so what it holds is checked before any kernel sees it."""

from pathlib import Path
from typing import BinaryIO

import numpy as np


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def read_arrays(file: Path | BinaryIO) -> dict[str, np.ndarray]:
    with np.load(file) as stored:
        arrays = dict(stored)
    for name, array in arrays.items():
        require(array.dtype.kind != "f" or np.isfinite(array).all(), f"{name} holds a number that is not finite")
    return arrays


def require_arrays(owner: object, kind: type, **shapes: tuple[int, ...]) -> None:
    """Each named attribute of `owner` must have this kind of number, and its shape."""
    for name, shape in shapes.items():
        array = getattr(owner, name)
        require(np.issubdtype(array.dtype, kind), f"{name} holds {array.dtype}, not {kind.__name__}")
        require(array.size, f"{name} is empty")
        require(array.shape == shape, f"{name} has the shape {array.shape}, not {shape}")


def require_indices(indices: np.ndarray, count: int, name: str) -> None:
    require(((indices >= 0) & (indices < count)).all(), f"{name} points past the {count:,} that there are")
