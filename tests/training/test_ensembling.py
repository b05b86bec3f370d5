import numpy as np
import pytest

from fourmc.data.dataset import Dataset, Examples
from fourmc.data.partition import partition
from fourmc.evaluation.metrics import ranking_score
from fourmc.models.ensemble import EnsembleScorer, Vote
from fourmc.models.scorer import load_scorer, save_scorer, sigmoid
from fourmc.options import FitConfig, FoldConfig, ModelConfig
from fourmc.training.ensembling import Candidate, drawn_logits, greedy_weights, pick_ensemble
from fourmc.training.trainer import train_model
from tests.toys import motif_predictor, planted_examples, random_windows


def test_greedy_picks_take_models_that_complement_each_other_and_leave_noise():
    examples, random = planted_examples(4000), np.random.default_rng(0)
    scores = np.stack([random.normal(lead * examples.labels) for lead in (1, 0, 1)])
    assert greedy_weights(examples, sigmoid(scores), picks=4).tolist() == [0.5, 0, 0.5]


def test_picking_on_noise_does_not_flatter_the_ensembles_out_of_fold_score():
    noise = Examples(random_windows(500), np.arange(500) % 2 == 0)
    parts, config = partition(Dataset("noise", "simulated", "", noise)), FitConfig(folds=FoldConfig(3))
    model = train_model(FitConfig(ModelConfig("sgd"), folds=config.folds), parts)
    held, random = model.out_of_fold, np.random.default_rng(0)
    guesses = [type(held)(held.rows, held.folds, random.normal(size=len(held.rows)).astype("f4")) for _ in range(60)]
    picked = pick_ensemble([Candidate("", model.predictor, each) for each in guesses], 8, config, parts)
    examples = parts.train[held.rows]
    on_the_same = greedy_weights(examples, sigmoid(np.stack([each.logits for each in guesses])), 8)
    assert ranking_score(examples, on_the_same @ sigmoid(np.stack([each.logits for each in guesses]))) > 0.6
    assert ranking_score(examples, picked.out_of_fold.logits) < 0.55


ENSEMBLE = EnsembleScorer(
    [motif_predictor(seed, noise=0.3).scorer for seed in (0, 1)], [Vote(3, 0.5, 1), Vote(1, 2, 0)]
)


def test_an_ensemble_is_the_weighted_mean_of_calibrated_members_and_reloads(folder):
    windows = random_windows(50)
    first, second = (member.logits(windows) for member in ENSEMBLE.members)
    save_scorer(ENSEMBLE, folder / "scorer")
    expected = 0.75 * sigmoid(0.5 * first + 1) + 0.25 * sigmoid(2 * second)
    np.testing.assert_allclose(sigmoid(load_scorer(folder / "scorer").logits(windows)), expected, atol=1e-6)


def test_a_drawn_member_gives_the_ensembles_probability_on_average():
    window, done = random_windows(1), []
    drawn = drawn_logits(ENSEMBLE, window.repeat(20_000, axis=0), np.random.default_rng(0), done.append)
    assert sum(done) == 20_000
    assert sigmoid(drawn).mean() == pytest.approx(sigmoid(ENSEMBLE.logits(window))[0], abs=0.005)
