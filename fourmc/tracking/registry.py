"""The registry: one model for each species and mark, whose alias `champion` marks the version in use."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from fourmc.data.species import Target
from fourmc.errors import UserError
from fourmc.sequence import MARK
from fourmc.tracking.connection import despite_collisions, is_missing
from fourmc.tracking.models import StoredModel, find_model, has_files, model_card
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag
from fourmc.tracking.workspace import ALIAS, MODEL_PREFIX, registered_name, target_of, version_uri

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
    tags: Mapping[str, str] = field(compare=False)
    description: str = field(compare=False)

    @property
    def uri(self) -> str:
        return version_uri(self.name, self.number)


def champion(store: Store, target: Target) -> Version | None:
    return champions(store, target.species).get(str(target))


def champions(store: Store, species: str = "") -> dict[str, Version]:
    """Those whose names start as the species' does, by `SPECIES` or `SPECIES:MARK`."""
    query = f"name LIKE '{MODEL_PREFIX}{species}%'"
    models = store.client.search_registered_models(query, max_results=1000, order_by=["name"])
    found = (_aliased(store, model.name) for model in models)
    return {str(target(store, version)): version for version in found if version}


def target(store: Store, version: Version) -> Target:
    mark = version.model.tags.get(Tag.MARK)
    if mark is None and has_files(store, version.model):
        with suppress(UserError):  # Whoever loads the model is told what is wrong with it.
            mark = model_card(store, version.model).mark
    return target_of(version.name, mark or MARK)


def versions(store: Store, target: Target | None = None) -> list[Version]:
    """Without `target`, those under any name, however they were registered."""
    found = store.client.search_model_versions(f"name = '{registered_name(target)}'" if target else "")
    return sorted((_version(store, each) for each in found), key=lambda version: (version.name, version.number))


def separate_marks(store: Store, species: str) -> None:
    """Up to 0.2.0 a species had one champion, of any mark. Another mark's versions are copied to their own name."""
    reigning = _aliased(store, MODEL_PREFIX + species)
    if not reigning or (own := target(store, reigning)).mark == MARK or _aliased(store, registered_name(own)):
        return
    for version in versions(store, Target(species, MARK)):
        if target(store, version) == own:
            copy = register(store, own, version.model, version.tags, version.description)
            if version == reigning:
                set_champion(store, own, copy)


def resolve_uri(store: Store, uri: str) -> StoredModel:
    """The model that a `models:/` or `runs:/` URI names. A search's run means its best trial."""
    try:
        if found := _resolve(store, uri):
            return found
    except MlflowException as error:
        if not is_missing(error):
            raise
    raise UserError(f"This workspace has no model {uri}. `fourmc models` lists what there is.")


def register(store: Store, target: Target, model: StoredModel, tags: Mapping[str, str], description: str) -> Version:
    """A new version, unless the model has one. That is returned as it is."""
    name = registered_name(target)
    with suppress(MlflowException):  # It exists. Any other failure recurs below.
        store.client.create_registered_model(name, description=f"Predicts {target.mark} sites in {target.species}.")
    own = {key: value for key, value in model.tags.items() if key in (Tag.PARTITION, Tag.SHIPPED)}
    every = {str(key): value for key, value in {**tags, **own, Tag.MARK: target.mark, Tag.MODEL: model.id}.items()}
    # A registry apart from the tracking store cannot look a logged model up.
    is_apart = store.workspace.registry_uri != store.workspace.tracking_uri
    model_id = None if is_apart or not find_model(store, model.id) else model.id

    def write() -> Version:
        for version in versions(store, target):
            if version.model == model:
                return version
        # Given a `models:/` source, MLflow would look it up in its global store, which may be another.
        created = store.client.create_model_version(
            name, model.location, model.run_id, every, description=description, model_id=model_id
        )
        _show_as_registered(store, model, created)
        return _version(store, created)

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


def set_champion(store: Store, own: Target, version: Version) -> None:
    despite_collisions(lambda: store.client.set_registered_model_alias(version.name, ALIAS, str(version.number)))
    # Under the name that `separate_marks` copied from, the alias would now serve a former champion.
    former = _aliased(store, MODEL_PREFIX + own.species) if own.mark != MARK else None
    if former and former.model != version.model and target(store, former) == own:
        store.client.delete_registered_model_alias(former.name, ALIAS)


def _aliased(store: Store, name: str) -> Version | None:
    try:
        return _version(store, store.client.get_model_version_by_alias(name, ALIAS))
    except MlflowException as error:
        if is_missing(error):
            return None
        raise


def _resolve(store: Store, uri: str) -> StoredModel | None:
    if _MODEL_ID.fullmatch(model_id := uri.removeprefix("models:/")):
        return find_model(store, model_id)
    if parts := _RUN_URI.fullmatch(uri):
        run = store.client.get_run(parts["run"])
        if run.data.tags.get(Tag.KIND) == "search":
            run = next(store.runs({Tag.PARENT: run.info.run_id, Tag.BEST: "true"}), run)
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
    model = replace(model, tags={**version.tags, **model.tags})
    return Version(version.name, int(version.version), model, version.tags, version.description or "")


def _show_as_registered(store: Store, model: StoredModel, version: ModelVersion) -> None:
    if logged := find_model(store, model.id):
        listed = json.loads(logged.tags.get(_VERSIONS_TAG, "[]"))
        entry = {"name": version.name, "version": version.version}
        if not any((each["name"], str(each["version"])) == (version.name, str(version.version)) for each in listed):
            store.client.set_logged_model_tags(model.id, {_VERSIONS_TAG: json.dumps([*listed, entry])})
