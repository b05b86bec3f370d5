"""fourmc inside scikit-learn and pandas."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier, StackingClassifier, VotingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from sklearn.utils import estimator_checks

import fourmc
from fourmc import UserError, workflows
from fourmc.data.dataset import Examples
from fourmc.sequence import decode, one_hot
from tests.toys import planted_examples, random_windows


def as_table(examples):
    return pd.DataFrame({"sequence": decode(examples.windows), "label": examples.labels.astype(int)})


def test_cross_validation_and_a_grid_need_no_workspace(folder):
    table, folds = as_table(planted_examples(300)), fourmc.OverlapKFold(3)
    model = fourmc.Classifier("logistic-regression", {"encoding": "binary"})
    assert cross_val_score(model, table["sequence"], table["label"], cv=folds, scoring="roc_auc").min() > 0.85
    names = table["label"].map({0: "no", 1: "yes"})
    grid = GridSearchCV(model, {"settings__encoding": ["nac", "binary"]}, cv=folds).fit(table, names)
    assert grid.best_params_ == {"settings__encoding": "binary"}
    assert ((grid.predict(table) == "yes") == (grid.predict_proba(table)[:, 1] > 0.5)).all()
    assert grid.best_score_ > 0.8
    assert not list(folder.iterdir())


def test_folds_hold_each_window_out_once_and_never_beside_its_copy():
    table = as_table(Examples.join([planted_examples(200)] * 2))
    folds = list(fourmc.OverlapKFold(4).split(table["sequence"], table["label"]))
    assert sorted(np.concatenate([held_out for _, held_out in folds])) == list(range(400))
    assert not any(set(fitted % 200) & set(held_out % 200) for fitted, held_out in folds)


def test_a_benchmark_loads_without_a_workspace(mirror, folder):
    table = fourmc.load_dataset("lin2017/E.coli", split="random")
    assert (list(table), len(table), sum(table["part"] == "test")) == (["sequence", "label", "part"], 776, 52)
    assert not list(folder.iterdir())


def test_training_takes_a_table_and_keeps_its_test_rows(store):
    table = as_table(planted_examples(300, seed=2)).assign(part=["test"] * 40 + ["train"] * 260)
    table.attrs["species"] = "M. bovis"
    result = workflows.train(table, arch="sgd")
    assert (result.metrics["test"].windows, fourmc.load(result.model).card.species) == (40, "M.bovis")
    assert workflows.train(table.copy(), arch="sgd").run_id == result.run_id
    with pytest.raises(UserError, match="In row 1 of the table, the label is 2"):
        workflows.train(table.assign(label=table["label"] + 1))


def test_to_keras_gives_the_network_that_scores(bundle):
    predictor, windows = fourmc.load(bundle), random_windows(20)
    assert np.ravel(predictor.to_keras()(one_hot(windows))) == pytest.approx(predictor.scorer.logits(windows), abs=1e-3)


@pytest.mark.filterwarnings("ignore:Can't test estimator")
@pytest.mark.parametrize("estimator", [fourmc.Classifier("sgd"), fourmc.Encoder()], ids=["Classifier", "Encoder"])
def test_scikit_learns_checks_that_need_no_numeric_input_pass(estimator):
    estimator_checks.check_estimator(estimator)
    for check in (
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_mixin_order",
    ):
        getattr(estimator_checks, check)(type(estimator).__name__, estimator)


class Own(fourmc.ClassifierSettings):
    kind: str = "voting"
    encoding: str = "binary"

    def build(self):
        pair = [("a", LogisticRegression()), ("b", RandomForestClassifier(5))]
        return {
            "voting": VotingClassifier(pair, voting="soft"),
            "stacking": StackingClassifier([pair[0], ("b", SVC())], cv=2),
            "bayes": MultinomialNB(),
            "scaled bayes": make_pipeline(MinMaxScaler(clip=True), MultinomialNB()),
            "regressor": LinearRegression(),
        }[self.kind]


@pytest.mark.parametrize("kind", ["voting", "stacking", "scaled bayes"])
def test_ordinary_classifiers_train(kind):
    train, test = as_table(planted_examples(300)), as_table(planted_examples(200, seed=5))
    assert fourmc.Classifier(Own, {"kind": kind}).fit(train, train["label"]).score(test, test["label"]) > 0.75


@pytest.mark.parametrize(("kind", "cause"), [("bayes", r"MinMaxScaler\(clip=True\)"), ("regressor", "no classifier")])
def test_what_cannot_train_is_told_why(kind, cause):
    table = as_table(planted_examples(100))
    with pytest.raises(UserError, match=cause):
        fourmc.Classifier(Own, {"kind": kind}).fit(table, table["label"])
