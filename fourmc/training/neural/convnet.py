"""Our default network: three small convolutions with no pooling, because position matters in this task."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field

from fourmc.training.architecture import Dimension, Span
from fourmc.training.neural.network import INPUT_SHAPE, NetworkSettings, Rate
from fourmc.training.neural.runtime import keras, layers

# Weight decay is stated for a run this long, and normalised as Loshchilov and Hutter (2019) advise.
_USUAL_STEPS = 1500
# Left unset, the epochs show the network about this many windows, so a small dataset gets more and a large one fewer.
_WINDOWS_SEEN, _FEWEST_EPOCHS, _MOST_EPOCHS = 400_000, 8, 30


class AnnealedSettings(NetworkSettings):
    """AdamW with an annealed rate. The last epoch is then the best, so nothing stops early."""

    patience: int | None = Field(None, ge=1)
    anneal: bool = True
    weight_decay: float = Field(0.5, ge=0)

    def optimizer(self, rate: Rate, steps: int) -> keras.optimizers.Optimizer:
        return keras.optimizers.AdamW(rate, self.weight_decay * (_USUAL_STEPS / steps) ** 0.5)


class ConvnetSettings(AnnealedSettings):
    space: ClassVar[Mapping[str, Dimension]] = {
        "filters": (32, 48, 64, 96),
        "kernel": (3, 5, 7, 9),
        "dense_units": (64, 128, 256),
        "dropout": Span(0.1, 0.5),
        "batch_size": (128, 256, 512),
        "learning_rate": Span(0.002, 0.02, log=True),
        "weight_decay": Span(0.1, 1, log=True),
    }

    filters: int = Field(48, ge=1)
    kernel: int = Field(5, ge=1, le=37)
    last_filters: int = Field(16, ge=1)  # Few, since the dense layer has weights for each at every position.
    dense_units: int = Field(128, ge=1)
    dropout: float = Field(0.3, ge=0, lt=1)
    epochs: int | None = Field(None, ge=1)  # type: ignore[assignment]
    batch_size: int = Field(256, ge=1)
    learning_rate: float = Field(0.008, gt=0)

    def epochs_for(self, examples: int) -> int:
        return self.epochs or min(max(_WINDOWS_SEEN // examples, _FEWEST_EPOCHS), _MOST_EPOCHS)

    def build(self) -> keras.Model:
        bases = layers.Input(INPUT_SHAPE)
        sequence = layers.Conv1D(self.filters, self.kernel, activation="relu", name="convolution_1")(bases)
        for number, filters in ((2, self.filters), (3, self.last_filters)):
            sequence = layers.BatchNormalization(momentum=0.9)(layers.Conv1D(filters, 3, use_bias=False)(sequence))
            sequence = layers.ReLU(name=f"convolution_{number}")(sequence)
        features = layers.Dropout(self.dropout)(layers.Flatten()(sequence))
        features = layers.Dense(self.dense_units, activation="relu", name="fully_connected")(features)
        return keras.Model(bases, layers.Dense(1)(features))
