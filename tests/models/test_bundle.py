import json
import shutil

import numpy as np
import pytest

from fourmc.errors import UserError
from fourmc.models.bundle import load_bundle
from fourmc.sequence import kmer_codes
from tests.toys import motif_predictor, random_windows


@pytest.mark.parametrize("count", [0, 1, 3, 64, 131])
def test_the_lookup_kernel_computes_its_formula(count):
    scorer, windows = motif_predictor(noise=0.3).scorer, random_windows(count)
    weights = scorer.weights
    first = weights.pairs[np.arange(40), kmer_codes(windows, 2)].sum(axis=1).clip(0)
    expected = (first @ weights.hidden + weights.hidden_bias).clip(0) @ weights.output + weights.output_bias
    np.testing.assert_allclose(scorer.logits(windows), expected, atol=1e-4)


def test_a_damaged_bundle_names_the_file(bundle, folder):
    copy = shutil.copytree(bundle, folder / "copy")
    (copy / "scorer/lookup.npz").write_bytes(b"half")
    with pytest.raises(UserError, match=r"damaged: scorer/lookup\.npz"):
        load_bundle(copy)


def test_a_newer_bundle_asks_for_an_upgrade(bundle, folder):
    copy = shutil.copytree(bundle, folder / "copy")
    (copy / "bundle.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(UserError, match=r"format 99.*Upgrade"):
        load_bundle(copy)
