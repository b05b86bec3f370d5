"""Our default network: three small convolutions, then optional pooling and an optional BiLSTM."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from fourmc.data.dataset import RARE_SHARE, Examples
from fourmc.sequence import WINDOW
from fourmc.training.architecture import Dimension, FloatRange
from fourmc.training.flanks import swap_flanks
from fourmc.training.neural.network import INPUT_SHAPE, WIDEST_LAYER, NetworkSettings, Rate, Stage

if TYPE_CHECKING:
    import keras

# Weight decay is stated for a run this long, and normalised as Loshchilov and Hutter (2019) advise.
_USUAL_STEPS = 1500
# Left unset, the epochs show the network about this many windows, so a small dataset gets more and a large one fewer.
_WINDOWS_SEEN, _FEWEST_EPOCHS, _MOST_EPOCHS = 400_000, 8, 30
# A fold model gains nothing from more epochs than these, unless they show it few of the rarer class.
_USUAL_FOLD_EPOCHS, _FEWEST_SEEN_BY_A_FOLD = 20, 7500
# Over this range of epochs the network comes to know its windows by heart, so weight decay and swapped flanks hold it
# back more and more. Rare positives are spared, since the two keep it from finding a motif that has few sites.
_MEMORISING_EPOCHS = (12, 24)
_WEAKEST_DECAY, _STRONGEST_DECAY = 0.5, 2.0
# With fewer batches an epoch, a fit of a few hundred windows ends before its normalisation has settled.
_FEWEST_BATCHES, _SMALLEST_BATCH, _LARGEST_BATCH = 4, 16, 256
_LATER_KERNEL = 3


class AnnealedSettings(NetworkSettings):
    """AdamW with an annealed rate. The last epoch is then the best, so nothing stops early."""

    patience: int | None = Field(None, ge=1)
    anneal: bool = True
    weight_decay: float = Field(0.5, ge=0)

    def optimizer(self, rate: Rate, steps: int) -> keras.optimizers.Optimizer:
        from fourmc.training.neural.fused import AdamW

        return AdamW(rate, self.weight_decay * (_USUAL_STEPS / steps) ** 0.5)


class SwappingSettings(AnnealedSettings):
    # The share of the windows' ends that each epoch takes from others of their class.
    swap_share: float = Field(0.5, ge=0, le=1)

    def varied(self, stage: Stage, random: np.random.Generator) -> Stage:
        windows, labels = stage
        if not self.swap_share:
            return stage
        return swap_flanks(Examples(windows, labels.astype(bool)), self.swap_share, random).windows, labels


class ConvnetSettings(SwappingSettings):
    space: ClassVar[Mapping[str, Dimension]] = {
        "filters": (32, 48, 64),
        "kernel": (3, 5, 7, 9),
        "pooling": (1, 2, 3),
        "lstm_size": (0, 16, 32, 64),
        "dropout": FloatRange(0.1, 0.6),
        "learning_rate": FloatRange(0.003, 0.02, log=True),
    }
    starts: ClassVar[tuple[Mapping[str, Any], ...]] = (
        {"pooling": 2, "lstm_size": 32},
        {"kernel": 3, "filters": 64, "dropout": 0.5},
    )

    filters: int = Field(48, ge=1, le=WIDEST_LAYER)
    kernel: int = Field(5, ge=1, le=37)
    # Few, since the dense layer has weights for each at every position.
    last_filters: int = Field(16, ge=1, le=WIDEST_LAYER)
    pooling: int = Field(1, ge=1)  # 1 is none.
    lstm_size: int = Field(0, ge=0, le=WIDEST_LAYER)  # 0 is none.
    dense_units: int = Field(128, ge=1, le=WIDEST_LAYER)
    dropout: float = Field(0.3, ge=0, lt=1)
    epochs: int | None = Field(None, ge=1)  # type: ignore[assignment]
    weight_decay: float | None = Field(None, ge=0)  # type: ignore[assignment]
    swap_share: float | None = Field(None, ge=0, le=1)  # type: ignore[assignment]
    batch_size: int | None = Field(None, ge=1)  # type: ignore[assignment]
    learning_rate: float = Field(0.008, gt=0)

    @model_validator(mode="after")
    def _fits_in_a_window(self) -> Self:
        if WINDOW - (self.kernel - 1) - 2 * (_LATER_KERNEL - 1) < self.pooling:
            raise ValueError(f"kernel {self.kernel} and pooling {self.pooling} leave nothing of {WINDOW} bases")
        return self

    @property
    def variant(self) -> str:
        return "LSTM" if self.lstm_size else ""

    def for_windows(self, count: int) -> Self:
        return self._with_schedule(_WINDOWS_SEEN // count, count)

    def for_folds(self, folds: int, count: int, rarer_class: int) -> Self:
        usual = min(_WINDOWS_SEEN // count // 2, _USUAL_FOLD_EPOCHS)
        fewest = _FEWEST_SEEN_BY_A_FOLD * folds // (max(rarer_class, 1) * (folds - 1))
        return self._with_schedule(max(usual, fewest), count)

    def for_labels(self, positive_share: float) -> Self:
        restraint = 0.0 if positive_share < RARE_SHARE else np.interp(self.epochs or 0, _MEMORISING_EPOCHS, (0, 1))
        decay = _WEAKEST_DECAY + restraint * (_STRONGEST_DECAY - _WEAKEST_DECAY)
        return self._where_unset(weight_decay=round(float(decay), 2), swap_share=round(float(restraint), 2))

    def _with_schedule(self, epochs: int, count: int) -> Self:
        return self._where_unset(
            epochs=min(max(epochs, _FEWEST_EPOCHS), _MOST_EPOCHS),
            batch_size=min(max(count // _FEWEST_BATCHES, _SMALLEST_BATCH), _LARGEST_BATCH),
        )

    def _where_unset(self, **defaults: float) -> Self:
        return self.model_copy(update={name: value for name, value in defaults.items() if getattr(self, name) is None})

    def build(self) -> keras.Model:
        from fourmc.training.neural import fused
        from fourmc.training.neural.blocks import BiLstm
        from fourmc.training.neural.runtime import keras, layers

        bases = layers.Input(INPUT_SHAPE)
        sequence = layers.Conv1D(self.filters, self.kernel, activation="relu", name="convolution_1")(bases)
        for number, filters in ((2, self.filters), (3, self.last_filters)):
            sequence = fused.MixedConv1D(filters, _LATER_KERNEL)(sequence)
            sequence = fused.BatchNormalization(momentum=0.9)(sequence)
            sequence = layers.ReLU(name=f"convolution_{number}")(sequence)
        if self.pooling > 1:
            sequence = layers.MaxPooling1D(self.pooling)(sequence)
        if self.lstm_size:
            # The states join their inputs, so the dense layer still sees what stands at each position.
            states = BiLstm.of(self.lstm_size, return_sequences=True)(sequence)
            sequence = layers.Concatenate()([sequence, states])
        features = fused.Dropout(self.dropout)(layers.Flatten()(sequence))
        features = layers.Dense(self.dense_units, activation="relu", name="fully_connected")(features)
        return keras.Model(bases, layers.Dense(1)(features))
