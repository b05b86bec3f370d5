import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest

import fourmc
from fourmc import workflows
from fourmc.errors import UserError
from fourmc.tracking.registry import resolve_uri
from fourmc.tracking.tags import Tag
from fourmc.tracking.workspace import Workspace
from tests.toys import random_windows, train_quickly


def champion_scores():
    return fourmc.load("simulated").score(random_windows(5))


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_workspace_works_where_it_now_is(store, folder, monkeypatch, relocate):
    def old_files():
        return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}

    train_quickly()
    workflows.promote("simulated")
    scores = champion_scores()
    monkeypatch.chdir(relocate(folder, folder.with_name("elsewhere")))
    before = old_files()
    np.testing.assert_array_equal(champion_scores(), scores)
    train_quickly("ncp")
    workflows.promote("simulated")
    assert old_files() == before


def test_a_champion_without_its_files_says_so(store):
    train_quickly()
    workflows.promote("simulated")
    shutil.rmtree("mlruns")
    with pytest.raises(UserError, match=r"files of the model m-\w+ are missing from .*mlruns"):
        champion_scores()


def test_a_newer_workspace_asks_for_an_upgrade(store):
    with sqlite3.connect("mlflow.db") as connection:
        connection.execute("UPDATE fourmc_workspace SET format = 99")
    with pytest.raises(UserError, match="newer fourmc"):
        workflows.models()


def test_an_exported_champion_is_registered_elsewhere_and_competes_there(store, folder, monkeypatch, cli):
    other = shutil.copytree(folder, folder.with_name("other"))
    train_quickly(test=False)
    workflows.promote("simulated")
    scores = champion_scores()
    cli("export", "--model", "simulated", "-o", "bundle")
    assert "test" in fourmc.load("bundle").card.metrics
    monkeypatch.chdir(other)
    train_quickly("nac")
    workflows.promote("simulated")
    assert "is now models:/fourmc-simulated/2" in cli("import", folder / "bundle").out
    np.testing.assert_array_equal(champion_scores(), scores)


def test_clean_shows_first_and_spares_the_best_and_the_registered(store, cli):
    def on_disk():
        return {path.parents[1].name for path in Path("mlruns").rglob("MLmodel")}

    workflows.search("toy", arch="sgd", sampler="grid", prune=False, vary={"encoding": ["binary", "nac", "dnc", "anf"]})
    models = {run.data.params["encoding"]: run.data.tags[Tag.MODEL] for run in store.runs({Tag.KIND: "trial"})}
    workflows.promote("simulated", model=f"models:/{models['nac']}")
    shown = cli("clean").out
    assert ([name for name in sorted(models) if models[name] in shown], on_disk()) == (
        ["anf", "dnc"],
        set(models.values()),
    )
    cli("clean", "--yes")
    assert on_disk() == {models["binary"], models["nac"]}
    assert "nothing to remove" in cli("clean").err
    assert resolve_uri(store, workflows.promote("simulated").model).id == models["binary"]


def test_clean_leaves_a_teacher_and_the_scores_that_compare_needs(store):
    found = workflows.search(
        "toy", arch="sgd", sampler="grid", prune=False, vary={"encoding": ["binary", "nac", "dnc"]}, jobs=1
    )
    runs = {trial.settings["encoding"]: trial.run_id for trial in found.trials}
    student = workflows.distil(f"runs:/{runs['dnc']}", {"windows": 0, "epochs": 1})
    pair = [runs["binary"], runs["nac"]]
    before = [workflows.compare(pair, part=part).pairs for part in ("cv", "validation")]
    assert [each.model.run_id for each in workflows.clean(yes=True)] == [runs["nac"]]
    assert [workflows.compare(pair, part=part, rerun=True).pairs for part in ("cv", "validation")] == before
    assert fourmc.load(fourmc.load(student.model).card.teacher).card.settings["encoding"] == "dnc"


@pytest.mark.parametrize("name", ["My%20Lab", "lab #2?"])
def test_a_workspace_keeps_its_files_inside_whatever_it_is_called(store, folder, monkeypatch, name):
    monkeypatch.chdir(shutil.move(folder, folder.with_name(name)))
    train_quickly()
    workflows.promote("simulated")
    assert [path.name for path in folder.parent.iterdir()] == [name]
    scores = champion_scores()
    monkeypatch.chdir(shutil.move(folder.with_name(name), folder))
    np.testing.assert_array_equal(champion_scores(), scores)


def test_a_bundle_has_labelled_windows_only_when_asked_and_says_when_the_model_has_some(store, cli):
    model = train_quickly().model
    assert "shares" not in cli("export", "--model", model, "-o", "plain").err
    cli("export", "--model", model, "-o", "whole", "--with-data")
    files = [{path.name for path in Path(name).glob("*.npz")} for name in ("plain", "whole")]
    assert files == [{"seen.npz"}, {"partition.npz"}]
    with np.load("plain/seen.npz") as arrays:
        assert {name.rpartition(".")[2] for name in arrays if arrays[name].size} == {"gaps"}
    own = workflows.evaluate(model, "toy").metrics
    assert [workflows.evaluate(name, "toy").metrics for name in ("./plain", "./whole")] == [own, own]
    neighbours = workflows.train("toy", arch="knn", settings={"encoding": "binary"}).model
    assert "the bundle shares those" in cli("export", "--model", neighbours, "-o", "knn").err


def test_a_command_in_a_subfolder_uses_the_workspace(store, folder, monkeypatch):
    train_quickly()
    workflows.promote("simulated")
    scores = champion_scores()
    (folder / "results/today").mkdir(parents=True)
    monkeypatch.chdir("results/today")
    np.testing.assert_array_equal(champion_scores(), scores)
    trained = train_quickly("ncp")
    assert store.client.get_run(trained.run_id).info.status == "FINISHED"
    assert workflows.promote("simulated", model=trained.model).version == 2
    assert not list(Path().iterdir())


def test_another_projects_store_further_up_is_not_a_workspace(folder, monkeypatch):
    with sqlite3.connect("mlflow.db") as connection:
        connection.execute("CREATE TABLE experiments (name TEXT)")
    (folder / "below").mkdir()
    monkeypatch.chdir("below")
    assert Workspace.find().root == folder / "below"


def test_the_registry_can_be_kept_apart(store, folder, monkeypatch):
    apart = shutil.copy("mlflow.db", "registry.db")
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", f"sqlite:///{apart}")
    train_quickly()
    workflows.promote("simulated")
    assert fourmc.load("simulated").card.arch == "logistic-regression"
    assert not store.client.search_registered_models()


@pytest.mark.parametrize(
    ("uri", "is_local"),
    [("sqlite:///a.db", True), ("postgresql://db/a", True), ("databricks", False), ("http://a", False)],
)
def test_only_a_database_is_given_a_folder_for_artifacts(monkeypatch, folder, uri, is_local):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    assert Workspace.find().artifact_location("x") == (str(folder / "mlruns/fourmc-x") if is_local else None)
    monkeypatch.setenv("FOURMC_ARTIFACT_URI", "/shared/")
    assert Workspace.find().artifact_location("x") == "/shared/fourmc-x"
