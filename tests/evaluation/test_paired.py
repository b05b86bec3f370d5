"""Paired tests on simulated scores, where the truth is known."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

from fourmc.evaluation import paired
from fourmc.evaluation.paired import Scored, holm, over_folds, over_groups


def two_models(random, groups=60, size=4, lead=0.0):
    """A group's windows share their label and most of each model's error, as overlapping windows do."""
    of_window = np.repeat(np.arange(groups), size)
    labels = of_window % 2 == 0
    shared = random.normal(size=groups)[of_window]

    def scores(signal):
        own = random.normal(size=groups)[of_window] + 0.2 * random.normal(size=len(labels))
        return Scored(signal * labels + shared + own, [0.5])

    return labels, {"a": scores(1.5 + lead), "b": scores(1.5)}, of_window


def share_called_different(rounds, by_group=True, **options):
    random, called = np.random.default_rng(0), 0
    for _ in range(rounds):
        labels, models, groups = two_models(random, **options)
        groups = groups if by_group else np.arange(len(labels))
        called += over_groups(labels, models, groups, "").pairs("auc")[0].p < 0.05
    return called / rounds


def test_equal_models_are_called_different_about_one_time_in_twenty():
    assert 0.025 <= share_called_different(400) <= 0.075


def test_resampling_windows_instead_of_groups_would_call_too_many():
    assert share_called_different(60, by_group=False) > 0.2


def test_a_real_lead_is_found():
    assert share_called_different(20, groups=400, lead=1) == 1


def test_equal_learners_are_seldom_called_different_over_folds():
    """Each learner takes the difference of the class means, in its own half of the columns."""
    random, folds, called = np.random.default_rng(0), np.arange(300) // 2 % 10, 0
    labels = np.arange(300) % 2 == 0
    for _ in range(400):
        models = {}
        for name in "ab":
            columns, scores = random.normal(0.25 * labels[:, None], size=(300, 20)), np.empty(300)
            for held_out in (folds == fold for fold in range(10)):
                direction = columns[~held_out & labels].mean(axis=0) - columns[~held_out & ~labels].mean(axis=0)
                scores[held_out] = columns[held_out] @ direction
            models[name] = Scored(scores, [0] * 10)
        called += over_folds(labels, models, folds, 0.1, "").pairs("auc")[0].p < 0.05
    # The correction errs on the safe side for learners as stable as these.
    assert 0 < called / 400 <= 0.05


def test_folds_get_the_corrected_t_test():
    labels, models, groups = two_models(np.random.default_rng(1), groups=200, lead=0.8)
    folds = groups // 2 % 5
    models = {name: Scored(each.scores, [0.5] * 5) for name, each in models.items()}
    a, b = (
        np.array([roc_auc_score(labels[folds == fold], each.scores[folds == fold]) for fold in range(5)])
        for each in models.values()
    )
    error = np.sqrt((a - b).var(ddof=1) * (1 / 5 + 1 / 4))
    (pair,) = over_folds(labels, models, folds, 0.2, "").pairs("auc")
    assert pair.difference == pytest.approx((a - b).mean())
    assert pair.p == pytest.approx(2 * stats.t.sf(abs((a - b).mean()) / error, 4))
    assert pair.interval == pytest.approx(stats.t.interval(0.95, 4, (a - b).mean(), error))


def test_holm():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005, 0.9])) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_a_model_does_not_differ_from_itself_and_many_pairs_are_corrected():
    labels, models, groups = two_models(np.random.default_rng(0), groups=200, lead=1)
    first, itself, _ = over_groups(labels, models | {"c": models["a"]}, groups, "").pairs("mcc")
    assert (itself.difference, itself.interval, itself.p) == (0, (0, 0), 1)
    assert first.p == pytest.approx(3 * first.unadjusted_p)


def test_coarse_resampling_keeps_figures_exact_and_intervals_close(monkeypatch):
    labels, models, groups = two_models(np.random.default_rng(0), groups=3000, size=2, lead=0.1)
    exact = over_groups(labels, models, groups, "")
    monkeypatch.setattr(paired, "_MOST_STEPS", 300)
    coarse = over_groups(labels, models, groups, "")
    assert coarse.metrics["a"].ap == pytest.approx(average_precision_score(labels, models["a"].scores))
    for metric in ("auc", "ap", "mcc"):
        assert coarse.pairs(metric)[0].interval == pytest.approx(exact.pairs(metric)[0].interval, abs=3e-4)
