"""Real processes that are killed, that race, or that run out of disk."""

import os
import resource
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest

from fourmc.data.library import Library
from fourmc.tracking import tags
from fourmc.tracking.store import Store
from tests.processes import FOURMC, environment, free_port, run, running, wait_until
from tests.races import rounds_won_by_the_best
from tests.toys import planted_dataset, random_sequence, train_quickly, write_fasta

SLOW_TRIALS = ("search", "--dataset", "toy", "--arch", "adaboost", "--folds", 5, "--trials", 4)


def runs(store, kind, status):
    return list(store.runs({tags.KIND: kind}, f"attributes.status = '{status}'"))


def interrupt(store, command, kind, how):
    """Once one run of the kind has finished and the next has begun. Returns the finished runs' ids."""
    with running(*FOURMC, *command) as process:
        wait_until(
            lambda: runs(store, kind, "FINISHED") and any(each.data.params for each in runs(store, kind, "RUNNING")),
            process,
        )
        (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)
        assert process.wait(60) in (130, -signal.SIGKILL)
        assert "Traceback" not in process.log()
    return {each.info.run_id for each in runs(store, kind, "FINISHED")}


@pytest.mark.parametrize(("how", "jobs"), [(signal.SIGKILL, 1), (signal.SIGINT, 1), (signal.SIGKILL, 2)])
def test_an_interrupted_search_carries_on(store, cli, how, jobs):
    kept = interrupt(store, [*SLOW_TRIALS, "--jobs", jobs], "trial", how)
    if how == signal.SIGINT:
        assert not list(store.runs({}, "attributes.status = 'RUNNING'"))
    cli(*SLOW_TRIALS)
    finished, killed = runs(store, "trial", "FINISHED"), runs(store, "trial", "KILLED")
    assert sorted(each.data.params["trial"] for each in finished) == ["1", "2", "3", "4"]
    assert kept < {each.info.run_id for each in finished}
    assert killed
    assert all(each.data.params in [other.data.params for other in finished] for each in killed if each.data.params)
    assert not list(store.runs({}, "attributes.status = 'RUNNING'"))


@pytest.mark.parametrize(("how", "jobs"), [(signal.SIGKILL, 1), (signal.SIGINT, 2)])
def test_an_interrupted_experiment_carries_on(store, cli, how, jobs):
    table = "{title: T, step: cv, shared: {dataset: toy, arch: adaboost}, vary: {seed: [1, 2, 3, 4]}}"
    Path("toy.yaml").write_text(f"{{title: Toy, tables: [{table}]}}")
    kept = interrupt(store, ["run", "toy.yaml", "--jobs", jobs], "cv", how)
    cli("run", "toy.yaml")
    finished = {each.info.run_id for each in runs(store, "cv", "FINISHED")}
    assert (len(finished), kept < finished) == (4, True)
    assert not list(store.runs({}, "attributes.status = 'RUNNING'"))


def test_commands_that_start_at_once_in_a_new_workspace_all_succeed(folder):
    Library(folder / "datasets").add(planted_dataset())
    commands = [("train", "--arch", "sgd"), *(("search", "--arch", arch, "--trials", 1) for arch in ("sgd", "knn"))]
    with ExitStack() as stack:
        processes = [stack.enter_context(running(*FOURMC, *command, "--dataset", "toy")) for command in commands]
        for process in processes:
            assert process.wait(180) == 0, process.log()
    assert len(runs(Store.open(), "trial", "FINISHED")) == 2


def test_racing_promotions_leave_the_best_champion(store):
    assert rounds_won_by_the_best(20, on_own_machines=False) == 20


def without_room(size):
    """Writes past this size fail, as they do on a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_full_disk_leaves_no_part_of_an_output(bundle, folder):
    genome = write_fasta("genome.fa", {"a": random_sequence(100_000)})
    done = run(
        *FOURMC,
        "scan",
        genome,
        "--model",
        bundle,
        "--min-score",
        0,
        "-o",
        "sites.bed",
        status=1,
        preexec_fn=without_room(1_000_000),
    )
    assert done.stderr.splitlines()[-1].startswith("Error: File too large")
    assert list(folder.iterdir()) == [folder / genome]


def test_a_full_disk_leaves_no_part_of_a_store(folder):
    Library(folder / "datasets").add(planted_dataset())
    done = run(*FOURMC, "train", "--dataset", "toy", "--arch", "sgd", status=1, preexec_fn=without_room(200_000))
    assert done.stderr.startswith("Error: The store failed")
    assert not Path("mlflow.db").exists()
    assert train_quickly().figures["test"].auc > 0.8


def test_a_full_disk_leaves_no_part_of_a_model(store):
    command = (
        "train",
        "--dataset",
        "toy",
        "--arch",
        "random-forest",
        "--set",
        "trees=3000",
        "--set",
        "encoding=nac",
        "--set",
        "leaf_size=1",
    )
    done = run(*FOURMC, *command, status=1, preexec_fn=without_room(1_500_000))
    assert done.stderr.splitlines()[-1].startswith("Error: File too large")
    (failed,) = runs(store, "train", "FAILED")
    assert tags.MODEL not in failed.data.tags
    assert not list(Path("mlruns").rglob("MLmodel"))


@pytest.mark.parametrize("scheme", ["http", "postgresql+psycopg2"])
def test_an_unreachable_store_is_named_without_its_password(scheme):
    uri = f"{scheme}://ann:s3cret@127.0.0.1:{free_port()}/mlflow"
    done = run(*FOURMC, "models", status=1, env=environment(MLFLOW_TRACKING_URI=uri), timeout=60)
    assert done.stderr.startswith(f"Error: The tracking store at {uri.replace('ann:s3cret', '***')} does not answer.")
