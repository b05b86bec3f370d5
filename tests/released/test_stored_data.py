"""A workspace of the first release opens whole. `write_workspace.py` made it."""

import json
import tarfile
from pathlib import Path

import pytest

import fourmc
from fourmc import workflows
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag
from tests.toys import train_quickly


@pytest.fixture(autouse=True)
def _released(folder):
    with tarfile.open(Path(__file__).with_name("workspace-1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")


@pytest.mark.parametrize("model", ["simulated", "models:/fourmc-simulated/1", "./bundle"])
def test_its_champion_and_its_bundle_give_the_same_scores(model):
    expected = json.loads(Path("scores.json").read_text())
    assert fourmc.load(model).predict(list(expected))["score"].tolist() == pytest.approx([*expected.values()], abs=1e-6)


def test_its_dataset_models_and_results_are_all_there(cli):
    card = fourmc.load("simulated").card
    assert workflows.evaluate("simulated", "toy").metrics["test"].auc == pytest.approx(card.metrics["test"].auc)
    assert workflows.models()[0]["test_auc"] == card.metrics["test"].auc
    page = workflows.report().read_text()
    for expected in ("models:/fourmc-simulated/1", "explain convnet on toy", "2-fold CV"):
        assert expected in page
    assert "convnet on toy" in page.partition('id="evaluations"')[2].partition("</table>")[0]
    assert "attributions.png" in workflows.explain("simulated", "toy", view=["attributions"]).plots


def test_its_champion_defends_its_place_and_its_bundle_imports():
    train_quickly("nac")
    promotion = workflows.promote("simulated")
    assert (promotion.version, promotion.changed) == (1, False)
    met = [(each.holder.split()[0], each.challenger.split()[0]) for each in promotion.contest.comparisons]
    assert ("convnet", "logistic-regression") in met
    assert {holder for holder, _ in met} == {"convnet"}
    assert not workflows.import_model("bundle").changed


def test_the_same_command_extends_its_study():
    result = workflows.search("toy", arch="sgd", settings={"encoding": "nac"}, trials=4)
    assert (result.study, result.folds.folds) == ("simulated-498237ec", 0)
    assert [trial.number for trial in result.trials] == [1, 2, 3, 4]


def test_its_killed_study_resumes_with_its_own_space():
    tiny = {"epochs": 1, "filters": 2, "dense_units": 2, "lstm_size": 2}
    result = workflows.search("toy", study="killed", trials=2, settings=tiny)
    assert [(trial.arch, trial.state) for trial in result.trials] == [
        ("convnet", "complete"),
        ("cnn-rnn-attention", "complete"),
    ]
    store = Store.open()
    assert len(list(store.runs({Tag.STUDY: "killed", Tag.KIND: "search"}))) == 1
    assert not list(store.runs({}, "attributes.status = 'RUNNING'"))
