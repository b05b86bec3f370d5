"""The models on offer: champions and shipped ones, and nothing that a request could name besides."""

import secrets
import time
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from fourmc.data.species import Target
from fourmc.errors import UserError, unknown
from fourmc.models.predictor import Predictor
from fourmc.sequence import base_name
from fourmc.tracking.loading import Location, available, with_mark

_FRESH_SECONDS = 1


class ReplacedError(UserError):
    """The request is for a version that is no longer on offer."""


@dataclass(frozen=True)
class Model:
    species: str
    version: str  # Such as v3 for a champion, or shipped-0.2.0.
    source: str
    predictor: Predictor
    # A deleted model's name and version can be given to another, and this tells the two apart.
    identity: str = field(default_factory=secrets.token_hex)


class Models:
    def __init__(self) -> None:
        self._listed: dict[str, Location] = {}
        self._listed_at = -float("inf")
        self._load = lru_cache(maxsize=32)(_load)

    def listed(self) -> dict[str, Location]:
        """Looked up afresh every second, so a new champion needs no restart."""
        if time.monotonic() > self._listed_at + _FRESH_SECONDS:
            self._listed, self._listed_at = available(), time.monotonic()
        return self._listed

    def get(self, name: str, version: str | None = None) -> Model:
        listed = self.listed()
        species = str(with_mark(Target(*name.split(":", 1)), listed))
        if species not in listed:
            raise unknown("model", name[:100], listed)
        model = self._load(species, listed[species])
        if version not in (None, model.version):
            raise ReplacedError(f"The model for {species} is now {model.version}, not {version}. Nothing was scored.")
        return model

    def describe(self, species: str) -> dict[str, Any]:
        """A model that cannot be loaded has an `error` and no card, and the others stay on offer."""
        try:
            model = self.get(species)
        except UserError as error:
            return {"species": species, "error": str(error)}
        card = model.predictor.card
        about = {"species": species, "version": model.version, "source": model.source}
        return about | {"base": base_name(card.mark), "card": card}


def _load(species: str, location: Location) -> Model:
    try:
        predictor = location.load()
    except (UserError, OSError) as error:
        raise UserError(f"The model for {species}, {location.description}, cannot be loaded. {error}") from None
    if location.in_store:
        version = "v" + location.name.rpartition("/")[2]
    else:
        version = f"shipped-{predictor.card.fourmc_version}"
    return Model(species, version, location.description, predictor)
