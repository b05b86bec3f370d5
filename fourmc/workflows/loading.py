"""From what a user calls a model to a `Predictor`. MLflow is imported only where a store has to be asked."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fourmc.data.species import canonical_species
from fourmc.errors import UserError, unknown
from fourmc.models.bundle import MANIFEST, load_bundle
from fourmc.models.predictor import Predictor
from fourmc.tracking.workspace import StoredChampion, Workspace

if TYPE_CHECKING:
    from fourmc.data.partition import Partition

SHIPPED = Path(__file__).parents[1] / "shipped"
SHIPPED_PREFIX = "shipped:"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Location:
    description: str
    folder: Path | None = None
    model_id: str | None = None

    def fitted_on(self) -> "Partition | None":
        """A shipped model has no record of its windows, since the benchmarks are not ours to pass on."""
        from fourmc.data.partition import Partition
        from fourmc.tracking import registry
        from fourmc.tracking.models import PARTITION_FILE, load_partition
        from fourmc.tracking.store import Store

        if self.model_id:
            store = Store.open()
            return load_partition(store, registry.candidate_of(store, self.model_id).partition)
        path = Path(str(self.folder), PARTITION_FILE)
        return Partition.load(path) if path.exists() else None

    def load(self) -> Predictor:
        if self.folder:
            return load_bundle(self.folder)
        from fourmc.tracking.models import load_model
        from fourmc.tracking.store import Store, store_errors

        with store_errors():
            return load_model(Store.open(), str(self.model_id))


def load(model: str | os.PathLike[str]) -> Predictor:
    """A species' champion or else its shipped model, `shipped:SPECIES`, a `models:/` URI, or a bundle folder."""
    location = locate(os.fspath(model))
    predictor = location.load()
    _log.info("Model: %s (%s, %s)", location.description, predictor.card.species, predictor.card.arch)
    return predictor


def locate(model: str) -> Location:
    if model.startswith("models:"):
        return _registered(model)
    if model.startswith(SHIPPED_PREFIX):
        return _among(shipped(), model.removeprefix(SHIPPED_PREFIX))
    if os.sep in model or (Path(model) / MANIFEST).is_file():
        return Location(f"the bundle {model}", Path(model))
    species = canonical_species(model)
    champion = Workspace.find().champion(species)
    if isinstance(champion, StoredChampion):
        return Location(f"the champion {champion.uri}", champion.bundle, champion.model_id)
    return _among(shipped() if champion == "none" and species in shipped() else available(), model)


def _among(found: dict[str, Location], name: str) -> Location:
    if (species := canonical_species(name)) not in found:
        raise unknown("model", name, found)
    return found[species]


def shipped() -> dict[str, Location]:
    folders = sorted(manifest.parent for manifest in SHIPPED.glob(f"*/{MANIFEST}"))
    return {folder.name: Location(f"the shipped model for {folder.name}", folder) for folder in folders}


def champions() -> dict[str, Location]:
    if not Workspace.find().has_store:
        return {}
    from fourmc.tracking import registry
    from fourmc.tracking.store import Store, store_errors

    with store_errors():
        return {
            version.species: Location(f"the champion {version.uri}", model_id=version.candidate.model_id)
            for version in registry.champions(Store.open())
        }


def available() -> dict[str, Location]:
    """By species: its champion, or else its shipped model."""
    return shipped() | champions()


def _registered(uri: str) -> Location:
    if not Workspace.find().has_store:
        raise UserError(f"There is no workspace here to hold {uri}. Go to its folder, or set MLFLOW_TRACKING_URI.")
    from fourmc.tracking import registry
    from fourmc.tracking.store import Store, store_errors

    with store_errors():
        return Location(uri, model_id=registry.resolve_uri(Store.open(), uri))
