import numpy as np
import optuna
import pytest

from fourmc.errors import UserError
from fourmc.options import SpaceConfig
from fourmc.search.importance import importance
from fourmc.search.pruning import MedianPruner, Progress, estimate_score, prune_at_rung, rung_sizes
from fourmc.search.space import Space
from fourmc.search.study import Study
from fourmc.search.trial import Outcome
from fourmc.training.architecture import FloatRange, IntRange


def space_of(arch=None, **changes):
    return Space.of(SpaceConfig(arch, **changes))


def explore(sampler, trials, space, objective, seed=0):
    study = Study(space, sampler, seed)
    for _ in range(trials):
        trial = study.ask()
        study.tell(trial, Outcome("complete", objective(trial.model.settings), Progress("")), "")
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


def test_tpe_moves_on_from_an_architecture_that_it_has_exhausted():
    stored = optuna.create_study(direction="maximize")
    study = Study(space_of(("svm", "knn")), "tpe", 0, stored)
    for _ in range(12):
        study.tell(study.ask(), Outcome("complete", 0.5, Progress("")), "")
    assert len(stored.trials) < 100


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
        shares = importance(study.space, study.records)["convnet"]
        return max(shares, key=shares.get)

    assert [found(seed) for seed in range(10)] == [planted] * 10


def test_too_few_trials_give_no_importance():
    study = explore("tpe", 11, space_of(), lambda settings: settings["dropout"])
    assert importance(study.space, study.records) == {}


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


CURVE = [(0.25, 0.90), (0.5, 0.94), (1, 0.96)]
EARLIER = [Progress("convnet", CURVE, [score], finished_first_fit=True) for score in (0.95, 0.96)]


@pytest.mark.parametrize(
    ("kind", "progress", "score", "pruned"),
    [
        ("convnet", 0.5, 0.93, True),
        ("convnet", 0.5, 0.938, False),
        ("convnet", 0.1, 0.5, False),
        ("convnet", 1, 0.5, False),
        ("convnet LSTM", 0.5, 0.5, False),
    ],
)
def test_an_epoch_is_judged_only_against_its_own_kind(kind, progress, score, pruned):
    assert bool(MedianPruner.of(kind, EARLIER).prune(progress, score)) == pruned


@pytest.mark.parametrize(
    ("kind", "score", "pruned"), [("convnet", 0.955, True), ("convnet", 0.96, False), ("convnet LSTM", 0.6, False)]
)
def test_a_first_fold_is_judged_only_against_its_own_kind(kind, score, pruned):
    assert bool(prune_at_rung(Progress(kind, rungs=[score]), EARLIER)) == pruned


@pytest.mark.parametrize(("passed", "score", "pruned"), [(1, 0.955, False), (2, 0.955, True), (2, 0.97, False)])
def test_once_a_third_have_gone_on_only_a_new_leader_does(passed, score, pruned):
    scores = [0.96, 0.95, 0.9, 0.9, 0.9]
    earlier = [Progress("svm", rungs=[each], rungs_passed=int(place < passed)) for place, each in enumerate(scores)]
    assert bool(prune_at_rung(Progress("svm", rungs=[score]), earlier)) == pruned


def test_rungs_double():
    assert [rung_sizes(folds) for folds in (2, 3, 5, 10)] == [[1, 2], [1, 3], [1, 3, 5], [1, 3, 7, 10]]


def test_an_easy_first_fold_does_not_lift_a_pruned_trial_above_the_best():
    completed = [(0.90, EARLIER[0]), (0.91, EARLIER[1])]
    assert estimate_score(Progress("convnet", rungs=[0.955]), completed) == pytest.approx(0.905)
