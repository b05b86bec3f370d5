"""Keeping the windows that a model's starting network has seen out of its figures."""

from dataclasses import replace

import numpy as np

from fourmc.data.dataset import Examples, Labels
from fourmc.data.overlap import overlapping
from fourmc.data.partition import Partition
from fourmc.data.seen import seen_by_shipped
from fourmc.errors import UserError
from fourmc.sequence import Windows

LEAST_PER_CLASS = 10


def seen_before(partition: Partition, windows: Windows) -> Labels:
    """Whether each window overlaps one that trained a network from which the partition's model started."""
    seen = np.zeros(len(windows), bool)
    if partition.info.pretrained:
        seen |= seen_by_shipped(windows)
    if partition.inherited:
        seen |= overlapping(windows, partition.inherited.windows)
    return seen


def fair_parts(partition: Partition) -> Partition:
    """With only the validation and test windows that may score its model, and with labels that say so."""
    info = partition.info
    if not info.lineage:
        return partition
    validation, split_note = _unseen(partition, partition.validation, "validation")
    test, test_note = _unseen(partition, partition.test, "test")
    info = replace(
        info,
        split_label=info.split_label + split_note,
        test_label=info.test_label + test_note,
        test_megabases=info.test_megabases and info.test_megabases * len(test) / max(len(partition.test), 1),
    )
    return replace(partition, info=info, validation=validation, test=test)


def can_score(examples: Examples) -> bool:
    return min(examples.positives, len(examples) - examples.positives) >= LEAST_PER_CLASS


def _unseen(partition: Partition, part: Examples, name: str) -> tuple[Examples, str]:
    seen = seen_before(partition, part.windows)
    if not seen.any():
        return part, ""
    if not can_score(part[~seen]):
        raise UserError(
            f"{partition.info.lineage[-1]} has seen {seen.sum():,} of the {len(part):,} {name} windows of "
            f"{partition.info.dataset}, which leaves too few to score a model that starts from it. Leave out --init."
        )
    return part[~seen], f", less {seen.sum():,} windows that the starting network has seen"
