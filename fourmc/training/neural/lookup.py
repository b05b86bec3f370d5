"""Distilling a teacher into the lookup network."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from pydantic import Field

from fourmc import progress
from fourmc.data.dataset import RARE_SHARE
from fourmc.models.lookup import UNITS, WIDTH, LookupScorer, LookupWeights
from fourmc.models.scorer import sigmoid
from fourmc.models.simd import VECTOR_SIZE
from fourmc.sequence import WINDOW
from fourmc.training.architecture import Dimension, Exported, FitJob, Fitted, FloatRange
from fourmc.training.ensembling import drawn_logits
from fourmc.training.neural.convnet import AnnealedSettings, ConvnetSettings
from fourmc.training.neural.network import INPUT_SHAPE, WIDEST_LAYER
from fourmc.training.synthetic import synthetic_windows

if TYPE_CHECKING:
    import keras

    from fourmc.training.neural.loop import FittedNetwork

_MOST_SYNTHETIC_PER_REAL = 200
# A teacher of rare sites is sure of nearly every window, so its plain probabilities hide how it ranks them.
_TEMPERATURE_FOR_RARE_SITES = 4.0


class LookupSettings(AnnealedSettings):
    space: ClassVar[Mapping[str, Dimension]] = {"learning_rate": FloatRange(0.003, 0.02, log=True), "epochs": (2, 4, 8)}
    trains_in_stages: ClassVar[bool] = False

    windows: int = Field(1_200_000, ge=0)  # Synthetic ones for the teacher to label, at most.
    width: int = Field(WIDTH, ge=VECTOR_SIZE, le=WIDEST_LAYER, multiple_of=VECTOR_SIZE)  # Narrower is faster.
    temperature: float | None = Field(None, gt=0)  # Divides the teacher's logits. Unset, it depends on the labels.
    epochs: int = Field(4, ge=1)
    batch_size: int = Field(1024, ge=1)
    learning_rate: float = Field(0.01, gt=0)
    weight_decay: float = Field(0.05, ge=0)

    def for_labels(self, positive_share: float) -> Self:
        usual = _TEMPERATURE_FOR_RARE_SITES if positive_share < RARE_SHARE else 1.0
        return self.model_copy(update={"temperature": self.temperature or usual})

    def build(self) -> keras.Model:
        from fourmc.training.neural.blocks import OneHotKmers
        from fourmc.training.neural.runtime import keras, layers

        bases = layers.Input(INPUT_SHAPE)
        singles = layers.Dense(self.width, name="singles")(layers.Flatten()(bases))
        pairs = layers.Dense(self.width, use_bias=False, name="pairs")(layers.Flatten()(OneHotKmers(2)(bases)))
        summed = layers.ReLU(name="lookup")(singles + pairs)
        hidden = layers.Dense(UNITS, activation="relu", name="fully_connected")(summed)
        return keras.Model(bases, layers.Dense(1, name="output")(hidden))

    def restore(self, scorer: LookupScorer) -> keras.Model:
        model, weights = self.build(), scorer.weights
        model.get_layer("singles").set_weights([np.zeros((4 * WINDOW, self.width)), np.zeros(self.width)])
        model.get_layer("pairs").set_weights([weights.pairs.reshape(-1, self.width)])
        model.get_layer("fully_connected").set_weights([weights.hidden, weights.hidden_bias])
        model.get_layer("output").set_weights([weights.output[:, None], np.reshape(weights.output_bias, 1)])
        return model

    def fit(self, job: FitJob) -> Fitted:
        return Exported(LookupScorer(fold_tables(self.fit_network(job).model)))

    def fit_network(self, job: FitJob) -> FittedNetwork:
        from fourmc.training.neural.loop import fit_stages

        if job.initial_weights and not job.teacher:
            return fit_stages(self, [(job.train.windows, job.train.labels)], job)
        teacher = job.teacher or ConvnetSettings().fit(replace(job, on_epoch=lambda _epoch: None)).export()
        count = min(self.windows, _MOST_SYNTHETIC_PER_REAL * len(job.train))
        windows = np.concatenate([job.train.windows, synthetic_windows(job.train, count, job.seed)])
        with progress.stage("Scoring with the teacher", len(windows)) as advance:
            logits = drawn_logits(teacher, windows, np.random.default_rng(job.seed), advance)
        temperature = self.for_labels(job.train.positives / len(job.train)).temperature
        assert temperature
        student = fit_stages(self, [(windows, sigmoid(logits / temperature))], job)
        output = student.model.get_layer("output")
        output.set_weights([temperature * weights for weights in output.get_weights()])
        return student


def fold_tables(model: keras.Model) -> LookupWeights:
    """Move each base's vector into the dinucleotide that it starts, and the last base's into the one that it ends."""
    singles, bias = model.get_layer("singles").get_weights()
    singles = singles.reshape(WINDOW, 4, -1)
    pairs = model.get_layer("pairs").get_weights()[0].reshape(WINDOW - 1, 4, 4, -1) + singles[:-1, :, None]
    pairs[-1] += singles[-1] + bias
    hidden, hidden_bias = model.get_layer("fully_connected").get_weights()
    output, output_bias = model.get_layer("output").get_weights()
    return LookupWeights(pairs.reshape(WINDOW - 1, 16, -1), hidden, hidden_bias, output[:, 0], output_bias[0])
