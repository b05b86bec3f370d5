from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from fourmc.data.audit import audit_dataset
from fourmc.data.dataset import Dataset, Examples
from fourmc.data.overlap import overlap_groups, overlapping
from fourmc.data.partition import Partition, partition
from fourmc.data.splits import k_folds
from fourmc.sequence import FLANK, WINDOW, C, G, cut_windows, decode, encode
from tests.toys import other_strand, planted_dataset, planted_examples, random_sequence


def twenty_mers(examples):
    texts = [strand for text in decode(examples.windows) for strand in (text, other_strand(text))]
    return {text[at : at + 20] for text in texts for at in range(22)}


@pytest.fixture(scope="module")
def leaky():
    """As in the benchmarks: the negatives tile one short stretch, and the positives come from all over."""
    genome = encode(random_sequence(3000).encode())
    sites = FLANK + np.flatnonzero(np.isin(genome[FLANK:-FLANK], (C, G)))
    negatives = Examples(cut_windows(genome, sites, genome[sites] == G), np.zeros(len(sites), bool))
    return Dataset("leaky", "simulated", "", Examples.join([planted_examples(3000)[::2], negatives]))


def test_overlap_means_a_shared_twenty_mer_on_either_strand(leaky):
    ours, theirs = leaky.examples[::7], leaky.examples[1::40]
    known = twenty_mers(theirs)
    expected = [bool(twenty_mers(ours[row : row + 1]) & known) for row in range(len(ours))]
    assert overlapping(ours.windows, theirs.windows).tolist() == expected
    assert 0 < sum(expected) < len(expected)


def test_no_twenty_mer_crosses_a_fold_and_every_window_is_held_out_once(leaky):
    folds = list(k_folds(leaky.examples, 4, "overlap-aware", seed=0))
    for fitted, held_out in folds:
        assert not twenty_mers(leaky.examples[fitted]) & twenty_mers(leaky.examples[held_out])
        assert 0.4 < leaky.examples.labels[held_out].mean() < 0.6
    assert sorted(np.concatenate([held_out for _, held_out in folds])) == list(range(len(leaky.examples)))


def test_a_chain_is_cut_in_the_same_places_however_the_processor_sorts_ties(leaky, monkeypatch):
    """NumPy's default sort orders ties differently with AVX-512, with AVX2 and with neither."""
    repeat = encode(("ACGTTGC" * 12 + random_sequence(200) + "CCATG" * 16).encode())
    windows = np.concatenate([leaky.examples.windows, sliding_window_view(repeat, WINDOW)])
    argsort, found = np.argsort, []
    for seed in range(5):

        def with_shuffled_ties(values, kind=None, seed=seed):
            shuffled = np.arange(len(values)) if kind else np.random.default_rng(seed).permutation(len(values))
            return shuffled[argsort(values[shuffled], kind="stable")]

        monkeypatch.setattr(np, "argsort", with_shuffled_ties)
        found.append(overlap_groups(windows, 30).tolist())
    assert found[1:] == found[:-1]
    assert np.bincount(found[0]).max() == 30


def test_pooled_windows_overlap_nothing_held_out(leaky, folder):
    parts = partition(leaky, pool=[replace(leaky, name="copy", examples=leaky.examples[::2])])
    assert len(parts.pooled) > 500
    assert not (twenty_mers(parts.train) | twenty_mers(parts.pooled)) & (
        twenty_mers(parts.validation) | twenty_mers(parts.test)
    )
    parts.save(folder / "parts.npz")
    again = Partition.load(folder / "parts.npz")
    assert (again.info, again.key) == (parts.info, parts.key)
    assert np.array_equal(again.pooled.windows, parts.pooled.windows)


def test_a_published_test_part_stays_whole(leaky):
    in_test = np.arange(len(leaky.examples)) % 50 == 0
    parts = partition(replace(leaky, published_test=in_test))
    assert np.array_equal(parts.test.windows, leaky.examples.windows[in_test])
    assert not twenty_mers(parts.train) & twenty_mers(parts.test)


def test_the_audit_shows_that_only_a_random_split_leaks(leaky):
    random, aware = audit_dataset(leaky).leaks
    assert (random.lookup_calls == random.labels).mean() > 0.95
    assert aware.overlapping == 0
    assert aware.lookup_calls.all()


def test_the_audit_counts_duplicates_and_conflicts():
    dataset = planted_dataset()
    flipped = Examples(dataset.examples.windows[:2], ~dataset.examples.labels[:2])
    audit = audit_dataset(replace(dataset, examples=Examples.join([dataset.examples, dataset.examples[5:8], flipped])))
    assert (audit.duplicates, audit.conflicts) == (5, 2)
