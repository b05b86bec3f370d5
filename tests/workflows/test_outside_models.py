"""Architectures from outside the package."""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn import discriminant_analysis, ensemble, gaussian_process, neighbors, pipeline, preprocessing, svm
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

import fourmc
from fourmc import UserError, workflows
from fourmc.models.estimators import estimator_logits
from fourmc.models.tabular import TabularScorer
from fourmc.options import FitConfig, ModelConfig
from fourmc.training import registry
from fourmc.training.classical.columns import fit_columns
from fourmc.training.classical.conversion import fit_estimator
from fourmc.training.members import resolve
from fourmc.training.outside import load_arch, load_archs
from tests.processes import run
from tests.toys import planted_examples

SOURCE = """
from __future__ import annotations

from sklearn.linear_model import LogisticRegression

import fourmc
from strengths import SCALE

open("imports.log", "a").write("x")


class Linear(fourmc.ClassifierSettings):
    space = {"c": (0.1, 1.0, 10.0)}

    encoding: str = "binary"
    c: float = 1.0

    def build(self):
        return LogisticRegression(alpha=1 / (self.c * SCALE))
"""
ARCH = "models/mine.py:Linear"


@pytest.fixture(autouse=True)
def _files(folder):
    Path("models").mkdir()
    Path("models/mine.py").write_text(SOURCE)
    Path("models/strengths.py").write_text("SCALE = 1\n")


def test_the_source_is_logged_and_an_edit_to_any_of_it_is_fitted_anew(store):
    first = workflows.train("toy", arch=ARCH)
    assert (first.arch, first.metrics["test"].auc > 0.85) == ("mine.py:Linear", True)
    with store.downloaded(first.run_id, "source") as logged:
        assert {path.name: path.read_text() for path in logged.iterdir()} == {
            "mine.py": SOURCE,
            "strengths.py": "SCALE = 1\n",
        }
    assert workflows.train("toy", arch=ARCH).run_id == first.run_id
    Path("models/strengths.py").write_text("SCALE = 9\n")
    assert workflows.train("toy", arch=ARCH).metrics != first.metrics


def test_a_helper_that_build_imports_is_logged_reaches_workers_and_counts_in_the_fingerprint(store):
    lazy = SOURCE.replace("from strengths import SCALE\n", "").replace(
        "        return", "        from strengths import SCALE\n\n        return"
    )
    Path("models/mine.py").write_text(lazy)
    first = workflows.train("toy", arch=ARCH)
    assert {file.path for file in store.client.list_artifacts(first.run_id, "source")} == {
        "source/mine.py",
        "source/strengths.py",
    }
    Path("models/strengths.py").write_text("SCALE = 0.001\n")
    assert workflows.train("toy", arch=ARCH).metrics != first.metrics
    assert workflows.train("toy", arch=ARCH, folds=2, jobs=2).metrics["cv"].auc > 0.7


def test_a_study_knows_its_source_and_no_record_imports_it(store):
    found = workflows.search("toy", arch=ARCH, trials=1, folds=0, study="mine")
    Path("imports.log").unlink()
    for call in (
        lambda: workflows.search("toy", trials=2, study="mine"),
        lambda: workflows.train(from_run=found.run_id),
    ):
        with pytest.raises(UserError, match=r"mine\.py:Linear is not part of fourmc.* --arch"):
            call()
    workflows.promote("simulated")
    assert "not a neural network" in workflows.explain("simulated", "toy", view=["umap"]).left_out["umap"]
    assert not Path("imports.log").exists()

    assert workflows.train(from_run=found.run_id, arch=ARCH).arch == "mine.py:Linear"
    assert len(workflows.search("toy", arch=ARCH, trials=2, folds=0, study="mine").trials) == 2
    unnamed = workflows.search("toy", arch=ARCH, trials=1, folds=0).study
    Path("models/mine.py").write_text(SOURCE + "# Edited.\n")
    assert workflows.search("toy", arch=ARCH, trials=1, folds=0).study != unnamed
    with pytest.raises(UserError, match=r"cannot resume: the source of mine\.py:Linear was"):
        workflows.search("toy", arch=ARCH, trials=3, study="mine")


FAILURES = {
    "raise SystemExit(0)": "SystemExit: 0",
    "raise type('Odd', (Exception,), {'__init__': lambda self, a, b: Exception.__init__(self, a)})('no', 2)": "Odd: no",
}


@pytest.mark.parametrize("statement", FAILURES)
def test_a_model_that_prints_and_fails_does_so_alone(store, cli, statement):
    noisy = SOURCE.replace("        return", f"        print('building')\n        {statement}\n        return")
    Path("models/mine.py").write_text(noisy + "print('importing')\n")
    cause = f"mine.py:Linear failed: mine.py, line 20: {FAILURES[statement]}"
    options = ("--dataset=toy", "--arch=sgd", f"--family={ARCH}", "--trials=0", "--student=windows=0", "--jobs=1")
    ran = cli("pipeline", *options, "--json")
    assert json.loads(ran.out)["champion_trials"] == [1]
    assert cause in ran.err
    in_workers = cli("train", "--dataset=toy", f"--arch={ARCH}", "--folds=2", "--jobs=2", status=1).err
    assert cause.replace("mine.py, ", "") in in_workers


def test_another_process_fits_it_without_the_files(tmp_path):
    examples = planted_examples(200)
    config = resolve(FitConfig(ModelConfig(load_arch(ARCH))), examples, examples[:0])
    program = (
        "import pickle, sys; from fourmc.training import architecture, members; "
        "config, e = pickle.loads(bytes.fromhex(sys.stdin.read())); "
        "scorer = members.fit_model(config, architecture.FitJob(e, None, 0), e[:0]).scorer; "
        "print(((scorer.logits(e.windows) > 0) == e.labels).mean())"
    )
    Path("models").rename("gone")
    assert (
        float(run(sys.executable, "-c", program, input=pickle.dumps((config, examples)).hex(), cwd=tmp_path).stdout)
        > 0.9
    )


def test_an_experiment_sends_it_to_workers_and_tunes_it(store):
    cell = {"dataset": "toy", "arch": ARCH}
    tables = [
        {"title": "Search", "step": "search", "shared": cell | {"trials": 1, "folds": 0}},
        {"title": "Fits", "step": "train", "shared": cell | {"tuned": True}, "vary": {"seed": [1, 2]}},
    ]
    Path("toy.yaml").write_text(json.dumps({"title": "Toy", "tables": tables}))
    rows = workflows.run("toy.yaml", jobs=2)["tables"][1]["rows"]
    assert [row["result"]["arch"] for row in rows] == ["mine.py:Linear"] * 2
    assert Path("imports.log").read_text() == "x"


def test_a_module_an_entry_point_and_our_own_classes_take_the_same_door(monkeypatch):
    about = Path("models/mine-1.0.dist-info")
    about.mkdir()
    (about / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[fourmc.architectures]\nmy-linear = mine:Linear\n")
    monkeypatch.syspath_prepend("models")
    with pytest.raises(UserError, match="is not part of fourmc"):
        registry.settings_class("my-linear")
    assert [load_arch("my-linear"), load_arch("mine:Linear")] == ["my-linear", "mine:Linear"]
    assert registry.settings_class(load_arch("my-linear"))().c == 1
    assert (
        load_arch("fourmc.training.classical.classifiers:SvmSettings")
        == load_arch(registry.settings_class("svm"))
        == "svm"
    )


def test_classes_that_one_function_makes_are_told_apart():
    def with_strength(strength):
        class Made(fourmc.ClassifierSettings):
            def build(self):
                return LogisticRegression(alpha=1 / strength)

        return Made

    with pytest.raises(UserError, match="Two different architectures"):
        load_archs([with_strength(1), with_strength(2)])


@pytest.mark.parametrize(
    ("arch", "old", "new", "cause"),
    [
        ("models/yours.py:Linear", "", "", "does not exist"),
        ("models/mine.py", "", "", "Name the class too"),
        ("models/mine.py:Linaer", "", "", "Did you mean Linear"),
        ("models/mine.py:LogisticRegression", "", "", "must be a subclass"),
        ("no_such_module:Linear", "", "", "No module named"),
        (ARCH, "import fourmc\n", "import fourmc; 1 / 0\n", r"mine\.py, line 6: ZeroDivisionError"),
        (ARCH, "c: float = 1.0", "c: float", "has no default"),
        (ARCH, "c: float = 1.0", "c: float = 1.0; pool: int = 2", "'pool' .* Rename it"),
        (ARCH, '{"c"', '{"d"', "varies 'd'"),
    ],
)
def test_a_mistake_names_its_cause(arch, old, new, cause):
    Path("models/mine.py").write_text(SOURCE.replace(old, new))
    with pytest.raises(UserError, match=cause):
        load_arch(arch)


@pytest.mark.parametrize(("units", "activation"), [(1, "sigmoid"), (2, "softmax")])
def test_a_network_must_end_in_one_logit(units, activation):
    class Net(fourmc.NetworkSettings):
        def build(self):
            import keras

            layers = [keras.Input((41, 4)), keras.layers.Flatten(), keras.layers.Dense(units, activation=activation)]
            return keras.Sequential(layers)

    table = planted_examples(200)
    with pytest.raises(UserError, match=r"End it with Dense\(1\)"):
        fourmc.Classifier(Net).fit(fourmc.sequence.decode(table.windows), table.labels)


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.ExtraTreesClassifier(5),
        ensemble.HistGradientBoostingClassifier(max_iter=5),
        pipeline.make_pipeline(preprocessing.StandardScaler(), LogisticRegression()),
        svm.SVC(),
        svm.LinearSVC(),
        neighbors.KNeighborsClassifier(),
        neighbors.NearestCentroid(),
        discriminant_analysis.LinearDiscriminantAnalysis(),
        gaussian_process.GaussianProcessClassifier(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.filterwarnings("ignore")
def test_a_saved_classifier_scores_as_scikit_learn_does(estimator, tmp_path):
    train, new = planted_examples(200), planted_examples(100, seed=7)
    columns = fit_columns(train, "binary")
    head = fit_estimator(estimator, columns.of(train.windows), train.labels, seed=0)
    TabularScorer(columns, [[head]]).save(tmp_path)
    expected = estimator_logits(estimator, columns.of(new.windows))
    assert TabularScorer.load(tmp_path).logits(new.windows) == pytest.approx(expected, abs=0.01)


class HomeMade(ClassifierMixin, BaseEstimator):
    def fit(self, features, labels):
        return self

    def decision_function(self, features):
        return features[:, 0]


def test_a_classifier_that_would_bring_code_along_is_refused():
    with pytest.raises(UserError, match="HomeMade, which a model may not carry"):
        fit_estimator(HomeMade(), np.eye(4, dtype=np.float32), np.arange(4) < 2, seed=0)
