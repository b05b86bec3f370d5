"""From what a user calls a model to a `Predictor`. MLflow is imported only where a store has to be asked."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fourmc.data.species import canonical_species, catalogue_species
from fourmc.errors import UserError, unknown
from fourmc.models.bundle import MANIFEST, load_bundle
from fourmc.models.predictor import Predictor
from fourmc.tracking.workspace import StoredChampion, Workspace

if TYPE_CHECKING:
    from fourmc.data.partition import Partition
    from fourmc.models.card import ModelCard
    from fourmc.tracking.models import StoredModel
    from fourmc.tracking.store import Store

SHIPPED = Path(__file__).parents[1] / "shipped"
SHIPPED_PREFIX = "shipped:"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Location:
    """Where a model is: in a folder, in the store, or both."""

    name: str  # By which `--model` finds this very model again.
    description: str
    folder: Path | None = None
    in_store: bool = False

    def load(self) -> Predictor:
        if self.folder:
            return load_bundle(self.folder)
        from fourmc.tracking.connection import store_errors
        from fourmc.tracking.models import load_model
        from fourmc.tracking.store import Store

        with store_errors():
            store = Store.open()
            return load_model(store, self.stored(store))

    def stored(self, store: "Store") -> "StoredModel":
        from fourmc.tracking.registry import resolve_uri

        if not self.in_store:
            raise UserError(f"{self.name} is not a model of this workspace. Train one, or `fourmc import` a bundle.")
        return resolve_uri(store, self.name)

    def fitted_on(self, store: "Store", card: "ModelCard") -> "Partition | None":
        """A shipped model has no record of its windows, since the benchmarks are not ours to pass on."""
        from fourmc.data.partition import Partition
        from fourmc.tracking.partitions import PARTITION_FILE, fitted_on

        if self.in_store:
            return fitted_on(store, self.stored(store), card)
        path = Path(str(self.folder), PARTITION_FILE)
        return Partition.load(path) if path.exists() else None


def load(model: str | os.PathLike[str]) -> Predictor:
    """Load a model for scoring.

    `model` is a species (its champion in the workspace, or else its shipped model), `shipped:SPECIES`, a `models:/` or
    `runs:/` URI, or a bundle folder.

    Example:
        >>> fourmc.load("C.elegans").predict(["ACGTACGTACGTACGTACGTCGTCAGTCAGTCAGTCAGTCA"])
    """
    return announced(locate(model))


def announced(location: Location) -> Predictor:
    predictor = location.load()
    _log.info("Model: %s (%s, %s)", location.description, predictor.card.species, predictor.card.arch)
    return predictor


def locate(model: str | os.PathLike[str]) -> Location:
    model = os.fspath(model)
    if model.startswith(("models:", "runs:")):
        if not Workspace.find().has_store:
            raise UserError(
                f"There is no workspace here to hold {model}. Go to its folder, or set MLFLOW_TRACKING_URI."
            )
        return Location(model, model, in_store=True)
    if model.startswith(SHIPPED_PREFIX):
        return _among(shipped(), catalogue_species(model.removeprefix(SHIPPED_PREFIX)))
    if os.sep in model or (Path(model) / MANIFEST).is_file():
        return Location(model, f"the bundle {model}", Path(model))
    species = canonical_species(model)
    if catalogue_species(species) != species and species not in champions():
        model = species = catalogue_species(species)
    champion = Workspace.find().champion(species)
    if isinstance(champion, StoredChampion):
        return _champion(champion.uri, champion.bundle)
    return _among(shipped() if champion == "none" and species in shipped() else available(), model)


def shipped() -> dict[str, Location]:
    folders = sorted(manifest.parent for manifest in SHIPPED.glob(f"*/{MANIFEST}"))
    return {
        folder.name: Location(SHIPPED_PREFIX + folder.name, f"the shipped model for {folder.name}", folder)
        for folder in folders
    }


def champions() -> dict[str, Location]:
    if not Workspace.find().has_store:
        return {}
    from fourmc.tracking import registry
    from fourmc.tracking.connection import store_errors
    from fourmc.tracking.store import Store

    with store_errors():
        return {version.species: _champion(version.uri) for version in registry.champions(Store.open())}


def available() -> dict[str, Location]:
    """By species: its champion, or else its shipped model."""
    return shipped() | champions()


def _champion(uri: str, folder: Path | None = None) -> Location:
    return Location(uri, f"the champion {uri}", folder, in_store=True)


def _among(found: dict[str, Location], name: str) -> Location:
    if (species := canonical_species(name)) not in found:
        raise unknown("model", name, found)
    return found[species]
