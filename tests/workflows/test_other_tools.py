"""Another tool's scores give its true figures, or a refusal whose advice works. The windows are simulated."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import matthews_corrcoef, roc_auc_score

import fourmc
from fourmc import workflows
from fourmc.errors import UserError


@pytest.fixture
def tool(store):
    """The test part, with a tool's probability `p` and its call."""
    table = fourmc.load_dataset("toy").query("part == 'test'").drop(columns="part")
    noise = np.random.default_rng(0).normal(size=len(table))
    p = (1 / (1 + np.exp(1 - 2 * table["label"] - noise))).round(4)
    return table.assign(p=p, call=(p >= 0.5).astype(int))


def figures(columns, **options):
    pd.DataFrame(columns).to_csv("tool.csv", index=False)
    return workflows.evaluate(dataset="toy", scores="tool.csv", **options).metrics["test"]


def is_true(found, tool):
    expected = roc_auc_score(tool["label"], tool["p"]), matthews_corrcoef(tool["label"], tool["call"])
    return (found.auc, found.mcc) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["y_prob", "y_score", "Probability"])
def test_the_scores_are_used_and_named_and_not_the_calls_beside_them(tool, name):
    found = figures({"sequence": tool["sequence"], "y_true": tool["label"], "y_pred": tool["call"], name: tool["p"]})
    assert is_true(found, tool)
    assert f"the column '{name}' of tool.csv, called at 0.5" in found.split


def test_a_doubtful_column_must_be_named_and_bare_calls_are_said_to_be_so(tool):
    calls = {"sequence": tool["sequence"], "prediction": tool["call"]}
    for more, name in (({"prob_0": 1 - tool["p"], "prob_1": tool["p"]}, "prob_1"), ({"p_4mC": tool["p"]}, "p_4mC")):
        with pytest.raises(UserError, match=f"'{name}' could be meant.*--score-column"):
            figures(calls | more)
        assert is_true(figures(calls | more, score_column=name), tool)
    assert "holds only calls" in figures(calls).split


def test_the_confidence_in_the_predicted_class_is_refused(tool):
    with pytest.raises(UserError, match="confidence in the predicted class"):
        figures({"sequence": tool["sequence"], "Label": tool["call"], "Score": np.maximum(tool["p"], 1 - tool["p"])})
    both = pd.concat([tool.assign(label="LABEL_1"), tool.assign(label="LABEL_0", p=1 - tool["p"])])
    with pytest.raises(UserError, match="a row for each class"):
        figures({"sequence": both["sequence"], "label": both["label"], "score": both["p"]})


def test_a_cutoff_is_guessed_only_for_probabilities_and_log_odds(tool):
    p = tool["p"]
    best = p == p.max()
    for scores in (p.mask(best, 1.0000001), p.mask(best, np.inf), np.log(p / (1 - p))):
        assert is_true(figures({"sequence": tool["sequence"], "score": scores}), tool)
    for scores, cutoff in ((100 * p, 50), (np.log(p), np.log(0.5)), (p.mask(p == p.min(), -1), 0.5)):
        with pytest.raises(UserError, match="Give it with --cutoff"):
            figures({"sequence": tool["sequence"], "score": scores})
        assert is_true(figures({"sequence": tool["sequence"], "score": scores}, cutoff=cutoff), tool)


def test_compare_takes_a_column_and_a_cutoff_for_each_table_and_says_which_it_used(tool, cli):
    tool.to_csv("first.csv", index=False)
    tool.assign(percent=100 * tool["p"]).to_csv("second.csv", index=False)
    choices = ("--score-column=p", "--score-column=percent", "--cutoff=0.5", "--cutoff=50")
    command = ("compare", "first.csv", "second.csv", "--dataset=toy", *choices)
    (pair,) = json.loads(cli(*command, "--json").out)["pairs"]
    assert (pair["difference"], pair["by_metric"]["mcc"]["difference"]) == (0, 0)
    assert "the column 'percent' of second.csv, called at 50" in cli(*command).out


def test_rs_row_names_shift_nothing(tool):
    rows = zip(tool["sequence"], tool["p"], strict=True)
    lines = (f'"{number}"\t"{window}"\t{score}\n' for number, (window, score) in enumerate(rows, start=1))
    Path("r.tsv").write_text('"sequence"\t"score"\n' + "".join(lines))
    assert is_true(workflows.evaluate(dataset="toy", scores="r.tsv").metrics["test"], tool)


def test_a_dataframe_in_the_wrong_place_is_told_what_to_give(tool):
    for call in (
        lambda: workflows.evaluate("E.coli", tool),
        lambda: workflows.compare([tool, "E.coli"], "toy"),
        lambda: workflows.import_dataset("x", "simulated", table=tool),
    ):
        with pytest.raises(UserError, match=r"^\w+ takes no DataFrame. Save it with `to_csv`"):
            call()
