"""Searching, and the whole loop, against a real store."""

import json
import os
import re
import signal
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import optuna
import psutil
import pytest

import fourmc
from fourmc import workflows
from fourmc.data.partition import partition
from fourmc.errors import UserError
from fourmc.options import FitConfig, FoldConfig, SpaceConfig
from fourmc.parallel import INLINE, open_workers
from fourmc.search.race import Race
from fourmc.search.space import Space
from fourmc.search.study import Study
from fourmc.tracking.registry import resolve_uri
from fourmc.tracking.tags import Tag
from fourmc.training.classical.classifiers import KnnSettings
from fourmc.training.trainer import FitPlan
from tests.logged import check_first_trial
from tests.processes import FOURMC, environment, run
from tests.toys import planted_dataset, random_windows

TINY = {"filters": 8, "epochs": 5, "batch_size": 64}


def trials(store):
    return sorted(store.runs({Tag.KIND: "trial"}), key=lambda run: int(run.data.params["trial"]))


def search(**changes):
    return workflows.search(**{"dataset": "toy", "arch": "sgd", "trials": 2} | changes)


def test_a_search_logs_complete_pruned_and_failed_trials_under_one_parent(store):
    result = search(arch="convnet", settings=TINY, vary={"learning_rate": [0.008, 1e-7, 1e30]}, trials=9)
    children = trials(store)
    assert {run.data.tags[Tag.PARENT] for run in children} == {result.run_id}
    states = {float(run.data.params["learning_rate"]): (run.data.tags[Tag.STATE], run.info.status) for run in children}
    assert len(children) == 3
    assert states == {0.008: ("complete", "FINISHED"), 1e-7: ("pruned", "FINISHED"), 1e30: ("failed", "FAILED")}
    assert all((Tag.MODEL in run.data.tags) == (run.data.tags[Tag.STATE] == "complete") for run in children)
    assert not any(name.startswith("test") for run in children for name in run.data.metrics)
    assert len(store.client.get_metric_history(children[0].info.run_id, "epoch_validation_score")) == 5
    check_first_trial(store.client, children[0].info.experiment_id)
    artifacts = {file.path for file in store.client.list_artifacts(result.run_id)}
    assert artifacts == {"trials.csv", "history.png", "space.yaml", "result.json"}
    assert store.client.get_run(result.run_id).data.params["space.convnet.learning_rate"] == "[0.008, 1e-07, 1e+30]"


def test_the_search_the_ui_the_report_and_promote_agree_on_the_best(store):
    result = search(arch="logistic-regression", range={"c": "0.0001:100:log"}, trials=10)
    ranked = list(store.runs({Tag.KIND: "trial"}, order="metrics.score DESC"))
    assert {run.data.tags[Tag.STATE] for run in ranked} == {"complete", "pruned"}
    assert all(
        (run.data.tags[Tag.SCORE_IS] == "measured") == (run.data.tags[Tag.STATE] == "complete") for run in ranked
    )
    assert all((trial.score is None) == (trial.state == "pruned") for trial in result.trials)
    assert [Tag.BEST in run.data.tags for run in ranked] == [True] + [False] * 9
    assert ranked[0].info.run_id == result.best.run_id
    assert store.client.get_run(result.run_id).data.tags[Tag.BEST_TRIAL] == str(result.best.number)
    champion = workflows.promote("simulated").model
    assert resolve_uri(store, champion).uri == result.model
    page = workflows.report().read_text()
    assert f"The best is trial {result.best.number}," in page
    leaders = re.findall(r"trial (\d+) logistic-regression", page.partition('id="leaderboards"')[2])
    assert [int(number) for number in leaders] == [
        int(run.data.params["trial"]) for run in ranked if run.data.tags[Tag.STATE] == "complete"
    ]
    for source in (result.run_id, result.best.run_id):
        assert fourmc.load(workflows.train(from_run=source).model).card.settings == result.best.settings


def test_a_study_resumes_to_its_total_with_its_own_space_and_refuses_changes(store):
    first = search(study="mine", range={"alpha": "0.1:0.2"}, folds=2)
    more = workflows.search("toy", study="mine", trials=4)
    assert (more.run_id, more.folds.folds) == (first.run_id, 2)
    assert [0.1 <= trial.settings["alpha"] <= 0.2 for trial in more.trials] == [True] * 4
    with pytest.raises(UserError, match=r"encoding was left out, and is now \"ncp\""):
        search(study="mine", range={"alpha": "0.1:0.2"}, settings={"encoding": "ncp"})
    store.library.add(planted_dataset(seed=9), replace=True)
    with pytest.raises(UserError, match="the dataset was toy"):
        search(study="mine")


def test_a_finished_study_is_reused_only_while_the_code_is_the_same(store, monkeypatch):
    first = search().study
    assert search().study == first
    second = search(rerun=True).study
    assert first != second == search().study
    for edit, is_resumed in (("edited", True), ("edited again", False)):  # An unfinished one is not orphaned.
        for module in ("fourmc.commands.search", "fourmc.tracking.searches"):
            monkeypatch.setattr(f"{module}.code_version", lambda edit=edit: edit)
        assert (search(trials=3).study == second) == is_resumed


def test_a_timeout_starts_no_further_trial(store):
    assert len(search(trials=50, timeout="0.001s", jobs=1).trials) == 1
    with pytest.raises(UserError, match="90s, 30m or 2h"):
        search(timeout="soon")


def test_any_error_fails_its_trial_alone(store, monkeypatch):
    def head(self, *given):
        if self.neighbours == 25:
            raise MemoryError
        return original(self, *given)

    original = KnnSettings.head
    monkeypatch.setattr(KnnSettings, "head", head)
    failed, completed = search(arch="knn", jobs=1).trials
    assert (failed.state, failed.reason, completed.state) == ("failed", "MemoryError", "complete")


def raced(workers, race=Race):
    study, parts = Study(Space.of(SpaceConfig("sgd")), "tpe", 0, width=4), partition(planted_dataset())
    shared = FitConfig(folds=FoldConfig(3))
    recorder = SimpleNamespace(started=lambda *_: None, ended=lambda record, *_: study.records.append(record))
    race(study, lambda model: FitPlan(replace(shared, model=model), parts), shared, parts, recorder, True).run(
        10, workers
    )
    return [(record.state, record.settings, record.score) for record in study.records]


def test_a_race_ends_the_same_with_any_number_of_workers_and_survives_one_that_is_killed():
    class Deadly(Race):
        def _fold_task(self, plan, number):
            if plan.config.model.settings["alpha"] == 0.003:
                return lambda _: os.kill(os.getpid(), signal.SIGKILL)
            return super()._fold_task(plan, number)

    with open_workers(3) as workers:
        assert raced(workers) == raced(INLINE)
        states = [state for state, *_ in raced(workers, Deadly)]
    assert (states[:2], states.count("failed")) == (["failed", "complete"], 1)


def test_released_workers_end_and_start_again_when_there_is_work():
    def worker_ids(workers):
        return set(workers.for_tasks(2).map(lambda _: os.getpid(), range(4)))

    with open_workers(2) as workers:
        first = worker_ids(workers)
        workers.release()
        assert not any(map(psutil.pid_exists, first))
        assert not worker_ids(workers) & {*first, os.getpid()}


def test_a_network_is_the_same_on_any_number_of_cores(store):
    command = (
        "train",
        "--dataset",
        "toy",
        "--set",
        "epochs=2",
        "--set",
        "lstm_size=4",
        "--folds",
        2,
        "--rerun",
        "--json",
    )
    models = [
        json.loads(run(*FOURMC, *command, env=environment(OMP_NUM_THREADS=cores)).stdout)["model"] for cores in "14"
    ]
    one, four = (fourmc.load(model).score(random_windows(50)) for model in models)
    np.testing.assert_array_equal(one, four)


def test_a_second_driver_is_refused_until_the_first_has_been_silent_for_a_minute(store):
    run_id = search().run_id
    store.client.set_tag(run_id, Tag.DRIVER, json.dumps({"name": "node7", "seen": time.time()}))
    with pytest.raises(UserError, match=r"running elsewhere \(node7\)"):
        search(trials=3)
    assert store.client.get_run(run_id).info.status == "FINISHED"
    store.client.set_tag(run_id, Tag.DRIVER, json.dumps({"name": "node7", "seen": time.time() - 61}))
    assert len(search(trials=3).trials) == 3


def test_a_name_that_clashes_is_refused_and_nothing_is_written(store):
    theirs = search(study="first")
    store.client.set_tag(theirs.run_id, "mlflow.user", "ann")
    store.library.add(planted_dataset(seed=5, name="other", species="elsewhere"))
    before = [run.to_dictionary() for run in store.runs({})]
    for call, cause in [
        (lambda: search(study="first", dataset="other"), "the dataset was toy"),
        (lambda: workflows.pipeline(dataset="other", study="first", family=[]), "the dataset was toy"),
        (lambda: workflows.search("toy", study="first"), f"it is ann's.*--study {theirs.run_id}"),
    ]:
        with pytest.raises(UserError, match=cause):
            call()
    assert search(study="first").trials == theirs.trials
    assert [run.to_dictionary() for run in store.runs({})] == before
    more = workflows.search("toy", study=theirs.run_id, trials=3)
    assert (more.run_id, more.trials[:2]) == (theirs.run_id, theirs.trials)
    assert not Path("optuna.db").exists()


def test_a_search_is_its_run_whatever_its_name(store):
    first, second = search(study="one"), search(study="two", arch="knn")
    for each in store.runs({Tag.STUDY: "two"}):
        store.client.set_tag(each.info.run_id, Tag.STUDY, "one")
    for found in (first, second):
        assert fourmc.load(f"runs:/{found.run_id}").card.arch == found.arch
        assert workflows.train(from_run=found.run_id).arch == found.arch


def test_a_study_uri_gets_each_trial_once(store, monkeypatch):
    monkeypatch.setenv("FOURMC_STUDY_URI", uri := "sqlite:///studies.db")
    found = [search(trials=count) for count in (2, 3)][-1]
    copied = optuna.load_study(study_name=found.study, storage=uri).trials
    assert [(each.params, each.value) for each in copied] == [(each.params, each.score) for each in found.trials]


def test_a_search_says_what_it_gained(store, cli):
    options = (
        "--dataset=toy",
        "--arch=logistic-regression",
        "--sampler=random",
        "--vary=encoding=binary+eiip+enac+ncp,nac",
    )
    ran = cli("search", *options, "--json")
    assert json.loads(ran.out)["gain"]["interval"] == [0, 0]
    assert "No trial beat the defaults." in ran.err
    assert "no importances for logistic-regression: fewer than two" in ran.err
    assert re.search(r"Trial 2/2 .* pruned: 0\.\d+ on its first fold alone", ran.err)

    found = search(arch=["knn", "logistic-regression"], settings={"neighbours": 1}, trials=2)
    assert found.gain.difference == pytest.approx(found.best.score - found.defaults.score, abs=1e-4)
    assert 0 < found.gain.interval[0] < found.gain.difference < found.gain.interval[1]
    logged = store.client.get_run(found.run_id).data
    assert (logged.metrics["gain"], logged.metrics["defaults_score"]) == (found.gain.difference, found.defaults.score)
    assert logged.tags[Tag.DESCRIPTION] == found.verdict
    assert str(found.gain) in workflows.report().read_text()


def test_from_run_takes_every_option_that_is_not_given_and_says_when_the_data_has_changed(store, cli):
    store.library.add(planted_dataset(seed=5, name="other"))
    options = {
        "seed": 3,
        "folds": 4,
        "fold_limit": 2,
        "train_fraction": 0.5,
        "pool": ["other"],
        "partners": {"knn": {}},
    }
    found = search(**options)
    again = workflows.train(from_run=found.run_id, rerun=True)
    assert (again.score, again.metrics["cv"].auc) == (found.best.score, found.metrics["cv"].auc)
    ran = cli("train", "--from-run", found.run_id, "--folds", 0, "--json")
    params = store.client.get_run(json.loads(ran.out)["run_id"]).data.params
    assert (params["folds"], params["seed"], "has changed" in ran.err) == ("0", "3", False)
    store.library.add(planted_dataset(seed=9), replace=True)
    assert "The dataset toy has changed since that run" in cli("train", "--from-run", found.run_id).err
