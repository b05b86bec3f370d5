"""Imports as runs, one for each version of a dataset, and datasets as the inputs of other runs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from mlflow.entities import Dataset as MlflowDataset
from mlflow.entities import DatasetInput, InputTag
from mlflow.entities import Run as MlflowRun

from fourmc.data.catalogue import benchmarks
from fourmc.data.dataset import Dataset
from fourmc.data.imports import Content, Summary, read_dataset, read_summary, write_dataset
from fourmc.errors import UserError
from fourmc.tracking.connection import despite_collisions
from fourmc.tracking.runs import FINISHED, Run, Runs
from fourmc.tracking.tags import Tag

_FILE = "dataset.npz"
_COLUMNS = {"sequence": "string", "label": "boolean"}
_SCHEMA = {"mlflow_colspec": [{"name": name, "type": kind, "required": True} for name, kind in _COLUMNS.items()]}


@dataclass(frozen=True)
class DatasetVersion:
    name: str
    number: int  # From 1.
    summary: Summary
    replaces: list[Content]  # What `--replace` declared wrong when this version was imported.
    run_id: str
    location: str

    @classmethod
    def of(cls, run: MlflowRun) -> Self:
        params, tags = run.data.params, run.data.tags
        content = Content(params["dataset_digest"], tags[Tag.SPECIES], params["mark"])
        summary = Summary(content, int(params["positives"]), int(params["negatives"]))
        replaces = [Content(*each) for each in json.loads(tags[Tag.REPLACES])]
        number, location = int(params["dataset_version"]), f"{run.info.artifact_uri}/{_FILE}"
        return cls(params["dataset"], number, summary, replaces, run.info.run_id, location)

    @property
    def content(self) -> Content:
        return self.summary.content

    def download(self, runs: Runs) -> Dataset:
        with runs.downloaded(self.run_id, _FILE) as path:
            return read_dataset(self.name, path)


def histories(runs: Runs, name: str | None = None) -> dict[str, list[DatasetVersion]]:
    """Each import's versions in order. Of two imported at once under one number, the first to finish counts."""
    conditions = [f"params.dataset = '{name}'"] if name else []
    found: dict[str, dict[int, DatasetVersion]] = {}
    for run in runs.runs({Tag.KIND: "dataset"}, FINISHED, *conditions, order="attributes.end_time ASC"):
        version = DatasetVersion.of(run)
        found.setdefault(version.name, {}).setdefault(version.number, version)
    return {name: [versions[number] for number in sorted(versions)] for name, versions in found.items()}


def current(history: Sequence[DatasetVersion]) -> list[Content]:
    """The versions since the last `--replace`."""
    start = max((place for place, each in enumerate(history) if each.replaces), default=0)
    return [each.content for each in history[start:]]


def upload(runs: Runs, dataset: Dataset, number: int, replaces: Sequence[Content] = ()) -> DatasetVersion:
    tags = {Tag.SPECIES: dataset.species, Tag.REPLACES: json.dumps(replaces), Tag.DESCRIPTION: dataset.credit}
    with runs.at_top().start("dataset", f"{dataset.name}, version {number}", "datasets", tags) as run:
        about = {"dataset": dataset.name, "dataset_digest": dataset.digest, "dataset_version": number}
        counts = {"positives": dataset.positives, "negatives": dataset.negatives}
        run.log(about | counts | {"mark": dataset.mark, "source": dataset.credit})
        with run.artifacts() as folder:
            write_dataset(dataset, folder / _FILE)
        version = DatasetVersion.of(runs.client.get_run(run.id))
        _log_inputs(run, [_input(dataset.name, dataset.digest, version, "import")])
    # MLflow has no compare-and-set, and a lock holds on one machine only.
    first = next(each for each in histories(runs, dataset.name)[dataset.name] if each.number == number)
    if first.content != version.content:
        run.end("FAILED")
        raise UserError(f"Someone imported other windows as {dataset.name!r} at the same moment. Run this again.")
    return first


def log_datasets(run: Run, datasets: Mapping[str, str], context: str) -> None:
    """`datasets` gives each one's digest, and the first is the main one."""
    main, *pooled = datasets
    versions = {name: _version_used(run.store, name, digest) for name, digest in datasets.items()}
    params: dict[str, Any] = {"dataset": main, "dataset_digest": datasets[main], "pool": ", ".join(pooled)}
    if version := versions[main]:
        params["dataset_version"] = version.number
    run.log(params)
    contexts = {main: context} | dict.fromkeys(pooled, "pretraining")
    _log_inputs(run, [_input(name, digest, versions[name], contexts[name]) for name, digest in datasets.items()])


def _version_used(runs: Runs, name: str, digest: str) -> DatasetVersion | None:
    """A dataset that only this folder has is uploaded now, so that a colleague can repeat the run."""
    if name in benchmarks() or not (path := runs.workspace.dataset_file(name)):
        return None
    with runs.workspace.lock(f"dataset {name}"):
        history = histories(runs, name).get(name, [])
        if not history and path.exists() and read_summary(path).content.digest == digest:
            return upload(runs, read_dataset(name, path), 1)
    return next((each for each in reversed(history) if each.content.digest == digest), None)


def _input(name: str, digest: str, version: DatasetVersion | None, context: str) -> DatasetInput:
    source_type, source, profile = "code", {"tags": {"mlflow.source.name": "fourmc"}}, None
    if version:
        _, positives, negatives = version.summary
        source["tags"]["fourmc.windows"] = version.location
        profile = json.dumps({"num_rows": positives + negatives, "positives": positives, "version": version.number})
    dataset = MlflowDataset(name, digest, source_type, json.dumps(source), json.dumps(_SCHEMA), profile)
    return DatasetInput(dataset, [InputTag("mlflow.data.context", context)])


def _log_inputs(run: Run, inputs: list[DatasetInput]) -> None:
    despite_collisions(lambda: run.store.client.log_inputs(run.id, inputs))
