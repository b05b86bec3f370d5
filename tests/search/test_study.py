from dataclasses import replace

import numpy as np
import pytest

from fourmc.errors import UserError
from fourmc.options import SpaceConfig
from fourmc.search.importance import importance
from fourmc.search.pruning import Rungs, estimate_score, prune, rung_sizes
from fourmc.search.space import Space
from fourmc.search.study import Study
from fourmc.search.trial import TrialRecord
from fourmc.training.architecture import FloatRange, IntRange


def space_of(arch=None, **changes):
    return Space.of(SpaceConfig(arch, **changes))


def record_of(trial, score, **changes):
    fields = {"state": "complete", "arch": trial.model.arch, "settings": trial.model.settings, "score": score}
    return TrialRecord(trial.number, params=trial.params, **fields | changes)


def explore(sampler, trials, space, objective, seed=0):
    study = Study(space, sampler, seed)
    for _ in range(trials):
        trial = study.ask()
        study.records.append(record_of(trial, objective(trial.model.settings)))
    return study


@pytest.mark.parametrize("sampler", ["tpe", "hyperopt"])
def test_tpe_closes_in_on_the_optimum_where_random_does_not(sampler):
    def late_distance(name):
        study = explore(name, 50, space_of("logistic-regression"), lambda s: 1 - abs(np.log10(s["c"]) - 1) / 4)
        return np.median([abs(np.log10(record.settings["c"]) - 1) for record in study.records[25:]])

    assert late_distance(sampler) < 0.6 * late_distance("random")


@pytest.mark.parametrize("sampler", ["tpe", "hyperopt", "random"])
def test_a_search_starts_from_each_architectures_defaults(sampler):
    svm, knn, *_ = explore(sampler, 12, space_of(("svm", "knn")), lambda settings: 0.5).records
    assert (svm.arch, svm.settings["c"], svm.settings["gamma"]) == ("svm", 1, 1)
    assert (knn.arch, knn.settings["neighbours"]) == ("knn", 25)


@pytest.mark.parametrize("sampler", ["tpe", "hyperopt", "random"])
def test_no_settings_are_drawn_twice(sampler):
    study = explore(sampler, 12, space_of("knn", range={"neighbours": "1:12"}), lambda s: s["neighbours"] / 12)
    assert sorted(record.settings["neighbours"] for record in study.records) == list(range(1, study.size + 1))


@pytest.mark.parametrize("sampler", ["tpe", "hyperopt", "grid"])
def test_a_study_rebuilt_from_its_records_draws_what_an_unbroken_one_does(sampler):
    def carried_on(records):
        study, waiting = Study(space_of(("svm", "sgd")), sampler, 0, records, width=4), []
        while len(study.records) < 16:
            while len(waiting) < min(4, 16 - len(study.records)):
                waiting.append(study.ask())
            trial = waiting.pop(0)
            study.records.append(record_of(trial, 0.9 - abs(trial.model.settings.get("c", 3) - 2) / 100))
        return study.records

    unbroken = carried_on([])
    assert carried_on(unbroken[:2]) == carried_on(unbroken[:11]) == unbroken


def test_the_budget_goes_to_the_family_that_scores():
    space = space_of("sgd").with_families(["svm", "gradient-boosting", "base"], vary=True)
    studies = [explore("tpe", 20, space, lambda settings: 0.8 + 0.1 * ("length" in settings), s) for s in range(5)]
    assert [record.arch for record in studies[0].records[:4]] == ["sgd", "svm", "gradient-boosting", "base"]
    assert np.mean([record.arch == "base" for study in studies for record in study.records[6:]]) > 0.45


def test_a_grid_visits_each_point_once():
    space = space_of("random-forest", vary={"trees": (1, 2, 3, 4), "leaf_size": (1, 2, 3, 4)})
    study = explore("grid", 16, space, lambda settings: settings["trees"] / 10)
    assert len({tuple(record.settings.values()) for record in study.records}) == study.size == 16


def test_the_default_space_has_all_five_settings_and_starts_with_and_without_an_lstm():
    study = explore("tpe", 2, space_of(), lambda settings: 0.5)
    assert {"filters", "kernel", "pooling", "lstm_size", "dropout"} <= study.space.dimensions["convnet"].keys()
    assert [record.settings["lstm_size"] for record in study.records] == [0, 32]


@pytest.mark.parametrize("planted", ["dropout", "kernel"])
def test_importance_names_a_planted_setting(planted):
    def found(seed):
        noise = np.random.default_rng(seed)
        scale = {"dropout": 0.1, "kernel": 0.008}[planted]
        study = explore("tpe", 20, space_of(), lambda s: 0.9 + scale * s[planted] + noise.normal(0, 0.002), seed)
        shares = importance(study.space, study.records)[0]["convnet"]
        return max(shares, key=shares.get)

    assert [found(seed) for seed in range(10)] == [planted] * 10


def test_too_few_trials_give_no_importance():
    study = explore("tpe", 11, space_of(), lambda settings: settings["dropout"])
    assert importance(study.space, study.records) == ({}, {"convnet": "it has 11 of the 12 trials that they need"})


def test_importance_rests_on_first_folds_alone():
    study = explore("random", 20, space_of("svm"), lambda settings: settings["gamma"])
    records = [replace(each, rungs=Rungs([each.settings["c"]])) for each in study.records]
    records[5:] = [replace(each, state="pruned", score=None) for each in records[5:]]
    assert importance(study.space, records)[0]["svm"]["c"] > 0.8


def test_a_range_changes_one_setting_and_keeps_the_rest():
    varied = space_of("adaboost", range={"trees": "10:80:log", "learning_rate": "0.2:0.4"}).dimensions["adaboost"]
    assert varied == {"trees": IntRange(10, 80, log=True), "depth": (1, 2, 3), "learning_rate": FloatRange(0.2, 0.4)}


def test_the_shown_space_can_be_read_back(cli, folder):
    (folder / "space.yaml").write_text(
        cli("search", "--arch", "adaboost", "--range", "trees=10:59", "--show-space").out
    )
    assert space_of("adaboost", space="space.yaml") == space_of("adaboost", range={"trees": "10:59"})


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"arch": "cnn", "vary": {"kernel": (3, 39), "pooling": (2, 8)}}, "kernel 39 and pooling 8"),
        ({"arch": "svm", "range": {"c": "5:1"}}, "not a range"),
        ({"arch": "svm", "range": {"c": "0:1:log"}}, "not a range"),
        ({"arch": "sgd", "range": {"l1_ratio": "0:2"}}, "less than or equal to 1"),
        ({"arch": "svm", "range": {"c": "1:2"}, "settings": {"c": 1}}, "both fixed and varied"),
    ],
)
def test_a_space_that_cannot_work_is_refused_before_any_trial(changes, cause):
    with pytest.raises(UserError, match=cause):
        space_of(**changes)


@pytest.mark.parametrize(
    ("won", "score", "pruned"), [(1, 0.955, False), (1, 0.94, True), (2, 0.955, True), (2, 0.97, False)]
)
def test_the_best_quarter_goes_on_and_once_its_places_are_taken_only_a_new_leader(won, score, pruned):
    scores = [0.96, 0.95, 0.9, 0.9, 0.9, 0.9, 0.9]
    earlier = [Rungs([each], won=int(place < won)) for place, each in enumerate(scores)]
    assert bool(prune(Rungs([score]), earlier)) == pruned


def test_rungs_double():
    assert [rung_sizes(folds) for folds in (0, 2, 3, 5, 10)] == [[], [1], [1], [1, 3], [1, 3, 7]]


def test_an_easy_first_fold_does_not_lift_a_pruned_trial_above_the_best():
    completed = [(0.90, Rungs([0.95])), (0.91, Rungs([0.96]))]
    assert estimate_score(Rungs([0.955]), completed) == pytest.approx(0.905)
