"""The models on offer: champions and shipped ones, and nothing that a request could name besides."""

import time
from functools import lru_cache

from fourmc.errors import unknown
from fourmc.models.predictor import Predictor
from fourmc.tracking.loading import Location, available

_FRESH_SECONDS = 1


class Models:
    def __init__(self) -> None:
        self._listed: dict[str, Location] = {}
        self._listed_at = -float("inf")
        self._load = lru_cache(maxsize=32)(Location.load)

    def listed(self) -> dict[str, Location]:
        """Looked up afresh every second, so a new champion needs no restart."""
        if time.monotonic() > self._listed_at + _FRESH_SECONDS:
            self._listed, self._listed_at = available(), time.monotonic()
        return self._listed

    def get(self, species: str) -> Predictor:
        if species not in (listed := self.listed()):
            raise unknown("model", species[:100], listed)
        return self._load(listed[species])
