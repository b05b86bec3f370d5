"""What every Keras architecture shares: the training loop, and export to ONNX."""

import io
import math
import tempfile
from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from fourmc import progress
from fourmc.errors import UserError
from fourmc.evaluation.metrics import log_loss, ranking_score
from fourmc.models.scorer import Logits, Scorer
from fourmc.sequence import BASES, WINDOW, Windows, one_hot
from fourmc.training.architecture import DivergedError, Epoch, FitJob, Fitted, Settings, require_finite
from fourmc.training.neural.checking import require_logit
from fourmc.training.neural.runtime import keras, pinned_keras, tf

INPUT_SHAPE = (WINDOW, len(BASES))
WIDEST_LAYER = 1024  # Far past what helps on 41 bases. Weights grow as its square.
_SCORING_BATCH = 512
_WARM_UP_SHARE = 0.1
# Stages after the first refine a trained network, so they run shorter and gentler.
_LATER_EPOCHS, _LATER_RATE = 0.5, 0.25

Rate: TypeAlias = float | keras.optimizers.schedules.LearningRateSchedule
Step = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]  # From a batch's windows and targets to its loss.
Stage = tuple[Windows, NDArray[np.bool_] | NDArray[np.floating]]  # Windows, and labels or a teacher's probabilities.


@dataclass(frozen=True)
class FittedNetwork:
    model: keras.Model  # From one-hot windows to a logit.

    def logits(self, windows: Windows) -> Logits:
        logits = np.empty(len(windows), np.float32)
        for start in range(0, len(windows), _SCORING_BATCH):
            batch = tf.constant(one_hot(windows[start : start + _SCORING_BATCH]))
            logits[start : start + _SCORING_BATCH] = self._forward(batch).numpy()[:, 0]
        return logits

    @cached_property
    def _forward(self) -> Callable[[tf.Tensor], tf.Tensor]:
        forward = tf.function(lambda bases: self.model(bases, training=False), autograph=False)
        return forward.get_concrete_function(tf.TensorSpec((None, *INPUT_SHAPE)))

    def export(self) -> Scorer:
        from fourmc.models.network import NetworkScorer

        weights = io.BytesIO()
        np.savez(weights, *self.model.get_weights())
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "network.onnx")
            self.model.export(str(path), format="onnx", verbose=False)
            graph = path.read_bytes()
        try:
            return NetworkScorer(graph, weights.getvalue())
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise UserError(f"The network has an operation that ONNX lacks. Use another layer. {error}") from error


class NetworkSettings(Settings):
    """Subclass it to bring a Keras network. Fields are its settings, and `space` is what a search varies.

    Example:
        >>> class Mlp(fourmc.NetworkSettings):
        ...     space = {"units": (32, 128), "learning_rate": fourmc.FloatRange(0.0003, 0.01, log=True)}
        ...     units: int = 128
        ...
        ...     def build(self):
        ...         bases = keras.Input((41, 4))
        ...         hidden = keras.layers.Dense(self.units, "relu")(keras.layers.Flatten()(bases))
        ...         return keras.Model(bases, keras.layers.Dense(1)(hidden))
        >>> workflows.train("lin2017/E.coli", arch=Mlp)
    """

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

    def optimizer(self, rate: Rate, steps: int) -> keras.optimizers.Optimizer:  # noqa: ARG002
        return keras.optimizers.Adam(rate)

    def varied(self, stage: Stage, random: np.random.Generator) -> Stage:  # noqa: ARG002
        """What one epoch trains on."""
        return stage

    def device(self) -> str:
        return "GPU" if tf.config.list_logical_devices("GPU") else "CPU"

    def restore(self, scorer: Any) -> keras.Model:
        """The Keras model again, from what `fit` exported."""
        model = _built(self)
        with np.load(io.BytesIO(scorer.weights)) as arrays:
            model.set_weights(list(arrays.values()))
        return model

    def fit(self, job: FitJob) -> Fitted:
        stages: list[Stage] = [(stage.windows, stage.labels) for stage in (*job.earlier, job.train)]
        windows, labels = stages[0]
        return self.for_windows(len(windows)).for_labels(float(labels.mean())).fit_stages(stages, job)

    def fit_stages(self, stages: list[Stage], job: FitJob) -> FittedNetwork:
        keras.backend.clear_session(free_memory=False)
        keras.utils.set_random_seed(job.seed)
        fitted = FittedNetwork(_built(self))
        if job.initial_weights:
            fitted.model.set_weights(job.initial_weights)
        plan = [self.epochs] + [math.ceil(_LATER_EPOCHS * self.epochs)] * (len(stages) - 1)
        steps = [
            epochs * math.ceil(len(stage[0]) / self.batch_size) for stage, epochs in zip(stages, plan, strict=True)
        ]
        watcher = _Watcher(fitted, job, self.patience, sum(plan))
        random = np.random.default_rng(job.seed)
        with progress.stage("Training the network", sum(steps)) as advance:
            for index, stage in enumerate(stages):
                rate = self.learning_rate * (_LATER_RATE if index else 1)
                optimizer = self.optimizer(annealed(rate, steps[index]) if self.anneal else rate, steps[index])
                step = _training_step(fitted.model, optimizer)
                epochs = (self.varied(stage, random) for _ in range(plan[index]))
                watcher.follow(_run_epoch(step, epoch, self.batch_size, random, advance) for epoch in epochs)
        return fitted


def _built(settings: NetworkSettings) -> keras.Model:
    with pinned_keras():
        model = settings.build()
    if not type(settings).build.__module__.startswith("fourmc."):
        require_logit(model, type(settings).__name__)
    return model


def annealed(peak: float, steps: int) -> Rate:
    warm_up = max(1, int(_WARM_UP_SHARE * steps))
    return keras.optimizers.schedules.CosineDecay(
        peak / warm_up, max(1, steps - warm_up), warmup_target=peak, warmup_steps=warm_up
    )


def _training_step(model: keras.Model, optimizer: keras.optimizers.Optimizer) -> Step:
    """Traced once. `Model.fit` takes twice as long to start, which would be a third of a search's time."""

    def step(windows: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            # The data stays as base codes, a sixteenth the size, until its batch is drawn.
            logits = model(tf.one_hot(windows, len(BASES)), training=True)
            loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(targets, logits[:, 0]))
            penalised = loss + sum(model.losses)
        optimizer.apply(tape.gradient(penalised, model.trainable_variables), model.trainable_variables)
        return loss

    optimizer.build(model.trainable_variables)
    signature = tf.TensorSpec((None, WINDOW), tf.uint8), tf.TensorSpec((None,), tf.float32)
    traced: Step = tf.function(step, autograph=False).get_concrete_function(*signature)
    return traced


def _run_epoch(
    step: Step, stage: Stage, batch_size: int, random: np.random.Generator, advance: progress.Stage
) -> float:
    """Returns the mean loss."""
    windows, targets = stage
    order = random.permutation(len(windows))
    losses = []
    # Batches are of one size, since a remainder of a few windows would take a whole step in a noisy direction.
    for rows in np.array_split(order, math.ceil(len(order) / batch_size)):
        losses.append(step(tf.constant(windows[rows]), tf.constant(targets[rows], tf.float32)))
        advance()
    return float(tf.reduce_mean(losses))


class _Watcher:
    """Reports each epoch, and with `patience` stops a stage early and restores its best epoch."""

    def __init__(self, fitted: FittedNetwork, job: FitJob, patience: int | None, planned_epochs: int) -> None:
        self._fitted = fitted
        self._job = job
        self._patience = patience
        self._planned = planned_epochs
        self._number = 0

    def follow(self, losses: Iterable[float]) -> None:
        """Drawing a loss runs an epoch of the stage."""
        best_loss, best_number, best_weights = math.inf, 0, None
        for loss in losses:
            validation_loss = self._report(loss).validation_loss
            if self._patience is None or validation_loss is None:
                continue
            if validation_loss < best_loss:
                best_loss, best_number = validation_loss, self._number
                best_weights = self._fitted.model.get_weights()
            elif self._number - best_number >= self._patience:
                break
        if best_weights:
            self._fitted.model.set_weights(best_weights)

    def _report(self, loss: float) -> Epoch:
        self._number += 1
        if not math.isfinite(loss):
            raise DivergedError(f"the loss became {loss} in epoch {self._number}")
        validation_loss = score = None
        if (validation := self._job.validation) is not None:
            logits = require_finite(self._fitted.logits(validation.windows))
            validation_loss = log_loss(validation.labels, logits)
            score = ranking_score(validation, logits)
        epoch = Epoch(self._number, self._number / self._planned, loss, validation_loss, score)
        self._job.on_epoch(epoch)
        return epoch
