"""The five architectures of DeepDNA4mC (Yu et al. 2022), as the authors released them."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self, get_args

from pydantic import Field, model_validator

from fourmc.sequence import WINDOW
from fourmc.training.architecture import Dimension, FloatRange
from fourmc.training.neural.blocks import BiLstm, OneHotKmers, SelfAttention, Tensor
from fourmc.training.neural.network import INPUT_SHAPE, WIDEST_LAYER, NetworkSettings
from fourmc.training.neural.runtime import keras, layers

Encoding = Literal["onehot1", "onehot2", "onehot3", "dict1", "dict2", "dict3"]

_EMBEDDING_WIDTH = 64
_SHARED_SPACE: dict[str, Dimension] = {
    "encoding": get_args(Encoding),
    "dropout": FloatRange(0.2, 0.5, points=4),
    "batch_size": (16, 32, 64, 128),
    "learning_rate": FloatRange(0.001, 0.1, log=True),
}
_CONVOLUTION_SPACE: dict[str, Dimension] = {
    "filters": (50, 150, 250),
    "kernel": (3, 5, 7, 9, 11),
    "pooling": (2, 4, 6, 8, 10),
}
_RECURRENT_SPACE: dict[str, Dimension] = {"lstm_size": (16, 32, 64, 128, 256)}


class _Published(NetworkSettings):
    encoding: Encoding = "onehot1"
    dropout: float = Field(0.2, ge=0, lt=1)

    @property
    def k(self) -> int:
        return int(self.encoding[-1])

    def features(self, sequence: Tensor) -> Tensor:
        """Each mixin adds its layers after those of the next class in line."""
        return sequence

    def build(self) -> keras.Model:
        bases = layers.Input(INPUT_SHAPE)
        sequence = OneHotKmers(self.k)(bases) if self.k > 1 else bases
        if self.encoding.startswith("dict"):
            # An embedding, written as a product so that gradients reach the bases.
            sequence = layers.Dense(_EMBEDDING_WIDTH, use_bias=False, kernel_initializer="random_uniform")(sequence)
        features = layers.ReLU()(layers.Dropout(self.dropout)(self.features(sequence)))
        return keras.Model(bases, layers.Dense(1)(features))


class _Convolutional(_Published):
    filters: int = Field(150, ge=1, le=WIDEST_LAYER)
    kernel: int = Field(3, ge=1)
    pooling: int = Field(2, ge=1)

    @model_validator(mode="after")
    def _fits_in_a_window(self) -> Self:
        if WINDOW - (self.k - 1) - (self.kernel - 1) < self.pooling:
            raise ValueError(f"kernel {self.kernel} and pooling {self.pooling} leave nothing of {WINDOW} bases")
        return self

    def features(self, sequence: Tensor) -> Tensor:
        convolved = layers.Conv1D(self.filters, self.kernel, activation="relu", name="convolution")(sequence)
        return layers.MaxPooling1D(self.pooling)(convolved)


class CnnSettings(_Convolutional):
    space: ClassVar[Mapping[str, Dimension]] = _CONVOLUTION_SPACE | _SHARED_SPACE

    kernel: int = Field(5, ge=1)
    dropout: float = Field(0.5, ge=0, lt=1)

    def features(self, sequence: Tensor) -> Tensor:
        return layers.Dense(256, name="fully_connected")(layers.Flatten()(super().features(sequence)))


class RnnSettings(_Published):
    space: ClassVar[Mapping[str, Dimension]] = _RECURRENT_SPACE | _SHARED_SPACE
    attends: ClassVar[bool] = False

    lstm_size: int = Field(128, ge=1, le=WIDEST_LAYER)

    def features(self, sequence: Tensor) -> Tensor:
        states = BiLstm.of(self.lstm_size, return_sequences=self.attends)(super().features(sequence))
        return layers.Flatten()(SelfAttention(name="attention")(states)[0]) if self.attends else states


class RnnAttentionSettings(RnnSettings):
    attends: ClassVar[bool] = True


class CnnRnnSettings(RnnSettings, _Convolutional):
    space: ClassVar[Mapping[str, Dimension]] = _CONVOLUTION_SPACE | _RECURRENT_SPACE | _SHARED_SPACE


class CnnRnnAttentionSettings(CnnRnnSettings):
    attends: ClassVar[bool] = True
