import numpy as np
import pytest
from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn.kernel_approximation import Nystroem

from fourmc.data.partition import partition
from fourmc.evaluation.metrics import ranking_score
from fourmc.features.encodings import column_names
from fourmc.models.scorer import sigmoid
from fourmc.training.architecture import FitJob
from fourmc.training.classical import classifiers
from fourmc.training.classical.columns import select_columns
from fourmc.training.classical.landmarks import approximate_svm
from fourmc.training.registry import settings_class
from tests.toys import planted_dataset, planted_examples

FEATURES = np.random.default_rng(0).normal(size=(500, 9)).astype(np.float32)
LABELS = FEATURES[:, 0] * FEATURES[:, 1] + FEATURES[:, 2] > 0.3
TRAIN, NEW = slice(400), slice(400, None)


@pytest.mark.parametrize(
    ("arch", "model"),
    [
        ("decision-tree", tree.DecisionTreeClassifier(max_depth=8, min_samples_leaf=20, random_state=0)),
        ("gradient-boosting", ensemble.GradientBoostingClassifier(max_depth=4, max_features="sqrt", random_state=0)),
        ("knn", neighbors.KNeighborsClassifier(25)),
        ("logistic-regression", linear_model.LogisticRegression(alpha=1 / 0.3)),
        ("random-forest", ensemble.RandomForestClassifier(min_samples_leaf=3, random_state=0)),
    ],
)
def test_the_arrays_give_scikit_learns_probabilities(arch, model):
    ours = settings_class(arch)().head(FEATURES[TRAIN], LABELS[TRAIN], seed=0).logits(FEATURES[NEW])
    theirs = model.fit(FEATURES[TRAIN], LABELS[TRAIN]).predict_proba(FEATURES[NEW])[:, 1]
    np.testing.assert_allclose(sigmoid(ours), theirs, atol=1e-3)  # A unanimous vote is softened by this much.


@pytest.mark.parametrize(
    ("arch", "model"),
    [
        ("svm", svm.SVC(gamma=1 / FEATURES[TRAIN].var(axis=0).sum())),
        (
            "adaboost",
            ensemble.AdaBoostClassifier(
                tree.DecisionTreeClassifier(max_depth=2, max_features="sqrt"),
                n_estimators=100,
                learning_rate=0.5,
                random_state=0,
            ),
        ),
    ],
)
def test_the_arrays_give_scikit_learns_decision_function(arch, model):
    ours = settings_class(arch)().head(FEATURES[TRAIN], LABELS[TRAIN], seed=0).logits(FEATURES[NEW])
    theirs = model.fit(FEATURES[TRAIN], LABELS[TRAIN]).decision_function(FEATURES[NEW])
    np.testing.assert_allclose(ours / ours.std(), theirs / theirs.std(), atol=5e-3)


def test_the_approximate_svm_is_as_good_as_the_exact_one(monkeypatch):
    parts = partition(planted_dataset(2000))

    def auc():
        fitted = classifiers.SvmSettings().fit(FitJob(parts.train, None, 0))
        return ranking_score(parts.test, fitted.logits(parts.test.windows))

    exact = auc()
    monkeypatch.setattr(classifiers, "_LARGEST_EXACT_SVM", 100)
    assert auc() == pytest.approx(exact, abs=0.02)


def test_selection_ranks_the_motifs_columns_first_and_drops_ten_a_round():
    selection = select_columns(planted_examples(), "binary", 3, "random", 0)
    names = np.array(column_names("binary"))
    assert set(names[selection.ranking[:3]]) == {"binary.+1.T", "binary.+2.A", "binary.+3.G"}
    assert list(selection.curve) == list(range(4, 165, 10))
    assert selection.curve[len(selection.chosen)] == max(selection.curve.values())


def test_the_landmark_svm_solves_scikit_learns_problem():
    mapping = Nystroem(gamma=0.1, n_components=50, random_state=0).fit(FEATURES[TRAIN])
    theirs = svm.LinearSVC(C=2, dual=False, intercept_scaling=100).fit(
        mapping.transform(FEATURES[TRAIN]), LABELS[TRAIN]
    )
    twice = np.concatenate([mapping.components_, mapping.components_[:5]])
    ours = approximate_svm(FEATURES[TRAIN], LABELS[TRAIN], twice, 0.1, 2).logits(FEATURES[NEW])
    np.testing.assert_allclose(ours, theirs.decision_function(mapping.transform(FEATURES[NEW])), atol=0.02)
