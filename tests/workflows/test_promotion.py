"""No default step leaves a worse or a wrong model in use."""

import json
import re
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import fourmc
from fourmc import workflows
from fourmc.data.dataset import Examples
from fourmc.data.species import Target
from fourmc.errors import UserError
from fourmc.tracking import registry
from fourmc.tracking.library import Library
from fourmc.tracking.tags import Tag
from tests.processes import MLFLOW, environment
from tests.processes import run as run_program
from tests.toys import planted_dataset, train_quickly


def champion_run(store, species="simulated"):
    return registry.champion(store, Target.parse(species)).model.run_id


def test_a_worse_model_never_wins_and_a_version_can_be_restored(store, cli):
    train_quickly("nac")
    assert workflows.promote("simulated").version == 1
    good = train_quickly()
    promotion = workflows.promote("simulated")
    assert (promotion.version, champion_run(store)) == (2, good.run_id)
    stored = json.loads(registry.champions(store)["simulated"].tags[Tag.CONTEST])
    assert stored["comparisons"][0]["figures"][0]["interval"][0] > 0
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


def test_models_of_overlapping_datasets_meet_on_windows_that_neither_has_seen(store, bundle):
    whole = planted_dataset(2000)
    for name, rows in (("first", slice(1200)), ("second", slice(800, None))):
        store.library.add(replace(whole, name=name, examples=whole.examples[rows]))
        model = train_quickly(dataset=name).model
    (comparison,) = workflows.promote("simulated").contest.comparisons
    assert {figure.dataset for figure in comparison.figures} == {"first", "second"}
    assert all(60 < figure.windows < 100 for figure in comparison.figures)  # Each has 120, and a third are shared.
    workflows.export(model, "bundle")
    logged, exported = (workflows.evaluate(each, "first").metrics["test"] for each in (model, "bundle"))
    assert "that overlap the model's training" in logged.split
    assert exported == logged
    assert workflows.evaluate(bundle, "first").metrics["test"].split.endswith("training unknown")
    assert "unknown" not in workflows.evaluate("shipped:E.coli", "first").metrics["test"].split


def test_a_named_dataset_judges_the_contest_alone(store):
    store.library.add(planted_dataset(3000), replace=True)
    champion = train_quickly()
    workflows.promote("simulated")
    other = planted_dataset(400, seed=5, name="other")
    store.library.add(replace(other, examples=Examples(other.examples.windows, ~other.examples.labels)))
    challenger = train_quickly(dataset="other")
    assert not workflows.promote("simulated").changed
    assert champion_run(store) == champion.run_id
    workflows.promote("simulated", dataset="other")
    assert champion_run(store) == challenger.run_id


def test_a_champion_scores_without_importing_mlflow(store):
    train_quickly()
    workflows.promote("simulated")
    program = "import sys, fourmc; print(fourmc.load('simulated').card.arch, 'mlflow' in sys.modules)"
    assert run_program(sys.executable, "-c", program).stdout.split() == [
        fourmc.load("models:/fourmc-simulated/1").card.arch,
        "False",
    ]


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)], ids=["same parts", "other parts"])
def test_replaced_labels_judge_nothing(store, order):
    right = planted_dataset()
    swapped = Examples(right.examples.windows, ~right.examples.labels)[order]
    store.library.add(replace(right, examples=swapped), replace=True)
    train_quickly()
    workflows.promote("simulated")
    store.library.add(right, replace=True)
    good = train_quickly()
    workflows.promote("simulated")
    assert champion_run(store) == good.run_id
    assert [(row["test_auc"], row["note"]) for row in workflows.models()[:2]] == [
        (None, "its data has been replaced"),
        (pytest.approx(good.metrics["test"].auc), ""),
    ]


def test_after_a_change_to_the_split_no_model_is_judged_on_its_training_windows(store, monkeypatch):
    good = train_quickly()
    workflows.promote("simulated")
    monkeypatch.setattr("fourmc.data.partition._SEED", 1)
    workflows.train("toy", arch="knn", settings={"neighbours": 1, "encoding": "kmer"})
    again = train_quickly()
    assert again.run_id != good.run_id
    promotion = workflows.promote("simulated")
    (comparison,) = promotion.contest.comparisons
    # Nearly all of either's validation windows trained the other, or test it.
    assert (comparison.figures, promotion.changed) == ([], False)
    assert "too few validation windows" in promotion.reason
    assert promotion.arch == "logistic-regression"


def test_each_mark_has_a_champion_of_its_own(store):
    store.library.add(replace(planted_dataset(name="other", seed=3), mark="5mC"))
    train_quickly(dataset="other")
    assert workflows.promote("simulated").model == "models:/fourmc-simulated-5mC/1"
    assert fourmc.load("simulated").card.mark == "5mC"
    train_quickly("dnc")
    assert workflows.promote("simulated").model == "models:/fourmc-simulated/1"
    assert not workflows.promote("simulated:m5C").changed
    assert [fourmc.load(name).card.mark for name in ("simulated", "simulated:4mC", "simulated:5mC")] == [
        "4mC",
        "4mC",
        "5mC",
    ]
    with pytest.raises(UserError, match="is a model of 5mC in simulated, not of simulated:6mA"):
        workflows.promote("simulated:6mA", model="simulated:5mC")


def test_a_champion_defends_on_its_own_dataset_and_says_how_to_overrule_it(store, cli):
    champion = train_quickly()
    workflows.promote("simulated")
    other = planted_dataset(3000, seed=5, name="other")
    store.library.add(replace(other, examples=Examples(other.examples.windows, ~other.examples.labels)))
    challenger = train_quickly(dataset="other")
    said = cli("promote", "--species", "simulated").out
    assert champion_run(store) == champion.run_id
    assert re.search(r"remains .* is measurably worse than .* in AUC on toy", said)
    cli(*shlex.split(said.partition("anyway: fourmc ")[2]))
    assert champion_run(store) == challenger.run_id


def test_another_benchmarks_model_does_not_replace_the_shipped_one(store, mirror):
    workflows.train("zeng2020-2/C.elegans", arch="logistic-regression", test=False)
    promotion = workflows.promote("C.elegans")
    assert fourmc.load("C.elegans").card == fourmc.load("shipped:C.elegans").card
    assert "is measurably worse than the shipped model" in promotion.reason
    assert "in AUC on zeng2020-1/C.elegans" in promotion.reason


def test_a_colleagues_better_bundle_wins_although_their_dataset_has_the_same_name(store, folder, monkeypatch):
    monkeypatch.chdir(shutil.copytree(folder, folder.with_name("theirs")))
    Library().add(planted_dataset(seed=7, name="mine"))
    workflows.export(train_quickly(dataset="mine").model, folder / "bundle")
    monkeypatch.chdir(folder)
    store.library.add(planted_dataset(seed=9, name="mine"))
    train_quickly("nac", dataset="mine")
    workflows.promote("simulated")
    assert workflows.import_model("bundle").changed
    assert [row["note"] for row in workflows.models()[:2]] == ["", ""]


def test_a_pipeline_that_is_repeated_after_clean_keeps_an_appointment(store):
    options = {"arch": "sgd", "trials": 4, "prune": False, "family": ["none"], "student": {"windows": 2000}, "jobs": 1}
    workflows.pipeline(dataset="toy", **options)
    appointed = workflows.promote("simulated", model=train_quickly("nac").model)
    assert workflows.clean(yes=True)
    assert workflows.pipeline(dataset="toy", **options).model == appointed.model


def test_a_model_has_one_speed_and_no_estimated_score(store):
    train_quickly("dnc", folds=2, jobs=1)
    trained = train_quickly()
    workflows.promote("simulated")
    page = workflows.report().read_text()
    assert f">{trained.windows_per_second:,.0f}<" in page
    assert f"against {trained.metrics['validation'].auc:.4f}" in page
    assert "~0." not in page


def test_a_species_may_have_many_partitions(store):
    for number in range(65):
        tags = {Tag.SPECIES: "simulated", Tag.PARTITION: f"key{number}"}
        store.start("partition", "other", "partitions", tags).end()
        with store.start("train", "other", "simulated", tags | {Tag.MODEL: f"m-{number:032}"}) as run:
            run.log({"split": "overlap-aware", "folds": 0}, {"score": 0.5, "validation_score": 0.5})
    best = train_quickly()
    workflows.promote("simulated")
    assert champion_run(store) == best.run_id


def test_a_worse_first_model_does_not_hide_the_shipped_one(store, mirror):
    workflows.train("li2020/E.coli", arch="knn", settings={"neighbours": 1, "encoding": "nac"})
    promotion = workflows.promote("E.coli")
    (comparison,) = promotion.contest.comparisons
    assert [(each.metric, each.verdict) for each in comparison.figures] == [
        ("auc", "worse"),
        ("genome recall", "worse"),
    ]
    assert fourmc.load("models:/fourmc-E.coli@champion").card == fourmc.load("shipped:E.coli").card
    workflows.export("E.coli", "bundle")
    assert (workflows.import_model("bundle").version, len(registry.versions(store))) == (1, 1)


def test_a_better_model_hides_the_shipped_one_and_with_none_the_shipped_one_is_registered(store, cli, mirror):
    Path("windows.txt").write_text("A" * 20 + "C" + "A" * 20)
    assert "the shipped model for E.coli" in cli("predict", "windows.txt", "--model", "Escherichia coli").err
    assert workflows.promote("e_coli", keep=True).model == "models:/fourmc-E.coli/1"
    store.library.add(planted_dataset(name="mine", species="E.coli"))
    train_quickly(dataset="mine")
    assert workflows.promote("e_coli", keep=True).version == 1
    assert not workflows.promote("e_coli").changed
    workflows.promote("e_coli", dataset="mine")
    assert "the champion models:/fourmc-E.coli/2" in cli("predict", "windows.txt", "--model", "E. coli").err
    assert "the shipped model for E.coli" in cli("predict", "windows.txt", "--model", "shipped:E. coli").err


def test_a_version_says_why_it_won_and_keeps_saying_so(store):
    def description():
        return store.client.get_model_version("fourmc-simulated", "2").description

    train_quickly("nac")
    workflows.promote("simulated")
    good = train_quickly()
    workflows.promote("simulated")
    first = description()
    assert re.match(r"logistic-regression m-\w{8} is measurably better than logistic-regression m-\w{8} in AUC", first)
    assert "| challenger | against |" in first
    assert f"its AUC is {good.metrics['test'].describe('auc')}" in first
    logged = store.client.get_logged_model(good.model.removeprefix("models:/"))
    assert [(each["name"], int(each["version"])) for each in json.loads(logged.tags["mlflow.modelVersions"])] == [
        ("fourmc-simulated", 2)
    ]
    other = train_quickly("dnc")
    workflows.promote("simulated")
    assert description() == first
    workflows.promote("simulated", model=other.model)
    workflows.promote("simulated", version=2)
    assert description() == f"{first}\n\nLater it became champion. It was appointed, with no contest."


@pytest.mark.parametrize("source", ["model", "folder", "run"])
def test_a_version_that_was_registered_in_mlflow_is_a_champion_like_any_other(store, source):
    poor = train_quickly("nac")
    logged = store.client.get_logged_model(poor.model.removeprefix("models:/"))
    sources = {"model": poor.model, "folder": logged.artifact_location, "run": f"runs:/{poor.run_id}/{logged.name}"}
    store.client.create_registered_model("fourmc-simulated")
    store.client.create_model_version("fourmc-simulated", sources[source], poor.run_id)
    store.client.set_registered_model_alias("fourmc-simulated", "champion", "1")
    assert (workflows.models()[0]["role"], workflows.models()[0]["arch"]) == ("champion", "logistic-regression")
    for name in ("simulated", "models:/fourmc-simulated/latest", f"runs:/{poor.run_id}/model"):
        assert fourmc.load(name).card.settings["encoding"] == "nac"
    assert workflows.promote("simulated").version == 1
    train_quickly()
    assert workflows.promote("simulated").version == 2


@pytest.mark.parametrize("deleted", ["run", "experiments"])
@pytest.mark.parametrize("for_good", [False, True])
def test_deleting_in_mlflow_breaks_nothing(store, deleted, for_good):
    champion = train_quickly(test=False)
    before = workflows.promote("simulated")
    if deleted == "run":
        store.client.delete_run(champion.run_id)
    else:
        for name in ("simulated", "partitions"):
            store.client.delete_experiment(store.client.get_experiment_by_name(name).experiment_id)
    if for_good:
        uri = store.workspace.tracking_uri
        run_program(*MLFLOW, "gc", "--backend-store-uri", uri, env=environment(MLFLOW_TRACKING_URI=uri))
    train_quickly("nac", folds=2, jobs=1)
    after = workflows.promote("simulated")
    assert (after.model, after.metrics) == (before.model, before.metrics)
    assert after.contest.comparisons[0].figures[0].verdict == "worse"
    assert before.model in workflows.report().read_text()
    workflows.export("simulated", "bundle")
    assert (fourmc.load("bundle").card.metrics, Path("bundle/seen.npz").exists()) == (before.metrics, True)
