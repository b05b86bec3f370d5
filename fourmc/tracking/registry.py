"""The registry: one model per species, whose alias `champion` marks the version in use."""

import itertools
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from mlflow.entities import Run as MlflowRun
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from fourmc.errors import UserError
from fourmc.evaluation.contest import TOLERANCE
from fourmc.tracking import tags
from fourmc.tracking.models import logged_model
from fourmc.tracking.store import Store, despite_collisions
from fourmc.tracking.workspace import ALIAS, MODEL_PREFIX, version_uri

_URI = re.compile(r"models:/(?:(?P<id>m-\w+)|(?P<name>[^/@]+)(?:@(?P<alias>[\w-]+)|/(?P<version>\d+)))")
_MISSING = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


@dataclass(frozen=True)
class Candidate:
    model_id: str
    run_id: str
    partition: str

    @classmethod
    def of(cls, run: MlflowRun) -> "Candidate":
        return cls(run.data.tags[tags.MODEL], run.info.run_id, run.data.tags[tags.PARTITION])


@dataclass(frozen=True)
class Version:
    species: str
    number: int
    candidate: Candidate
    labels: Mapping[str, str]

    @property
    def uri(self) -> str:
        return version_uri(self.species, self.number)


def champion_uri(species: str) -> str:
    return f"models:/{MODEL_PREFIX}{species}@{ALIAS}"


def champion(store: Store, species: str) -> Version | None:
    try:
        return _version(store.client.get_model_version_by_alias(MODEL_PREFIX + species, ALIAS))
    except MlflowException as error:
        if error.error_code in _MISSING:
            return None
        raise


def champions(store: Store) -> list[Version]:
    models = store.client.search_registered_models(f"name LIKE '{MODEL_PREFIX}%'", max_results=1000)
    return [found for model in models if (found := champion(store, model.name.removeprefix(MODEL_PREFIX)))]


def versions(store: Store, species: str | None = None) -> list[Version]:
    pattern = f"name = '{MODEL_PREFIX}{species}'" if species else f"name LIKE '{MODEL_PREFIX}%'"
    found = [_version(each) for each in store.client.search_model_versions(pattern) if tags.MODEL in each.tags]
    return sorted(found, key=lambda version: (version.species, version.number))


def registered_ids(store: Store) -> set[str]:
    """Every model behind a version, under any name, including those registered through the MLflow UI."""
    return {name for each in store.client.search_model_versions() for name in (_model_id(each), each.run_id or "")}


def resolve_uri(store: Store, uri: str) -> str:
    """The id of the model that a `models:/` URI names."""
    parts = _URI.fullmatch(uri)
    if not parts:
        raise UserError(f"{uri} is not a model URI. Write it as {champion_uri('C.elegans')} or with /VERSION.")
    try:
        if parts["alias"]:
            return _model_id(store.client.get_model_version_by_alias(parts["name"], parts["alias"]))
        return parts["id"] or _model_id(store.client.get_model_version(parts["name"], parts["version"]))
    except MlflowException as error:
        if error.error_code in _MISSING:
            raise UserError(f"This workspace has no {uri}. `fourmc models` lists what there is.") from None
        raise


def candidate_of(store: Store, model_id: str) -> Candidate:
    model = logged_model(store, model_id)
    return Candidate(model_id, model.source_run_id or "", model.tags[tags.PARTITION])


def shortlist(store: Store, species: str, digest: str | None, size: int = 5) -> list[Candidate]:
    """From each partition, the `size` best models and the `size` fastest of those near the best.

    `digest` keeps to one dataset as it is now. Models of a random split are left out: their validation windows
    overlap their training.
    """
    partitions = {
        run.data.tags[tags.PARTITION]
        for run in store.runs({tags.KIND: "partition", tags.SPECIES: species}, "params.split != 'random'")
    }
    found = []
    for key in sorted(partitions):
        labels = {tags.PARTITION: key}
        kept = f"tags.`{tags.MODEL}` LIKE 'm-%' and params.dataset_digest LIKE '{digest or '%'}'"
        ranked = store.runs(labels, kept, order="metrics.validation_score DESC", page=size)
        if best := list(itertools.islice(ranked, size)):
            near = f"metrics.validation_score >= {best[0].data.metrics['validation_score'] - TOLERANCE:.12f}"
            fastest = store.runs(labels, kept, near, order="metrics.windows_per_second DESC", page=size)
            found += [*best, *itertools.islice(fastest, size)]
    return list(dict.fromkeys(map(Candidate.of, found)))


def register(store: Store, species: str, candidate: Candidate, labels: Mapping[str, str], description: str) -> Version:
    """A new version, unless the candidate has one."""
    name, labels = (
        MODEL_PREFIX + species,
        {**labels, tags.MODEL: candidate.model_id, tags.PARTITION: candidate.partition},
    )
    with suppress(MlflowException):  # It exists. Any other failure recurs below.
        store.client.create_registered_model(name, description=f"Predicts 4mC sites in {species}.")

    def write() -> Version:
        for version in versions(store, species):
            if version.candidate == candidate:
                if tags.CONTEST in labels:
                    store.client.set_model_version_tag(name, str(version.number), tags.CONTEST, labels[tags.CONTEST])
                return version
        source = f"models:/{candidate.model_id}"
        return _version(
            store.client.create_model_version(
                name, source, candidate.run_id, labels, description=description, model_id=candidate.model_id
            )
        )

    return despite_collisions(write)


def crown(store: Store, version: Version) -> None:
    name = MODEL_PREFIX + version.species
    despite_collisions(lambda: store.client.set_registered_model_alias(name, ALIAS, str(version.number)))


def _model_id(version: ModelVersion) -> str:
    return version.tags.get(tags.MODEL) or str(version.source).removeprefix("models:/")


def _version(version: ModelVersion) -> Version:
    candidate = Candidate(_model_id(version), version.run_id or "", version.tags.get(tags.PARTITION, ""))
    return Version(version.name.removeprefix(MODEL_PREFIX), int(version.version), candidate, version.tags)
