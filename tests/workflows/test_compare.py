"""`compare`, `evaluate --scores`, `data export`, and the tables for a paper, on simulated windows."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fourmc
from fourmc import UserError, workflows
from fourmc.data.dataset import Dataset, Examples
from fourmc.data.labelled import read_labelled
from fourmc.formats.score_tables import read_scores
from fourmc.tracking import registry
from fourmc.tracking.scores import read_part
from fourmc.training.negatives import sample_fraction
from tests.toys import planted_dataset, planted_examples, train_quickly


def cv_quickly(encoding="binary", **options):
    return workflows.cv("toy", arch="logistic-regression", settings={"encoding": encoding}, folds=4, jobs=1, **options)


def test_runs_models_and_tables_are_compared_on_the_test_part(store, cli):
    good, poor = train_quickly(), train_quickly("nac", test=False)
    cli("data", "export", "toy", "--part", "test", "-o", "test.csv")
    cli("predict", "test.csv", "--model", good.model, "-o", "same.tsv")
    found = json.loads(
        cli("compare", good.run_id, poor.model, "same.tsv", "--json", "-o", "out", "--format", "pdf").out
    )
    test = pd.read_csv("test.csv")
    poor_auc = roc_auc_score(test["label"], fourmc.load(poor.model).predict(test)["score"])
    lead, tie, _ = found["pairs"]
    assert (lead["a"], lead["b"], found["part"]) == (good.run_id, poor.model, "test")
    assert lead["difference"] == pytest.approx(good.metrics["test"].auc - poor_auc)
    assert 0 < lead["interval"][0] < lead["difference"] < lead["interval"][1]
    assert lead["p"] < 0.01 < tie["p"]
    assert {path.name for path in Path("out").iterdir()} == {"models.csv", "pairs.csv", "differences.pdf"}
    assert store.find_run(found["run_id"]).data.tags["kind"] == "compare"
    assert not registry.champions(store)
    assert "auc, a - b" in cli("compare", good.run_id, poor.model).out
    assert "Holm" in workflows.report().read_text()


@pytest.mark.parametrize("fit", [cv_quickly, lambda *given, **more: train_quickly(*given, folds=4, test=False, **more)])
def test_runs_with_the_same_folds_are_paired_by_fold(store, fit):
    good, poor, reseeded = fit("binary"), fit("nac", seed=1, fold_seed=0), fit("nac", seed=1)
    found = workflows.compare([good.run_id, poor.run_id], metric="mcc")
    assert (found.part, found.method) == ("cv", "the corrected t test over 4 folds")
    assert found.pairs[0].difference == pytest.approx(good.metrics["cv"].mcc - poor.metrics["cv"].mcc)
    assert found.metrics[good.run_id].windows == good.metrics["cv"].windows
    with pytest.raises(UserError, match="have different folds"):
        workflows.compare([good.run_id, reseeded.run_id])


def test_a_cross_validation_keeps_its_scores(store):
    result = cv_quickly()
    table = read_part(store, result.run_id, "cv")
    aucs = [roc_auc_score(fold["label"], fold["score"]) for _, fold in table.groupby("fold")]
    assert np.mean(aucs) == pytest.approx(result.metrics["cv"].auc)
    assert sorted(table["row"]) == list(range(600))


def test_windows_that_a_model_has_seen_or_a_table_lacks_are_left_out(store):
    toy = store.library.load("toy").examples
    examples = Examples.join([planted_examples(400, seed=3), toy[:40]])
    store.library.add(Dataset("other", "simulated", "Simulated.", examples, np.arange(440) >= 340))
    model = train_quickly().model
    test = fourmc.load_dataset("other").query("part == 'test'")
    test.assign(score=test["label"])[5:].to_csv("tool.csv")
    seen = fourmc.load_dataset("toy").query("part != 'test'")["sequence"]
    for keep_overlap, windows in ((False, 95 - test["sequence"].isin(seen).sum()), (True, 95)):
        found = workflows.compare([model, "tool.csv"], dataset="other", keep_overlap=keep_overlap)
        assert found.metrics[model].windows == windows
        assert "less 5 windows that a table lacks" in found.metrics[model].split


def test_keep_overlap_gives_the_papers_figure_beside_ours(store):
    fresh = planted_examples(500)
    examples = Examples.join([fresh, fresh[:30]])
    store.library.add(Dataset("theirs", "simulated", "Simulated.", examples, np.arange(530) >= 430))
    trained = train_quickly(dataset="theirs", split="random")
    test = fourmc.load_dataset("theirs").query("part == 'test'")
    test.assign(score=test["label"]).to_csv("tool.csv")
    by_model = workflows.evaluate(trained.model, "theirs", keep_overlap=True).metrics
    by_table = workflows.evaluate(dataset="theirs", scores="tool.csv", keep_overlap=True).metrics
    for metrics in (by_model, by_table):
        assert (metrics["test"].windows, metrics["test_without_overlap"].windows) == (100, 70)
    assert by_model["test"].auc == trained.metrics["test"].auc


def test_an_export_reads_back_and_its_ids_find_their_windows(store, cli):
    cli("data", "export", "toy", "--part", "all", "-o", "all.fa.gz")
    workflows.export_dataset("toy", "all", "all.fa.bgz")
    for name in ("all.fa.gz", "all.fa.bgz"):
        examples = read_labelled(Path(name)).examples
        assert (len(examples), examples.positives, gzip.decompress(Path(name).read_bytes())[:1]) == (600, 300, b">")
    cli("data", "export", "toy", "--part", "test", "-o", "test.tsv")
    test = pd.read_csv("test.tsv", sep="\t").sample(frac=1, random_state=0)
    test["score"] = test["label"] + np.random.default_rng(0).normal(size=len(test))
    test[["id", "score"]].to_csv("tool.csv", index=False)
    found = json.loads(cli("evaluate", "--scores", "tool.csv", "--dataset", "toy", "--json").out)
    assert found["test"]["auc"] == pytest.approx(roc_auc_score(test["label"], test["score"]))
    store.library.add(planted_dataset(seed=4, name="other"))
    assert "scores 0 of the" in cli("evaluate", "--scores", "tool.csv", "--dataset", "other", status=1).err


@pytest.mark.parametrize(
    "text",
    [
        "sequence,score\nAC,0.25\nGT,0.5\n",
        '\ufeffMy tool\r\n\r\n"Seq";"Probability";x\r\n ac ;0,25;1\r\n;;\r\ngt;0,5;1\r\ntt;NA;1\r\n',
        "id\tsequence\tprediction\tscore\n1\tAC\t0\t0.2\n2\tGT\t1\t0.5\n3\tAC\t0\t0.3\n",
    ],
)
def test_scores_as_people_save_them(text):
    Path("tool.txt").write_bytes(text.encode())
    found = read_scores(Path("tool.txt")).scores_of(["GT", "TT", "AC", "GT"])
    assert found == pytest.approx([0.5, np.nan, 0.25, 0.5], nan_ok=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sequence,label\nAC,1\n", "not a table of scores"),
        ("sequence,score\nAC,0.5\nGT,high\n", "line 3: the score is 'high'"),
        ("sequence,score\nAC,0,5\n", "line 2: there are more cells"),
        ("sequence,prob,logit\nAC,0.5,0\n", "'prob' and 'logit' could be meant as the scores"),
    ],
)
def test_a_bad_table_of_scores_names_its_cause(text, cause):
    Path("tool.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_scores(Path("tool.csv"))


def test_a_row_of_totals_does_not_move_the_cut_off(store):
    table = fourmc.load_dataset("toy").assign(score=lambda rows: 0.1 + 0.8 * rows["label"])
    Path("scores.csv").write_text(table[["sequence", "score"]].to_csv(index=False) + "Total,300\n")
    metrics = workflows.evaluate(dataset="toy", scores="scores.csv").metrics["test"]
    assert (metrics.threshold, metrics.acc) == (0.5, 1)


def test_fractions_are_nested_and_keep_the_balance():
    examples = planted_examples(400)
    small, large = (sample_fraction(examples, fraction, seed=0) for fraction in (0.1, 0.5))
    assert (len(small), small.positives, len(large)) == (40, 20, 200)
    assert set(map(bytes, small.windows)) < set(map(bytes, large.windows))


def test_seeds_share_their_folds_and_give_a_mean_and_a_spread(store):
    found = workflows.train("toy", arch="decision-tree", train_fraction=0.3, folds=3, seeds=3, jobs=1)
    aucs = [each.metrics["cv"].auc for each in found.seeds.values()]
    assert len(set(aucs)) == 3
    assert (found.metrics["cv"].auc, found.spread["cv"]["auc"]) == pytest.approx((np.mean(aucs), np.std(aucs, ddof=1)))
    folds = [read_part(store, each.run_id, "train")[["row", "fold"]] for each in found.seeds.values()]
    assert all(each.equals(folds[0]) for each in folds)


PAPER = """
title: Paper
tables:
  - {title: Curve, step: train, view: curve, show: [test.auc], vary: {train_fraction: [0.05, 1]},
     shared: {<<: &quick {arch: logistic-regression, settings.encoding: binary}, dataset: toy}}
  - {title: Seeds, step: train, view: seeds, show: [test.auc], shared: {<<: *quick, seeds: 2},
     vary: {dataset: &both [toy, flipped]}}
  - {title: "=Matrix", step: evaluate, view: matrix, show: [test.auc], vary: {trained_on: *both, dataset: *both}}
"""


def test_the_three_views_come_as_vector_figures_and_csv(store):
    other = planted_examples(seed=9)
    store.library.add(Dataset("flipped", "simulated", "Simulated.", Examples(other.windows, ~other.labels)))
    Path("paper.yaml").write_text(PAPER)
    workflows.run("paper.yaml", jobs=1)
    workflows.report(format="svg")
    figures = {path.name for path in Path("report/figures").glob("paper-*")}
    assert figures == {"paper-1-curve.svg", "paper-2-seeds.svg", "paper-3-matrix.svg"}
    curve, seeds, matrix = (pd.read_csv(f"report/tables/paper-{number}.csv") for number in (1, 2, 3))
    assert curve["test auc"][0] < curve["test auc low"][1] < curve["test auc"][1]
    assert curve["windows"].nunique() == 1
    assert "test auc sd" in seeds
    cells = matrix.set_index("trained on").loc[["toy", "flipped"], ["toy", "flipped"]].to_numpy()
    assert (cells > 0.5).tolist() == [[True, False], [False, True]]
