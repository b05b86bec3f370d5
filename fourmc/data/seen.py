"""What a model has seen: the one record that guards every figure, and that travels with the model."""

import zipfile
import zlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal, Self

import numpy as np

from fourmc.data.dataset import Labels
from fourmc.data.hashes import Arrays, HashedWindows
from fourmc.data.overlap import overlapping
from fourmc.errors import UserError
from fourmc.sequence import WINDOW, Windows

SEEN_FILE = "seen.npz"  # In a bundle, and beside a base.
HeldOutPart = Literal["validation", "test"]
_SHIPPED = Path(__file__).parents[1] / "shipped"


@dataclass(frozen=True)
class WindowSet:
    """Windows that are known by their bases, or only by their hashes."""

    windows: Windows = field(default_factory=lambda: np.empty((0, WINDOW), np.uint8))
    hashed: tuple[HashedWindows, ...] = ()

    def __or__(self, other: WindowSet) -> WindowSet:
        return WindowSet(np.concatenate([self.windows, other.windows]), self.hashed + other.hashed)

    def overlaps(self, windows: Windows) -> Labels:
        found = overlapping(windows, self.windows)
        for each in self.hashed:
            found |= each.contains(windows)
        return found

    def is_exactly(self, windows: Windows) -> bool:
        if self.hashed:
            return np.array_equal(self.hashed[0].hashes, HashedWindows.of(windows).hashes)
        return np.array_equal(self.windows, windows)

    def as_hashes(self) -> tuple[HashedWindows, ...]:
        return (*self.hashed, HashedWindows.of(self.windows)) if len(self.windows) else self.hashed


@dataclass(frozen=True)
class Seen:
    inherited: WindowSet  # What trained the networks that the model started from.
    train: WindowSet = field(default_factory=WindowSet)
    validation: WindowSet = field(default_factory=WindowSet)
    test: WindowSet = field(default_factory=WindowSet)

    @property
    def fitted(self) -> WindowSet:
        """All that its weights owe something to."""
        return self.inherited | self.train

    def unfair(self, part: HeldOutPart, windows: Windows, trust_split: bool = True) -> Labels:
        """Which of these windows cannot serve the model as that part.

        They are those that overlap what it was fitted on, or its other held-out part: windows that chose a model must
        not test it, and windows that test it must choose nothing. Its own part is as fair as its split made it.
        """
        own, other = (self.test, self.validation) if part == "test" else (self.validation, self.test)
        if trust_split and own.is_exactly(windows):
            return self.inherited.overlaps(windows)
        return (self.fitted | other).overlaps(windows)

    def save(self, path: Path) -> None:
        """As hashes, which give away neither the windows nor their labels."""
        arrays: Arrays = {}
        for name, part in vars(self).items():
            arrays |= HashedWindows.pack(name, part.as_hashes())
        np.savez_compressed(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path) as arrays:
                parts = {name: HashedWindows.unpack(name, arrays) for name in cls.__dataclass_fields__}
            if not parts["inherited"] and not parts["train"]:
                raise ValueError("it is empty")
        except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, EOFError) as error:
            raise UserError(f"{path} is damaged ({error}). Export the model again.") from None
        return cls(**{name: WindowSet(hashed=hashed) for name, hashed in parts.items()})


def seen_by_base(folder: Path) -> WindowSet:
    return WindowSet(hashed=(HashedWindows.load(folder / SEEN_FILE),))


@cache
def seen_by_shipped(release: str) -> WindowSet:
    """What trained the base and the shipped models of a release. Those of an earlier one may still be in use."""
    series = ".".join(release.split(".")[:2])
    earlier = {path.stem.removeprefix("seen-"): path for path in _SHIPPED.glob("seen-*.npz")}
    return WindowSet(hashed=(HashedWindows.load(earlier.get(series, _SHIPPED / SEEN_FILE)),))
