"""Layers that several networks share. Each takes one-hot bases, so one kind of attribution fits every network."""

from typing import Any

import numpy as np

from fourmc.training.neural.runtime import keras, layers, ops, tf

Tensor = Any
_ATTENTION_UNITS = 32


@keras.saving.register_keras_serializable("fourmc")
class OneHotKmers(layers.Layer):
    """(n, length, 4) to (n, length - k + 1, 4 ** k), as the outer product of neighbouring bases."""

    def __init__(self, k: int, **options: Any) -> None:
        super().__init__(**options)
        self.k = k

    def call(self, bases: Tensor, training: bool = False) -> Tensor:
        count = bases.shape[1] - self.k + 1
        if training:  # The same of whole bases, in a fraction of the time, but with no gradient for attributions.
            places = np.outer(4 ** np.arange(self.k)[::-1], np.arange(4))
            codes = tf.nn.conv1d(bases, tf.constant(places[..., None], tf.float32), 1, "VALID")
            return tf.one_hot(tf.cast(tf.squeeze(codes, 2), tf.int32), 4**self.k)
        kmers = bases[:, :count]
        for offset in range(1, self.k):
            products = ops.expand_dims(kmers, 3) * ops.expand_dims(bases[:, offset : offset + count], 2)
            kmers = ops.reshape(products, (-1, count, 4 ** (offset + 1)))
        return kmers


@keras.saving.register_keras_serializable("fourmc")
class BiLstm(layers.Bidirectional):
    """Keras's bidirectional LSTM, which trains through TensorFlow's fused kernel: a quarter faster on a CPU."""

    @classmethod
    def of(cls, units: int, return_sequences: bool) -> BiLstm:
        # Where it sees a GPU, Keras would use an operation of cuDNN's that ONNX Runtime lacks.
        return cls(layers.LSTM(units, return_sequences=return_sequences, use_cudnn=False), name="bilstm")

    def call(self, sequences: Tensor, initial_state: Tensor = None, training: bool | None = None) -> Tensor:
        if not training or initial_state is not None:
            return super().call(sequences, initial_state)
        steps = tf.transpose(sequences, (1, 0, 2))
        forward = _fused_states(self.forward_layer.cell, steps)
        backward = _fused_states(self.backward_layer.cell, tf.reverse(steps, [0]))
        if not self.return_sequences:
            return tf.concat([forward[-1], backward[-1]], axis=1)
        return tf.transpose(tf.concat([forward, tf.reverse(backward, [0])], axis=2), (1, 0, 2))


def _fused_states(cell: layers.LSTMCell, steps: Tensor) -> Tensor:
    """Both are of shape (steps, n, channels)."""
    start, no_peephole = tf.zeros((tf.shape(steps)[1], cell.units)), tf.zeros(cell.units)
    # BlockLSTMV2 orders its gates as Keras does, but TensorFlow gives it the gradient of this operation's order.
    outputs = tf.raw_ops.BlockLSTM(
        seq_len_max=steps.shape[0],
        x=steps,
        cs_prev=start,
        h_prev=start,
        w=_in_fused_order(tf.concat([cell.kernel, cell.recurrent_kernel], axis=0)),
        wci=no_peephole,
        wcf=no_peephole,
        wco=no_peephole,
        b=_in_fused_order(cell.bias),
        forget_bias=0,
        cell_clip=0,
    )
    return outputs.h


def _in_fused_order(weights: Tensor) -> Tensor:
    entry, forget, candidate, output = tf.split(weights, 4, axis=-1)
    return tf.concat([entry, candidate, forget, output], axis=-1)


@keras.saving.register_keras_serializable("fourmc")
class SelfAttention(layers.Layer):
    """DeepDNA4mC's additive attention. Returns the mixed states and the weights, of shape (n, steps, steps)."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.query = layers.Dense(_ATTENTION_UNITS)
        self.key = layers.Dense(_ATTENTION_UNITS, use_bias=False)
        self.energy = layers.Dense(1, activation="sigmoid")

    def build(self, shape: tuple[int, ...]) -> None:
        self.query.build(shape)
        self.key.build(shape)
        self.energy.build((*shape[:2], shape[1], _ATTENTION_UNITS))

    def call(self, states: Tensor) -> tuple[Tensor, Tensor]:
        pairs = ops.tanh(ops.expand_dims(self.query(states), 2) + ops.expand_dims(self.key(states), 1))
        weights = ops.softmax(ops.squeeze(self.energy(pairs), 3))
        return ops.matmul(weights, states), weights


@keras.saving.register_keras_serializable("fourmc")
class PositionAttention(layers.Layer):
    """A softmax over positions of v . (W h + b) + c. Returns the weighted mean and the weights, (n, 1, steps)."""

    def __init__(self, units: int, **options: Any) -> None:
        super().__init__(**options)
        self.project = layers.Dense(units)
        self.energy = layers.Dense(1)

    def build(self, shape: tuple[int, ...]) -> None:
        self.project.build(shape)
        self.energy.build((*shape[:2], self.project.units))

    def call(self, states: Tensor) -> tuple[Tensor, Tensor]:
        weights = ops.softmax(ops.transpose(self.energy(self.project(states)), (0, 2, 1)))
        return ops.matmul(weights, states), weights
