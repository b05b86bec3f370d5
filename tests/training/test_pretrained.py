from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest

from fourmc.data.catalogue import target_of
from fourmc.data.dataset import Examples
from fourmc.data.partition import partition
from fourmc.data.species import Target
from fourmc.data.words import Word
from fourmc.evaluation.metrics import ranking_score
from fourmc.models.scorer import sigmoid
from fourmc.sequence import FLANK, WINDOW, encode, one_hot
from fourmc.training.background import fit_cutoffs
from fourmc.training.flanks import swap_flanks
from fourmc.training.neural.pretrained.base import BaseNetwork, BaseSettings, weights_of
from fourmc.training.neural.pretrained.motifs import with_motifs_called
from fourmc.training.neural.pretrained.pretraining import pretrain
from fourmc.training.neural.pretrained.students import StudentRecipe, fit_student, fit_teacher
from fourmc.training.neural.pretrained.tasks import NO_TASK, draw_epoch, task_names
from tests.corpora import toy_corpus
from tests.toys import planted_dataset, random_windows

SMALL = BaseSettings(filters=8, blocks=1, dense_units=8, dropout=0, epochs=3, batch_size=64, bfloat16=False)


@pytest.fixture(scope="module")
def corpus():
    return toy_corpus()


@pytest.fixture(scope="module")
def base(corpus):
    return pretrain(corpus, SMALL)


def test_only_positives_of_a_species_with_a_genome_serve_two_tasks(corpus):
    tasks = task_names(corpus)
    rows = draw_epoch(corpus, corpus.targets, tasks, 0, np.random.default_rng(0))
    names = dict(enumerate(tasks)) | {NO_TASK: None}
    kinds = zip(rows.targets, rows.tasks, rows.labels, strict=True)
    assert {(str(corpus.targets[at]), names[own], names[other], label) for at, (own, other), label in kinds} == {
        ("E.coli", "li2020/E.coli", "genome/E.coli", 1),
        ("E.coli", "li2020/E.coli", None, 0),
        ("E.coli", "genome/E.coli", None, 0),
        ("F.vesca", "lv2020/F.vesca", None, 1),
        ("F.vesca", "lv2020/F.vesca", None, 0),
    }


def test_flanks_move_only_within_a_class_and_never_near_the_site():
    labels = np.arange(400) % 2 == 0
    windows = np.repeat(2 * labels + np.arange(400) // 200, WINDOW).reshape(-1, WINDOW).astype(np.uint8)
    swapped = swap_flanks(Examples(windows, labels), 1, np.random.default_rng(0)).windows
    assert (swapped // 2 == labels[:, None]).all()
    assert np.flatnonzero((swapped == windows).all(axis=0)).tolist() == list(range(FLANK - 10, FLANK + 11))


def test_the_base_learns_every_benchmark(base, corpus):
    for name, parts in corpus.partitions.items():
        logits = base.logits(parts.validation.windows, target_of(name))[name]
        assert ranking_score(parts.validation, logits) > 0.85


def test_an_interrupted_fit_ends_with_the_weights_of_an_unbroken_one(base, corpus, folder):
    def interrupt(epoch):
        raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        pretrain(corpus, SMALL, folder / "checkpoint.npz", on_epoch=interrupt)
    epochs = []
    resumed = pretrain(corpus, SMALL, folder / "checkpoint.npz", on_epoch=epochs.append)
    assert [epoch.number for epoch in epochs] == [2, 3]
    for name, arrays in base.weights.items():
        for ours, theirs in zip(arrays, resumed.weights[name], strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_a_saved_base_folds_into_a_network_for_one_task(base, folder):
    base.save(folder / "base.npz")
    windows = random_windows(50)
    network = BaseNetwork.load(folder / "base.npz").single_task("F.vesca", "lv2020/F.vesca")
    expected = base.logits(windows, Target("F.vesca", "4mC"))["lv2020/F.vesca"]
    np.testing.assert_allclose(network.predict_on_batch(one_hot(windows))[:, 0], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "expected"), [("F.vesca:6mA", 4), ("new:6mA", 4), ("E.coli:6mA", 4), ("new", 1.5), ("E.coli:5mC", 1.5)]
)
def test_a_new_target_starts_from_those_of_its_mark_or_else_of_its_base(name, expected):
    targets = [Target("E.coli", "4mC"), Target("F.vesca", "4mC"), Target("F.vesca", "6mA")]
    weights = weights_of(SMALL.build_multitask(3, 3))
    weights["species"][0][:] = [[1], [2], [4]]
    weights["tasks"][1][:] = [1, 2, 4]
    base = BaseNetwork(SMALL, targets, ["li2020/E.coli", "lv2020/F.vesca", "genome/F.vesca:6mA"], weights)
    network = base.single_task(name, "mine")
    assert network.get_layer("position").get_weights()[0] - weights["position"][0] == pytest.approx(expected, abs=1e-5)
    assert network.get_layer("output").get_weights()[1] == pytest.approx(expected)


def test_a_student_follows_its_teacher(base, corpus):
    recipe = StudentRecipe(fine_tuning={"epochs": 1}, student={"windows": 10_000, "width": 32, "batch_size": 128})
    teacher = fit_teacher(base, corpus, Target("E.coli", "4mC"), recipe)
    student = fit_student(teacher, corpus, Target("E.coli", "4mC"), recipe)
    validation = corpus.partitions["li2020/E.coli"].validation
    assert student.weights.pairs.shape == (WINDOW - 1, 16, 32)
    assert np.corrcoef(student.logits(validation.windows), teacher.logits(validation.windows))[0, 1] > 0.9


def test_a_motif_that_a_teacher_ranks_low_is_lifted_past_the_cut_off_and_no_further():
    dataset = planted_dataset(20_000, name="lv2020/F.vesca", species="F.vesca")
    dataset.examples.windows[:] = random_windows(20_000)
    dataset.examples.windows[np.flatnonzero(dataset.examples.labels)[::20], FLANK - 3 : FLANK + 2] = encode(b"ACCCT")
    parts, teacher = (
        partition(dataset),
        SimpleNamespace(logits=lambda windows: windows[:, :10] @ np.linspace(-0.3, 0.3, 10)),
    )
    motif, sites = Word("ACCCT", 3), parts.validation.windows[parts.validation.labels]

    def share_called(scorer):
        scores = sigmoid(scorer.logits(parts.validation.windows).astype(float))
        cutoffs = fit_cutoffs(parts, scores, lambda windows: sigmoid(scorer.logits(windows).astype(float)))
        return np.mean(sigmoid(scorer.logits(sites[motif.matches(sites)])) >= cutoffs.stringencies["medium"].score)

    lifted = with_motifs_called(teacher, parts.train, parts)
    assert list(lifted.bonuses) == [motif]
    assert share_called(teacher) < 0.1
    assert 0.5 < share_called(lifted) < 0.9
