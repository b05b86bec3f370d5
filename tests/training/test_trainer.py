from dataclasses import replace

import numpy as np
import pytest

from fourmc import workflows
from fourmc.data.dataset import Examples
from fourmc.data.partition import partition
from fourmc.errors import UserError
from fourmc.evaluation.metrics import log_loss, ranking_score
from fourmc.options import FitConfig, FoldConfig, ModelConfig, TrainingConfig
from fourmc.training.architecture import FitJob
from fourmc.training.members import architecture, fit_model
from fourmc.training.negatives import balanced_sets, thin_negatives
from fourmc.training.registry import settings_class
from fourmc.training.trainer import train_model
from tests.toys import planted_dataset, planted_examples, random_windows

TINY = {"filters": 8, "epochs": 3, "batch_size": 64}


def fitted(arch, settings, examples, pooled=None, **training):
    config = FitConfig(ModelConfig(arch, settings), TrainingConfig(**training))
    return fit_model(config, FitJob(examples, None, 0), pooled or examples[:0]).scorer


def noise(count, seed=0):
    examples = planted_examples(count, seed)
    return Examples(examples.windows, np.random.default_rng(seed).permutation(examples.labels))


@pytest.mark.parametrize(
    ("arch", "settings"),
    [("convnet", TINY), ("stack", {"encoding": "ncp", "select": True, "rounds": 2, "inner_folds": 2})],
    ids=["convnet", "stack"],
)
def test_shuffled_labels_give_an_auc_near_one_half(arch, settings):
    parts = partition(replace(planted_dataset(), examples=noise(1200)))
    trained = train_model(FitConfig(ModelConfig(arch, settings), folds=FoldConfig(2)), parts)
    assert trained.cv.mean.auc == pytest.approx(0.5, abs=0.06)


def test_the_same_seed_gives_the_same_network():
    examples, windows = planted_examples(), random_windows(20)
    first, again, other = (fitted("convnet", TINY, examples, seed=seed).logits(windows) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_early_stopping_restores_the_best_epoch():
    validation, epochs = noise(200, seed=1), []
    settings = settings_class("cnn")(filters=16, epochs=40, patience=3, learning_rate=0.01)
    network = settings.fit(FitJob(noise(300), validation, 0, on_epoch=epochs.append))
    losses = [epoch.validation_loss for epoch in epochs]
    assert len(losses) == np.argmin(losses) + 4
    assert log_loss(validation.labels, network.logits(validation.windows)) == pytest.approx(min(losses))


@pytest.mark.parametrize(
    ("arch", "settings"), [("convnet", {"filters": 8, "epochs": 4, "batch_size": 32}), ("sgd", {})], ids=str
)
def test_pooled_data_teaches_what_a_small_dataset_cannot(arch, settings):
    own, held_out = planted_examples(12), planted_examples(400, seed=7)
    scorer = fitted(arch, settings, own, pooled=planted_examples(1500, seed=3))
    assert ranking_score(held_out, scorer.logits(held_out.windows)) > 0.9


def test_the_windows_that_judge_a_model_do_not_stop_its_training():
    parts = partition(planted_dataset())
    flipped = replace(parts, validation=Examples(parts.validation.windows, ~parts.validation.labels))
    config = FitConfig(ModelConfig("cnn", {"filters": 4, "epochs": 4, "patience": 1}))
    scorer, other = (train_model(config, each).predictor.scorer for each in (parts, flipped))
    np.testing.assert_array_equal(scorer.logits(parts.test.windows), other.logits(parts.test.windows))


def test_a_model_with_folds_is_their_average_and_keeps_their_held_out_scores():
    parts = partition(planted_dataset())
    trained = train_model(FitConfig(ModelConfig("knn", {"neighbours": 1}), folds=FoldConfig(3)), parts)
    held, members = trained.out_of_fold, trained.predictor.scorer.members
    assert (len(members), sorted(held.rows)) == (3, list(range(len(parts.train))))
    for number, member in enumerate(members, start=1):
        in_fold = held.folds == number
        np.testing.assert_array_equal(member.logits(parts.train.windows[held.rows[in_fold]]), held.logits[in_fold])
    out_of_fold = ranking_score(parts.train[held.rows], held.logits)
    assert out_of_fold < 0.9  # On its own training windows, a nearest neighbour scores 1.
    assert trained.score == pytest.approx(np.average([out_of_fold, trained.validation_score], weights=[8, 1]), abs=1e-3)


def unbalanced(every):
    examples = planted_examples(6000, share=1)
    return examples[~examples.labels | (np.arange(6000) % (2 * every) == 0)]


def test_bootstrapping_averages_five_models_of_balanced_sets():
    examples = unbalanced(5)
    sets = balanced_sets(examples, seed=0)
    assert [(each.positives, len(each)) for each in sets] == [(600, 1200)] * 5
    assert len(np.unique(Examples.join(sets).windows, axis=0)) == len(examples)
    scorer = fitted("sgd", {}, examples, bootstrap=True)
    assert len(scorer.members) == 5
    assert ranking_score(examples, scorer.logits(examples.windows)) > 0.95


def test_thinning_keeps_the_negatives_that_have_the_motif():
    def lookalikes(examples):
        return ((examples.windows[:, 20:24] == [1, 3, 0, 2]).all(axis=1) & ~examples.labels).sum()

    examples = unbalanced(10)
    thinned = thin_negatives(examples, per_positive=2, hard_share=0.5, seed=0)
    assert (thinned.positives, len(thinned)) == (300, 900)
    assert lookalikes(thinned) == lookalikes(examples) > 20


@pytest.mark.parametrize(
    ("arch", "settings", "cause"),
    [
        ("convnet", {"filter": 3}, "Did you mean filters"),
        ("cnn", {"kernel": 39, "pooling": 8}, "leave nothing"),
        ("convent", {}, "runs only if you name it"),
    ],
)
def test_a_wrong_setting_is_refused(arch, settings, cause):
    with pytest.raises(UserError, match=cause):
        architecture(ModelConfig(arch, settings))


def test_a_mistyped_architecture_gets_a_suggestion(store):
    with pytest.raises(UserError, match="Did you mean convnet"):
        workflows.train("toy", arch="convent")
