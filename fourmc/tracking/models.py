"""Predictors as MLflow's logged models."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mlflow.entities import LoggedModelOutput
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from pydantic import ValidationError

from fourmc.data.seen import SEEN_FILE, Seen
from fourmc.errors import UserError
from fourmc.models.bundle import load_bundle, save_bundle
from fourmc.models.card import ModelCard
from fourmc.models.predictor import Predictor
from fourmc.sequence import FLANK, centre_letter
from fourmc.tracking.connection import is_missing
from fourmc.tracking.runs import Run, Runs
from fourmc.tracking.tags import Tag
from fourmc.tracking.workspace import BUNDLE_FOLDER

_PACKAGE = Path(__file__).parents[1]
# A model carries the code that scores it, so it serves where fourmc is absent, and beside any later version.
_RUNTIME = ("cores.py", "errors.py", "sequence.py", "features", "models")
_EXAMPLE = "ACGT" * (FLANK // 4) + "{}" + "GTCA" * (FLANK // 4)
_SHORT_ID = 10
_LONGEST_PARAM = 6000


@dataclass(frozen=True)
class StoredModel:
    """A logged model. Its run, and even its own record, may since have been deleted; its files say what it is."""

    id: str
    location: str = field(compare=False)
    run_id: str = field(default="", compare=False)
    tags: Mapping[str, str] = field(default_factory=dict, compare=False)

    @property
    def uri(self) -> str:
        return f"models:/{self.id}"


def log_model(
    run: Run,
    predictor: Predictor,
    tags: Mapping[Any, str],
    metrics: Mapping[str, float | None],
    seen: Seen | None = None,
) -> StoredModel:
    """`seen` is for a model whose partition is not here. The run's tag comes last, so a half model never competes."""
    client, card = run.store.client, predictor.card
    about = {Tag.SPECIES: card.species, Tag.MARK: card.mark, Tag.ARCH: card.arch}
    tags = {str(name): value for name, value in {**about, **tags}.items()}
    params = {name: str(value)[:_LONGEST_PARAM] for name, value in card.settings.items()}
    name = re.sub(r"\W+", "-", f"{run.name} {run.id[:6]}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = _save_pyfunc(predictor, seen, Path(scratch))
        logged = client.create_logged_model(run.experiment_id, name, run.id, tags, params)
        model = StoredModel(logged.model_id, logged.artifact_location, run.id, tags)
        try:
            _repository(run.store, model).log_artifacts(str(folder))
        except BaseException:
            delete_model(run.store, model)
            raise
    client.finalize_logged_model(model.id, "READY")
    client.log_outputs(run.id, [LoggedModelOutput(model.id, 0)])
    run.log(metrics=metrics, tags={**tags, Tag.MODEL: model.id}, model_id=model.id)
    return model


def find_model(store: Runs, model_id: str) -> StoredModel | None:
    try:
        logged = store.client.get_logged_model(model_id)
    except MlflowException as error:
        if is_missing(error):
            return None
        raise
    return StoredModel(model_id, logged.artifact_location, logged.source_run_id or "", logged.tags)


def has_files(store: Runs, model: StoredModel) -> bool:
    return bool(model.location and _repository(store, model).list_artifacts(BUNDLE_FOLDER))


def load_model(store: Runs, model: StoredModel) -> Predictor:
    if not has_files(store, model):
        raise UserError(
            f"The files of the model {model.id} are missing from {model.location}, or are not fourmc's. Restore "
            "them, or choose another champion with `fourmc promote`."
        )
    with tempfile.TemporaryDirectory() as folder:
        return load_bundle(Path(_repository(store, model).download_artifacts(BUNDLE_FOLDER, folder)))


def model_card(store: Runs, model: StoredModel) -> ModelCard:
    """Without the cost of loading the model."""
    with tempfile.TemporaryDirectory() as folder:
        path = _repository(store, model).download_artifacts(f"{BUNDLE_FOLDER}/card.json", folder)
        try:
            return ModelCard.model_validate_json(Path(path).read_bytes())
        except ValidationError as error:
            raise UserError(f"The card of the model {model.id} is damaged. Restore it, or delete the model.") from error


@contextmanager
def bundle_file(store: Runs, model: StoredModel, name: str) -> Iterator[Path]:
    """A local copy, which does not exist if the model's bundle lacks the file."""
    repository, path = _repository(store, model), f"{BUNDLE_FOLDER}/{name}"
    with tempfile.TemporaryDirectory() as folder:
        if any(each.path == path for each in repository.list_artifacts(BUNDLE_FOLDER)):
            repository.download_artifacts(path, folder)
        yield Path(folder, path)


def short_name(model_id: str) -> str:
    """Cut to where it still tells models apart."""
    return model_id[:_SHORT_ID]


def model_bytes(store: Runs, model: StoredModel) -> int:
    repository = _repository(store, model)

    def size(path: str | None) -> int:
        entries = repository.list_artifacts(path)
        return sum(size(entry.path) if entry.is_dir else entry.file_size or 0 for entry in entries)

    return size(None)


def delete_model(store: Runs, model: StoredModel) -> None:
    _repository(store, model).delete_artifacts()
    store.client.delete_logged_model(model.id)


def _repository(store: Runs, model: StoredModel) -> ArtifactRepository:
    return get_artifact_repository(model.location, store.workspace.tracking_uri)


def _save_pyfunc(predictor: Predictor, seen: Seen | None, scratch: Path) -> Path:
    import pandas as pd
    from mlflow import pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

    runtime = scratch / "fourmc_runtime"
    runtime.mkdir()
    (runtime / "__init__.py").write_text('import os\n\nos.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")\n')
    for name in _RUNTIME:
        if (_PACKAGE / name).is_dir():
            shutil.copytree(_PACKAGE / name, runtime / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(_PACKAGE / name, runtime)
    (scratch / "bundle").mkdir()
    if seen:
        seen.save(scratch / "bundle" / SEEN_FILE)
    save_bundle(predictor, scratch / "bundle")
    outputs = Schema([ColSpec("double", "score", False), ColSpec("boolean", "call", False), ColSpec("string", "note")])
    pyfunc.save_model(
        str(scratch / "model"),
        python_model=str(Path(__file__).with_name("served.py")),
        artifacts={"bundle": str(scratch / "bundle")},
        code_paths=[str(runtime)],
        signature=ModelSignature(
            Schema([ColSpec("string", "sequence")]), outputs, ParamSchema([ParamSpec("stringency", "string", "")])
        ),
        input_example=pd.DataFrame({"sequence": [_EXAMPLE.format(centre_letter(predictor.card.mark))]}),
        pip_requirements=[_pinned(name) for name in ("mlflow", "numpy", "pydantic", *predictor.scorer.requirements)],
    )
    return scratch / "model"


@cache
def _pinned(distribution: str) -> str:
    return f"{distribution}=={version(distribution)}"
