import json
import time
from pathlib import Path

import pytest

import fourmc
from fourmc import workflows
from fourmc.commands.run import plan
from fourmc.data.partition import partition
from fourmc.errors import UserError
from fourmc.evaluation.experiment_file import Experiment
from fourmc.options import FULL, ModelConfig
from fourmc.reporting.tables import claims_table
from fourmc.tracking.tags import Tag
from fourmc.training.members import architecture
from fourmc.workflows.experiments import STEPS
from tests.processes import ROOT
from tests.toys import planted_dataset, train_quickly

EXPERIMENT = """
title: A <b>toy</b>
budgets: {small: Two folds.}
tables:
  - title: Grid
    step: cv
    view: grid
    show: [cv.auc]
    shared: {folds: 3, trials: 2}
    vary: {dataset: [toy], arch: [sgd, knn], settings.encoding: [nac, ncp]}
    published: {arch: {sgd: 0.75}}
    budgets: {small: {folds: 2}}
  - title: Rows
    step: train
    show: [test.auc]
    shared: {dataset: toy, arch: sgd}
    rows:
      - {name: good, published: 0.5, aim: 0.999}
      - {name: the same, settings.alpha: 0.003}
      - {name: poor, settings.encoding: nac}
    published:
      claims: [{claim: Position matters, better: good, worse: poor}]
"""


def test_cells_run_once_for_their_settings_and_data(store):
    def runs():
        return [len(list(store.runs({Tag.KIND: kind}))) for kind in ("cv", "train")]

    Path("toy.yaml").write_text(EXPERIMENT)
    first = workflows.run("toy.yaml", budget="small")
    assert runs() == [4, 2]
    assert workflows.run("toy.yaml", budget="small") == first
    workflows.run("toy.yaml")
    assert runs() == [8, 2]
    store.library.add(planted_dataset(seed=4), replace=True)
    workflows.run("toy.yaml")
    assert runs() == [12, 4]


def test_a_colleagues_experiment_is_neither_replaced_nor_run_twice_at_once(store):
    def run(arch):
        table = {"title": "T", "step": "train", "shared": {"dataset": "toy", "arch": arch}}
        Path("mine.yaml").write_text(json.dumps({"title": "T", "tables": [table]}))
        return workflows.run("mine.yaml")

    theirs = run("sgd")
    (run_id,) = (each.info.run_id for each in store.runs({Tag.KIND: "experiment"}))
    store.client.set_tag(run_id, Tag.USER, "ann")
    with pytest.raises(UserError, match="ann has another experiment called mine"):
        run("knn")
    assert store.read_json(run_id, "results.json")["tables"][0]["rows"] == theirs["tables"][0]["rows"]
    assert run("sgd") == theirs
    store.client.set_tag(run_id, Tag.DRIVER, json.dumps({"name": "node7", "seen": time.time()}))
    with pytest.raises(UserError, match=r"running elsewhere \(node7\)"):
        run("sgd")
    assert {each.info.status for each in store.runs({Tag.EXPERIMENT: "mine"})} == {"FINISHED"}


def test_no_conclusion_is_judged_on_a_row_that_is_short_of_the_paper(store):
    def verdict(experiment):
        Path("toy.yaml").write_text(experiment)
        return claims_table(workflows.run("toy.yaml", budget="small")["tables"][1])["verdict"].item()

    assert verdict(EXPERIMENT) == "holds"
    assert verdict(EXPERIMENT.replace("name: poor,", "name: poor, published: 0.99,")).startswith("not judged: poor")


def test_a_misspelt_setting_stops_the_experiment_before_any_cell(store):
    Path("toy.yaml").write_text(EXPERIMENT.replace("arch: sgd}", "arch: sgd, sead: 1}"))
    before = len(list(store.runs({})))
    with pytest.raises(UserError, match=r"toy\.yaml, Rows: Unknown setting 'sead'\. Did you mean seed"):
        workflows.run("toy.yaml")
    assert len(list(store.runs({}))) == before


@pytest.mark.parametrize("path", sorted((ROOT / "experiments").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_bundled_cell_is_valid_under_every_budget(path):
    experiment = Experiment.read(path)
    for budget in (FULL, *experiment.budgets):
        planned = [cell for _, cells in plan(path, experiment, budget, STEPS) for cell in cells]
        assert planned
        for cell in planned:
            if cell.step in ("train", "cv", "distil"):
                architecture(ModelConfig(cell.fields.get("arch", "convnet"), cell.fields.get("settings", {})))


def tables(*described):
    Path("toy.yaml").write_text(json.dumps({"title": "Toy", "tables": [{"title": "T"} | each for each in described]}))
    return [table["rows"][0]["result"] for table in workflows.run("toy.yaml")["tables"]]


SEARCH = {"step": "search", "shared": {"dataset": "toy", "arch": ["logistic-regression", "svm"], "trials": 2}}


def tuned(arch, step="train", **more):
    return {"step": step, "shared": {"dataset": "toy", "arch": arch, "tuned": True} | more}


def test_a_tuned_cell_takes_the_best_settings_of_its_own_architecture(store):
    between = {"step": "train", "shared": {"dataset": "toy", "arch": "sgd"}}
    search, _, svm = tables(SEARCH, between, tuned("svm"))
    settings = {trial["arch"]: trial["settings"] for trial in search["trials"]}
    assert settings["svm"]["c"] != settings["logistic-regression"]["c"]
    assert fourmc.load(svm["model"]).card.settings == settings["svm"]
    with pytest.raises(UserError, match="no search above it completed a trial of knn"):
        tables(SEARCH, tuned("knn"))


def test_a_tuned_cell_needs_a_search_above_it(store):
    with pytest.raises(UserError, match="no table above it searches toy"):
        tables(tuned("svm"))


def test_cross_validation_scores_no_window_that_tuned_it(store, monkeypatch):
    _, after_search = tables(SEARCH, tuned("svm", "cv", folds=2))
    assert after_search["metrics"]["cv"]["windows"] == len(partition(planted_dataset()).test)

    tuned_on = []
    monkeypatch.setattr("fourmc.search.tuning.tune", lambda *given: tuned_on.append(len(given[-1])) or given[-2])
    workflows.cv("toy", arch="sgd", folds=3, trials=2, jobs=1)
    assert tuned_on == [400] * 3


def test_a_distil_cell_trains_its_teacher(store):
    fields = {"dataset": "toy", "arch": "sgd", "student": {"windows": 100, "epochs": 1}, "bundles": "out"}
    (result,) = tables({"step": "distil", "shared": fields})
    assert {"test", "teacher_test"} <= result["metrics"].keys()
    assert fourmc.load("out/simulated").card.arch == "lookup"


def test_the_report_has_what_the_store_has_and_keeps_text_as_text(store):
    assert "no results yet" in workflows.report().read_text()
    Path("toy.yaml").write_text(EXPERIMENT)
    workflows.run("toy.yaml", budget="small")
    train_quickly()
    workflows.promote("simulated")
    workflows.audit("toy")
    page = workflows.report().read_text()
    for expected in (
        "models:/fourmc-simulated/1",
        "Leaderboards",
        "lookup rule",
        "Budget: small",
        "holds",
        "0.999, missed",
    ):
        assert expected in page
    assert "<b>" not in page
    chapter = (workflows.report("out", markdown=True) / "toy.md").read_text()
    assert chapter.startswith(r"# A \<b>toy\</b>")
    assert Path("out", chapter.split("![grid](")[1].split(")")[0]).is_file()


def test_selection_shows_the_nested_estimate_beside_the_papers(store):
    store.library.add(planted_dataset(200), replace=True)
    result = workflows.select("toy", folds=2, settings={"encoding": "ncp", "rounds": 2, "inner_folds": 2})
    assert result.metrics["nested_stack"].auc > 0.85
    assert "ncp.+2.purine" in result.chosen or "ncp.+2.amino" in result.chosen
    assert {"selection.png", "stacking.png", "tsne.png"} <= {
        file.path for file in store.client.list_artifacts(result.run_id)
    }
