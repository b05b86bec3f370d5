"""PostgreSQL, a tracking server, a Dask scheduler and two workers, all on loopback."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

import fourmc
from fourmc import workflows
from fourmc.data.species import Target
from fourmc.tracking import registry
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag
from tests import team
from tests.logged import check_first_trial
from tests.processes import FOURMC, MLFLOW, PASSWORD, free_port, postgres_server, running, serving, wait_until
from tests.races import rounds_won_by_the_best
from tests.toys import planted_dataset, random_sequence, write_fasta

pytestmark = pytest.mark.cluster
DASK = (sys.executable, "-m", "dask")


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as create:
        yield create


@pytest.fixture
def cluster(postgres, tmp_path, monkeypatch):
    """The scheduler's address, and its workers, each of which has a folder of its own."""
    from distributed import Client

    with ExitStack() as stack:

        def elsewhere(name):
            (tmp_path / name).mkdir()
            return tmp_path / name

        options = ("--backend-store-uri", postgres("tracking"), "--workers", 1, "--host", "127.0.0.1")
        server = stack.enter_context(serving(*MLFLOW, "server", *options, cwd=elsewhere("server")))
        address = f"tcp://127.0.0.1:{free_port()}"
        quiet = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        stack.enter_context(running(*DASK, "scheduler", *quiet, "--port", address.rpartition(":")[2]))
        workers = [
            stack.enter_context(running(*DASK, "worker", address, *quiet, "--nthreads", 1, cwd=elsewhere(name)))
            for name in ("worker1", "worker2")
        ]
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        monkeypatch.setenv("MLFLOW_TRACKING_URI", str(server.base_url).replace("//", f"//ann:{PASSWORD}@"))
        monkeypatch.setenv("FOURMC_STUDY_URI", postgres("studies"))
        yield address, workers


def test_a_cluster_searches_past_a_lost_worker_and_runs_cells_folds_and_scans(cluster, folder, tmp_path):
    (address, workers), store = cluster, Store.open()
    store.library.add(planted_dataset())

    Path("toy.yaml").write_text(
        "{title: Toy, tables: [{title: T, step: train, shared: {dataset: toy}, vary: {arch: [sgd, knn]}}]}"
    )
    assert all(row["result"]["model"] for row in workflows.run("toy.yaml", scheduler=address)["tables"][0]["rows"])
    on_cluster, here = (
        workflows.train("toy", arch="svm", folds=3, scheduler=where).metrics for where in (address, None)
    )
    assert on_cluster == here

    command = ("search", "--dataset", "toy", "--arch", "adaboost", "--folds", 5, "--trials", 8, "--scheduler", address)
    with running(*FOURMC, *command) as search:
        wait_until(lambda: "Trial" in search.log(), search)
        os.killpg(workers[0].pid, signal.SIGKILL)
        assert search.wait(300) == 0, search.log()
        printed = search.log()
    trials = list(store.runs({Tag.KIND: "trial"}))
    assert sorted((each.data.params["trial"], each.info.status) for each in trials) == [
        (str(n), "FINISHED") for n in range(1, 9)
    ]

    check_first_trial(store.client, trials[0].info.experiment_id, folds=5)

    assert workflows.promote("simulated").metrics["test"].auc > 0.85
    genome = write_fasta("genome.fa", {name: random_sequence(1_200_000, seed) for seed, name in enumerate("abc")})
    for name, where in (("cluster.bed", address), ("here.bed", None)):
        workflows.scan(genome, "E.coli", name, scheduler=where)
    assert Path("cluster.bed").read_bytes() == Path("here.bed").read_bytes() != b""

    assert fourmc.load("simulated").card.species == "simulated"
    assert not [path for name in ("my lab", "worker1", "worker2") for path in (tmp_path / name).rglob("MLmodel")]
    assert not list(folder.glob("*.db"))
    logged = str([each.to_dictionary() for each in store.runs({})])
    assert PASSWORD not in printed + logged + workflows.report().read_text()


def test_racing_promotions_leave_the_best_champion_with_no_shared_lock(postgres, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", postgres("races"))
    assert rounds_won_by_the_best(20, on_own_machines=True) == 20


def test_a_first_champion_can_be_set_by_several_at_once(postgres, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", postgres("champions"))
    store = Store.open()
    with ThreadPoolExecutor(4) as pool:
        for species in (f"round{number}" for number in range(20)):
            store.client.create_registered_model(f"fourmc-{species}")
            store.client.create_model_version(f"fourmc-{species}", "source")
            target = Target(species, "4mC")
            list(pool.map(partial(registry.set_champion, store, target), registry.versions(store, target) * 4))
            assert registry.champion(store, target).number == 1


def test_a_team_shares_a_server_on_postgresql(postgres, tmp_path, monkeypatch):
    with team.server(postgres("team"), tmp_path, monkeypatch):
        team.check_sharing(tmp_path, monkeypatch)
