"""The registry: one model per species, whose alias `champion` marks the version in use."""

import itertools
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from unittest.mock import patch

from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from fourmc.errors import UserError
from fourmc.evaluation.contest import TOLERANCE
from fourmc.tracking.connection import despite_collisions, is_missing
from fourmc.tracking.models import StoredModel, find_model
from fourmc.tracking.store import FINISHED, WITH_MODEL, Store
from fourmc.tracking.tags import Tag
from fourmc.tracking.workspace import ALIAS, MODEL_PREFIX, version_uri

_MODEL_ID = re.compile(r"\bm-[0-9a-f]{32}\b")
_REGISTERED_URI = re.compile(r"models:/(?P<name>[^/@]+)(?:@(?P<alias>[\w-]+)|/(?P<version>\d+|latest))/?")
_RUN_URI = re.compile(r"runs:/(?P<run>\w+)(?:/.*)?")
_LONGEST_DESCRIPTION = 5000
_VERSIONS_TAG = "mlflow.modelVersions"  # By which the UI shows a logged model as registered.


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    model: StoredModel
    tags: Mapping[str, str]

    @property
    def species(self) -> str:
        return self.name.removeprefix(MODEL_PREFIX)

    @property
    def uri(self) -> str:
        return version_uri(self.name, self.number)


def champion(store: Store, species: str) -> Version | None:
    try:
        return _version(store, store.client.get_model_version_by_alias(MODEL_PREFIX + species, ALIAS))
    except MlflowException as error:
        if is_missing(error):
            return None
        raise


def champions(store: Store) -> list[Version]:
    models = store.client.search_registered_models(f"name LIKE '{MODEL_PREFIX}%'", max_results=1000)
    return [found for model in models if (found := champion(store, model.name.removeprefix(MODEL_PREFIX)))]


def versions(store: Store, species: str | None = None) -> list[Version]:
    """Without `species`, those under any name, however they were registered."""
    found = store.client.search_model_versions(f"name = '{MODEL_PREFIX}{species}'" if species else "")
    return sorted((_version(store, each) for each in found), key=lambda version: (version.name, version.number))


def resolve_uri(store: Store, uri: str) -> StoredModel:
    """The model that a `models:/` or `runs:/` URI names. A search's run means its best trial."""
    try:
        if found := _resolve(store, uri):
            return found
    except MlflowException as error:
        if not is_missing(error):
            raise
    raise UserError(f"This workspace has no model {uri}. `fourmc models` lists what there is.")


def shortlist(store: Store, species: str, digest: str | None, size: int = 5) -> list[StoredModel]:
    """From each partition, the `size` best models, the `size` fastest of those near the best, and their students.

    `digest` keeps to one dataset as it is now. Models of a random split are left out: their validation windows
    overlap their training.
    """
    conditions = [FINISHED, WITH_MODEL, "params.split != 'random'"]
    if digest:
        conditions.append(f"params.dataset_digest = '{digest}'")
    found: list[str] = []
    for key in _partition_keys(store, species, conditions):
        tags = {Tag.PARTITION: key}
        for metric in ("score", "validation_score"):
            ranked = store.runs(tags, *conditions, f"metrics.{metric} >= 0", order=f"metrics.{metric} DESC", page=size)
            if best := list(itertools.islice(ranked, size)):
                near = f"metrics.{metric} >= {best[0].data.metrics[metric] - TOLERANCE:.12f}"
                fastest = store.runs(tags, *conditions, near, order="metrics.windows_per_second DESC", page=size)
                found += [run.data.tags[Tag.MODEL] for run in (*best, *itertools.islice(fastest, size))]
        for kind in ("ensemble", "distil"):
            latest = itertools.islice(store.runs(tags | {Tag.KIND: kind}, *conditions, page=size), size)
            found += [run.data.tags[Tag.MODEL] for run in latest]
    return [model for model_id in dict.fromkeys(found) if (model := find_model(store, model_id))]


def register(store: Store, species: str, model: StoredModel, tags: Mapping[str, str], description: str) -> Version:
    """A new version, unless the model has one. That is returned as it is."""
    name = MODEL_PREFIX + species
    with suppress(MlflowException):  # It exists. Any other failure recurs below.
        store.client.create_registered_model(name, description=f"Predicts methylated cytosines in {species}.")
    own = {key: value for key, value in model.tags.items() if key in (Tag.PARTITION, Tag.SHIPPED)}
    every = {str(key): value for key, value in {**tags, **own, Tag.MODEL: model.id}.items()}
    # A registry apart from the tracking store cannot look a logged model up.
    is_apart = store.workspace.registry_uri != store.workspace.tracking_uri
    source, model_id = (model.location, None) if is_apart else (model.uri, model.id)

    def write() -> Version:
        for version in versions(store, species):
            if version.model == model:
                return version
        created = store.client.create_model_version(
            name, source, model.run_id, every, description=description, model_id=model_id
        )
        _show_as_registered(store, model, created)
        return _version(store, created)

    # MLflow looks the model up in its global store, which in a subfolder would be a new and empty one.
    with patch.dict(os.environ, MLFLOW_TRACKING_URI=store.workspace.tracking_uri):
        return despite_collisions(write)


def set_tags(store: Store, version: Version, tags: Mapping[str, str]) -> None:
    number = str(version.number)
    for name, value in tags.items():
        despite_collisions(partial(store.client.set_model_version_tag, version.name, number, str(name), value))


def add_to_description(store: Store, version: Version, paragraph: str) -> None:
    number = str(version.number)
    description = store.client.get_model_version(version.name, number).description or ""
    if not description.endswith(paragraph):
        longer = f"{description}\n\n{paragraph}".strip()[-_LONGEST_DESCRIPTION:]
        store.client.update_model_version(version.name, number, longer)


def set_champion(store: Store, version: Version) -> None:
    despite_collisions(lambda: store.client.set_registered_model_alias(version.name, ALIAS, str(version.number)))


def _partition_keys(store: Store, species: str, conditions: list[str]) -> Iterator[str]:
    """From the models' own runs, one query for each, since a store may hold thousands."""
    others: list[str] = []
    while run := next(store.runs({Tag.SPECIES: species}, *conditions, *others, page=1), None):
        key = run.data.tags.get(Tag.PARTITION)
        if key is None:
            return
        others.append(f"tags.`{Tag.PARTITION}` != '{key}'")
        yield key


def _resolve(store: Store, uri: str) -> StoredModel | None:
    if _MODEL_ID.fullmatch(model_id := uri.removeprefix("models:/")):
        return find_model(store, model_id)
    if parts := _RUN_URI.fullmatch(uri):
        run = store.client.get_run(parts["run"])
        if study := run.data.tags.get(Tag.STUDY) if run.data.tags.get(Tag.KIND) == "search" else None:
            run = next(store.runs({Tag.STUDY: study, Tag.BEST: "true"}), run)
        return find_model(store, run.data.tags[Tag.MODEL]) if Tag.MODEL in run.data.tags else None
    if not (parts := _REGISTERED_URI.fullmatch(uri)):
        raise UserError(f"{uri} is not a model URI. Write it as models:/{MODEL_PREFIX}C.elegans@{ALIAS} or /VERSION.")
    if parts["alias"]:
        return _version(store, store.client.get_model_version_by_alias(parts["name"], parts["alias"])).model
    number = parts["version"]
    if number == "latest":
        latest = store.client.get_registered_model(parts["name"]).latest_versions
        number = str(max((int(each.version) for each in latest), default=0))
    return _version(store, store.client.get_model_version(parts["name"], number)).model


def _version(store: Store, version: ModelVersion) -> Version:
    """MLflow's UI and client name a version's source by a model's id, its folder, its run or another version."""
    source = str(version.source)
    named = _MODEL_ID.search(version.tags.get(Tag.MODEL) or source)
    model = find_model(store, named[0]) if named else None
    if model is None and not named and source.startswith(("models:", "runs:")):
        with suppress(UserError):
            model = resolve_uri(store, source)
    if model is None:
        location = store.client.get_model_version_download_uri(version.name, version.version)
        is_folder = not location.startswith(("models:", "runs:"))
        model = StoredModel(named[0] if named else source, location if is_folder else "", version.run_id or "")
    return Version(
        version.name, int(version.version), replace(model, tags={**version.tags, **model.tags}), version.tags
    )


def _show_as_registered(store: Store, model: StoredModel, version: ModelVersion) -> None:
    if logged := find_model(store, model.id):
        listed = json.loads(logged.tags.get(_VERSIONS_TAG, "[]"))
        entry = {"name": version.name, "version": version.version}
        if not any((each["name"], str(each["version"])) == (version.name, str(version.version)) for each in listed):
            store.client.set_logged_model_tags(model.id, {_VERSIONS_TAG: json.dumps([*listed, entry])})
