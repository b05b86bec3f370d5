"""A predictor on disk: a folder with its card, its scorer, and a manifest of their checksums."""

import hashlib
import json
from pathlib import Path

from ..errors import UserError
from .card import ModelCard
from .predictor import Predictor
from .scorer import load_scorer, save_scorer

BUNDLE_FORMAT = 2
MANIFEST = "bundle.json"
_CARD = "card.json"


def save_bundle(predictor: Predictor, folder: Path) -> None:
    """Write into an empty or new folder. The manifest comes last, so an interrupted bundle never opens."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _CARD).write_text(predictor.card.model_dump_json(indent=1) + "\n", encoding="utf-8")
    save_scorer(predictor.scorer, folder / "scorer")
    files = {path.relative_to(folder).as_posix(): _sha256(path) for path in sorted(folder.rglob("*")) if path.is_file()}
    (folder / MANIFEST).write_text(json.dumps({"format": BUNDLE_FORMAT, "files": files}, indent=1) + "\n")


def load_card(folder: Path) -> ModelCard:
    _verify(folder)
    return ModelCard.model_validate_json((folder / _CARD).read_bytes())


def load_bundle(folder: Path) -> Predictor:
    card = load_card(folder)
    return Predictor(load_scorer(folder / "scorer"), card)


def _verify(folder: Path) -> None:
    if not (folder / MANIFEST).is_file():
        raise UserError(f"{folder} is not a model bundle: it has no {MANIFEST}. Write one with `fourmc export`.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > BUNDLE_FORMAT:
            raise UserError(
                f"{folder} has bundle format {manifest['format']}, and this fourmc reads up to {BUNDLE_FORMAT}. "
                "Upgrade fourmc."
            )
        files = dict(manifest["files"])
    except (ValueError, KeyError, TypeError):
        raise _damaged(folder, f"{MANIFEST} cannot be read") from None
    for name, checksum in files.items():
        if not (folder / name).is_file():
            raise _damaged(folder, f"{name} is missing")
        if _sha256(folder / name) != checksum:
            raise _damaged(folder, f"{name} does not match its checksum")


def _damaged(folder: Path, cause: str) -> UserError:
    return UserError(f"The bundle {folder} is damaged: {cause}. Copy or export it again.")


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
