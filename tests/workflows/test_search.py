"""Searching, and the whole loop, against a real store."""

import json
import os
import re
import signal
import time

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
from tests.logged import check_first_trial
from tests.processes import FOURMC, environment, run
from tests.toys import planted_dataset, random_windows, train_quickly

TINY = {"filters": 8, "epochs": 5, "batch_size": 64}
QUICK_PIPELINE = {"dataset": "toy", "arch": "sgd", "trials": 3, "student": {"windows": 20_000, "batch_size": 128}}
QUICK_PIPELINE["family"] = ["svm", "gradient-boosting"]  # The base is slow, and has tests of its own.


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
    for module in ("fourmc.search.definition", "fourmc.search.storage"):
        monkeypatch.setattr(f"{module}.code_version", lambda: "edited")
    assert search(trials=3).study == second  # It is unfinished, and so is not orphaned.
    monkeypatch.setattr("fourmc.search.definition.code_version", lambda: "edited again")
    assert search(trials=3).study not in (first, second)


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


class Unrecorded:
    started = counted = staticmethod(lambda *given: None)
    ended = staticmethod(lambda *given: "")


def raced(workers, race=Race):
    study = Study(Space.of(SpaceConfig("sgd")), "tpe", 0)
    race(study, FitConfig(folds=FoldConfig(3)), partition(planted_dataset()), Unrecorded(), True, 4).run(10, workers)
    return [(record.state, record.settings, record.score) for record in study.records]


def test_a_race_ends_the_same_with_any_number_of_workers_and_survives_one_that_is_killed():
    class Deadly(Race):
        def _fold_task(self, config, number):
            if config.model.settings["alpha"] == 0.003:
                return lambda _: os.kill(os.getpid(), signal.SIGKILL)
            return super()._fold_task(config, number)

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
    stored = optuna.load_study(study_name=search().study, storage=store.workspace.study_uri)
    stored.set_user_attr("driver", {"name": "node7", "seen": time.time()})
    with pytest.raises(UserError, match=r"running elsewhere \(node7\)"):
        search(trials=3)
    stored.set_user_attr("driver", {"name": "node7", "seen": time.time() - 61})
    assert len(search(trials=3).trials) == 3


def test_the_pipeline_promotes_a_student_of_an_ensemble_and_a_rerun_keeps_a_rollback(store, cli):
    poor = workflows.promote("simulated", model=train_quickly("nac").model)
    result = workflows.pipeline(**QUICK_PIPELINE)
    champion = fourmc.load("simulated").card
    assert (champion.arch, champion.teacher, result.promotion.changed) == ("lookup", result.teacher, True)
    assert result.metrics["test"].auc > 0.9
    assert fourmc.load(result.teacher).card.metrics["cv"].windows == len(partition(planted_dataset()).train)
    members = fourmc.load(result.teacher).card.settings["members"]
    assert sum(member["weight"] for member in members) == pytest.approx(1)
    children = {
        (run.data.tags[Tag.KIND], run.data.tags.get(Tag.ARCH)) for run in store.runs({Tag.PARENT: result.run_id})
    }
    assert children >= {("search", "sgd"), ("train", "svm"), ("train", "gradient-boosting"), ("ensemble", "ensemble")}
    assert store.client.get_run(result.run_id).data.tags[Tag.CHAMPION] == result.model

    workflows.promote("simulated", version=poor.version)
    models = len(list(store.runs({}, f"tags.`{Tag.MODEL}` LIKE 'm-%'")))
    again = workflows.pipeline(**QUICK_PIPELINE)
    assert (again.model, again.promotion.changed, again.student) == (poor.model, False, result.student)
    assert len(list(store.runs({}, f"tags.`{Tag.MODEL}` LIKE 'm-%'"))) == models
