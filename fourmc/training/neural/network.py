"""What every Keras architecture shares: the training loop, and export to ONNX."""

import io
import math
import tempfile
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from fourmc.evaluation.metrics import log_loss, ranking_score
from fourmc.models.scorer import Logits, Scorer
from fourmc.sequence import BASES, WINDOW, Windows, one_hot
from fourmc.training.architecture import DivergedError, Epoch, FitJob, Fitted, Settings, require_finite
from fourmc.training.neural.runtime import keras, layers, ops, tf

INPUT_SHAPE = (WINDOW, len(BASES))
_SCORING_BATCH = 512
_WARM_UP_SHARE = 0.1
# Stages after the first refine a trained network, so they run shorter and gentler.
_LATER_EPOCHS, _LATER_RATE = 0.5, 0.25

Rate: TypeAlias = float | keras.optimizers.schedules.LearningRateSchedule
Stage = tuple[Windows, NDArray[np.bool_] | NDArray[np.floating]]  # Windows, and labels or a teacher's probabilities.


@dataclass(frozen=True)
class FittedNetwork:
    model: keras.Model  # From one-hot windows to a logit.

    def logits(self, windows: Windows) -> Logits:
        logits = np.empty(len(windows), np.float32)
        for start in range(0, len(windows), _SCORING_BATCH):
            batch = one_hot(windows[start : start + _SCORING_BATCH])
            logits[start : start + _SCORING_BATCH] = self.model.predict_on_batch(batch)[:, 0]
        return logits

    def export(self) -> Scorer:
        from fourmc.models.network import NetworkScorer

        weights = io.BytesIO()
        np.savez(weights, *self.model.get_weights())
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "network.onnx")
            self.model.export(str(path), format="onnx", verbose=False)
            return NetworkScorer(path.read_bytes(), weights.getvalue())


class NetworkSettings(Settings):
    trains_in_stages: ClassVar[bool] = True

    epochs: int = Field(20, ge=1)
    patience: int | None = Field(5, ge=1)  # Epochs without a better validation loss. Unset, the last epoch is kept.
    batch_size: int = Field(64, ge=1)
    learning_rate: float = Field(0.001, gt=0)
    anneal: bool = False  # Warm up to the learning rate, then bring it down to zero along a cosine.

    @property
    def needs_validation(self) -> bool:
        return self.patience is not None

    @abstractmethod
    def build(self) -> keras.Model:
        """A new model from one-hot windows to a logit."""

    def optimizer(self, rate: Rate, steps: int) -> keras.optimizers.Optimizer:
        return keras.optimizers.Adam(rate)

    def epochs_for(self, examples: int) -> int:
        return self.epochs

    def restore(self, scorer: Any) -> keras.Model:
        """The Keras model again, from what `fit` exported."""
        model = self.build()
        with np.load(io.BytesIO(scorer.weights)) as arrays:
            model.set_weights(list(arrays.values()))
        return model

    def fit(self, job: FitJob) -> Fitted:
        return self.fit_stages([(stage.windows, stage.labels) for stage in (*job.earlier, job.train)], job)

    def fit_stages(self, stages: list[Stage], job: FitJob) -> FittedNetwork:
        keras.backend.clear_session()
        keras.utils.set_random_seed(job.seed)
        fitted = FittedNetwork(self.build())
        # The data stays as base codes, a sixteenth the size, until its batch is drawn.
        codes = layers.Input((WINDOW,), dtype="uint8")
        trainer = keras.Model(codes, fitted.model(ops.one_hot(ops.cast(codes, "int32"), len(BASES))))
        plan = [self.epochs_for(len(stages[0][0]))]
        plan += [math.ceil(_LATER_EPOCHS * self.epochs_for(len(windows))) for windows, _ in stages[1:]]
        watcher = _Watcher(fitted, job, self.patience, sum(plan))
        for index, ((windows, targets), epochs) in enumerate(zip(stages, plan, strict=True)):
            steps = math.ceil(len(windows) / self.batch_size)
            rate = self.learning_rate * (_LATER_RATE if index else 1)
            trainer.compile(
                self.optimizer(_annealed(rate, steps * epochs) if self.anneal else rate, steps * epochs),
                keras.losses.BinaryCrossentropy(from_logits=True),
                steps_per_execution=steps,
            )
            watcher.work_per_epoch = multiply_adds(fitted.model) * len(windows)
            batches = _batches(windows, targets.astype(np.float32), self.batch_size, job.seed + index)
            trainer.fit(batches, epochs=epochs, steps_per_epoch=steps, shuffle=False, verbose=0, callbacks=[watcher])
        return fitted


def _batches(windows: Windows, targets: NDArray[np.float32], size: int, seed: int) -> tf.data.Dataset:
    """One endless stream, shuffled anew each epoch. Given arrays, Keras idles between epochs while autotuning ends."""
    arrays = tf.constant(windows), tf.constant(targets)

    def epoch(number: tf.Tensor) -> tf.data.Dataset:
        order = tf.argsort(tf.random.stateless_uniform([len(windows)], tf.stack([tf.cast(seed, tf.int64), number])))
        return tf.data.Dataset.range(0, len(windows), size).map(
            lambda start: tuple(tf.gather(array, order[start : start + size]) for array in arrays)
        )

    options = tf.data.Options()
    options.autotune.enabled = options.experimental_optimization.inject_prefetch = False
    return tf.data.Dataset.counter().flat_map(epoch).with_options(options)


def _annealed(peak: float, steps: int) -> Rate:
    warm_up = max(1, int(_WARM_UP_SHARE * steps))
    return keras.optimizers.schedules.CosineDecay(
        peak / warm_up, max(1, steps - warm_up), warmup_target=peak, warmup_steps=warm_up
    )


def multiply_adds(model: keras.Model) -> float:
    """Roughly what one window costs: each matrix of weights is used once per position of its layer's output."""
    total = 0
    for layer in model.layers:
        size = sum(math.prod(weight.shape) for weight in layer.trainable_weights if len(weight.shape) > 1)
        if size:
            total += size * (layer.input.shape[1] if len(layer.input.shape) == 3 else 1)
    return float(total)


class _Watcher(keras.callbacks.Callback):
    """Reports each epoch, and with `patience` stops a stage early and restores its best epoch."""

    def __init__(self, fitted: FittedNetwork, job: FitJob, patience: int | None, planned_epochs: int) -> None:
        super().__init__()
        self._fitted, self._job, self._patience, self._planned = fitted, job, patience, planned_epochs
        self._number, self._work, self.work_per_epoch = 0, 0.0, 0.0

    def on_train_begin(self, logs: Any = None) -> None:
        self._best_loss, self._best_epoch = math.inf, 0
        self._best_weights: list[np.ndarray] = []

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._number, self._work = self._number + 1, self._work + self.work_per_epoch
        if not math.isfinite(logs["loss"]):
            raise DivergedError(f"the loss became {logs['loss']} in epoch {self._number}")
        loss = score = None
        if (validation := self._job.validation) is not None:
            logits = require_finite(self._fitted.logits(validation.windows))
            loss, score = log_loss(validation.labels, logits), ranking_score(validation, logits)
        self._job.on_epoch(Epoch(self._number, self._number / self._planned, self._work, logs["loss"], loss, score))
        if self._patience is not None and loss is not None:
            if loss < self._best_loss:
                self._best_loss, self._best_epoch, self._best_weights = loss, epoch, self._fitted.model.get_weights()
            self.model.stop_training = epoch - self._best_epoch >= self._patience

    def on_train_end(self, logs: Any = None) -> None:
        if self._best_weights:
            self._fitted.model.set_weights(self._best_weights)
