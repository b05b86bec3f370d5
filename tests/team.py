"""Three colleagues with folders of their own, and one tracking server."""

import json
import shutil
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

import fourmc
from fourmc import workflows
from fourmc.data.imports import write_dataset
from fourmc.errors import UserError
from fourmc.sequence import decode
from fourmc.tracking.library import Library
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag
from tests.processes import FOURMC, MLFLOW, ROOT, environment, run, running, serving
from tests.toys import planted_dataset, planted_examples, train_quickly

SEARCH = {"arch": "sgd", "settings": {"encoding": "binary"}, "folds": 2, "jobs": 1}


@contextmanager
def server(database, folder, monkeypatch):
    (folder / "server").mkdir()
    options = ("--backend-store-uri", database, "--workers", 1, "--host", "127.0.0.1")
    env = environment(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    with serving(*MLFLOW, "server", *options, cwd=folder / "server", env=env) as client:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", str(client.base_url))
        yield


def write_table(path, count=600, seed=0):
    examples = planted_examples(count, seed)
    rows = [f"{window},{label}\n" for window, label in zip(decode(examples.windows), examples.labels, strict=True)]
    Path(path).write_text("sequence,label\n" + "".join(rows))
    return path


def check_sharing(root, monkeypatch):
    def at(name):
        (root / name).mkdir(exist_ok=True)
        monkeypatch.chdir(root / name)

    _check_datasets(at)
    _check_searches(at, root)
    _check_promotion(at)
    _check_next_batch(at)
    _check_project_runs(at, root)
    assert not [path for name in ("ann", "bo", "cy") for path in (root / name).rglob("*.db")]


def _check_datasets(at):
    at("ann")
    digest = workflows.import_dataset("sites", "simulated", table=write_table("sites.csv")).dataset.digest
    at("bo")
    assert ("sites", 300) in [(each.name, each.positives) for each in Library().entries()]
    with pytest.raises(UserError, match="exists with other windows"):
        workflows.import_dataset("sites", "simulated", table=write_table("other.csv", seed=5))
    assert workflows.import_dataset("sites", "simulated", table=write_table("same.csv")).version == 1
    workflows.import_dataset("other", "elsewhere", table="other.csv")
    at("cy")
    Path("datasets").mkdir()
    write_dataset(planted_dataset(seed=9, name="sites"), Path("datasets/sites.npz"))
    assert Library().load("sites").digest == digest
    client = Store.open().client
    (used,) = client.get_run(train_quickly("nac", "sites").run_id).inputs.dataset_inputs
    columns = [each["name"] for each in json.loads(used.dataset.schema)["mlflow_colspec"]]
    assert (used.dataset.name, used.dataset.digest, columns) == ("sites", digest, ["sequence", "label"])


def _check_searches(at, root):
    """Two people search different species at once, and then the third extends and repeats one's work."""
    command = (*FOURMC, "search", "--arch=sgd", "--set=encoding=binary", "--folds=2", "--trials=3", "--jobs=1")
    with ExitStack() as stack:
        searches = [
            stack.enter_context(running(*command, "--dataset", dataset, "--study", study, cwd=root / name))
            for name, dataset, study in (("ann", "sites", "first"), ("bo", "other", "second"))
        ]
        assert [each.wait(300) for each in searches] == [0, 0], [each.log() for each in searches]
    store = Store.open()
    before = {run.info.run_id: run.info.status for run in store.runs({})}
    at("bo")
    with pytest.raises(UserError, match="first"):
        workflows.search("other", study="first", trials=3, **SEARCH)
    assert {run.info.run_id: run.info.status for run in store.runs({})} == before
    at("cy")
    extended = workflows.search("sites", study="first", trials=4, **SEARCH)
    assert [trial.run_id in before for trial in extended.trials] == [True, True, True, False]
    assert len(list(store.runs({Tag.KIND: "trial"}))) == 7
    for search in store.runs({Tag.KIND: "search"}):
        card = fourmc.load(f"runs:/{search.info.run_id}").card
        assert (search.info.status, card.dataset) == ("FINISHED", search.data.params["dataset"])
    at("bo")
    again = workflows.train(from_run=extended.run_id, test=False, jobs=1)
    assert (again.run_id != extended.best.run_id, again.score) == (True, extended.best.score)


def _check_promotion(at):
    at("cy")
    promotion = workflows.promote("simulated")
    assert promotion.arch == "sgd"
    listed = workflows.models()
    at("ann")
    assert workflows.models() == listed
    assert not workflows.promote("simulated").changed


def _check_next_batch(at):
    at("bo")
    before = fourmc.load_dataset("sites")
    assert (
        workflows.import_dataset("sites", "simulated", table=write_table("more.csv", 400, 20), append=True).version == 2
    )
    at("ann")
    after = fourmc.load_dataset("sites")
    assert (len(after), len(after.merge(before))) == (1000, 600)
    trained = train_quickly(dataset="sites")
    assert Store.open().client.get_run(trained.run_id).data.params["dataset_version"] == "2"
    comparisons = workflows.promote("simulated").contest.comparisons
    counts = [(table["part"] == "validation").sum() for table in (before, after)]
    assert counts in [[figure.windows for figure in each.figures] for each in comparisons]


def _check_project_runs(at, root):
    project = root / "project"
    project.mkdir()
    for name in ("MLproject", "conda.yaml"):
        shutil.copy(ROOT / name, project)
    at("cy")
    Path("mine.yaml").write_text("{title: T, tables: [{title: T, step: train, shared: {dataset: other, arch: sgd}}]}")
    start = (*MLFLOW, "run", project, "--env-manager", "local", "-e")
    run(*start, "experiment", "-Pfile=mine.yaml")
    run(*start, "predict", f"-Pfile={write_table('new.csv', 4)}", "-Pmodel=simulated", "-Poutput=scores.tsv")
    store = Store.open()
    (predicted,) = store.runs({"mlflow.project.entryPoint": "predict"})
    with store.downloaded(predicted.info.run_id, "scores.tsv") as artifact:
        assert artifact.read_text() == Path("scores.tsv").read_text() != ""
    assert sorted(path.name for path in project.iterdir()) == ["MLproject", "conda.yaml"]
