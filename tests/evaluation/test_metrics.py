import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from fourmc.data.dataset import Examples
from fourmc.data.splits import held_out_groups
from fourmc.evaluation.assessment import assess
from fourmc.evaluation.crossval import corrected_margin
from fourmc.evaluation.metrics import false_calls_at_recall, measure
from fourmc.evaluation.thresholds import fit_calibration, fit_stringencies
from fourmc.models.scorer import sigmoid
from tests.toys import motif_predictor, planted_examples, random_windows


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 10)), max_size=60))
def test_the_metrics_equal_scikit_learns_with_ties(rows):
    labels, scores = map(np.array, zip(*rows, (True, 7), (False, 2), strict=True))
    found, calls = measure(labels, scores / 10, 0.5, "any"), scores >= 5
    assert found.model_dump(
        include={"auc", "ap", "acc", "mcc", "f1", "precision", "recall", "specificity"}
    ) == pytest.approx(
        {
            "auc": metrics.roc_auc_score(labels, scores),
            "ap": metrics.average_precision_score(labels, scores),
            "acc": metrics.accuracy_score(labels, calls),
            "mcc": metrics.matthews_corrcoef(labels, calls),
            "f1": metrics.f1_score(labels, calls),
            "precision": metrics.precision_score(labels, calls),
            "recall": metrics.recall_score(labels, calls),
            "specificity": metrics.recall_score(~labels, ~calls),
        }
    )


def test_the_interval_covers_the_true_auc_about_95_times_in_100():
    random, labels = np.random.default_rng(0), np.arange(400) % 2 == 0
    intervals = [measure(labels, random.normal(labels), 0.5, "").intervals["auc"] for _ in range(100)]
    assert 88 <= sum(low < 0.7602 < high for low, high in intervals) <= 99


def test_a_repeat_counts_once_in_an_interval():
    """A model that happens to miss one repeated window is not thereby surely worse."""
    distinct = planted_examples(1000, share=1)
    missed = Examples(random_windows(1, seed=9).repeat(90, axis=0), np.ones(90, bool))
    examples = Examples.join([distinct, missed])
    assert np.bincount(held_out_groups(examples, "overlap-aware")).max() == 90
    recall = assess(motif_predictor(), examples, "", examples).metrics.intervals["recall"]
    # A third of the resamples lack the repeat, and one in twelve has it three times or more.
    assert recall[1] == 1
    assert recall[0] < 500 / (500 + 2 * 90)


def test_the_corrected_t_interval_has_its_worked_value():
    # t(0.975, 4) = 2.776445, the variance is 0.00025, and the correction is 1/5 + 20/80.
    margin = corrected_margin(np.array([0.80, 0.81, 0.82, 0.83, 0.84]), held_out=20, windows=100)
    assert margin == pytest.approx(0.029449, abs=1e-6)


@pytest.mark.parametrize(("recall", "false_calls"), [(0.8, 2), (0.85, 3), (0.9, 3), (1, 4)])
def test_false_calls_are_counted_at_the_highest_cut_off_that_reaches_the_recall(recall, false_calls):
    scores = np.array([*range(1, 11), 9.5, 3.5, 2.5, 1.5, 0.5])
    assert false_calls_at_recall(np.arange(15) < 10, scores, recall) == false_calls


def test_false_calls_are_given_for_each_megabase():
    examples = planted_examples(400, share=1)
    predictor = motif_predictor(noise=0)
    lookalikes = (predictor.score(examples.windows[~examples.labels]) > 0.5).sum()
    assert lookalikes == (examples.windows[~examples.labels, 21:24] == [3, 0, 2]).all(axis=1).sum() > 0
    found = assess(predictor, examples, "", examples, megabases=0.25).false_calls_per_megabase
    assert found == dict.fromkeys((0.8, 0.85, 0.9), 4 * lookalikes)


def test_a_baseline_without_training_windows_is_not_fitted_on_those_that_it_scores():
    few = planted_examples(400, share=1)  # Its 200 sites make a motif, and two thirds of them do not.
    fitted_on_them, cross_fitted = (assess(motif_predictor(), few, "", each).motif_baseline for each in (few, None))
    assert (fitted_on_them.auc > 0.9, cross_fitted.auc) == (True, 0.5)


def test_calibration_recovers_the_true_odds():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, 50_000).astype(np.float32)
    found = fit_calibration(random.random(50_000) < sigmoid(0.5 * logits - 3), logits)
    assert (found.slope, found.intercept) == pytest.approx((0.5, -3), abs=0.06)


@pytest.mark.parametrize(("every", "default"), [(2, "medium"), (100, "best-f1")])
def test_the_default_cut_off_passes_at_most_one_negative_in_a_hundred(every, default):
    labels = np.arange(20_000) % every == 0
    scores = sigmoid(np.random.default_rng(0).normal(3.0 * labels))
    stringencies, name = fit_stringencies(Examples(random_windows(20_000), labels), scores)
    assert name == default
    assert 0 < (scores[~labels] >= stringencies[name].score).mean() <= 0.01


def test_high_is_stricter_than_the_default_on_a_clean_methylome():
    labels = np.arange(100_000) % 200 == 0
    scores = sigmoid(np.random.default_rng(0).normal(5.5 * labels))
    stringencies, name = fit_stringencies(Examples(random_windows(100_000), labels), scores)
    assert stringencies["high"].false_positive_rate < stringencies[name].false_positive_rate < 0.001
