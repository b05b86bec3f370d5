"""The address that `make ui` prints."""

import sys
from urllib.parse import parse_qs

from fourmc import workflows
from fourmc.tracking.ui import runs_address
from tests.processes import environment, run


def test_the_address_lists_the_trials_by_score(store):
    result = workflows.search("toy", arch=["sgd"], trials=2, folds=0, jobs=1)
    experiment = store.client.get_run(result.run_id).info.experiment_id
    page, _, query = runs_address(store, "http://server").partition("?")
    assert page == f"http://server/#/experiments/{experiment}/runs"
    asked = {name: value for name, (value,) in parse_qs(query).items()}
    listed = store.client.search_runs([experiment], asked["searchFilter"], order_by=[f"{asked['orderByKey']} DESC"])
    assert {each.info.run_id for each in listed} == {trial.run_id for trial in result.trials}
    assert listed[0].info.run_id == result.best.run_id


def test_the_address_has_the_chosen_port(store):
    done = run(sys.executable, "-m", "fourmc.tracking.ui", env=environment() | {"MLFLOW_PORT": "6123"})
    assert done.stdout.startswith("Open http://127.0.0.1:6123/")
