"""A user's network is judged by what it outputs."""

import numpy as np
import pytest

from fourmc.errors import UserError
from fourmc.training.neural.checking import require_logit
from fourmc.training.neural.runtime import keras, layers


class Subclassed(keras.Model):
    def __init__(self, activation):
        super().__init__()
        self.flat, self.last = layers.Flatten(), layers.Dense(1, activation)

    def call(self, bases):
        return self.last(self.flat(bases))


def nested(activation):
    bases = keras.Input((41, 4))
    hidden = [layers.Flatten(), layers.Dense(4, "tanh"), layers.BatchNormalization()]
    return keras.Model(bases, keras.Sequential([*hidden, layers.Dense(1, activation)])(bases))


def with_an_operation(activation):
    bases = keras.Input((41, 4))
    return keras.Model(bases, keras.activations.get(activation)(layers.Dense(1)(layers.Flatten()(bases))))


@pytest.mark.parametrize("build", [Subclassed, nested, with_an_operation])
def test_a_sigmoid_is_refused_wherever_it_hides_and_a_logit_is_left_as_it_was(build):
    with pytest.raises(UserError, match="one logit a window"):
        require_logit(build("sigmoid"), "Mine")
    model = build("linear")
    model(np.zeros((1, 41, 4)))
    before = model.get_weights()
    require_logit(model, "Mine")
    assert all(map(np.array_equal, model.get_weights(), before, strict=True))
