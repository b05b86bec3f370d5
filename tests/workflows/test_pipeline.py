"""The whole loop, against a real store."""

import pytest

import fourmc
from fourmc import workflows
from fourmc.data.hashes import HashedWindows
from fourmc.data.partition import partition
from fourmc.search import families
from fourmc.tracking.store import WITH_MODEL
from fourmc.tracking.tags import Tag
from fourmc.training.neural.pretrained import pretraining
from fourmc.training.neural.pretrained.base import BaseSettings
from tests.corpora import toy_corpus
from tests.toys import planted_dataset, random_windows, train_quickly

TOY = partition(planted_dataset())
POOR = {"dataset": "toy", "arch": "logistic-regression", "settings": {"encoding": "nac"}, "folds": 2, "jobs": 1}
STUDENT = {"windows": 20_000, "batch_size": 128}


@pytest.fixture(scope="module")
def base_that_saw(tmp_path_factory):
    """A small base that has learned the toy motif from other windows, and claims to have seen the given ones."""
    path = tmp_path_factory.mktemp("base")
    small = BaseSettings(filters=8, blocks=1, dense_units=8, dropout=0, epochs=4, batch_size=64)
    pretraining.pretrain(toy_corpus(), small).save(path / "base.npz")

    def folder(windows):
        HashedWindows.record([windows], random_windows(1, seed=99)).save(path / "seen.npz")
        return str(path)

    return folder


def test_every_family_is_a_trial_and_the_champion_comes_from_them(store):
    options = POOR | {"trials": 5, "family": ["svm", "gradient-boosting"], "student": STUDENT}
    poor = workflows.promote("simulated", model=train_quickly("nac").model)
    result = workflows.pipeline(**options)
    trials = {int(run.data.params["trial"]): run for run in store.runs({Tag.PARENT: result.search_run_id})}
    assert [trials[number].data.params["arch"] for number in (1, 2, 3)] == [POOR["arch"], "svm", "gradient-boosting"]
    assert trials[2].data.params["encoding"] != "nac"
    assert (len(trials), list(store.runs({Tag.KIND: "train", Tag.PIPELINE: result.run_id}))) == (5, [])
    champion = fourmc.load("simulated").card
    assert (champion.arch, champion.teacher, result.promotion.changed) == ("lookup", result.teacher, True)
    assert result.metrics["test"].auc > 0.9
    assert result.gain.interval[0] > 0.2
    assert set(result.champion_trials) & {2, 3, 4, 5}

    logged = store.client.get_run(result.run_id).data
    assert (logged.tags[Tag.CHAMPION], logged.metrics["gain"]) == (result.model, result.gain.difference)
    assert result.verdict in logged.tags[Tag.DESCRIPTION]
    assert result.verdict in workflows.report().read_text()
    assert {
        "trials": "5",
        "family": "svm, gradient-boosting",
        "ensemble": "8",
        "seed": "0",
    }.items() <= logged.params.items()
    best = max(trials.values(), key=lambda run: run.data.metrics["score"])
    refitted = workflows.train(from_run=result.run_id)
    assert (refitted.arch, refitted.score) == (best.data.params["arch"], best.data.metrics["score"])

    workflows.promote("simulated", version=poor.version)
    models = len(list(store.runs({}, WITH_MODEL)))
    again = workflows.pipeline(**options)
    assert (again.model, again.promotion.changed, again.student) == (poor.model, False, result.student)
    assert (again.champion_trials, len(list(store.runs({}, WITH_MODEL)))) == ([], models)


def test_an_ensemble_that_scores_below_its_best_member_is_not_the_teacher(store, monkeypatch):
    monkeypatch.setattr("fourmc.training.ensembling.greedy_weights", lambda *_: [0.99, 0.01])
    result = workflows.pipeline(**POOR, trials=0, family=["svm"], student={"windows": 0})
    (ensemble,) = store.runs({Tag.KIND: "ensemble"})
    teacher = fourmc.load(result.teacher).card
    assert (teacher.arch, ensemble.data.metrics["validation_auc"] < teacher.metrics["validation"].auc) == ("svm", True)


def test_the_base_is_a_family_whose_settings_are_searched(store, base_that_saw):
    base = base_that_saw(TOY.train.windows[:20])
    result = workflows.pipeline(**POOR, trials=0, family=["base"], base=base, student=STUDENT)
    tuned = list(store.runs({Tag.KIND: "trial"}, f"params.init = '{base}'"))
    assert "space.base.learning_rate" in store.client.get_run(result.search_run_id).data.params
    assert {run.data.metrics["cv_windows"] for run in tuned} == {len(TOY.train) - 20}
    assert fourmc.load(result.student).card.pretrained
    assert "(base)" in result.verdict
    assert result.metrics["test"].auc > 0.85
    assert workflows.train(from_run=result.run_id, jobs=1).score == tuned[0].data.metrics["score"]


@pytest.mark.parametrize(("part", "kept"), [("test", ("base",)), ("train", ()), ("validation", ())])
def test_the_base_takes_part_only_where_the_windows_are_new_to_it(base_that_saw, part, kept):
    assert families.taking_part(["base", "none"], TOY, base_that_saw(getattr(TOY, part).windows[:60])) == kept


def test_a_family_takes_part_only_where_its_cost_allows(monkeypatch):
    monkeypatch.setitem(families.MOST_WINDOWS, "svm", len(TOY.train) - 1)
    assert families.taking_part(["svm", "knn"], TOY, "base") == ("knn",)
