"""The MLflow store, and runs in it."""

import json
import os
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar

import requests
import sqlalchemy
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.entities import Run as MlflowRun
from mlflow.exceptions import MlflowException

from fourmc import __version__
from fourmc.data.library import Library
from fourmc.errors import UserError
from fourmc.formats.atomic import atomic_path
from fourmc.tracking import tags
from fourmc.tracking.workspace import Workspace, sqlite_uri

_PAGE = 1000
_CONNECT_SECONDS = 5
_MOST_COLLISIONS = 4

_Written = TypeVar("_Written")


@contextmanager
def store_errors() -> Iterator[None]:
    """A store that is full, locked or out of reach is for the user to put right."""
    try:
        yield
    except (MlflowException, sqlalchemy.exc.DBAPIError, sqlite3.Error) as error:
        cause = str(error).strip().splitlines()[0][:300]
        raise UserError(
            f"The store failed: {cause}. Check its disk space and its server, and run this again."
        ) from None


def despite_collisions(write: Callable[[], _Written]) -> _Written:
    """MLflow sets an alias, tag or metric by looking and then inserting. Of two machines that do so at once, one breaks
    the database's key, and its next try finds the row and updates it."""
    for _ in range(_MOST_COLLISIONS):
        try:
            return write()
        except MlflowException as error:
            if error.error_code != "BAD_REQUEST":
                raise
    return write()


@cache
def _client(workspace: Workspace) -> MlflowClient:
    _check_reachable(workspace)
    # Two processes that create the tables at once both fail.
    with workspace.lock("store"):
        if workspace.database:
            _create_whole(workspace.database)
        client = MlflowClient(workspace.tracking_uri, workspace.tracking_uri)
        workspace.settle()
    return client


def _create_whole(database: Path) -> None:
    """An interrupted migration would leave a store that never opens, so the tables are made aside."""
    if not database.exists():
        with atomic_path(database) as partial:
            MlflowClient(sqlite_uri(partial))


def _check_reachable(workspace: Workspace) -> None:
    """MLflow would retry for minutes."""
    uri = workspace.tracking_uri
    try:
        if workspace.is_served:
            requests.get(f"{uri.rstrip('/')}/health", timeout=_CONNECT_SECONDS)
        elif uri.startswith("postgresql"):
            sqlalchemy.create_engine(uri, connect_args={"connect_timeout": _CONNECT_SECONDS}).connect().close()
    except requests.exceptions.SSLError:
        pass  # Something answered, and MLflow has settings of its own for certificates.
    except (requests.RequestException, sqlalchemy.exc.OperationalError):
        raise UserError(
            f"The tracking store at {uri} does not answer. Start it, or unset MLFLOW_TRACKING_URI."
        ) from None


@cache
def _commit() -> dict[str, str]:
    checkout = Path(__file__).parents[2]
    if not (checkout / ".git").exists():
        return {}
    found = subprocess.run("git describe --always --dirty --abbrev=40", shell=True, cwd=checkout, capture_output=True)
    return {"mlflow.source.git.commit": found.stdout.decode().strip()}


@dataclass(frozen=True)
class Run:
    store: "Store"
    id: str
    experiment_id: str

    def log(
        self,
        params: Mapping[str, Any] = {},
        metrics: Mapping[str, float | None] = {},
        labels: Mapping[str, str] = {},
        series: Mapping[str, Mapping[int, float | None]] = {},
    ) -> None:
        """In one request. `labels` are tags, and each of `series` is a metric by step."""
        now = round(time.time() * 1000)
        points = {**{name: {0: value} for name, value in metrics.items()}, **series}
        batch = (
            [
                Metric(name, float(value), now, step)
                for name, values in points.items()
                for step, value in values.items()
                if value is not None
            ],
            [Param(name, str(value)) for name, value in params.items()],
            [RunTag(name, value) for name, value in labels.items()],
        )
        despite_collisions(lambda: self.store.client.log_batch(self.id, *batch))

    def log_json(self, name: str, content: Any) -> None:
        with self.artifacts() as folder:
            (folder / name).write_text(json.dumps(content), encoding="utf-8")

    @contextmanager
    def artifacts(self) -> Iterator[Path]:
        """A folder whose content becomes the run's artifacts."""
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
            self.store.client.log_artifacts(self.id, folder)

    def end(self, status: str = "FINISHED") -> None:
        self.store.client.set_terminated(self.id, status)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> None:
        if kind is None:
            self.end()
        else:
            # If the store is what failed, the first error is the one to show.
            with suppress(MlflowException):
                self.end("FAILED" if issubclass(kind, Exception) else "KILLED")


@dataclass(frozen=True)
class Store:
    """A workspace's store, and where in it new runs go. It can be sent to a worker."""

    workspace: Workspace
    library: Library
    parent: tuple[str, str] | None = None  # The ids of a run and its experiment.
    labels: Mapping[str, str] = field(default_factory=dict)  # Tags for every new run.

    @classmethod
    def open(cls) -> Self:
        workspace = Workspace.find()
        store = cls(workspace, Library(workspace.datasets))
        if project_run := os.environ.get("MLFLOW_RUN_ID"):
            return replace(store, parent=(project_run, store.client.get_run(project_run).info.experiment_id))
        return store

    @property
    def client(self) -> MlflowClient:
        return _client(self.workspace)

    def under(self, run: Run, labels: Mapping[str, str] = {}) -> "Store":
        return replace(self, parent=(run.id, run.experiment_id), labels={**self.labels, **labels})

    def start(self, kind: str, name: str, experiment: str, labels: Mapping[str, str] = {}) -> Run:
        """A new run: under the parent if there is one, else in the named experiment."""
        parent, experiment_id = self.parent or (None, self._experiment_id(experiment))
        labels = {tags.KIND: kind, tags.VERSION: __version__, **_commit(), **self.labels, **labels}
        labels |= {"mlflow.source.name": "fourmc"} | ({"mlflow.parentRunId": parent} if parent else {})
        return self.handle(self.client.create_run(experiment_id, tags=labels, run_name=name))

    def resume(self, kind: str, name: str, experiment: str, labels: Mapping[str, str]) -> Run:
        """The run of this kind with these tags, running again, or a new one. Hold a lock on it."""
        for run in self.runs({tags.KIND: kind, **labels}):
            self.client.update_run(run.info.run_id, "RUNNING")
            return self.handle(run)
        return self.start(kind, name, experiment, labels)

    def end_interrupted(self, labels: Mapping[str, str]) -> None:
        for run in list(self.runs(labels, "attributes.status = 'RUNNING'")):
            self.handle(run).end("KILLED")

    def handle(self, run: MlflowRun) -> Run:
        return Run(self, run.info.run_id, run.info.experiment_id)

    def runs(
        self, labels: Mapping[str, str], *conditions: str, order: str = "start_time DESC", page: int = _PAGE
    ) -> Iterator[MlflowRun]:
        """The runs with these tags, in any experiment. Tag values must be free of quotation marks."""
        query = " and ".join([*(f"tags.`{name}` = '{value}'" for name, value in labels.items()), *conditions])
        experiments = [experiment.experiment_id for experiment in self.client.search_experiments(max_results=50_000)]
        token = None
        while experiments:
            found = self.client.search_runs(experiments, query, max_results=page, order_by=[order], page_token=token)
            yield from found
            if not (token := found.token):
                return

    @contextmanager
    def downloaded(self, run_id: str, name: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(self.client.download_artifacts(run_id, name, folder))

    def read_json(self, run_id: str, name: str) -> Any:
        with self.downloaded(run_id, name) as path:
            return json.loads(path.read_bytes())

    def _experiment_id(self, name: str) -> str:
        with self.workspace.lock("experiments"):
            experiment = self.client.get_experiment_by_name(name)
            if experiment is None:
                # Left to itself, MLflow puts artifacts under the current folder, which may be a temporary clone.
                location = None if self.workspace.is_served else str(self.workspace.root / "mlruns" / f"fourmc-{name}")
                kind = {"mlflow.experimentKind": "custom_model_development"}
                return self.client.create_experiment(name, location, kind)
            if experiment.lifecycle_stage == "deleted":
                raise UserError(
                    f"The MLflow experiment {name!r} was deleted. Bring it back with `mlflow experiments restore -x "
                    f"{experiment.experiment_id}`, or remove it for good with `mlflow gc`."
                )
            return experiment.experiment_id
