"""How much of a model's skill is its species' own: what other species' models score on its test part."""

from collections.abc import Mapping
from statistics import median

from fourmc.data.dataset import Examples
from fourmc.data.partition import Partition
from fourmc.data.splits import held_out_groups
from fourmc.evaluation.metrics import measure, ranking_score
from fourmc.models.card import Metrics, OtherSpecies
from fourmc.models.predictor import Predictor


def score_other_species(
    own: Predictor, others: Mapping[str, Predictor], partition: Partition
) -> tuple[OtherSpecies, dict[str, Metrics]]:
    """With the test metrics of the model and of the nearest other, which the validation part chooses."""

    def auc(model: Predictor, part: Examples) -> float:
        return ranking_score(part, model.score(part.windows), "auc")

    test, info = partition.test, partition.info
    nearest = max(others, key=lambda species: auc(others[species], partition.validation))
    groups = held_out_groups(test, info.split)
    metrics = {
        name: measure(test.labels, model.score(test.windows), 0.5, info.test_label, groups)
        for name, model in (("test", own), ("nearest_test", others[nearest]))
    }
    found = OtherSpecies(
        own_auc=metrics["test"].auc,
        median_auc=median(auc(model, test) for model in others.values()),
        nearest=nearest,
        nearest_auc=metrics["nearest_test"].auc,
    )
    return found, metrics
