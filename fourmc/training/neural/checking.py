"""Checking a user's network before it trains."""

import numpy as np

from fourmc.errors import UserError
from fourmc.sequence import BASES, WINDOW, one_hot
from fourmc.training.neural.runtime import keras

_PROBES = 16
_LARGE = 10  # The spread of the weights with which the output's range is tried.


def require_logit(model: keras.Model, name: str) -> None:
    """A probability in place of the logit would train without complaint, and badly."""
    if not isinstance(model, keras.Model):
        raise UserError(f"{name}.build must return a keras.Model, not a {type(model).__name__}.")
    random = np.random.default_rng(0)
    bases = one_hot(random.integers(len(BASES), size=(_PROBES, WINDOW), dtype=np.uint8))
    shapes = [tuple(each.shape) for each in keras.tree.flatten(model(bases))]
    if shapes != [(_PROBES, 1)] or _is_bounded(model, bases, random):
        raise UserError(f"The network of {name} must give one logit a window. End it with Dense(1), and no activation.")


def _is_bounded(model: keras.Model, bases: np.ndarray, random: np.random.Generator) -> bool:
    """Under large weights a logit is large, and a sigmoid is not, wherever in the model it is written."""
    kept = model.get_weights()
    for weight in model.trainable_weights:
        weight.assign(random.normal(0, _LARGE, weight.shape))
    outputs = np.asarray(model(bases))
    model.set_weights(kept)
    return bool(np.abs(outputs).max() <= 1)
