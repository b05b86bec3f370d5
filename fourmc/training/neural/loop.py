"""The training loop of every Keras architecture, and export to ONNX."""

import io
import math
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from fourmc import progress
from fourmc.errors import UserError
from fourmc.evaluation.metrics import log_loss, ranking_score
from fourmc.models.scorer import Logits, Scorer
from fourmc.sequence import BASES, WINDOW, Windows, one_hot
from fourmc.training.architecture import DivergedError, Epoch, FitJob, require_finite
from fourmc.training.neural.checking import require_logit
from fourmc.training.neural.network import INPUT_SHAPE, NetworkSettings, Rate, Stage
from fourmc.training.neural.runtime import keras, pinned_keras, tf

_SCORING_BATCH = 512
_WARM_UP_SHARE = 0.1
# Stages after the first refine a trained network, so they run shorter and gentler.
_LATER_EPOCHS, _LATER_RATE = 0.5, 0.25

Step = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]  # From a batch's windows and targets to its loss.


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


def fit_stages(settings: NetworkSettings, stages: list[Stage], job: FitJob) -> FittedNetwork:
    keras.backend.clear_session(free_memory=False)
    keras.utils.set_random_seed(job.seed)
    fitted = FittedNetwork(built(settings))
    if job.initial_weights:
        fitted.model.set_weights(job.initial_weights)
    plan = [settings.epochs] + [math.ceil(_LATER_EPOCHS * settings.epochs)] * (len(stages) - 1)
    steps = [
        epochs * math.ceil(len(stage[0]) / settings.batch_size) for stage, epochs in zip(stages, plan, strict=True)
    ]
    watcher = _Watcher(fitted, job, settings.patience, sum(plan))
    random = np.random.default_rng(job.seed)
    with progress.stage("Training the network", sum(steps)) as advance:
        for index, stage in enumerate(stages):
            rate = settings.learning_rate * (_LATER_RATE if index else 1)
            optimizer = settings.optimizer(annealed(rate, steps[index]) if settings.anneal else rate, steps[index])
            step = _training_step(fitted.model, optimizer)
            epochs = (settings.varied(stage, random) for _ in range(plan[index]))
            watcher.follow(_run_epoch(step, epoch, settings.batch_size, random, advance) for epoch in epochs)
    return fitted


def built(settings: NetworkSettings) -> keras.Model:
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
