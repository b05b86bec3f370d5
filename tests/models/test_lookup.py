import numpy as np
import pytest

from fourmc.models.lookup import UNITS, LookupScorer, LookupWeights
from fourmc.sequence import FLANK, WINDOW, cut_windows, kmer_codes
from tests.toys import random_windows


def random_weights(width):
    random = np.random.default_rng(0)
    shapes = ((WINDOW - 1, 16, width), (width, UNITS), (UNITS,), (UNITS,), ())
    return LookupWeights(*(np.asarray(random.normal(0, 0.2, shape), np.float32) for shape in shapes))


@pytest.mark.parametrize("width", [16, 32, 64, 80])
def test_a_network_of_any_width_scores_by_its_formula(width, folder):
    weights, windows = random_weights(width), random_windows(131)
    summed = weights.pairs[np.arange(WINDOW - 1), kmer_codes(windows, 2)].sum(axis=1)
    hidden = np.maximum(np.maximum(summed, 0) @ weights.hidden + weights.hidden_bias, 0)
    LookupScorer(weights).save(folder)
    logits = LookupScorer.load(folder).logits(windows)
    np.testing.assert_allclose(logits, hidden @ weights.output + weights.output_bias, atol=1e-4)


@pytest.mark.parametrize("count", [0, 1, 3, 4, 5, 2500])
def test_sites_score_in_place_exactly_as_their_windows_do(count):
    scorer, random = LookupScorer(random_weights(32)), np.random.default_rng(count)
    contig = random.integers(4, size=60, dtype=np.uint8)
    positions, minus = random.integers(FLANK, len(contig) - FLANK, count), random.random(count) < 0.5
    expected = scorer.logits(cut_windows(contig, positions, minus))
    assert len(expected) == count
    assert scorer.logits_at(contig, positions, minus).tolist() == expected.tolist()


@pytest.mark.parametrize("position", [FLANK - 1, FLANK + 1])
def test_a_window_past_the_end_is_not_read(position):
    with pytest.raises(IndexError):
        LookupScorer(random_weights(32)).logits_at(np.zeros(WINDOW, np.uint8), np.array([position]), np.array([True]))


def test_a_width_that_the_kernel_would_overrun_is_refused():
    with pytest.raises(ValueError, match="multiple of 16"):
        LookupScorer(random_weights(40))
