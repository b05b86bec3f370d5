"""The base model's network: residual convolutions that know their position, then one dense layer."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import Field

from fourmc.training.architecture import Dimension, FloatRange
from fourmc.training.neural import fused
from fourmc.training.neural.convnet import SwappingSettings
from fourmc.training.neural.network import INPUT_SHAPE, WIDEST_LAYER
from fourmc.training.neural.runtime import keras, layers

_LAST_FILTERS = 32
_MOST_BLOCKS = 32


@keras.saving.register_keras_serializable("fourmc")
class PositionBias(layers.Layer):
    """Adds a learned vector at each position."""

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.bias = self.add_weight(shape=input_shape[1:], initializer=keras.initializers.RandomNormal(stddev=0.1))

    def call(self, sequence: Any) -> Any:
        return sequence + self.bias


class ResidualSettings(SwappingSettings):
    space: ClassVar[Mapping[str, Dimension]] = {
        "filters": (32, 64, 96),
        "blocks": (2, 3, 4),
        "dropout": FloatRange(0.1, 0.6),
        "learning_rate": FloatRange(0.001, 0.008, log=True),
    }

    filters: int = Field(96, ge=1, le=WIDEST_LAYER)
    blocks: int = Field(4, ge=1, le=_MOST_BLOCKS)
    dense_units: int = Field(256, ge=1, le=WIDEST_LAYER)
    dropout: float = Field(0.3, ge=0, lt=1)
    epochs: int = Field(8, ge=1)
    batch_size: int = Field(256, ge=1)
    learning_rate: float = Field(0.003, gt=0)

    def build(self) -> keras.Model:
        bases = layers.Input(INPUT_SHAPE)
        return keras.Model(bases, layers.Dense(1, name="output")(self.features(bases)))

    def features(self, bases: Any, species_vector: Any = None) -> Any:
        """The last hidden layer. A `species_vector` of shape (batch, 1, filters) is added at every position."""
        sequence = layers.Conv1D(self.filters, 5, padding="same", use_bias=False, name="stem")(bases)
        sequence = PositionBias(name="position")(sequence)
        if species_vector is not None:
            sequence = sequence + species_vector
        # Batch normalisation in the blocks costs a third of the time, and gains nothing at this depth.
        for number in range(1, self.blocks + 1):
            change = layers.ReLU(name=f"convolution_{number}")(sequence)
            change = fused.MixedConv1D(self.filters, 3, padding="same", name=f"block_{number}")(change)
            sequence = sequence + change
        sequence = layers.Conv1D(_LAST_FILTERS, 1, use_bias=False, name="narrowing")(layers.ReLU()(sequence))
        sequence = fused.BatchNormalization(momentum=0.9, name="normalisation")(sequence)
        flat = fused.Dropout(self.dropout)(layers.Flatten()(layers.ReLU()(sequence)))
        return layers.Dense(self.dense_units, activation="relu", name="fully_connected")(flat)
