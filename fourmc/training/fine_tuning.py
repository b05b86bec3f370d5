"""The settings of a fit that starts from another network, and where the base is. Nothing here imports TensorFlow."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from fourmc.errors import UserError
from fourmc.models.card import Record
from fourmc.options import BASE
from fourmc.training.architecture import Dimension, FloatRange

SHIPPED = Path(__file__).parents[1] / "shipped"
BASE_FILE = "base.npz"
# A fine-tune of length 1 is shown about this many windows.
_WINDOWS_SEEN, _MOST_EPOCHS = 50_000, 12


class FineTuning(Record):
    """They replace the network's own. As the family `base`, a search varies them."""

    space: ClassVar[Mapping[str, Dimension]] = {
        "learning_rate": FloatRange(0.0005, 0.003, log=True),
        "length": (1.0, 1.5, 2.0),
        "batch_size": (32, 64, 128),
        "dropout": FloatRange(0.2, 0.5),
    }
    starts: ClassVar[tuple[Mapping[str, Any], ...]] = ({"length": 1.5, "batch_size": 64},)

    learning_rate: float = Field(0.001, gt=0)
    length: float = Field(1.0, gt=0)  # Multiplies the usual number of epochs, where `epochs` is unset.
    epochs: int | None = Field(None, ge=1)
    dropout: float = Field(0.3, ge=0, lt=1)
    batch_size: int = Field(128, ge=1)
    weight_decay: float = Field(0.05, ge=0)

    def for_windows(self, count: int) -> dict[str, Any]:
        """As a network's settings, for epochs of this many windows. Its dropout stays unless one was given."""
        epochs = self.epochs or max(round(self.length * min(_WINDOWS_SEEN / count, _MOST_EPOCHS)), 1)
        kept = {"length"} | ({"dropout"} - self.model_fields_set)
        return self.model_dump(exclude=kept) | {"epochs": epochs, "anneal": True, "patience": None}


def base_path(name: str) -> Path | None:
    """`base` is the shipped one. Another is a folder that a `pretrain` step wrote."""
    path = (SHIPPED if name == BASE else Path(name)) / BASE_FILE
    return path if path.is_file() else None


def base_file(name: str) -> Path:
    if not (path := base_path(name)):
        raise UserError(f"{name} holds no {BASE_FILE}. Give --base a folder that a `pretrain` step wrote.")
    return path


def base_name(name: str) -> str:
    return f"{name}@{hashlib.sha256(base_file(name).read_bytes()).hexdigest()[:8]}"
