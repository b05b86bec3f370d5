"""A workspace of the second release opens whole. `write_workspace.py` made it."""

import json
import tarfile
from pathlib import Path

import pytest

import fourmc
from fourmc import workflows
from fourmc.data.seen import seen_by_shipped
from fourmc.tracking.loading import locate
from fourmc.tracking.partitions import seen_by
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag
from tests.toys import planted_dataset, train_quickly


@pytest.fixture(autouse=True)
def _released(folder):
    with tarfile.open(Path(__file__).with_name("workspace-2.tar.xz")) as archive:
        archive.extractall(folder, filter="data")


def has_released_scores(model, species):
    expected = json.loads(Path("scores.json").read_text())[species]
    return fourmc.load(model).predict(list(expected))["score"].tolist() == pytest.approx([*expected.values()], abs=1e-5)


def test_its_champions_and_its_bundle_give_the_same_scores():
    for model in ("simulated", "simulated:5mC", "models:/fourmc-simulated@champion", "./bundle"):
        assert has_released_scores(model, "simulated")
    assert has_released_scores("E.coli", "E.coli")
    assert has_released_scores("tuned", "tuned")
    page = workflows.report().read_text()
    assert all(f"The champion of {name} is" in page for name in ("simulated:5mC", "E.coli", "tuned"))


def test_its_5mc_champion_keeps_its_place_beside_a_new_4mc_one():
    Store.open().library.add(planted_dataset(name="four"))
    train_quickly(dataset="four")
    assert workflows.promote("simulated").mark == "4mC"
    assert fourmc.load("simulated").card.mark == "4mC"
    assert has_released_scores("simulated:5mC", "simulated")
    promotion = workflows.import_model("bundle")
    assert (promotion.model, promotion.changed) == ("models:/fourmc-simulated-5mC/1", False)


def test_its_models_of_the_base_are_judged_by_what_that_base_saw():
    store, (record,) = Store.open(), seen_by_shipped("0.2.0").hashed
    for name in ("tuned", "E.coli"):
        (its_record,) = seen_by(store, locate(name), fourmc.load(name).card).inherited.hashed
        assert (its_record.hashes == record.hashes).all()
    assert workflows.evaluate("tuned", "toy").metrics["test"].auc == fourmc.load("tuned").card.metrics["test"].auc
    train_quickly("nac")
    promotion = workflows.promote("tuned")
    (figure,) = promotion.contest.comparisons[0].figures
    measured = fourmc.load("tuned").card.metrics["validation"]
    assert (promotion.changed, figure.windows, figure.other) == (False, measured.windows, pytest.approx(measured.auc))


def test_its_killed_study_resumes():
    store = Store.open()
    done = [run.info.run_id for run in store.runs({Tag.KIND: "trial"}, order="params.trial")][:2]
    result = workflows.search("toy", study="killed", trials=6, jobs=1)
    assert [trial.number for trial in result.trials] == [1, 2, 3, 4, 5, 6]
    assert [trial.run_id for trial in result.trials[:2]] == done
    assert not list(store.runs({}, "attributes.status = 'RUNNING'"))
