"""What one model gains over another on the held-out windows of the partition that both were fitted on."""

from collections.abc import Mapping

import numpy as np

from fourmc.data.dataset import Rows
from fourmc.data.partition import Partition
from fourmc.data.splits import held_out_groups
from fourmc.evaluation.metrics import Scores, ranking_metric
from fourmc.evaluation.paired import lead
from fourmc.models.card import Record

HeldOut = Mapping[str, tuple[Rows, Scores]]  # By part: the rows that a model held out, and its score for each.


class Gain(Record):
    """In `score`, on the windows that both models held out."""

    difference: float
    interval: tuple[float, float]  # Paired, 95%.
    windows: int

    def __str__(self) -> str:
        return "{:+.4f} [{:+.4f}, {:+.4f}]".format(self.difference, *self.interval)


def gain(ours: HeldOut, theirs: HeldOut, partition: Partition) -> Gain:
    """The parts are weighted by their windows, as in `held_out_score`. They share none, so their errors add up so."""
    leads, sizes = [], []
    for part in sorted(ours.keys() & theirs.keys()):
        rows, in_ours, in_theirs = np.intersect1d(ours[part][0], theirs[part][0], return_indices=True)
        examples = getattr(partition, part)[rows]
        groups, metric = held_out_groups(examples, partition.info.split), ranking_metric(partition.validation)
        leads.append(lead(examples.labels, ours[part][1][in_ours], theirs[part][1][in_theirs], groups, metric))
        sizes.append(len(rows))
    weights = np.array(sizes) / sum(sizes)
    difference = float(weights @ [each.difference for each in leads])
    margin = float(np.linalg.norm(weights * [each.interval[1] - each.difference for each in leads]))
    return Gain(difference=difference, interval=(difference - margin, difference + margin), windows=sum(sizes))
