"""Through MLflow's own commands."""

import shutil
from pathlib import Path

import pytest
import yaml

import fourmc
from fourmc import workflows
from fourmc.tracking.tags import Tag
from tests.payloads import WINDOWS, check_rest_contract
from tests.processes import MLFLOW, ROOT, run, serving_model


@pytest.mark.parametrize(
    ("arch", "settings"),
    [("convnet", {"filters": 8, "epochs": 3}), ("stack", {"rounds": 2, "inner_folds": 2})],
    ids=["convnet", "stack"],
)
def test_the_served_champion_scores_as_the_cli_and_python_do(store, cli, arch, settings):
    workflows.train("toy", arch=arch, settings=settings)
    workflows.promote("simulated")
    predictor = fourmc.load("simulated")
    with serving_model("models:/fourmc-simulated@champion") as client:
        check_rest_contract(client, "/invocations", predictor)
        served = [
            record["score"] for record in client.post("/invocations", json={"inputs": WINDOWS}).json()["predictions"]
        ]
    Path("windows.txt").write_text("\n".join(WINDOWS))
    rows = cli("predict", "windows.txt", "--model", "models:/fourmc-simulated@champion").out.splitlines()[1:]
    assert [float(row.split("\t")[2]) for row in rows] == pytest.approx(served, abs=1e-6)

    (description,) = Path("mlruns").rglob("MLmodel")
    assert {"signature", "saved_input_example_info"} <= yaml.safe_load(description.read_text()).keys()
    assert not [path for path in description.parent.rglob("*") if path.suffix in (".pkl", ".pickle", ".joblib")]
    assert not {"fourmc", "tensorflow"} & {
        line.split("=")[0] for line in description.with_name("requirements.txt").read_text().split()
    }


def test_a_project_run_from_a_git_url_logs_beside_the_callers_store(store, tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    for name in ("MLproject", "conda.yaml"):
        shutil.copy(ROOT / name, project)
    for command in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m project"):
        run("git", *command.split(), cwd=project)
    parameters = [
        f"-P{each}"
        for each in (
            *("dataset=toy", "arch=sgd,knn", "trials=2", "set=alpha=1e-3 encoding=ncp"),
            *("negatives_per_positive=9", "prune=false", "bootstrap=false", "rerun=true"),
        )
    ]
    run(*MLFLOW, "run", f"file://{project}", "-e", "search", "--env-manager", "local", *parameters)
    (search,) = store.runs({Tag.KIND: "search"})
    assert (
        store.client.get_run(search.data.tags["mlflow.parentRunId"]).data.tags["mlflow.project.entryPoint"] == "search"
    )
    assert {each.info.experiment_id for each in store.runs({Tag.KIND: "trial"})} == {search.info.experiment_id}
    assert len(list(Path("mlruns").rglob("MLmodel"))) == 2
    logged = [each.data.params for each in store.runs({Tag.KIND: "trial"}, order="params.trial")]
    shown = [[each.get(name) for name in ("arch", "alpha", "encoding", "negatives_per_positive")] for each in logged]
    assert shown == [["sgd", "0.001", "ncp", "9"], ["knn", None, "ncp", "9"]]
