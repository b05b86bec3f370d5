"""The network of Deep4mC (Xu et al. 2021): four encodings per position, two convolutions, attention."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field

from fourmc.features.encodings import CHEMISTRY, EIIP, ENAC_SPAN
from fourmc.training.architecture import Dimension, FloatRange
from fourmc.training.neural.blocks import PositionAttention
from fourmc.training.neural.network import INPUT_SHAPE, WIDEST_LAYER, NetworkSettings
from fourmc.training.neural.runtime import keras, layers


class Deep4mcSettings(NetworkSettings):
    space: ClassVar[Mapping[str, Dimension]] = {
        "filters": (32, 64, 128, 250),
        "kernel": (3, 5, 7, 9, 10),
        "attention_units": (16, 32, 64),
        "dropout": FloatRange(0.15, 0.6),
        "batch_size": (32, 64, 128),
        "learning_rate": FloatRange(0.0005, 0.01, log=True),
    }

    filters: int = Field(64, ge=1, le=WIDEST_LAYER)
    kernel: int = Field(9, ge=1, le=21)
    attention_units: int = Field(32, ge=1, le=WIDEST_LAYER)
    dropout: float = Field(0.3, ge=0, lt=1)
    learning_rate: float = Field(0.002, gt=0)

    def build(self) -> keras.Model:
        bases = layers.Input(INPUT_SHAPE)
        sequence = _encodings()(bases)
        for number in (1, 2):
            convolution = layers.Conv1D(self.filters, self.kernel, activation="relu", name=f"convolution_{number}")
            sequence = layers.Dropout(self.dropout)(convolution(sequence))
        summary, _ = PositionAttention(self.attention_units, name="attention")(sequence)
        # The attention's mean forgets position, which matters most here. The output also sees the states themselves.
        features = layers.Flatten()(layers.Concatenate(axis=1)([summary, sequence]))
        return keras.Model(bases, layers.Dense(1)(features))


def _encodings() -> layers.Layer:
    """binary, EIIP, NCP and ENAC at each position. All are linear in the bases, so a fixed filter gives them."""
    of_base = np.hstack([np.eye(4), EIIP[:, None], CHEMISTRY])
    weights = np.zeros((ENAC_SPAN, 4, of_base.shape[1] + 4), np.float32)
    weights[ENAC_SPAN // 2, :, :-4] = of_base
    weights[:, :, -4:] = np.eye(4) / ENAC_SPAN
    fixed = keras.initializers.Constant(weights)
    return layers.Conv1D(
        weights.shape[2], ENAC_SPAN, padding="same", use_bias=False, kernel_initializer=fixed, trainable=False
    )
