from dataclasses import replace

import numpy as np
import pytest

from fourmc.data.dataset import Examples
from fourmc.data.partition import partition
from fourmc.errors import UserError
from fourmc.evaluation.metrics import log_loss, ranking_score
from fourmc.training.architecture import FitJob
from fourmc.training.negatives import balanced_sets, thin_negatives
from fourmc.training.recipe import Recipe, fit_recipe
from fourmc.training.registry import settings_class
from fourmc.training.trainer import train_model
from tests.toys import planted_dataset, planted_examples, random_windows

TINY = {"filters": 8, "epochs": 3, "batch_size": 64}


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
    trained = train_model(Recipe(arch=arch, settings=settings, folds=2).resolved(), parts)
    assert trained.cv.mean.auc == pytest.approx(0.5, abs=0.06)


def test_the_same_seed_gives_the_same_network():
    examples, windows = planted_examples(), random_windows(20)
    first, again, other = (
        fit_recipe(Recipe(settings=TINY, seed=seed), FitJob(examples, None, 0), examples[:0]).logits(windows)
        for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_early_stopping_restores_the_best_epoch():
    validation, epochs = noise(200, seed=1), []
    settings = settings_class("cnn")(filters=16, epochs=40, patience=3, learning_rate=0.01)
    fitted = settings.fit(FitJob(noise(300), validation, 0, on_epoch=epochs.append))
    losses = [epoch.validation_loss for epoch in epochs]
    assert len(losses) == np.argmin(losses) + 4
    assert log_loss(validation.labels, fitted.logits(validation.windows)) == pytest.approx(min(losses))


@pytest.mark.parametrize(
    ("arch", "settings"), [("convnet", {"filters": 8, "epochs": 4, "batch_size": 32}), ("sgd", {})], ids=str
)
def test_pooled_data_teaches_what_a_small_dataset_cannot(arch, settings):
    own, held_out = planted_examples(12), planted_examples(400, seed=7)
    fitted = fit_recipe(Recipe(arch=arch, settings=settings), FitJob(own, None, 0), planted_examples(1500, seed=3))
    assert ranking_score(held_out, fitted.logits(held_out.windows)) > 0.9


def unbalanced(every):
    examples = planted_examples(6000, share=1)
    return examples[~examples.labels | (np.arange(6000) % (2 * every) == 0)]


def test_bootstrapping_averages_five_models_of_balanced_sets():
    examples = unbalanced(5)
    sets = balanced_sets(examples, seed=0)
    assert [(each.positives, len(each)) for each in sets] == [(600, 1200)] * 5
    assert len(np.unique(Examples.join(sets).windows, axis=0)) == len(examples)
    scorer = fit_recipe(Recipe(arch="sgd", bootstrap=True), FitJob(examples, None, 0), examples[:0]).export()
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
        ("convent", {}, "convnet"),
    ],
)
def test_a_wrong_setting_is_refused(arch, settings, cause):
    with pytest.raises(UserError, match=cause):
        Recipe(arch=arch, settings=settings).resolved()
