"""Near-empty trials are logistic regressions on four columns of 200 simulated windows, each logged with its model.
The rate is that of the second half of 60 trials. The large store has that search's runs copied up to 10,000."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from mlflow.entities import Metric, Param

from benchmarks.page import Row
from benchmarks.timing import command, timed
from fourmc.tracking.library import Library
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag
from tests.processes import FOURMC, MLFLOW, postgres_server, serving
from tests.toys import planted_dataset

_TRIALS, _RUNS = 60, 10_000
_SEARCH = f"search --dataset toy --arch logistic-regression --set encoding=nac --trials {_TRIALS} --folds 0 --jobs 1"
_COMMANDS = ("models", "promote --species simulated", "report", "clean")


def _trials_per_second() -> float:
    ends: list[float] = []
    Library().add(planted_dataset(200))
    timed(*FOURMC, *_SEARCH.split(), on_line=lambda line, _: ends.extend([time.time()] * line.startswith("Trial")))
    return _TRIALS / 2 / (ends[-1] - ends[_TRIALS // 2 - 1])


def _fill(store: Store) -> None:
    """The copies have every figure and tag, but only the originals own a model."""
    trials = list(store.runs({Tag.KIND: "trial"}))
    for number in range(_TRIALS, _RUNS):
        info, data = trials[number % _TRIALS].info, trials[number % _TRIALS].data
        labels = {name: value for name, value in data.tags.items() if name != Tag.MODEL}
        run_id = store.client.create_run(info.experiment_id, tags=labels).info.run_id
        metrics = [Metric(name, value, 0, 0) for name, value in data.metrics.items()]
        store.client.log_batch(run_id, metrics, [Param(*each) for each in data.params.items()])


def measure() -> Iterator[Row]:
    on_sqlite = _trials_per_second()
    yield Row("near-empty trials on SQLite", on_sqlite, "trials/s")
    command(*_COMMANDS[1].split())
    small = [command(*each.split()).seconds for each in _COMMANDS]
    _fill(Store.open())
    for each, seconds in zip(_COMMANDS, small, strict=True):
        yield Row(f"{each}, {_RUNS:,} runs", command(*each.split()).seconds, "s", (f"{_TRIALS} runs", seconds))

    Path("served").mkdir()
    with (
        contextlib.chdir("served"),
        postgres_server() as create,
        serving(*MLFLOW, "server", "--backend-store-uri", create("tracking"), "--workers", 1) as server,
        mock.patch.dict(os.environ, MLFLOW_TRACKING_URI=str(server.base_url), FOURMC_STUDY_URI=create("studies")),
    ):
        served = _trials_per_second()
    yield Row("near-empty trials through a server on PostgreSQL", served, "trials/s", ("SQLite", on_sqlite))
    yield Row("workers that one search then feeds, at 30 s a trial", round(30 * served), "workers")
