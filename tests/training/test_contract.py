"""What holds for every registered architecture, with a mark on cytosines and one on adenines."""

import numpy as np
import pytest

from fourmc.evaluation.metrics import ranking_score
from fourmc.models.bundle import load_bundle, save_bundle
from fourmc.models.predictor import Predictor
from fourmc.options import SpaceConfig
from fourmc.search.space import Space
from fourmc.sequence import decode
from fourmc.training.architecture import FitJob
from fourmc.training.registry import ARCHITECTURES, settings_class
from tests.toys import planted_examples, toy_card

SMALL = {
    "filters": 16,
    "lstm_size": 8,
    "epochs": 8,
    "batch_size": 32,
    "learning_rate": 0.02,
    "windows": 2000,
    "trees": 40,
    "rounds": 2,
    "inner_folds": 2,
}
CASES = [
    *((mark, arch, {}) for arch in ARCHITECTURES for mark in ("4mC", "6mA")),
    *(("4mC", "cnn", {"encoding": name}) for name in ("onehot3", "dict2")),
    ("4mC", "convnet", {"pooling": 2, "lstm_size": 0}),
]


def echoed(count, mark, seed=0):
    """The motif recurs at the window's ends. To carry it from the centre, a plain RNN needs far more training."""
    examples = planted_examples(count, seed, mark=mark)
    examples.windows[:, :4] = examples.windows[:, -4:] = examples.windows[:, 20:24]
    return examples


def small(arch, changes):
    settings = settings_class(arch)
    return settings.parse({name: value for name, value in SMALL.items() if name in settings.model_fields} | changes)


@pytest.fixture(scope="module", params=CASES, ids=lambda case: "-".join(map(str, [*case[:2], *case[2].values()])))
def case(request):
    return request.param


@pytest.fixture(scope="module")
def held_out(case):
    return echoed(300, case[0], seed=5)


@pytest.fixture(scope="module")
def fitted(case):
    mark, arch, changes = case
    return small(arch, changes).fit(FitJob(echoed(800, mark), echoed(100, mark, seed=3), seed=0))


@pytest.fixture(scope="module")
def predictor(case, fitted):
    return Predictor(fitted.export(), toy_card(mark=case[0]))


def test_it_learns_a_planted_motif(predictor, held_out):
    assert ranking_score(held_out, predictor.score(held_out.windows)) > 0.8


def test_the_export_equals_the_library_model(fitted, predictor, held_out):
    expected = 1 / (1 + np.exp(-fitted.logits(held_out.windows).astype(float)))
    np.testing.assert_allclose(predictor.score(held_out.windows), expected, atol=1e-5, rtol=0)


def test_it_reloads_to_the_same_scores_without_pickle(predictor, held_out, folder):
    save_bundle(predictor, folder)
    np.testing.assert_array_equal(load_bundle(folder).score(held_out.windows), predictor.score(held_out.windows))
    assert {path.suffix for path in folder.rglob("*.*")} <= {".json", ".txt", ".npz", ".onnx"}
    for path in folder.rglob("*.npz"):
        with np.load(path, allow_pickle=False) as arrays:
            assert dict(arrays)


def test_a_score_does_not_depend_on_its_batch(predictor, held_out):
    pieces = [predictor.score(part) for part in np.split(held_out.windows, [0, 1, 2, 9, 270])]
    np.testing.assert_allclose(np.concatenate(pieces), predictor.score(held_out.windows), atol=1e-6, rtol=0)


def test_a_bad_window_affects_only_its_row(predictor, held_out):
    (good,) = decode(held_out.windows[:1])
    table = predictor.predict(["ACGT", good.lower(), None])
    assert table["note"].tolist() == ["length is 4, not 41", "", "missing sequence"]
    assert table["score"].isna().tolist() == table["call"].isna().tolist() == [True, False, True]
    assert table["score"][1] == predictor.score(held_out.windows[:1])[0]


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_its_search_space_is_buildable_and_holds_its_defaults(arch):
    start, *_ = Space.of(SpaceConfig(arch)).starts()
    assert len(start) == 1 + len(settings_class(arch).space)
