"""From what a user calls a model to a `Predictor`. MLflow is imported only where a store has to be asked."""

import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from fourmc.data.species import Target, catalogue_species
from fourmc.errors import UserError, unknown
from fourmc.models.bundle import MANIFEST, load_bundle
from fourmc.models.predictor import Predictor
from fourmc.sequence import MARK
from fourmc.tracking.workspace import Workspace

if TYPE_CHECKING:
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
    model: StoredModel | None = None  # Where the store has already been asked.

    @classmethod
    def of(cls, model: StoredModel) -> Self:
        return cls(model.uri, model.uri, in_store=True, model=model)

    def load(self, store: Store | None = None) -> Predictor:
        if self.folder:
            return load_bundle(self.folder)
        from fourmc.tracking.connection import store_errors
        from fourmc.tracking.models import load_model
        from fourmc.tracking.store import Store

        with store_errors():
            store = store or Store.open()
            return load_model(store, self.stored(store))

    def stored(self, store: Store) -> StoredModel:
        from fourmc.tracking.registry import resolve_uri

        if not self.in_store:
            raise UserError(f"{self.name} is not a model of this workspace. Train one, or `fourmc import` a bundle.")
        return self.model or resolve_uri(store, self.name)


class LoadedPredictor(Predictor):
    """What `fourmc.load` returns. A served model is a plain `Predictor`, since it carries no code that trains."""

    def to_keras(self, arch: str | type | None = None, member: int | None = None) -> Any:
        """The network as a Keras model, from one-hot windows of shape (n, 41, 4) to an uncalibrated logit.

        A model that averages several networks needs `member`, from 0. An architecture of your own needs `arch`.

        Example:
            >>> fourmc.load("E.coli").to_keras().summary()
        """
        from fourmc.training.restoring import to_keras

        return to_keras(self, arch, member)


def load(model: str | os.PathLike[str]) -> LoadedPredictor:
    """Load a model for scoring.

    `model` is `SPECIES` or `SPECIES:MARK` (its champion in the workspace, or else its shipped model), the same after
    `shipped:`, a `models:/` or `runs:/` URI, or a bundle folder. A bare species means 4mC, or its only mark.

    Example:
        >>> fourmc.load("C.elegans").predict(["ACGTACGTACGTACGTACGTCGTCAGTCAGTCAGTCAGTCA"])
    """
    predictor = announced(locate(model))
    return LoadedPredictor(predictor.scorer, predictor.card)


def announced(location: Location) -> Predictor:
    predictor = location.load()
    card = predictor.card
    _log.info("Model: %s (%s, %s)", location.description, Target(card.species, card.mark), card.arch)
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
        return among(shipped(), model.removeprefix(SHIPPED_PREFIX))
    if os.sep in model or (Path(model) / MANIFEST).is_file():
        return Location(model, f"the bundle {model}", Path(model))
    species = Target.parse(model).species
    found = shipped() | champions(catalogue_species(species)) | champions(species)
    return _find(found, model) or among(available(), model)


def shipped() -> dict[str, Location]:
    """By `SPECIES`, or `SPECIES:MARK` for a mark other than 4mC."""
    folders = {each.parent.name.replace("-", ":"): each.parent for each in sorted(SHIPPED.glob(f"*/{MANIFEST}"))}
    return {name: Location(SHIPPED_PREFIX + name, f"the shipped model for {name}", at) for name, at in folders.items()}


def champions(species: str = "") -> dict[str, Location]:
    """Those of one species, or of all, under names like those of `shipped`."""
    if (stored := Workspace.find().champions(species)) is not None:
        return {str(target): Location(uri, f"the champion {uri}", bundle, True) for target, uri, bundle in stored}
    from fourmc.tracking import registry
    from fourmc.tracking.connection import store_errors
    from fourmc.tracking.store import Store

    with store_errors():
        return {
            name: Location(version.uri, f"the champion {version.uri}", in_store=True, model=version.model)
            for name, version in registry.champions(Store.open(), species).items()
        }


def available() -> dict[str, Location]:
    """For each species and mark: its champion, or else its shipped model."""
    return shipped() | champions()


def among(found: dict[str, Location], name: str) -> Location:
    """By any spelling of `SPECIES` or `SPECIES:MARK`."""
    if location := _find(found, name):
        return location
    raise unknown("model", name, found)


def with_mark(target: Target, known: Iterable[str]) -> Target:
    """A bare species means 4mC, or its only mark among the `known` names."""
    if target.mark:
        return target
    names = (name.partition(":") for name in known)
    marks = sorted({mark or MARK for species, _, mark in names if species == target.species})
    if len(marks) > 1 and MARK not in marks:
        choices = " or ".join(str(Target(target.species, mark)) for mark in marks)
        raise UserError(f"{target.species} has models of several marks. Write {choices}.")
    return Target(target.species, marks[0] if len(marks) == 1 else MARK)


def _find(found: dict[str, Location], name: str) -> Location | None:
    """A user's own species may have the full name of one in the catalogue, and then comes first."""
    species, mark = Target.parse(name)
    names = (str(with_mark(Target(each, mark), found)) for each in (species, catalogue_species(species)))
    return next((found[each] for each in names if each in found), None)
