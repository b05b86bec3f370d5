"""Layers that several networks share. Each takes one-hot bases, so one kind of attribution fits every network."""

from typing import Any

from fourmc.training.neural.runtime import keras, layers, ops

Tensor = Any
_ATTENTION_UNITS = 32


@keras.saving.register_keras_serializable("fourmc")
class OneHotKmers(layers.Layer):
    """(n, length, 4) to (n, length - k + 1, 4 ** k), as the outer product of neighbouring bases."""

    def __init__(self, k: int, **options: Any) -> None:
        super().__init__(**options)
        self.k = k

    def call(self, bases: Tensor) -> Tensor:
        count = bases.shape[1] - self.k + 1
        kmers = bases[:, :count]
        for offset in range(1, self.k):
            products = ops.expand_dims(kmers, 3) * ops.expand_dims(bases[:, offset : offset + count], 2)
            kmers = ops.reshape(products, (-1, count, 4 ** (offset + 1)))
        return kmers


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
