"""A bundle opens whole, or is refused with a message."""

import hashlib
import io
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble, gaussian_process, kernel_approximation, linear_model, neighbors, pipeline, svm

from fourmc.commands.distil import write_bundle
from fourmc.errors import UserError
from fourmc.models.bundle import holds_windows, load_bundle, save_bundle
from fourmc.models.ensemble import EnsembleScorer, Vote
from fourmc.models.network import NetworkScorer
from fourmc.models.predictor import Predictor
from fourmc.models.tabular import TabularScorer
from fourmc.training.architecture import FitJob
from fourmc.training.classical.columns import fit_columns
from fourmc.training.classical.conversion import fit_estimator
from fourmc.training.registry import settings_class
from tests.toys import motif_predictor, planted_examples, random_windows, toy_card

EXAMPLES = planted_examples(120)
MEMBERS = ("logistic-regression", "decision-tree", "knn", "svm")
TREE = "scorer/member-001/head-0-0.npz"
LOOKUP = "scorer/member-004/lookup.npz"


def fitted(arch):
    return settings_class(arch).parse({"encoding": "binary"}).fit(FitJob(EXAMPLES, EXAMPLES, seed=0)).export()


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """One bundle with every kind of array."""
    members = [*map(fitted, MEMBERS), motif_predictor().scorer]
    path = tmp_path_factory.mktemp("whole")
    save_bundle(Predictor(EnsembleScorer(members, [Vote(2, 1, 0.5)] * len(members)), toy_card()), path)
    return path


@pytest.fixture
def copy(whole, folder):
    return shutil.copytree(whole, folder / "copy")


def files_of(bundle):
    paths = sorted(path for path in bundle.rglob("*.*") if path.name != "bundle.json")
    return [path.relative_to(bundle).as_posix() for path in paths]


def seal(bundle, names=None):
    """Write the manifest again, with true checksums."""
    names = files_of(bundle) if names is None else names
    files = {name: hashlib.sha256((bundle / name).read_bytes()).hexdigest() for name in names}
    (bundle / "bundle.json").write_text(json.dumps({"format": 2, "files": files}))


def change_array(path, name, change):
    arrays = dict(np.load(path))
    arrays[name] = change(arrays[name])
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})


def with_value(array, value, at=0):
    changed = array.copy()
    changed.flat[at % array.size] = value
    return changed


def refusal(bundle):
    with pytest.raises(UserError, match=r"damaged|not a model bundle") as refused:
        load_bundle(bundle)
    assert "\n" not in str(refused.value)
    return str(refused.value)


def test_a_bundle_opens_beside_files_of_a_user_or_a_file_manager(whole, copy):
    for name in ("README.txt", ".DS_Store", "scorer/._votes.json", "scorer/Thumbs.db"):
        (copy / name).write_text("mine")
    assert load_bundle(copy).score(EXAMPLES.windows).tolist() == load_bundle(whole).score(EXAMPLES.windows).tolist()


def test_a_newer_bundle_asks_for_an_upgrade(copy):
    (copy / "bundle.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(UserError, match=r"format 99.*Upgrade"):
        load_bundle(copy)


@pytest.mark.parametrize("manifest", ["", "[]", "{}", '{"format": 2, "files": {}}', '{"format": "2", "files": []}'])
def test_an_empty_manifest_is_refused(copy, manifest):
    (copy / "bundle.json").write_text(manifest)
    assert "bundle.json" in refusal(copy)


def test_the_manifest_must_list_every_file_that_is_read(copy):
    for name in ("partition.npz", "seen.npz"):
        np.savez(copy / name)
    for left_out in files_of(copy):
        seal(copy, [name for name in files_of(copy) if name != left_out])
        assert f"does not list {left_out}" in refusal(copy)


def test_a_manifest_cannot_reach_outside_its_bundle(copy, folder):
    (folder / "other.txt").write_text("other")
    for name in ("../other.txt", str(folder / "other.txt")):
        seal(copy, [*files_of(copy), name])
        assert "outside the bundle" in refusal(copy)


def test_a_linked_folder_is_refused(copy):
    (copy / "scorer/member-005").symlink_to(".")
    assert "member-005" in refusal(copy)


@pytest.mark.parametrize(
    "changes",
    [
        {"species": "x/../../../y"},
        {"species": ".."},
        {"mark": "4mC\tx"},
        {"datasets": {}},
        {"default_stringency": "other"},
        {"calibration": {"slope": float("nan")}},
        {"calibration": {"slope": -1}},
    ],
    ids=str,
)
def test_a_wrong_card_is_refused(copy, changes):
    (copy / "card.json").write_text(json.dumps(json.loads((copy / "card.json").read_text()) | changes))
    seal(copy)
    assert "card.json" in refusal(copy)


@pytest.mark.parametrize(
    ("file", "name", "value", "cause"),
    [
        (TREE, "left", 0, "cycle"),
        (TREE, "right", 0, "cycle"),
        (TREE, "left", -1, "one child"),
        (TREE, "left", 10**6, "node points past"),
        (TREE, "column", 164, "column points past"),
        (LOOKUP, "pairs", np.nan, "pairs holds a number that is not finite"),
        (LOOKUP, "pairs", 1e38, "could overflow"),
        ("scorer/member-000/columns.npz", "scale", 0, "scale"),
        ("scorer/member-002/head-0-0.npz", "count", 0, "neighbours"),
    ],
)
def test_an_impossible_number_is_named(copy, file, name, value, cause):
    change_array(copy / file, name, lambda array: with_value(array, value))
    seal(copy)
    assert cause in refusal(copy)


@pytest.mark.parametrize("vote", [[], [[float("nan"), 1, 0]], [[-1, 1, 0]], [[1, 1, 0]] * 2, [[1]]], ids=str)
def test_each_member_needs_one_sound_vote(copy, vote):
    (copy / "scorer/votes.json").write_text(json.dumps([[1, 1, 0]] * len(MEMBERS) + vote))
    seal(copy)
    assert "damaged: its scorer" in refusal(copy)


def wrong_value(array, at):
    if array.dtype.kind == "f":
        return with_value(array, (np.nan, np.inf, -np.inf)[at % 3], at)
    return with_value(array, 10**9, at) if array.dtype.kind == "i" else None


ARRAY_DAMAGE = (
    wrong_value,
    lambda array, at: None,
    lambda array, at: array.ravel()[:0],
    lambda array, at: np.stack([array, array]),
    lambda array, at: array.astype(object),
    lambda array, at: array.astype(bytes),
    lambda array, at: np.delete(array, 0, at % array.ndim) if array.ndim else array[None][:0],
)
FILE_DAMAGE = (
    lambda path, at: path.unlink(),
    lambda path, at: path.write_bytes(path.read_bytes()[: at % (path.stat().st_size - 1)]),
    lambda path, at: path.write_bytes(b"\xff" * at),
    lambda path, at: path.write_text("[]"),
)


@settings(max_examples=150)
@given(st.data(), st.integers(0, 10**5), st.booleans())
def test_any_damage_is_refused_even_with_true_checksums(whole, data, at, sealed):
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(whole, Path(scratch, "copy"))
        path = copy / data.draw(st.sampled_from(files_of(whole)))
        if path.suffix == ".npz" and data.draw(st.integers(0, 4)):
            name, damage = data.draw(st.sampled_from(sorted(np.load(path)))), data.draw(st.sampled_from(ARRAY_DAMAGE))
            change_array(path, name, lambda array: damage(array, at))
        else:
            data.draw(st.sampled_from(FILE_DAMAGE))(path, at)
        if sealed:
            seal(copy)
        assert str(copy) in refusal(copy)


@pytest.mark.parametrize(
    ("estimator", "name", "at", "value", "cause"),
    [
        (linear_model.LogisticRegression(), "coefficients", -1, np.nan, "weight is not finite"),
        (linear_model.LogisticRegression(), "coefficients", -1, np.inf, "weight is not finite"),
        (ensemble.RandomForestClassifier(2), "nodes_truenodeids", 0, 0, "cycle"),
    ],
)
def test_a_damaged_graph_of_a_users_classifier_is_refused(folder, estimator, name, at, value, cause):
    scorer = of_estimator(estimator)
    save_bundle(Predictor(scorer, toy_card()), folder)
    assert np.isfinite(load_bundle(folder).score(random_windows(5))).all()
    graph = onnx.load_from_string(scorer.rounds[0][0].graph.tobytes())
    (attribute,) = (each for node in graph.graph.node for each in node.attribute if each.name == name)
    (attribute.floats or attribute.ints)[at] = value
    change_array(folder / "scorer/head-0-0.npz", "graph", lambda _: np.frombuffer(graph.SerializeToString(), np.uint8))
    seal(folder)
    assert cause in refusal(folder)


def test_a_network_that_gives_no_number_is_refused(folder):
    for weight in ("1.0", "nan"):
        graph = onnx.parser.parse_model(f"""
            <ir_version: 8, opset_import: ["" : 17]>
            scaled (float[n, 41, 4] bases) => (float[n] logit) <float weight = {{{weight}}}> {{
                mean = ReduceMean <axes = [1, 2], keepdims = 0> (bases)
                logit = Mul(mean, weight)
            }}""")
        arrays = io.BytesIO()
        np.savez(arrays)
        save_bundle(Predictor(NetworkScorer(graph.SerializeToString(), arrays.getvalue()), toy_card()), folder / weight)
    assert load_bundle(folder / "1.0").scorer.logits(random_windows(1)).tolist() == [0.25]
    assert "scores that are not numbers" in refusal(folder / "nan")


def test_users_boosted_trees_open(folder):
    for boosted in (ensemble.GradientBoostingClassifier(n_estimators=5), ensemble.AdaBoostClassifier(n_estimators=3)):
        scorer, path = of_estimator(boosted), folder / type(boosted).__name__
        save_bundle(Predictor(scorer, toy_card()), path)
        assert load_bundle(path).scorer.logits(EXAMPLES.windows).tolist() == scorer.logits(EXAMPLES.windows).tolist()


def of_estimator(estimator):
    columns = fit_columns(EXAMPLES, "dnc")
    return TabularScorer(columns, [[fit_estimator(estimator, columns.of(EXAMPLES.windows), EXAMPLES.labels, 0)]])


def test_a_scorer_says_whether_it_holds_training_windows(whole):
    averaged = load_bundle(whole).scorer
    assert list(map(holds_windows, averaged.members)) == [False, False, True, True, False]
    assert (holds_windows(averaged), holds_windows(EnsembleScorer(averaged.members[:2]))) == (True, False)
    landmarks = pipeline.make_pipeline(kernel_approximation.Nystroem(n_components=9), linear_model.RidgeClassifier())
    for own in (svm.SVC(), neighbors.KNeighborsClassifier(), gaussian_process.GaussianProcessClassifier(), landmarks):
        assert holds_windows(of_estimator(own)), own
    for own in (linear_model.LogisticRegression(), svm.LinearSVC()):
        assert not holds_windows(of_estimator(own)), own


def test_a_written_bundle_replaces_only_a_bundle(whole, bundle):
    save_bundle(motif_predictor(mark="6mA"), Path("adenine"))
    for model in (whole, bundle, "adenine"):
        write_bundle(str(model), Path("strains"))
    assert files_of(Path("strains/simulated")) == files_of(bundle)
    assert load_bundle(Path("strains/simulated-6mA")).card.mark == "6mA"
    for mine in map(Path, ("strains/simulated/notes.txt", "lab/simulated/reads/1.fq", "flat/simulated")):
        mine.parent.mkdir(parents=True, exist_ok=True)
        mine.write_text("mine")
        with pytest.raises(UserError, match=f"would replace {mine}"):
            write_bundle(str(bundle), Path(mine.parts[0]))
        assert mine.read_text() == "mine"
