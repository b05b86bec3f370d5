"""The promotion rule, on models whose scores and speeds are given."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fourmc.evaluation.contest import Entrant, choose, hold_contest
from tests.toys import planted_examples, toy_card

VALIDATION, TRAINING = planted_examples(150), planted_examples(1200, seed=2)


@pytest.fixture(autouse=True)
def _given_speeds(monkeypatch):
    monkeypatch.setattr("fourmc.evaluation.contest.scoring_rate", lambda predictor, windows: predictor.rate)


def noisy(examples, lead, seed):
    return np.random.default_rng(seed).normal(lead * examples.labels).astype(np.float32)


def entrant(name, scores, rate=1, **more):
    return Entrant(name, SimpleNamespace(score=lambda windows: scores, rate=rate, card=toy_card(arch=name)), **more)


def winner(*entrants):
    return hold_contest(entrants, VALIDATION, TRAINING).winner.model


@pytest.mark.parametrize(
    ("score", "rate", "expected"),
    [(0.9485, 100, "new"), (0.9475, 100, "old"), (0.9505, 1, "new"), (0.951, 0.1, "old"), (0.95, 1, "old")],
)
def test_the_fastest_of_the_nearly_best_wins(score, rate, expected):
    assert choose({"old": 0.95, "new": score}, {"old": 1, "new": rate}) == expected


def test_a_paired_interval_sees_a_small_steady_lead():
    scores = noisy(VALIDATION, 1, seed=0)
    contest = hold_contest([entrant("a", scores), entrant("b", scores + 0.1 * VALIDATION.labels)], VALIDATION)
    assert (contest.winner.model, contest.standings[1].behind_winner[0] > 0) == ("b", True)


def test_out_of_fold_scores_outweigh_a_lucky_validation_part():
    lucky = entrant("lucky", noisy(VALIDATION, 1.5, seed=0), out_of_fold=noisy(TRAINING, 0.6, seed=0))
    sound = entrant("sound", noisy(VALIDATION, 1, seed=0), out_of_fold=noisy(TRAINING, 1, seed=0))
    assert winner(lucky, sound) == "sound"


@pytest.mark.parametrize(
    ("lead", "in_use", "expected"), [(1.2, False, "folds"), (1.2, True, "plain"), (4, False, "plain")]
)
def test_a_handful_of_windows_overrules_folds_only_beyond_doubt_or_to_keep_the_model_in_use(lead, in_use, expected):
    folds = entrant("folds", noisy(VALIDATION, 1, seed=1), out_of_fold=noisy(TRAINING, 1, seed=0))
    assert winner(entrant("plain", noisy(VALIDATION, lead, seed=2), in_use=in_use), folds) == expected


def test_an_estimated_score_is_marked_and_the_reason_gives_the_measured_one():
    folds = entrant("folds", noisy(VALIDATION, 1, seed=1), out_of_fold=noisy(TRAINING, 2, seed=0))
    scores = noisy(VALIDATION, 2, seed=2)
    contest = hold_contest([entrant("plain", scores, in_use=True), folds], VALIDATION, TRAINING)
    assert f"AUC {roc_auc_score(VALIDATION.labels, scores):.4f} on the validation windows" in contest.reason
    assert [row[3][0] for row in contest.table()[1:]] == ["~", "0"]


@pytest.mark.parametrize(
    ("noise", "bias", "expected"), [(0.2, 0.03, "student"), (1, 0.1, "teacher"), (0.02, 0.3, "teacher")]
)
def test_a_student_that_the_labels_cannot_fault_is_judged_by_its_agreement(noise, bias, expected):
    taught = noisy(VALIDATION, 1, seed=1)
    learnt = taught + noise * noisy(VALIDATION, 0, seed=5) - bias * VALIDATION.labels
    teacher = entrant("teacher", taught, out_of_fold=noisy(TRAINING, 1, seed=0))
    assert winner(teacher, entrant("student", learnt, rate=100, teacher="teacher")) == expected
