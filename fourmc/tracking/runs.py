"""Runs in the MLflow store."""

import getpass
import itertools
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag, ViewType
from mlflow.entities import Run as MlflowRun
from mlflow.exceptions import MlflowException

from fourmc import __version__
from fourmc.tracking.connection import connect, despite_collisions, is_missing
from fourmc.tracking.tags import Tag
from fourmc.tracking.workspace import Workspace

FINISHED = "attributes.status = 'FINISHED'"
WITH_MODEL = f"tags.`{Tag.MODEL}` LIKE 'm-%'"
_PAGE = 1000
_KIND_TAG, _TRAINING = "mlflow.experimentKind", "custom_model_development"


@dataclass(frozen=True)
class Run:
    store: Runs
    id: str
    experiment_id: str
    name: str

    def log(
        self,
        params: Mapping[str, Any] = {},
        metrics: Mapping[str, float | None] = {},
        tags: Mapping[Any, str] = {},
        series: Mapping[str, Mapping[int, float | None]] = {},
        model_id: str | None = None,
    ) -> None:
        """In one request. Each of `series` is a metric by step. With `model_id`, that model shows the metrics too."""
        now = round(time.time() * 1000)
        by_step = {**{name: {0: value} for name, value in metrics.items()}, **series}
        points = [
            Metric(name, float(value), now, step, model_id=model_id)
            for name, values in by_step.items()
            for step, value in values.items()
            if value is not None
        ]
        new_params = [Param(name, str(value)) for name, value in params.items()]
        new_tags = [RunTag(str(name), value) for name, value in tags.items()]
        despite_collisions(lambda: self.store.client.log_batch(self.id, points, new_params, new_tags))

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
class Runs:
    """A workspace's runs, and where new ones go."""

    workspace: Workspace
    parent: tuple[str, str] | None = None  # The ids of a run and its experiment.
    tags: Mapping[Any, str] = field(default_factory=dict)  # For every new run.

    @property
    def client(self) -> MlflowClient:
        return connect(self.workspace)

    def project_run(self) -> Run | None:
        """The run that `mlflow run` made for this command."""
        run_id = os.environ.get("MLFLOW_RUN_ID")
        return self.handle(self.client.get_run(run_id)) if run_id else None

    def show_as_training(self, experiment_id: str) -> None:
        """The UI opens an experiment of no kind, such as `mlflow run` creates, in its empty view for GenAI."""
        if _KIND_TAG not in self.client.get_experiment(experiment_id).tags:
            despite_collisions(lambda: self.client.set_experiment_tag(experiment_id, _KIND_TAG, _TRAINING))

    def under(self, run: Run, tags: Mapping[Any, str] = {}) -> Self:
        return replace(self, parent=(run.id, run.experiment_id), tags={**self.tags, **tags})

    def at_top(self) -> Self:
        """For runs that belong to the workspace, whichever command makes them."""
        return replace(self, parent=None, tags={})

    def start(self, kind: str, name: str, experiment: str, tags: Mapping[Any, str] = {}) -> Run:
        """A new run: under the parent if there is one, else in the named experiment."""
        parent, experiment_id = self.parent or (None, self._experiment_id(experiment))
        every = {Tag.KIND: kind, **_provenance(), **self.tags, **tags}
        if parent:
            every[Tag.PARENT] = parent
        plain = {str(key): value for key, value in every.items()}
        return self.handle(self.client.create_run(experiment_id, tags=plain, run_name=name))

    def restart(self, kind: str, name: str, experiment: str, tags: Mapping[Any, str]) -> Run:
        """A new run, in place of any interrupted one of this kind with these tags. Hold a lock on it."""
        self.end_interrupted({Tag.KIND: kind, **tags})
        return self.start(kind, name, experiment, tags)

    def resume(self, kind: str, name: str, experiment: str, tags: Mapping[Any, str]) -> Run:
        """The run of this kind with these tags, running again, or a new one. Hold a lock on it."""
        for run in self.runs({Tag.KIND: kind, **tags}):
            self.client.update_run(run.info.run_id, "RUNNING")
            return self.handle(run)
        return self.start(kind, name, experiment, tags)

    def end_interrupted(self, tags: Mapping[Any, str]) -> None:
        for run in list(self.runs(tags, "attributes.status = 'RUNNING'")):
            self.handle(run).end("KILLED")

    def handle(self, run: MlflowRun) -> Run:
        return Run(self, run.info.run_id, run.info.experiment_id, run.info.run_name)

    def find_run(self, run_id: str) -> MlflowRun | None:
        """A deleted run is still found, until `mlflow gc` removes it."""
        try:
            return self.client.get_run(run_id) if run_id else None
        except MlflowException as error:
            if is_missing(error):
                return None
            raise

    def runs(
        self,
        tags: Mapping[Any, str],
        *conditions: str,
        order: str = "start_time DESC",
        page: int = _PAGE,
        deleted_too: bool = False,
    ) -> Iterator[MlflowRun]:
        """The runs with these tags, in any experiment. Tag values must be free of quotation marks."""
        query = " and ".join([*(f"tags.`{name}` = '{value}'" for name, value in tags.items()), *conditions])
        view = ViewType.ALL if deleted_too else ViewType.ACTIVE_ONLY
        experiments = [each.experiment_id for each in self.client.search_experiments(view, max_results=50_000)]
        token = None
        while experiments:
            found = self.client.search_runs(experiments, query, view, page, [order], token)
            yield from found
            if not (token := found.token):
                return

    def has_artifact(self, run_id: str, name: str) -> bool:
        return any(file.path == name for file in self.client.list_artifacts(run_id))

    @contextmanager
    def downloaded(self, run_id: str, name: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(self.client.download_artifacts(run_id, name, folder))

    def read_json(self, run_id: str, name: str) -> Any:
        with self.downloaded(run_id, name) as path:
            return json.loads(path.read_bytes())

    def _experiment_id(self, wanted: str) -> str:
        """A deleted experiment keeps its name until `mlflow gc`, so its successor gets a number."""
        names = itertools.chain([wanted], (f"{wanted} {number}" for number in itertools.count(2)))
        with self.workspace.lock("experiments"):
            while experiment := self.client.get_experiment_by_name(name := next(names)):
                if experiment.lifecycle_stage != "deleted":
                    return experiment.experiment_id
            try:
                location = self.workspace.artifact_location(name)
                return self.client.create_experiment(name, location, {_KIND_TAG: _TRAINING})
            except MlflowException:
                # The lock holds on this machine only, so another may have created it since.
                if not (experiment := self.client.get_experiment_by_name(name)):
                    raise
                return experiment.experiment_id


def other_owner(run: MlflowRun) -> str | None:
    """The user who began the run, if that was someone else."""
    owner = run.data.tags.get(Tag.USER)
    return None if owner == _user() else owner


def _user() -> str | None:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # A container's user may have no name.
        return None


@cache
def _provenance() -> dict[str, str]:
    tags = {Tag.VERSION: __version__, "mlflow.source.name": "fourmc"}
    if user := _user():
        tags[Tag.USER] = user
    checkout = Path(__file__).parents[2]
    if (checkout / ".git").exists():
        command = "git describe --always --dirty --abbrev=40"
        found = subprocess.run(command, shell=True, cwd=checkout, capture_output=True, text=True)
        tags["mlflow.source.git.commit"] = found.stdout.strip()
    return tags
