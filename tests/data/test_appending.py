"""A new batch leaves the earlier windows in their parts, and leaks nothing between parts."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourmc.data.appending import appended
from fourmc.data.dataset import Examples
from fourmc.data.imports import read_dataset, write_dataset
from fourmc.data.overlap import overlapping
from fourmc.data.partition import partition
from fourmc.errors import UserError
from fourmc.sequence import FLANK, WINDOW
from tests.toys import planted_dataset, planted_examples

PARTS = ("train", "validation", "test")


def rows(examples):
    return {(window.tobytes(), label) for window, label in zip(examples.windows, examples.labels, strict=True)}


def from_a_genome(count, seed):
    """Windows of one short random genome, many of which overlap."""
    genome = np.random.default_rng(0).integers(4, size=60_000, dtype=np.uint8)
    sites = np.random.default_rng(seed).choice(len(genome) - WINDOW, count, replace=False)
    return replace(planted_dataset(), examples=Examples(genome[sites[:, None] + np.arange(WINDOW)], sites % 2 == 0))


@settings(max_examples=8)
@given(st.lists(st.integers(0, 1000), min_size=3, max_size=3, unique=True))
def test_earlier_windows_keep_their_parts_and_no_part_overlaps_another(seeds):
    dataset = from_a_genome(600, seeds[0])
    for seed in seeds[1:]:
        before = partition(dataset)
        dataset, _ = appended(dataset, from_a_genome(600, seed))
        after = partition(dataset)
        assert all(rows(getattr(before, part)) < rows(getattr(after, part)) for part in PARTS)
        train, validation, test = (getattr(after, part).windows for part in PARTS)
        assert not overlapping(train, np.concatenate([validation, test])).any()
        assert not overlapping(validation, test).any()


def test_a_window_follows_the_one_that_it_overlaps_and_known_ones_are_counted(folder):
    earlier = planted_dataset()
    before = partition(earlier)
    relatives = before.test.windows.copy()
    relatives[:, :FLANK] = planted_examples(len(relatives), seed=8).windows[:, :FLANK]
    known = earlier.examples[:5]
    batch = Examples.join(
        [Examples(relatives, before.test.labels), known[:3], Examples(known.windows[3:], ~known.labels[3:])]
    )
    dataset, left_out = appended(earlier, replace(earlier, examples=batch))
    assert left_out == {"already in the dataset": 3, "in the dataset with the other label": 2}
    assert rows(partition(dataset).test) == rows(before.test) | rows(batch[: len(relatives)])
    assert appended(dataset, replace(earlier, examples=batch))[0] is dataset
    write_dataset(dataset, folder / "toy.npz")
    assert partition(read_dataset("toy", folder / "toy.npz")).key == partition(dataset).key


def test_a_batch_of_another_mark_is_refused():
    with pytest.raises(UserError, match="toy is of 4mC in simulated, and these windows are of 5mC"):
        appended(planted_dataset(), replace(planted_dataset(seed=4), mark="5mC"))
