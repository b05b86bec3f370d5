"""Near-empty trials are logistic regressions on four columns of 200 simulated windows, each logged with its model.
The rate is that of the second half of 60 trials. The large store has that search's runs copied up to 10,000, and 200
datasets."""

import contextlib
import os
import sqlite3
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks.page import Row
from benchmarks.timing import command, timed
from fourmc.tracking.library import Library
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag
from tests.processes import FOURMC, MLFLOW, postgres_server, serving
from tests.toys import planted_dataset

_TRIALS, _RUNS, _DATASETS = 60, 10_000, 200
_SEARCH = f"search --dataset toy --arch logistic-regression --set encoding=nac --trials {_TRIALS} --folds 0 --jobs 1"
_COMMANDS = ("models", "promote --species simulated", "report", "clean")


def _trials_per_second() -> float:
    ends: list[float] = []
    Library().add(planted_dataset(200))
    timed(*FOURMC, *_SEARCH.split(), on_line=lambda line, _: ends.extend([time.time()] * line.startswith("Trial")))
    return _TRIALS / 2 / (ends[-1] - ends[_TRIALS // 2 - 1])


def _fill(store: Store) -> None:
    """The copies have every figure and tag, but only the originals own a model."""
    for number in range(_DATASETS - 1):
        store.library.add(planted_dataset(100, number, f"other{number}", f"other{number}"))
    trials = [run.info.run_id for run in store.runs({Tag.KIND: "trial"})]
    copies = [(uuid.uuid4().hex, trials[number % _TRIALS]) for number in range(_TRIALS, _RUNS)]
    # Through MLflow's client this would take minutes.
    with contextlib.closing(sqlite3.connect("mlflow.db")) as database, database:
        for table in ("runs", "params", "tags", "metrics", "latest_metrics"):
            names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            columns = ", ".join("?" if name == "run_uuid" else f'"{name}"' for name in names)
            kept = f" AND key != '{Tag.MODEL}'" if table == "tags" else ""
            database.executemany(f"INSERT INTO {table} SELECT {columns} FROM {table} WHERE run_uuid = ?{kept}", copies)


def measure() -> Iterator[Row]:
    on_sqlite = _trials_per_second()
    yield Row("near-empty trials on SQLite", on_sqlite, "trials/s")
    command(*_COMMANDS[1].split())
    small = [command(*each.split()).seconds for each in _COMMANDS]
    _fill(Store.open())
    for each, seconds in zip(_COMMANDS, small, strict=True):
        large, most = command(*each.split()).seconds, 2 if each in _COMMANDS[:2] else None
        yield Row(f"{each}, {_RUNS:,} runs", large, "s", (f"{_TRIALS} runs", seconds), at_most=most)

    Path("served").mkdir()
    with (
        contextlib.chdir("served"),
        postgres_server() as create,
        serving(*MLFLOW, "server", "--backend-store-uri", create("tracking"), "--workers", 1) as server,
        mock.patch.dict(os.environ, MLFLOW_TRACKING_URI=str(server.base_url)),
    ):
        served = _trials_per_second()
    yield Row("near-empty trials through a server on PostgreSQL", served, "trials/s", ("SQLite", on_sqlite))
    yield Row("workers that one search then feeds, at 30 s a trial", round(30 * served), "workers")
