"""Fine-tuning, and the rule that nothing which a starting network has seen scores a model."""

import numpy as np
import pytest

from fourmc import workflows
from fourmc.commands import other_species, pretrain, ship
from fourmc.data.dataset import Dataset, Examples
from fourmc.data.hashes import HashedWindows
from fourmc.data.partition import partition
from fourmc.errors import UserError
from fourmc.evaluation.metrics import ranking_score
from fourmc.sequence import FLANK
from fourmc.tracking.loading import load
from fourmc.training import fine_tuning
from fourmc.training.neural.pretrained import pretraining
from fourmc.training.neural.pretrained.base import BaseSettings
from tests.corpora import toy_corpus
from tests.toys import planted_dataset, planted_examples, random_windows, train_quickly

SMALL = {"filters": 8, "blocks": 1, "dense_units": 8, "dropout": 0, "epochs": 4, "batch_size": 64, "bfloat16": False}
TOY = partition(planted_dataset())


@pytest.fixture(scope="module")
def small_base(tmp_path_factory):
    """It has learned the toy motif, from other windows than the dataset `toy` has."""
    path = tmp_path_factory.mktemp("base")
    pretraining.pretrain(toy_corpus(), BaseSettings(**SMALL)).save(path / "base.npz")
    return path


@pytest.fixture
def base_has_seen(small_base, monkeypatch):
    """Ships the small base, with a record of the given windows."""

    def record(*windows):
        found = HashedWindows.record([random_windows(1, seed=98), *windows], random_windows(1, seed=99))
        found.save(small_base / "seen.npz")
        monkeypatch.setattr(fine_tuning, "SHIPPED", small_base)

    return record


def test_a_fine_tune_is_scored_only_on_what_the_base_has_not_seen(store, base_has_seen):
    base_has_seen(TOY.train.windows[:100], TOY.validation.windows[:15], TOY.test.windows[:20])
    result = workflows.train("toy", init="base", folds=2, settings={"epochs": 1}, jobs=1)
    counts = {part: metrics.windows for part, metrics in result.metrics.items()}
    assert counts == {"cv": len(TOY.train) - 100, "validation": len(TOY.validation) - 15, "test": len(TOY.test) - 20}
    assert "less 20 windows" in result.metrics["test"].split
    assert result.metrics["cv"].auc > 0.85  # Two steps from random weights would leave it at chance.
    card = load(result.model).card
    assert (card.arch, card.pretrained, card.lineage[0].split("@")[0]) == ("residual", True, "base")
    assert store.client.get_run(result.run_id).data.params["lineage"] == card.lineage[0]

    student = workflows.distil(result.model, {"windows": 2000})
    assert load(student.model).card.lineage == card.lineage
    assert student.metrics["test"].windows == counts["test"]
    assert workflows.evaluate(student.model, "toy").metrics["test"].windows == counts["test"]
    train_quickly()
    comparisons = workflows.promote("simulated").contest.comparisons
    assert {figure.windows for each in comparisons for figure in each.figures} == {counts["validation"]}


@pytest.mark.parametrize(("part", "folds", "remedy"), [("validation", 0, "--init"), ("train", 3, "--folds")])
def test_data_that_the_base_has_seen_whole_is_refused(store, base_has_seen, part, folds, remedy):
    base_has_seen(getattr(TOY, part).windows)
    with pytest.raises(UserError, match=f"has seen.*Leave out {remedy}"):
        workflows.train("toy", init="base", folds=folds, jobs=1)


def test_any_network_can_be_fine_tuned_and_its_windows_never_score_the_result(store):
    parent = workflows.train("toy", settings={"filters": 8, "dense_units": 8, "batch_size": 32, "epochs": 8}, jobs=1)
    examples = Examples.join([planted_examples(600, seed=50), TOY.train[:300]])
    store.library.add(Dataset("more", "simulated", "Simulated windows.", examples))
    child = workflows.train("more", init=parent.model, settings={"epochs": 1}, jobs=1)
    test = partition(store.library.load("more")).test
    known = {window.tobytes() for window in TOY.train.windows}
    unseen = sum(window.tobytes() not in known for window in test.windows)
    assert child.metrics["test"].windows == unseen < len(test)
    assert child.metrics["test"].auc > 0.85
    assert load(child.model).card.lineage[0].startswith(parent.model)
    assert workflows.evaluate(child.model, "more").metrics["test"].windows == unseen
    assert workflows.train(from_run=child.run_id, jobs=1).run_id == child.run_id
    with pytest.raises(UserError, match="cannot change filters"):
        workflows.train("more", init=parent.model, settings={"filters": 16})


def test_only_a_network_can_be_fine_tuned(store):
    with pytest.raises(UserError, match="only a network"):
        workflows.train("toy", init=train_quickly().model)


def test_the_audit_says_that_simulated_windows_are_not_genomic(store, cli):
    said = cli("data", "audit", "toy").out
    assert "The negatives do not look like genomic DNA" in said
    assert 'The best single neighbouring base, "+' in said
    assert "outer flanks alone scores an AUC of 0." in said


def test_an_experiment_rebuilds_a_base_and_a_shipped_model(store, folder, monkeypatch):
    corpus = toy_corpus()
    for module in (pretrain, ship, other_species):
        monkeypatch.setattr(module, "shared_corpus", lambda without: corpus)
    monkeypatch.setenv("FOURMC_MIRROR", str(folder))
    (folder / "rebuild.yaml").write_text(f"""
        title: Rebuild
        tables:
          - {{title: Base, step: pretrain, view: base, rows: [{{settings: {SMALL}, folder: out, test: true}}]}}
          - title: Students
            step: ship
            view: shipped
            shared: {{base: out, bundles: out, student: {{windows: 9000, batch_size: 128}}}}
            vary: {{species: [E.coli, F.vesca]}}
          - {{title: Others, step: other-species, view: shipped, rows: [{{species: E.coli, bundles: out}}]}}
    """)
    base, student, others = (table["rows"][0]["result"] for table in workflows.run("rebuild.yaml", jobs=1)["tables"])
    errors = [1 - each["validation"]["auc"] for each in base["benchmarks"].values()]
    assert base["error"] == pytest.approx(np.sqrt(np.prod(errors)))
    record = HashedWindows.load(folder / "out/seen.npz")
    assert record.contains(corpus.train["lv2020/F.vesca"].windows).all()
    assert not record.contains(corpus.partitions["lv2020/F.vesca"].test.windows).any()
    card, test = load(folder / "out/E.coli").card, corpus.partitions["li2020/E.coli"].test
    assert card.pretrained
    assert card.other_species.nearest_auc == ranking_score(test, load(folder / "out/F.vesca").score(test.windows))
    assert card.other_species.own_auc == student["metrics"]["test"]["auc"] == others["metrics"]["test"]["auc"]
    assert "the model of F.vesca has" in card.notes[0]
    assert student["metrics"]["test"]["auc"] > 0.85
    workflows.report(folder / "pages", markdown=True)
    page = (folder / "pages/rebuild.md").read_text()
    assert "{called:,} of {bases:,}".format_map(student["calls"]) in page
    assert base["neighbour_rules"]["li2020/E.coli"]["rule"] in page
    assert f"{card.other_species.own_share:.0%} |" in page


def test_a_model_that_is_no_better_than_one_base_is_not_shipped(store, base_has_seen, folder, monkeypatch):
    base_has_seen()
    corpus = toy_corpus()
    parts = corpus.partitions["lv2020/F.vesca"]
    for examples in (corpus.train["lv2020/F.vesca"], parts.validation):
        examples.windows[:, FLANK - 9] = examples.labels
    monkeypatch.setattr(ship, "shared_corpus", lambda without: corpus)
    with pytest.raises(UserError, match=r"the rule '-9 is (not A|C)' has 1\.000"):
        workflows.ship("F.vesca", student={"windows": 0, "epochs": 1}, bundles=folder / "out")
    assert not (folder / "out").exists()
