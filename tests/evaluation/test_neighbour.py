import numpy as np
import pytest

from fourmc.data.dataset import Examples
from fourmc.evaluation.neighbour import neighbour_rule
from fourmc.sequence import FLANK, G, T
from tests.toys import random_windows


def examples(seed, column, base, in_positives):
    windows = random_windows(2000, seed=seed)
    return Examples(windows, (windows[:, column] == base) == in_positives)


@pytest.mark.parametrize(
    ("offset", "base", "in_positives", "rule"), [(1, G, True, "+1 is G"), (-7, T, False, "-7 is not T")]
)
def test_the_rule_is_the_base_that_decides_the_training_labels(offset, base, in_positives, rule):
    training, held_out = (examples(seed, FLANK + offset, base, in_positives) for seed in (0, 1))
    found = neighbour_rule(training, held_out, "random")
    assert (found.rule, found.metrics.acc) == (rule, 1)


def test_the_held_out_windows_do_not_choose_the_rule():
    held_out = examples(1, FLANK + 2, T, True)
    found = neighbour_rule(examples(0, FLANK + 1, G, True), held_out, "random")
    assert found.metrics.acc == np.mean((held_out.windows[:, FLANK + 1] == G) == held_out.labels) < 0.7
