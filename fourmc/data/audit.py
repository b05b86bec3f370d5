"""What in a dataset could make a model look better than it is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourmc.data.dataset import Dataset, Examples, Labels, Rows
from fourmc.data.overlap import overlapping
from fourmc.data.partition import development_and_test
from fourmc.data.shortcuts import FlankProfile, flank_composition_scores, flank_profile
from fourmc.data.splits import describe_split, hold_out
from fourmc.sequence import WINDOW

_TEST_SHARE = 0.1


@dataclass(frozen=True)
class SplitLeak:
    split: str
    training: int
    dropped: int  # From the training side, for overlapping the test part.
    overlapping: int  # Test windows that share a 20-mer with a training window.
    labels: Labels
    # "Negative if it shares a 20-mer with a training negative": a rule that knows no biology.
    lookup_calls: Labels


@dataclass(frozen=True)
class Audit:
    duplicates: int  # Windows that repeat an earlier one.
    conflicts: int  # Distinct windows that carry both labels.
    leaks: list[SplitLeak]
    positive_flanks: FlankProfile
    negative_flanks: FlankProfile
    # The overlap-aware split's test windows, and their scores from the base composition of their outer flanks alone.
    held_out: Examples
    composition_scores: NDArray[np.float64]


def audit_dataset(dataset: Dataset) -> Audit:
    examples = dataset.examples
    training, test = hold_out(examples, _TEST_SHARE, "overlap-aware", seed=0)
    splits = {
        "random": hold_out(examples, _TEST_SHARE, "random", seed=0),
        describe_split(examples, "overlap-aware"): (training, test),
    }
    if dataset.published_test is not None:
        splits["published"] = development_and_test(dataset, "random")
        splits["published, training purged"] = development_and_test(dataset, "overlap-aware")
    return Audit(
        *count_repeats(examples),
        leaks=[_leak(dataset, name, *sides) for name, sides in splits.items()],
        positive_flanks=flank_profile(examples.windows[examples.labels]),
        negative_flanks=flank_profile(examples.windows[~examples.labels]),
        held_out=examples[test],
        composition_scores=flank_composition_scores(examples[training], examples.windows[test]),
    )


def count_repeats(examples: Examples) -> tuple[int, int]:
    """The duplicates and the conflicts."""
    _, identity, copies = np.unique(
        np.ascontiguousarray(examples.windows).view(f"V{WINDOW}").ravel(), return_inverse=True, return_counts=True
    )
    positive_copies = np.bincount(identity, examples.labels)
    return len(examples) - len(copies), int(((positive_copies > 0) & (positive_copies < copies)).sum())


def _leak(dataset: Dataset, split: str, training_rows: Rows, test_rows: Rows) -> SplitLeak:
    training, test = dataset.examples[training_rows], dataset.examples[test_rows]
    return SplitLeak(
        split,
        training=len(training),
        dropped=len(dataset.examples) - len(training) - len(test),
        overlapping=int(overlapping(test.windows, training.windows).sum()),
        labels=test.labels,
        lookup_calls=~overlapping(test.windows, training.windows[~training.labels]),
    )
