import numpy as np
import pytest

from fourmc.sequence import one_hot
from fourmc.training.neural import fused
from fourmc.training.neural.blocks import OneHotKmers
from fourmc.training.neural.loop import annealed
from fourmc.training.neural.runtime import has_bfloat16, keras, layers, tf
from tests.toys import random_windows

SEQUENCES = tf.constant(np.random.default_rng(0).normal(2, 3, size=(50, 21, 6)), tf.float32)


def trained_once(layer):
    """Its outputs, its gradients, and then its weights."""
    layer.build(SEQUENCES.shape)
    random = np.random.default_rng(0)
    layer.set_weights([random.uniform(0.5, 1, each.shape) for each in layer.get_weights()])
    with tf.GradientTape() as tape:
        tape.watch(SEQUENCES)
        outputs = layer(SEQUENCES, training=True)
        loss = tf.reduce_sum(outputs * random.normal(size=outputs.shape).astype("f4"))
    return [outputs, *tape.gradient(loss, [SEQUENCES, *layer.trainable_variables]), *layer.get_weights()]


def assert_trains_alike(ours, theirs, tolerance):
    for found, expected in zip(trained_once(ours), trained_once(theirs), strict=True):
        np.testing.assert_allclose(found, expected, atol=tolerance * np.abs(expected).max())


def test_the_fused_normalisation_trains_as_keras_does():
    assert_trains_alike(fused.BatchNormalization(momentum=0.9), layers.BatchNormalization(momentum=0.9), 1e-3)


@pytest.mark.parametrize("padding", ["valid", "same"])
@pytest.mark.parametrize("mixed", [False, True])
def test_the_mixed_convolution_trains_as_keras_does_and_scores_in_float32(monkeypatch, padding, mixed):
    if mixed and not has_bfloat16():
        pytest.skip("This processor has no bfloat16.")
    monkeypatch.setattr(fused, "has_bfloat16", lambda: mixed)
    ours, theirs = fused.MixedConv1D(4, 3, padding), layers.Conv1D(4, 3, padding=padding, use_bias=False)
    assert_trains_alike(ours, theirs, 0.02 if mixed else 0)
    np.testing.assert_array_equal(ours(SEQUENCES), theirs(SEQUENCES))


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_dropout_drops_its_share_afresh_and_keeps_the_mean(rate):
    layer, ones = fused.Dropout(rate, seed=0), tf.ones((4000, 67))
    first, second = (layer(ones, training=True).numpy() for _ in range(2))
    np.testing.assert_allclose((first == 0).mean(axis=0), rate, atol=0.04)
    assert first.mean() == pytest.approx(1, abs=0.02)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.01
    np.testing.assert_array_equal(layer(ones), ones)


def test_the_fused_adamw_takes_keras_steps():
    def descended(optimizer):
        weights = keras.Variable(np.arange(1, 5, dtype="f4"))
        for gradient in np.random.default_rng(0).normal(size=(10, 4)).astype("f4"):
            optimizer.apply([tf.constant(gradient)], [weights])
        return weights.numpy()

    ours, theirs = fused.AdamW(annealed(0.1, 10), 0.5), keras.optimizers.AdamW(annealed(0.1, 10), 0.5)
    np.testing.assert_allclose(descended(ours), descended(theirs), rtol=1e-5)


@pytest.mark.parametrize("k", [2, 3])
def test_kmers_are_the_same_in_training(k):
    bases, layer = one_hot(random_windows(20)), OneHotKmers(k)
    np.testing.assert_array_equal(layer(bases, training=True), layer(bases))
