from pathlib import Path

import pytest

from fourmc import workflows
from fourmc.errors import UserError
from fourmc.reporting.tables import claims_table
from fourmc.tracking import tags
from fourmc.workflows.protocols import FULL, Protocol, cells, job_class
from tests.processes import ROOT
from tests.toys import planted_dataset, train_quickly

EXPERIMENT = """
title: A <b>toy</b>
budgets: {small: Two folds.}
tables:
  - title: Grid
    step: cv
    view: grid
    show: [cv.auc]
    shared: {folds: 3, trials: 2}
    vary: {dataset: [toy], arch: [sgd, knn], settings.encoding: [nac, ncp]}
    published: {arch: {sgd: 0.75}}
    budgets: {small: {folds: 2}}
  - title: Rows
    step: train
    show: [test.auc]
    shared: {dataset: toy, arch: sgd}
    rows:
      - {name: good, published: 0.5, aim: 0.999}
      - {name: the same, settings.alpha: 0.003}
      - {name: poor, settings.encoding: nac}
    published:
      claims: [{claim: Position matters, better: good, worse: poor}]
"""


def test_cells_run_once_for_their_settings_and_data(store):
    def runs():
        return [len(list(store.runs({tags.KIND: kind}))) for kind in ("cv", "train")]

    Path("toy.yaml").write_text(EXPERIMENT)
    first = workflows.run("toy.yaml", budget="small")
    assert runs() == [4, 2]
    assert workflows.run("toy.yaml", budget="small") == first
    workflows.run("toy.yaml")
    assert runs() == [8, 2]
    store.library.add(planted_dataset(seed=4), replace=True)
    workflows.run("toy.yaml")
    assert runs() == [12, 4]


def test_no_conclusion_is_judged_on_a_row_that_is_short_of_the_paper(store):
    def verdict(experiment):
        Path("toy.yaml").write_text(experiment)
        return claims_table(workflows.run("toy.yaml", budget="small")["tables"][1])["verdict"].item()

    assert verdict(EXPERIMENT) == "holds"
    assert verdict(EXPERIMENT.replace("name: poor,", "name: poor, published: 0.99,")).startswith("not judged: poor")


def test_a_misspelt_setting_stops_the_experiment_before_any_cell(store):
    Path("toy.yaml").write_text(EXPERIMENT.replace("arch: sgd}", "arch: sgd, sead: 1}"))
    with pytest.raises(UserError, match=r"toy\.yaml, Rows: Unknown setting 'sead'\. Did you mean seed"):
        workflows.run("toy.yaml")
    assert not list(store.runs({}))


@pytest.mark.parametrize("path", sorted((ROOT / "experiments").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_bundled_cell_is_valid_under_every_budget(path):
    protocol = Protocol.read(path)
    for budget in (FULL, *protocol.budgets):
        protocol.check_budget(budget)
        planned = [(table, cell.fields) for table in protocol.tables for cell in cells(table, budget)]
        assert planned
        for table, fields in planned:
            fields.pop("tuned", None)
            job = job_class(fields.pop("step", table.step)).parse(fields)
            if hasattr(job, "resolved"):
                job.resolved()


def test_the_report_has_what_the_store_has_and_keeps_text_as_text(store):
    assert "no results yet" in workflows.report().read_text()
    Path("toy.yaml").write_text(EXPERIMENT)
    workflows.run("toy.yaml", budget="small")
    train_quickly()
    workflows.promote("simulated")
    workflows.audit("toy")
    page = workflows.report().read_text()
    for expected in (
        "models:/fourmc-simulated/1",
        "Leaderboards",
        "lookup rule",
        "Budget: small",
        "holds",
        "0.999, missed",
    ):
        assert expected in page
    assert "<b>" not in page
    chapter = (workflows.report("out", markdown=True) / "toy.md").read_text()
    assert chapter.startswith(r"# A \<b>toy\</b>")
    assert Path("out", chapter.split("![grid](")[1].split(")")[0]).is_file()


def test_selection_shows_the_nested_estimate_beside_the_papers(store):
    store.library.add(planted_dataset(200), replace=True)
    result = workflows.select("toy", folds=2, settings={"encoding": "ncp", "rounds": 2, "inner_folds": 2})
    assert result.figures["nested_stack"].auc > 0.85
    assert "ncp.+2.purine" in result.details["chosen"] or "ncp.+2.amino" in result.details["chosen"]
    assert {"selection.png", "stacking.png", "tsne.png"} <= {
        file.path for file in store.client.list_artifacts(result.run_id)
    }
