"""Real processes that are killed, that race, or that run out of disk."""

import os
import re
import resource
import shutil
import signal
import sqlite3
from contextlib import ExitStack
from pathlib import Path

import pytest
import sqlalchemy
from mlflow import MlflowClient
from mlflow.entities import RunTag

from fourmc import UserError
from fourmc.data.imports import write_dataset
from fourmc.tracking.connection import store_errors
from fourmc.tracking.library import Library
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag
from tests.logged import check_first_trial
from tests.processes import FOURMC, MLFLOW, environment, free_port, run, running, serving, wait_until
from tests.races import rounds_won_by_the_best
from tests.toys import planted_dataset, random_sequence, train_quickly, write_fasta

SLOW_TRIALS = ("search", "--dataset", "toy", "--arch", "adaboost", "--folds", 5, "--trials", 4, "--no-prune")


def runs(store, kind, status):
    return list(store.runs({Tag.KIND: kind}, f"attributes.status = '{status}'"))


def interrupt(store, command, kind, how):
    """Once one run of the kind has finished and the next has begun. Returns the finished runs' ids."""
    with running(*FOURMC, *command) as process:
        wait_until(
            lambda: (
                runs(store, kind, "FINISHED")
                and any("seed" in each.data.params for each in runs(store, kind, "RUNNING"))
            ),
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
    assert all(any(each.data.params.items() <= other.data.params.items() for other in finished) for each in killed)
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
    Library().add(planted_dataset())
    commands = [
        ("train", "--arch", "sgd"),
        *(("search", "--arch", arch, "--trials", 1, "--jobs", 1) for arch in ("sgd", "knn")),
    ]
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


def test_a_disk_that_fills_as_a_bigwig_is_closed_leaves_no_part_of_it(bundle, folder):
    genome = write_fasta("genome.fa", {"a": random_sequence(100_000)})
    scan = (*FOURMC, "scan", genome, "--model", bundle, "--min-score", 0, "-o", "sites.bw")
    run(*scan)
    size = min(path.stat().st_size for path in folder.glob("*.bw"))
    for path in folder.glob("*.bw"):
        path.unlink()
    done = run(*scan, status=1, preexec_fn=without_room(size - 100))
    assert done.stderr.splitlines()[-1].startswith("Error: The bigWig could not be written whole")
    assert list(folder.iterdir()) == [folder / genome]


def test_a_full_disk_leaves_no_part_of_a_store(folder):
    (folder / "datasets").mkdir()
    write_dataset(planted_dataset(), folder / "datasets" / "toy.npz")
    done = run(*FOURMC, "train", "--dataset", "toy", "--arch", "sgd", status=1, preexec_fn=without_room(200_000))
    assert re.match("Error: The store failed: .*Free some disk space", done.stderr)
    assert not Path("mlflow.db").exists()
    assert train_quickly().metrics["test"].auc > 0.8


def test_a_full_disk_is_named_whichever_write_meets_it(store):
    """SQLite's page limit gives the error of a full disk. A query that first flushes earlier writes wraps it anew."""
    run_id, engine = train_quickly().run_id, store.client._tracking_client.store.engine

    def use_up_the_room(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")

    sqlalchemy.event.listen(engine, "checkout", use_up_the_room)
    for write in (
        lambda: store.client.log_batch(run_id, tags=[RunTag(str(number), "x" * 4000) for number in range(50)]),
        lambda: store.client.create_run("0", tags={str(number): "x" * 4000 for number in range(50)}),
    ):
        with pytest.raises(UserError) as failure, store_errors():
            write()
        assert str(failure.value).startswith("The store failed: database or disk is full. Free some disk space")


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
    assert Tag.MODEL not in failed.data.tags
    assert not list(Path("mlruns").rglob("MLmodel"))


@pytest.mark.parametrize("scheme", ["http", "postgresql+psycopg2", "postgresql"])
def test_an_unreachable_store_is_named_without_its_password(scheme):
    uri = f"{scheme}://ann:s3cret@127.0.0.1:{free_port()}/mlflow"
    done = run(*FOURMC, "models", status=1, env=environment(MLFLOW_TRACKING_URI=uri), timeout=60)
    address = uri.partition("@")[2]
    assert re.match(rf"Error: The tracking store at \S+://\*\*\*@{address} does not answer\.", done.stderr)
    assert "s3cret" not in done.stderr


def test_a_store_error_gives_its_own_cause_and_debug_its_traceback(store, cli):
    store.client.create_registered_model("fourmc-simulated")
    with sqlite3.connect("mlflow.db") as connection:
        connection.execute("DROP TABLE model_version_tags")
        connection.execute("DROP TABLE model_versions")
    plain, debugged = (cli("models", *flag, status=1).err for flag in ((), ("--debug",)))
    assert "no such table: model_versions" in plain
    assert ("disk" in plain, "Traceback" in plain, "Traceback" in debugged) == (False, False, True)


def test_a_search_stops_when_its_tracking_server_dies_and_logs_through_it_before(store, tmp_path):
    options = ("--backend-store-uri", f"sqlite:///{shutil.copy('mlflow.db', tmp_path)}", "--workers", 1)
    with serving(*MLFLOW, "server", *options, cwd=tmp_path) as server:
        command = ("search", "--dataset", "toy", "--arch", "sgd", "--trials", 500, "--jobs", 2)
        with running(*FOURMC, *command, env=environment(MLFLOW_TRACKING_URI=str(server.base_url))) as search:
            wait_until(lambda: "Trial 2/" in search.log(), search)
            client = MlflowClient(str(server.base_url))
            check_first_trial(client, client.get_experiment_by_name("simulated").experiment_id)
            os.killpg(server.process.pid, signal.SIGKILL)
            assert search.wait(180) == 1
            assert "Check that the tracking server is running" in search.log()
