"""Predictors and their partitions as MLflow artifacts."""

import shutil
import tempfile
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

from mlflow.entities import LoggedModel, LoggedModelOutput
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from fourmc.data.partition import Partition
from fourmc.errors import UserError
from fourmc.models.bundle import load_bundle, save_bundle
from fourmc.models.predictor import Predictor
from fourmc.sequence import FLANK
from fourmc.tracking import tags
from fourmc.tracking.store import Run, Store
from fourmc.tracking.workspace import BUNDLE_FOLDER

_PACKAGE = Path(__file__).parents[1]
# A model carries the code that scores it, so it serves where fourmc is absent, and beside any later version.
_RUNTIME = ("cores.py", "errors.py", "sequence.py", "features", "models")
PARTITION_FILE = "partition.npz"
_EXAMPLE = "ACGT" * (FLANK // 4) + "C" + "GTCA" * (FLANK // 4)


def log_model(run: Run, predictor: Predictor, partition_key: str) -> str:
    """Returns the model's id. The run's tag comes last, so a model cut short is never a candidate."""
    client, card = run.store.client, predictor.card
    labels = {tags.SPECIES: card.species, tags.ARCH: card.arch, tags.PARTITION: partition_key}
    params = {name: str(value) for name, value in card.settings.items()}
    with tempfile.TemporaryDirectory() as scratch:
        folder = _save_pyfunc(predictor, Path(scratch))
        model = client.create_logged_model(run.experiment_id, card.arch, run.id, labels, params)
        try:
            _repository(run.store, model.model_id).log_artifacts(str(folder))
        except BaseException:
            delete_model(run.store, model.model_id)
            raise
    client.finalize_logged_model(model.model_id, "READY")
    client.log_outputs(run.id, [LoggedModelOutput(model.model_id, 0)])
    run.log(labels=labels | {tags.MODEL: model.model_id})
    return model.model_id


def load_model(store: Store, model_id: str) -> Predictor:
    repository = _repository(store, model_id)
    if not repository.list_artifacts(BUNDLE_FOLDER):
        raise UserError(f"The files of the model {model_id} are missing from {repository.artifact_uri}. Restore them.")
    with tempfile.TemporaryDirectory() as folder:
        return load_bundle(Path(repository.download_artifacts(BUNDLE_FOLDER, folder)))


def model_bytes(store: Store, model_id: str) -> int:
    repository = _repository(store, model_id)

    def size(path: str | None) -> int:
        entries = repository.list_artifacts(path)
        return sum(size(entry.path) if entry.is_dir else entry.file_size or 0 for entry in entries)

    return size(None)


def delete_model(store: Store, model_id: str) -> None:
    _repository(store, model_id).delete_artifacts()
    store.client.delete_logged_model(model_id)


def keep_partition(store: Store, partition: Partition) -> None:
    """Promotion needs to know what each model was fitted on, even after its dataset has been replaced."""
    origin = partition.origin
    labels = {tags.SPECIES: origin.species, tags.PARTITION: origin.key}
    with store.workspace.lock(origin.key):
        if _partition_run(store, origin.key) is None:
            with replace(store, parent=None, labels={}).start("partition", origin.dataset, "partitions", labels) as run:
                run.log({"dataset": origin.dataset, "split": origin.split})
                with run.artifacts() as folder:
                    partition.save(folder / PARTITION_FILE)


def load_partition(store: Store, key: str) -> Partition:
    run_id = _partition_run(store, key)
    if run_id is None:
        raise UserError(f"The partition {key} was deleted. Restore its run in the MLflow experiment 'partitions'.")
    with store.downloaded(run_id, PARTITION_FILE) as path:
        return Partition.load(path)


def _partition_run(store: Store, key: str) -> str | None:
    found = store.runs({tags.PARTITION: key, tags.KIND: "partition"}, "attributes.status = 'FINISHED'")
    return next((run.info.run_id for run in found), None)


def logged_model(store: Store, model_id: str) -> LoggedModel:
    try:
        return store.client.get_logged_model(model_id)
    except MlflowException as error:
        if error.error_code == "RESOURCE_DOES_NOT_EXIST":
            raise UserError(f"This workspace has no model {model_id}. `fourmc models` lists what there is.") from None
        raise


def _repository(store: Store, model_id: str) -> ArtifactRepository:
    return get_artifact_repository(logged_model(store, model_id).artifact_location, store.workspace.tracking_uri)


def _save_pyfunc(predictor: Predictor, scratch: Path) -> Path:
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
        input_example=pd.DataFrame({"sequence": [_EXAMPLE]}),
        pip_requirements=[_pinned(name) for name in ("mlflow", "numpy", "pydantic", *predictor.scorer.requirements)],
    )
    return scratch / "model"


@cache
def _pinned(distribution: str) -> str:
    return f"{distribution}=={version(distribution)}"
