"""Fitting the base network, an epoch at a time, so that an interrupted fit carries on where it stopped."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from fourmc import progress
from fourmc.data.catalogue import target_of
from fourmc.data.corpus import Corpus
from fourmc.training.architecture import DivergedError
from fourmc.training.neural.pretrained.base import BaseNetwork, BaseSettings, weights_of, with_weights
from fourmc.training.neural.pretrained.tasks import NO_TASK, TaskRows, draw_epoch, task_names
from fourmc.training.neural.runtime import keras, tf

_WARM_UP_SHARE = 0.05


@dataclass(frozen=True)
class BaseEpoch:
    number: int  # From 1.
    loss: float
    validation_auc: dict[str, float]  # By benchmark.


def pretrain(
    corpus: Corpus,
    settings: BaseSettings,
    checkpoint: Path | None = None,
    seed: int = 0,
    on_epoch: Callable[[BaseEpoch], None] | None = None,
    start: BaseNetwork | None = None,
) -> BaseNetwork:
    """`checkpoint` is an .npz file, rewritten after each epoch. It must belong to these settings and this corpus.

    With `start`, that network is trained further, on a corpus that may hold only some of its tasks.
    """
    targets = start.targets if start else corpus.targets
    tasks = start.tasks if start else task_names(corpus)

    def rows_of(epoch: int) -> TaskRows:
        return draw_epoch(corpus, targets, tasks, settings.swap_share, np.random.default_rng([seed, epoch]))

    keras.utils.set_random_seed(seed)
    model = settings.build_multitask(len(targets), len(tasks))
    if start:
        with_weights(model, start.weights)
    steps = math.ceil(len(rows_of(1).labels) / settings.batch_size)
    optimizer = _optimizer(settings, steps * settings.epochs)
    optimizer.build(model.trainable_variables)
    state = [*model.variables, *optimizer.variables]
    if checkpoint and checkpoint.exists():
        _restore(state, checkpoint)
    run_epoch = _epoch_function(model, optimizer, settings.batch_size)
    for number in progress.track(range(int(optimizer.iterations) // steps + 1, settings.epochs + 1), "Pretraining"):
        rows = rows_of(number)
        loss = float(run_epoch(rows.windows, rows.targets, rows.tasks, rows.labels)) / steps
        if not math.isfinite(loss):
            raise DivergedError(f"the loss became {loss} in epoch {number}")
        if checkpoint:
            _save(state, checkpoint)
        if on_epoch:
            network = BaseNetwork(settings, targets, tasks, weights_of(model))
            on_epoch(BaseEpoch(number, loss, validation_auc(network, corpus)))
    return BaseNetwork(settings, targets, tasks, weights_of(model))


def validation_auc(network: BaseNetwork, corpus: Corpus) -> dict[str, float]:
    found = {}
    for name in corpus.train:
        validation = corpus.partitions[name].validation
        logits = network.logits(validation.windows, target_of(name))[name]
        found[name] = float(roc_auc_score(validation.labels, logits))
    return found


def _optimizer(settings: BaseSettings, steps: int) -> keras.optimizers.Optimizer:
    warm_up = max(1, int(_WARM_UP_SHARE * steps))
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, max(1, steps - warm_up), warmup_target=settings.learning_rate, warmup_steps=warm_up
    )
    return keras.optimizers.AdamW(rate, settings.weight_decay, beta_2=0.99)


def _epoch_function(model: keras.Model, optimizer: keras.optimizers.Optimizer, size: int) -> Callable[..., tf.Tensor]:
    def run_epoch(windows: tf.Tensor, targets: tf.Tensor, tasks: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        total = tf.constant(0.0)
        for start in tf.range(0, len(labels), size):
            batch = slice(start, start + size)
            with tf.GradientTape() as tape:
                logits = model([windows[batch], targets[batch, None]], training=True)
                logits = tf.gather(logits, tf.maximum(tasks[batch], 0), batch_dims=1)
                wanted = tf.broadcast_to(labels[batch, None], tf.shape(logits))
                losses = tf.nn.sigmoid_cross_entropy_with_logits(wanted, logits)
                loss = tf.reduce_sum(tf.where(tasks[batch] == NO_TASK, 0.0, losses)) / size
            gradients = tape.gradient(loss, model.trainable_variables)
            optimizer.apply([tf.convert_to_tensor(gradient) for gradient in gradients])
            total += loss
        return total

    compiled: Callable[..., tf.Tensor] = tf.function(run_epoch)
    return compiled


def _save(state: list[keras.Variable], checkpoint: Path) -> None:
    unfinished = checkpoint.with_suffix(".part.npz")
    np.savez(unfinished, *(variable.numpy() for variable in state))
    unfinished.replace(checkpoint)


def _restore(state: list[keras.Variable], checkpoint: Path) -> None:
    with np.load(checkpoint) as arrays:
        for variable, array in zip(state, arrays.values(), strict=True):
            variable.assign(array)
