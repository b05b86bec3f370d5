import numpy as np
import pytest

from fourmc.errors import UserError
from fourmc.search.pruning import Bar, Finished, Point
from fourmc.search.space import Space
from fourmc.search.study import Study
from fourmc.search.trial import Outcome


class Scored:
    def __init__(self, score):
        self.score = score


def explore(sampler, trials, space, objective):
    study = Study("toy", None, space, sampler, 0, {})
    for _ in range(trials):
        trial = study.ask()
        study.tell(trial, Outcome("complete", "", [], [], Scored(objective(trial.settings)), 0), "")
    return study


@pytest.mark.parametrize("sampler", ["tpe", "hyperopt"])
def test_tpe_closes_in_on_the_optimum_where_random_does_not(sampler):
    def late_distance(name):
        study = explore(
            name, 50, Space.of(["logistic-regression"], {}, {}), lambda s: 1 - abs(np.log10(s["c"]) - 1) / 4
        )
        return np.median([abs(np.log10(record.settings["c"]) - 1) for record in study.records[25:]])

    assert late_distance(sampler) < 0.6 * late_distance("random")


@pytest.mark.parametrize("sampler", ["tpe", "hyperopt", "random"])
def test_a_search_starts_from_each_architectures_defaults(sampler):
    records = explore(sampler, 12, Space.of(["svm", "knn"], {}, {}), lambda settings: 0.5).records
    assert [(each.arch, each.settings) for each in records[:2]] == [
        ("svm", {"c": 1, "gamma": 1}),
        ("knn", {"neighbours": 25}),
    ]


def test_a_grid_visits_each_point_once_and_importance_finds_the_setting_that_counts():
    space = Space.of(["random-forest"], {}, {"trees": [1, 2, 3, 4], "leaf_size": [1, 2, 3, 4]})
    study = explore("grid", 16, space, lambda settings: settings["trees"] / 10)
    assert len({tuple(record.settings.values()) for record in study.records}) == study.size == 16
    shares = study.importance()["random-forest"]
    assert shares["trees"] > shares["leaf_size"]


def test_a_shape_that_cannot_be_built_is_refused_before_any_trial():
    with pytest.raises(UserError, match="kernel 39 and pooling 8"):
        Space.of(["cnn"], {}, {"kernel": [3, 39], "pooling": [2, 8]})


BAR = Bar([Finished("convnet", [Point(0.25, 25, 0.90), Point(0.5, 50, 0.94), Point(1, 100, 0.96)])])


@pytest.mark.parametrize(
    ("arch", "point", "pruned"),
    [
        ("convnet", Point(0.5, 50, 0.93), True),
        ("convnet", Point(0.5, 10, 0.93), True),
        ("convnet", Point(0.5, 10, 0.938), False),
        ("convnet", Point(0.5, 50, 0.945), False),
        ("convnet", Point(0.1, 10, 0.89), False),
        ("rnn", Point(0.1, 20, 0.94), False),
        ("rnn", Point(0.1, 200, 0.94), True),
        ("rnn", Point(0.5, 2000, 0.961), False),
    ],
)
def test_a_trial_is_pruned_for_its_score_or_for_its_cost(arch, point, pruned):
    assert bool(BAR.objection(arch, point)) == pruned
