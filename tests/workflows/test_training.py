"""Training against a real store."""

import json
import shutil
import sys
from dataclasses import replace
from getpass import getuser

import numpy as np
import pytest

import fourmc
from fourmc import workflows
from fourmc.data.dataset import Examples
from fourmc.fingerprint import code_version
from fourmc.models.card import METRICS
from fourmc.tracking.tags import Tag
from tests.processes import ROOT
from tests.processes import run as run_program
from tests.toys import planted_dataset, planted_examples, train_quickly


def test_train_reports_and_logs_every_figure(store, cli):
    result = json.loads(cli("train", "--dataset", "toy", "--arch", "svm", "--set", "c=2", "--folds", "3", "--json").out)
    assert set(METRICS) <= result["test"].keys() & result["cv"].keys()
    run = store.client.get_run(result["run_id"])
    folds = [point.value for point in store.client.get_metric_history(run.info.run_id, "fold_auc")]
    assert (len(folds), np.mean(folds), np.std(folds, ddof=1)) == pytest.approx(
        (3, result["cv"]["auc"], run.data.metrics["cv_auc_sd"])
    )
    expected = {"c": "2.0", "split": "overlap-aware", "seed": "0", "dataset_digest": planted_dataset().digest}
    assert expected.items() <= run.data.params.items()
    assert (
        json.loads(cli("evaluate", "--model", result["model"], "--dataset", "toy", "--json").out)["test"]
        == result["test"]
    )


def test_changing_the_test_labels_changes_no_choice(store):
    dataset, in_test = planted_dataset(800), np.arange(800) >= 600
    outcomes = []
    for name, labels in (("true", dataset.examples.labels), ("flipped", dataset.examples.labels ^ in_test)):
        store.library.add(
            replace(
                dataset,
                name=name,
                species=name,
                examples=Examples(dataset.examples.windows, labels),
                published_test=in_test,
            )
        )
        search = workflows.search(
            name, arch=["cnn", "svm"], settings={"filters": 4, "epochs": 4, "patience": 1}, trials=3, folds=2
        )
        promotion, champion = workflows.promote(name), fourmc.load(name)
        tried = [(trial["settings"], trial["state"], trial["score"]) for trial in search.summary()["trials"]]
        chosen = champion.card.model_dump(include={"arch", "settings", "calibration", "stringencies"})
        outcomes.append(
            (tried, chosen, champion.score(dataset.examples.windows).tolist(), promotion.metrics["test"].auc)
        )
    assert outcomes[0][:3] == outcomes[1][:3]
    assert outcomes[0][3] == pytest.approx(1 - outcomes[1][3])


def test_a_benchmarks_model_keeps_to_its_false_positive_rate_on_the_real_genome(store, mirror):
    model = workflows.train("zeng2020-1/C.elegans", arch="logistic-regression", settings={"encoding": "binary"}).model
    summary = workflows.scan(mirror / "genomes/celegans_part.fa", model, "sites.bed")
    assert 0.005 < summary["called"] / summary["scored"] < 0.015


def test_a_finished_fit_is_reused_aloud_unless_anything_that_it_depends_on_differs(store, cli, monkeypatch):
    def run_id(*options):
        ran = cli("train", "--dataset", "toy", "--arch", "sgd", "--json", *options)
        return json.loads(ran.out)["run_id"], "Reusing run" in ran.err

    first, _ = run_id()
    assert run_id("--set", "alpha=0.003") == (first, True)
    seen = {first}

    def is_new(*options):
        found, reused = run_id(*options)
        fresh = found not in seen and not reused
        seen.add(found)
        return fresh

    assert is_new("--rerun")
    assert is_new("--seed", 1)
    for changes in ({"species": "other"}, {"mark": "5mC"}):
        store.library.add(replace(planted_dataset(), **changes), replace=True)
        assert is_new()
    monkeypatch.setattr("fourmc.data.partition._SEED", 1)
    assert is_new()
    monkeypatch.setattr("fourmc.fingerprint.code_version", lambda: "edited")
    assert is_new()


def test_an_edit_to_the_fitting_code_changes_its_version(folder):
    package = shutil.copytree(ROOT / "fourmc", folder / "fourmc", ignore=shutil.ignore_patterns("__pycache__"))

    def version_after_editing(name):
        with (package / name).open("a") as file:
            file.write("EDITED = True\n")
        program = "from fourmc.fingerprint import code_version; print(code_version())"
        return run_program(sys.executable, "-c", program).stdout.strip()

    assert version_after_editing("cli/display.py") == code_version() != version_after_editing("training/negatives.py")


def test_a_run_reads_well_in_mlflow(store):
    result = workflows.train("toy", settings={"filters": 2, "dense_units": 2, "batch_size": 512})
    run = store.client.get_run(result.run_id)
    assert (run.data.params["epochs"], run.data.tags["device"], run.data.tags["mlflow.user"]) == (
        "30",
        "CPU",
        getuser(),
    )
    assert [(each.dataset.name, each.dataset.digest) for each in run.inputs.dataset_inputs] == [
        ("toy", planted_dataset().digest)
    ]
    model = store.client.get_logged_model(run.data.tags[Tag.MODEL])
    assert model.name == f"convnet-on-toy-{result.run_id[:6]}"
    assert {each.key: each.value for each in model.metrics}.items() >= {
        "score": result.score,
        "test_auc": result.figures["test"].auc,
    }.items()


def test_on_a_whole_dataset_the_motif_baseline_is_not_fitted_on_the_windows_that_it_scores(store, bundle):
    few = planted_examples(400, share=1)  # Its 200 sites make a motif, and two thirds of them do not.
    store.library.add(replace(planted_dataset(name="few"), examples=few))
    assert workflows.evaluate(bundle, "few", whole=True).assessment.motif_baseline.auc == 0.5


def test_an_evaluation_says_which_model_it_is_of(store):
    train_quickly()
    workflows.promote("simulated")
    names = [
        store.client.get_run(workflows.evaluate(each, "toy").run_id).info.run_name for each in ("simulated", "E.coli")
    ]
    assert names == [
        "evaluate models:/fourmc-simulated/1 (logistic-regression) on toy",
        "evaluate shipped:E.coli (lookup) on toy",
    ]
