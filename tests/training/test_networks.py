import json
import sys

import numpy as np
import pytest

from fourmc.models.lookup import LookupScorer
from fourmc.options import FitConfig, ModelConfig
from fourmc.training.architecture import FitJob
from fourmc.training.members import resolve
from fourmc.training.neural.blocks import BiLstm
from fourmc.training.neural.lookup import LookupSettings, fold_tables
from fourmc.training.neural.runtime import keras, layers, tf
from fourmc.training.registry import settings_class
from tests.processes import ROOT, environment, run
from tests.toys import motif_predictor, planted_examples, random_windows

WINDOWS = random_windows(300, seed=4)


def test_the_folded_tables_score_as_the_keras_network_does():
    settings = LookupSettings(windows=1000, epochs=2, batch_size=64)
    network = settings.fit_network(FitJob(planted_examples(), None, 0, teacher=motif_predictor().scorer))
    expected = network.logits(WINDOWS)
    assert expected.std() > 0.1
    np.testing.assert_allclose(LookupScorer(fold_tables(network.model)).logits(WINDOWS), expected, atol=1e-4)


@pytest.mark.parametrize(("positives", "temperature"), [(20, 4), (300, 1)])
def test_a_student_of_rare_sites_learns_softened_scores_and_keeps_its_teachers_scale(positives, temperature):
    examples, teacher = planted_examples(), motif_predictor().scorer
    train = examples[~examples.labels | (np.cumsum(examples.labels) <= positives)]

    def student_logits(**settings):
        student = LookupSettings(windows=10_000, batch_size=128, **settings).fit(
            FitJob(train, None, 0, teacher=teacher)
        )
        return student.export().logits(examples.windows)

    logits = student_logits()
    np.testing.assert_array_equal(logits, student_logits(temperature=temperature))
    slope, _ = np.polyfit(teacher.logits(examples.windows), logits, 1)
    assert slope == pytest.approx(1, abs=0.1)
    logged = resolve(FitConfig(ModelConfig("lookup")), train, train[:0])
    assert logged.model.settings["temperature"] == temperature


@pytest.mark.parametrize("return_sequences", [True, False])
def test_the_fused_lstm_trains_the_function_that_is_exported(return_sequences):
    keras.utils.set_random_seed(0)
    layer, inputs = BiLstm.of(5, return_sequences), np.random.default_rng(0).normal(size=(3, 7, 4)).astype("f4")
    inputs = tf.constant(inputs)

    def outputs_and_gradients(training):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            outputs = layer(inputs, training=training)
            loss = tf.reduce_sum(tf.sin(outputs + 1))
        return [outputs, *tape.gradient(loss, [inputs, *layer.trainable_variables])]

    for fused, plain in zip(outputs_and_gradients(True), outputs_and_gradients(False), strict=True):
        np.testing.assert_allclose(fused, plain, atol=1e-4)


@pytest.mark.parametrize("arch", ["convnet", "rnn"])
def test_an_lstm_exports_where_keras_sees_a_gpu(monkeypatch, arch):
    """No GPU is needed: Keras chooses cuDNN's operation while it traces."""
    monkeypatch.setattr("keras.src.backend.tensorflow.rnn._is_gpu_available", lambda: True)
    plain = keras.Sequential([layers.Input((41, 4)), layers.LSTM(2)])
    assert "CudnnRNN" in str(graph_of(plain))
    network = settings_class(arch)(lstm_size=2, epochs=1, patience=None).fit(FitJob(planted_examples(64), None, 0))
    np.testing.assert_allclose(network.export().logits(WINDOWS), network.logits(WINDOWS), atol=1e-4)


def graph_of(model):
    return tf.function(model).get_concrete_function(tf.TensorSpec((None, 41, 4))).graph.as_graph_def()


def test_a_users_keras_json_changes_nothing(folder):
    settings = {"backend": "jax", "image_data_format": "channels_first", "floatx": "float16"}
    (folder / "keras.json").write_text(json.dumps(settings))
    program = """
from fourmc.training.architecture import FitJob
from fourmc.training.neural.convnet import ConvnetSettings
from tests.toys import planted_examples
model = ConvnetSettings(filters=2, epochs=1).fit(FitJob(planted_examples(64), None, 0)).model
print(model.get_layer("convolution_1").output.shape[1], model.output.dtype)
"""
    done = run(sys.executable, "-c", program, env=environment(KERAS_HOME=str(folder), PYTHONPATH=str(ROOT)))
    assert done.stdout.split() == ["37", "float32"]
