"""Keras's layers and AdamW, trained through fewer and cheaper operations.

Outside training, each layer is its Keras parent in float32, and that is what is exported.
"""

from typing import Any

from fourmc.training.neural.runtime import has_bfloat16, keras, layers, tf

Tensor = Any
_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-7
_BYTE = 256


class MixedConv1D(layers.Conv1D):
    """Has no bias, and multiplies in bfloat16 where the processor can. The cheaper operations are slower in it."""

    def __init__(self, filters: int, kernel: int, padding: str = "valid", name: str | None = None) -> None:
        super().__init__(filters, kernel, padding=padding, use_bias=False, name=name)

    def call(self, sequence: Tensor, training: bool = False) -> Tensor:
        if not training or not has_bfloat16():
            return super().call(sequence)
        sequence, kernel = tf.cast(sequence, tf.bfloat16), tf.cast(self.kernel, tf.bfloat16)
        return tf.cast(tf.nn.conv1d(sequence, kernel, 1, self.padding.upper()), self.compute_dtype)


class BatchNormalization(layers.BatchNormalization):
    """Of sequences, in one operation where Keras takes some thirty."""

    def call(self, sequence: Tensor, training: bool = False) -> Tensor:
        if not training or not self.trainable:
            return super().call(sequence)
        image, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            tf.expand_dims(sequence, 1), self.gamma, self.beta, epsilon=self.epsilon
        )
        for average, latest in ((self.moving_mean, mean), (self.moving_variance, variance)):
            average.assign(self.momentum * average + (1 - self.momentum) * latest)
        return tf.squeeze(image, 1)


class Dropout(layers.Dropout):
    """Of flat features. It draws one random byte for each where Keras draws four, so the rate moves in 256ths."""

    def call(self, features: Tensor, training: bool = False) -> Tensor:
        if not training or not self.rate:
            return features
        count, width = tf.shape(features)[0], features.shape[1]
        words = tf.random.stateless_uniform((count, width // 4 + 1), self.seed_generator.next(), None, None, tf.int32)
        draws = tf.reshape(tf.bitcast(words, tf.uint8), (count, -1))[:, :width]
        dropped = int(self.rate * _BYTE)
        return features * (tf.cast(draws >= dropped, features.dtype) * (_BYTE / (_BYTE - dropped)))


class AdamW(keras.optimizers.Optimizer):
    """Keras's own is two thirds of a small network's graph, and so of the time that a fit takes to start."""

    def __init__(self, learning_rate: Any, decay: float) -> None:
        super().__init__(learning_rate)
        self._decay = decay

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self._momenta, self._velocities = self.add_optimizer_variables(variables, ["momentum", "velocity"])

    def update_step(self, gradient: Tensor, variable: tf.Variable, learning_rate: Tensor) -> None:
        index, step = self._get_variable_index(variable), tf.cast(self.iterations, tf.float32) + 1
        variable.assign(variable * (1 - learning_rate * self._decay))
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momenta[index].value.handle,
            v=self._velocities[index].value.handle,
            beta1_power=_BETA_1**step,
            beta2_power=_BETA_2**step,
            lr=learning_rate,
            beta1=_BETA_1,
            beta2=_BETA_2,
            epsilon=_EPSILON,
            grad=gradient,
        )
