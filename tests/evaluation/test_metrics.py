import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from fourmc.data.dataset import Examples
from fourmc.evaluation.contest import choose
from fourmc.evaluation.metrics import measure, paired_interval
from fourmc.evaluation.thresholds import fit_calibration, fit_stringencies
from fourmc.models.scorer import sigmoid
from tests.toys import random_windows


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 10)), max_size=60))
def test_the_figures_equal_scikit_learns_with_ties(rows):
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


def test_a_paired_interval_sees_a_small_steady_lead():
    random, labels = np.random.default_rng(0), np.arange(2000) % 2 == 0
    scores = random.normal(labels)
    assert paired_interval(labels, scores + 0.02 * labels, scores, "auc")[0] > 0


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


@pytest.mark.parametrize(
    ("score", "rate", "winner"),
    [(0.9485, 100, "new"), (0.9475, 100, "old"), (0.9505, 1, "new"), (0.951, 0.1, "old"), (0.95, 1, "old")],
)
def test_the_fastest_of_the_nearly_best_wins(score, rate, winner):
    assert choose({"old": 0.95, "new": score}, {"old": 1, "new": rate}) == winner
