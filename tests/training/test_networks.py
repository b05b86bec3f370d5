import json
import sys

import numpy as np
import pytest

from fourmc.data.dataset import Examples
from fourmc.evaluation.metrics import log_loss
from fourmc.models.lookup import LookupScorer
from fourmc.options import FitConfig, ModelConfig
from fourmc.training.architecture import FitJob
from fourmc.training.members import resolve
from fourmc.training.neural.blocks import BiLstm
from fourmc.training.neural.convnet import ConvnetSettings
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


def test_planning_a_default_pipeline_needs_no_tensorflow():
    """Its main process would otherwise hold a third copy, beside those of the two workers."""
    program = """
import sys
from fourmc.commands.pipeline import Stages
from fourmc.options import DataConfig, PipelineConfig, SearchConfig, SpaceConfig, TrainingConfig
Stages(DataConfig("toy"), SpaceConfig(), TrainingConfig(), SearchConfig(), PipelineConfig())
print("fourmc.training.neural.convnet" in sys.modules, "tensorflow" in sys.modules)
"""
    assert run(sys.executable, "-c", program).stdout.split() == ["True", "False"]


@pytest.mark.parametrize(
    ("windows", "positive_share", "given", "expected"),
    [
        (200, 0.5, {}, (30, 50, 2, 1)),
        (5000, 0.5, {}, (30, 256, 2, 1)),
        (22_000, 0.5, {}, (18, 256, 1.25, 0.5)),
        (32_000, 0.5, {}, (12, 256, 0.5, 0)),
        (5000, 0.02, {}, (30, 256, 0.5, 0)),
        (5000, 0.5, {"epochs": 4}, (4, 256, 0.5, 0)),
        (200, 0.5, {"batch_size": 8, "weight_decay": 0, "swap_share": 0}, (30, 8, 0, 0)),
    ],
)
def test_a_long_fit_is_held_back_unless_positives_are_rare(windows, positive_share, given, expected):
    settings = ConvnetSettings(**given).for_windows(windows).for_labels(positive_share)
    assert (settings.epochs, settings.batch_size, settings.weight_decay, settings.swap_share) == expected


def test_the_default_network_does_not_learn_noise_by_heart():
    noise = Examples(random_windows(300), np.arange(300) % 2 == 0)

    def loss_on_its_own_windows(**settings):
        return log_loss(noise.labels, ConvnetSettings(**settings).fit(FitJob(noise, None, 0)).logits(noise.windows))

    assert loss_on_its_own_windows(weight_decay=0.5, swap_share=0) < 0.05
    assert loss_on_its_own_windows() > 0.15


def test_each_epoch_swaps_flanks_within_a_class_and_leaves_the_middle():
    windows, labels = random_windows(400), np.arange(400) % 4 == 0
    windows[:, 0] = labels
    settings, random = ConvnetSettings(swap_share=0.5), np.random.default_rng(0)
    (first, kept), (second, _) = (settings.varied((windows, labels), random) for _ in range(2))
    np.testing.assert_array_equal(first[:, 10:31], windows[:, 10:31])
    np.testing.assert_array_equal(first[:, 0], kept)
    assert (first[:, -1] != windows[:, -1]).mean() == pytest.approx(0.5 * 0.75, abs=0.08)
    assert (first != second).any()
