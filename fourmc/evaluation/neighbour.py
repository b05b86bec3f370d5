"""The simplest rule: call a window by one neighbouring base. A model that does not beat it has learned no more."""

import numpy as np

from fourmc.data.dataset import Examples, Rows
from fourmc.data.partition import Partition
from fourmc.data.splits import held_out_groups
from fourmc.evaluation.metrics import measure
from fourmc.models.card import Metrics, Record
from fourmc.sequence import BASES, FLANK


class NeighbourRule(Record):
    rule: str  # Such as "+1 is G" or "-2 is not T", counted from the site on its own strand.
    metrics: Metrics


def neighbour_rule(training: Examples, held_out: Examples, split: str, groups: Rows | None = None) -> NeighbourRule:
    """The base and position whose shares differ most between the training classes, scored on the held-out windows."""
    excess = _base_shares(training[training.labels]) - _base_shares(training[~training.labels])
    column, base = np.unravel_index(np.abs(excess).argmax(), excess.shape)
    in_positives = excess[column, base] >= 0
    calls = (held_out.windows[:, column] == base) == in_positives
    return NeighbourRule(
        rule=f"{column - FLANK:+d} is {'' if in_positives else 'not '}{BASES[base]}",
        metrics=measure(held_out.labels, calls.astype(float), 0.5, split, groups),
    )


def rule_on_test_part(partition: Partition) -> NeighbourRule:
    groups = held_out_groups(partition.test, partition.info.split)
    return neighbour_rule(partition.train, partition.test, partition.info.test_label, groups)


def _base_shares(examples: Examples) -> np.ndarray:
    """Shape (41, 4)."""
    return np.stack([(examples.windows == base).mean(axis=0) for base in range(len(BASES))], axis=1)
