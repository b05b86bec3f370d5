"""Training, searching and promoting against a real store."""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import fourmc
from fourmc import workflows
from fourmc.data.dataset import Examples
from fourmc.errors import UserError
from fourmc.models.card import METRICS
from fourmc.tracking import registry, tags
from tests.processes import run as run_program
from tests.toys import planted_dataset, random_sequence, train_quickly, write_fasta

TINY = {"filters": 8, "epochs": 5, "batch_size": 64}


def trials(store):
    return sorted(store.runs({tags.KIND: "trial"}), key=lambda run: int(run.data.params["trial"]))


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


def test_a_search_logs_complete_pruned_and_failed_trials_under_one_parent(store):
    rates = [0.008, 1e-7, 1e30]
    result = workflows.search(
        "toy", arch="convnet", settings=TINY, vary={"learning_rate": rates}, trials=9, sampler="random"
    )
    children = trials(store)
    assert len(children) == 9
    assert {run.data.tags["mlflow.parentRunId"] for run in children} == {result.run_id}
    states = {
        float(run.data.params["learning_rate"]): (run.data.tags[tags.STATE], run.info.status) for run in children[::-1]
    }
    assert [states[rate] for rate in rates] == [("complete", "FINISHED"), ("pruned", "FINISHED"), ("failed", "FAILED")]
    assert all((tags.MODEL in run.data.tags) == (run.data.tags[tags.STATE] == "complete") for run in children)
    assert not any(name.startswith("test") for run in children for name in run.data.metrics)
    assert len(store.client.get_metric_history(children[0].info.run_id, "epoch_validation_score")) == 5
    assert {"trials.csv", "history.png", "importance.png"} <= {
        file.path for file in store.client.list_artifacts(result.run_id)
    }


def test_a_study_resumes_to_its_total_and_refuses_changes(store):
    def search(**changes):
        return workflows.search(**{"dataset": "toy", "arch": "sgd", "study": "mine", "trials": 2} | changes)

    assert search().run_id == search(trials=4).run_id
    assert [run.data.params["trial"] for run in trials(store)] == ["1", "2", "3", "4"]
    with pytest.raises(UserError, match=r"sgd\.encoding was .*binary.* now \"ncp\""):
        search(settings={"encoding": "ncp"})
    store.library.add(planted_dataset(seed=9), replace=True)
    with pytest.raises(UserError, match="the dataset was toy"):
        search()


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
        tried = [(trial["settings"], trial["state"], trial["score"]) for trial in search.details["trials"]]
        chosen = champion.card.model_dump(include={"arch", "settings", "calibration", "stringencies"})
        outcomes.append(
            (tried, chosen, champion.score(dataset.examples.windows).tolist(), promotion.figures["test"].auc)
        )
    assert outcomes[0][:3] == outcomes[1][:3]
    assert outcomes[0][3] == pytest.approx(1 - outcomes[1][3])


def test_a_worse_model_never_wins_and_a_version_can_be_restored(store, cli):
    train_quickly("nac")
    assert workflows.promote("simulated").version.number == 1
    good = train_quickly()
    promotion = workflows.promote("simulated")
    assert (promotion.version.number, promotion.version.candidate.run_id) == (2, good.run_id)
    stored = json.loads(registry.champion(store, "simulated").labels[tags.CONTEST])
    assert stored["standings"][1]["behind_winner"][0] > 0
    train_quickly("dnc")
    assert "remains models:/fourmc-simulated/2" in cli("promote", "--species", "simulated").out
    cli("promote", "--species", "simulated", "--version", 1)
    assert fourmc.load("simulated").card.settings["encoding"] == "nac"
    listed = [(row["model"], row["role"]) for row in json.loads(cli("models", "--json").out)]
    assert listed[:2] == [("models:/fourmc-simulated/1", "champion"), ("models:/fourmc-simulated/2", "")]


def test_a_model_of_a_random_split_is_no_candidate(store):
    train_quickly(split="random")
    with pytest.raises(UserError, match="no model of simulated to promote"):
        workflows.promote("simulated")


def test_models_of_overlapping_datasets_meet_on_windows_that_neither_has_seen(store):
    whole = planted_dataset(2000)
    for name, rows in (("first", slice(1200)), ("second", slice(800, None))):
        store.library.add(replace(whole, name=name, examples=whole.examples[rows]))
        model = train_quickly(dataset=name).model
    assert 120 < workflows.promote("simulated").contest.windows < 200
    workflows.export(model, "bundle")
    logged, exported = (workflows.evaluate(each, "first").figures["test"] for each in (model, "bundle"))
    assert "that overlap the model's training" in logged.split
    assert exported == logged
    assert workflows.evaluate("E.coli", "first").figures["test"].split.endswith("training unknown")


def test_a_named_dataset_judges_the_contest_alone(store):
    store.library.add(planted_dataset(3000), replace=True)
    champion = train_quickly()
    workflows.promote("simulated")
    other = planted_dataset(400, seed=5, name="other")
    store.library.add(replace(other, examples=Examples(other.examples.windows, ~other.examples.labels)))
    challenger = train_quickly(dataset="other")
    assert workflows.promote("simulated").version.candidate.run_id == champion.run_id
    assert workflows.promote("simulated", dataset="other").version.candidate.run_id == challenger.run_id


def test_a_champion_hides_the_shipped_model(store, cli):
    Path("windows.txt").write_text("A" * 20 + "C" + "A" * 20)
    assert "the shipped model for E.coli" in cli("predict", "windows.txt", "--model", "Escherichia coli").err
    store.library.add(planted_dataset(name="mine", species="E.coli"))
    train_quickly(dataset="mine")
    workflows.promote("e_coli")
    assert "the champion models:/fourmc-E.coli/1" in cli("predict", "windows.txt", "--model", "E. coli").err
    assert "the shipped model for E.coli" in cli("predict", "windows.txt", "--model", "shipped:E. coli").err


def test_a_champion_scores_without_importing_mlflow(store):
    train_quickly()
    workflows.promote("simulated")
    program = "import sys, fourmc; print(fourmc.load('simulated').card.arch, 'mlflow' in sys.modules)"
    assert run_program(sys.executable, "-c", program).stdout.split() == [
        fourmc.load("models:/fourmc-simulated/1").card.arch,
        "False",
    ]


def test_a_benchmarks_model_keeps_to_its_false_positive_rate_on_the_real_genome(store, mirror):
    model = workflows.train("zeng2020-1/C.elegans", arch="logistic-regression", settings={"encoding": "binary"}).model
    summary = workflows.scan(mirror / "genomes/celegans_part.fa", model, "sites.bed")
    assert 0.005 < summary["called"] / summary["scored"] < 0.015


def test_one_command_goes_from_a_methylome_to_a_champion_a_scan_and_a_report(store, cli):
    calls, genome = cli("data", "simulate", "files").out.split()
    ran = cli(
        "methylome", "mine", "--species", "simulated", "--calls", calls, "--genome", genome, "--max-windows", 25_000
    )
    assert "motifs alone" in ran.out
    (evaluation,) = store.runs({tags.KIND: "evaluate"})
    assert evaluation.data.metrics["test_ap"] > 0.9
    assert evaluation.data.tags["test_split"] == "genomic blocks"
    (teacher,), (student,) = (store.runs({tags.KIND: kind}) for kind in ("train", "distil"))
    assert student.data.params["teacher"] == f"models:/{teacher.data.tags[tags.MODEL]}"
    assert fourmc.load("simulated").card.default_stringency == "best-f1"
    truth = {line.split("\t")[3] for line in Path(calls).read_text().splitlines()[1:]}
    found = {line.split("\t")[2] for line in Path("mine-results/sites.bed").read_text().splitlines()}
    assert len(truth & found) > 0.85 * len(truth | found)
    assert "reliability" in Path("mine-results/report.html").read_text()


def test_a_second_strain_is_scanned_by_its_own_model_under_its_own_mark(store, cli):
    train_quickly()
    champion = workflows.promote("simulated").version
    genome = random_sequence(8000)
    starts = {found.start() + 1 for found in re.finditer("CCGG", genome) if 20 < found.start() < 7970}
    sites = starts | {start + 1 for start in starts}
    Path("calls.bed").write_text("".join(f"chr\t{at}\t{at + 1}\n" for at in sites))
    files = "--calls", "calls.bed", "--genome", write_fasta("genome.fa", {"chr": genome})
    ran = cli(
        "methylome", "b", "--species", "simulated", *files, "--code", "m5C", "--ensemble", 1, "--set", "filters=16"
    )
    assert "--model models:/fourmc-simulated/2" in ran.out
    assert registry.champion(store, "simulated") == champion
    rows = [line.split("\t") for line in Path("b-results/sites.bed").read_text().splitlines()]
    found = {int(row[1]) for row in rows}
    assert len(found & sites) > 0.8 * len(found | sites)
    assert {row[3] for row in rows} == {"5mC"}
