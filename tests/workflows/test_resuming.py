"""Commands that stop at a chosen write to a real store. A signal meets each of these moments only by chance."""

import tarfile
from contextlib import contextmanager

import pandas as pd
import pytest
from sqlalchemy import Engine, event

from fourmc import workflows
from fourmc.errors import UserError
from fourmc.tracking.tags import Tag
from fourmc.training.classical.classifiers import SgdSettings
from tests.processes import ROOT
from tests.toys import train_quickly

# The text of a write, and which of the writes with that text is meant.
MOMENTS = {
    "the partition is half logged": ("INSERT INTO params", 1),
    "a model has no metrics yet": ("'validation_split'", 1),
    "a trial is logged but has no record": ("'fourmc.trial'", 1),
    "a trial has its record but is open": ("'FINISHED'", 2),
    "a trial counts but the search does not say so": ("'best_score'", 1),
}


@contextmanager
def stopped_before(text, occurrence=1, killed=True):
    """After a kill, no later statement reaches a database. After Ctrl-C, the command cleans up."""
    seen = 0

    def stop(connection, cursor, statement, parameters, *rest):
        nonlocal seen
        if killed and seen == occurrence:
            raise KeyboardInterrupt
        if not statement.startswith("SELECT") and text in f"{statement} {parameters}":
            seen += 1
            if seen == occurrence:
                raise KeyboardInterrupt

    event.listen(Engine, "before_cursor_execute", stop)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        event.remove(Engine, "before_cursor_execute", stop)


def search(trials=2):
    return workflows.search("toy", arch=["sgd", "knn"], trials=trials, folds=2, jobs=1)


def statuses(store, kind):
    return {run.info.run_id: run.info.status for run in store.runs({Tag.KIND: kind})}


@pytest.mark.parametrize("killed", [True, False], ids=["killed", "Ctrl-C"])
@pytest.mark.parametrize("moment", MOMENTS)
def test_a_resumed_search_has_each_trial_once(store, moment, killed):
    with stopped_before(*MOMENTS[moment], killed):
        search()
    running = "attributes.status = 'RUNNING'"
    assert killed or not list(store.runs({}, running))
    result = search()
    assert [(trial.number, trial.arch) for trial in result.trials] == [(1, "sgd"), (2, "knn")]
    assert result.trials[0].settings["alpha"] == SgdSettings().alpha
    kept = {run_id: status for run_id, status in statuses(store, "trial").items() if status != "KILLED"}
    assert kept == {trial.run_id: "FINISHED" for trial in result.trials}
    assert not list(store.runs({}, running))
    assert [point.step for point in store.client.get_metric_history(result.run_id, "best_score")] == [1, 2]
    assert workflows.report().read_text().count("trial 001 sgd of") == 1
    assert search().trials == result.trials


def test_a_newer_study_asks_for_an_upgrade(store):
    run_id = search().run_id
    tags = store.client.get_run(run_id).data.tags
    first = min(name for name in tags if name.startswith(Tag.DEFINITION))
    store.client.set_tag(run_id, first, tags[first].replace('"format":3', '"format":99'))
    with pytest.raises(UserError, match="newer fourmc"):
        search()


def test_a_search_that_is_killed_after_its_last_trial_still_lists_it(store):
    search(trials=1)
    with stopped_before("'best_score'"):
        search()
    with store.downloaded(search().run_id, "trials.csv") as path:
        assert len(pd.read_csv(path)) == 2


def test_a_half_logged_model_is_neither_promoted_nor_reported(store):
    with stopped_before("'validation_split'"):
        train_quickly()
    (cut_short,) = statuses(store, "train")
    with pytest.raises(UserError, match="no model of simulated to promote"):
        workflows.promote("simulated")
    assert "Leaderboards" not in workflows.report().read_text()
    whole = train_quickly()
    assert statuses(store, "train") == {cut_short: "KILLED", whole.run_id: "FINISHED"}


def test_the_killed_study_of_the_second_release_resumes_from_its_runs(folder):
    with tarfile.open(ROOT / "tests/released/workspace-2.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    third = workflows.search("toy", study="killed", trials=3, jobs=1)
    assert [round(trial.score, 4) for trial in third.trials[:2]] == [0.5283, 0.5301]
    (folder / "optuna.db").unlink()
    fourth = workflows.search("toy", study="killed", trials=4, jobs=1)
    assert (fourth.run_id, fourth.trials[:3], fourth.trials[3].settings["encoding"]) == (
        third.run_id,
        third.trials,
        "nac",
    )
