"""A predictor on disk: a folder with its card, its scorer, and a manifest of their checksums.

A bundle is validated here, when it is opened. Whatever has a `Predictor` may trust it.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

import numpy as np
from pydantic import ValidationError

from ..errors import UserError
from ..sequence import BASES, FLANK, WINDOW, centre_of
from .arrays import require
from .card import ModelCard
from .predictor import Predictor
from .scorer import Scorer, load_scorer, save_scorer

BUNDLE_FORMAT = 3  # From 2, an ensemble has votes. From 3, a card's mark may be on adenines.
MANIFEST = "bundle.json"
_CARD, _SCORER = "card.json", "scorer"
_RECORDS = ("partition.npz", "seen.npz")  # Of what the model was fitted on. Those who read them validate them.
_SUFFIXES = (".json", ".npz", ".onnx", ".txt")
_PROBES = 16


def save_bundle(predictor: Predictor, folder: Path) -> None:
    """Write into an empty or new folder. The manifest comes last, so an interrupted bundle never opens."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _CARD).write_text(predictor.card.model_dump_json(indent=1) + "\n", encoding="utf-8")
    save_scorer(predictor.scorer, folder / _SCORER)
    files = {name: _sha256(folder / name) for name in _files(folder)}
    (folder / MANIFEST).write_text(json.dumps({"format": BUNDLE_FORMAT, "files": files}, indent=1) + "\n")


def load_card(folder: Path) -> ModelCard:
    _verify(folder)
    with _reading(folder, _CARD):
        return ModelCard.model_validate_json((folder / _CARD).read_bytes())


def load_bundle(folder: Path) -> Predictor:
    card = load_card(folder)
    with _reading(folder, "its scorer"):
        scorer = load_scorer(folder / _SCORER)
        _probe(scorer, card.mark)
    return Predictor(scorer, card)


def holds_windows(scorer: Scorer) -> bool:
    """Whether training windows can be read back from the scorer, as from a kNN or an SVM's support vectors."""
    return scorer.holds_windows()


def foreign_files(folder: Path) -> list[Path]:
    """What would be lost with this folder, besides a bundle that is just as `save_bundle` wrote it."""
    if not folder.is_dir():
        return [folder] if folder.exists() else []
    try:
        written = _manifest(folder)[1] | {MANIFEST: _sha256(folder / MANIFEST)}
    except UserError:
        written = {}
    return [folder / name for name in _files(folder) if written.get(name) != _sha256(folder / name)]


def _manifest(folder: Path) -> tuple[int, dict[str, str]]:
    """The bundle's format, and each file's checksum."""
    if not (folder / MANIFEST).is_file():
        raise UserError(f"{folder} is not a model bundle: it has no {MANIFEST}. Write one with `fourmc export`.")
    with _reading(folder, MANIFEST):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version = manifest["format"]
        require(type(version) is int and version > 0, "its format is not a number from 1")
        if version > BUNDLE_FORMAT:
            raise UserError(
                f"{folder} has bundle format {version}, and this fourmc reads up to {BUNDLE_FORMAT}. Upgrade fourmc."
            )
        files = {**manifest["files"]}
        for path in map(PurePosixPath, files):
            require(not path.is_absolute() and ".." not in path.parts, f"{path} is outside the bundle")
    return version, files


def _verify(folder: Path) -> None:
    """The manifest must vouch for all that is read. A file manager's or a user's own files do no harm."""
    version, files = _manifest(folder)
    for name, checksum in files.items():
        if not (folder / name).is_file():
            raise _damaged(folder, f"{name} is missing")
        if _sha256(folder / name) != checksum:
            raise _damaged(folder, f"{name} does not match its checksum")
    needed = [_CARD, f"{_SCORER}/kind.txt", *(name for name in _RECORDS if (folder / name).exists())]
    for path in sorted((folder / _SCORER).rglob("[!.]*")):
        if path.suffix in _SUFFIXES or path.is_symlink():
            needed.append(path.relative_to(folder).as_posix())
        if path.name == "member-000" and version > 1:
            needed.append(path.with_name("votes.json").relative_to(folder).as_posix())
    for name in needed:
        if name not in files:
            raise _damaged(folder, f"{MANIFEST} does not list {name}")


def _probe(scorer: Scorer, mark: str) -> None:
    """A graph, or a user's classifier, shows what it holds only by scoring."""
    windows = np.frombuffer(hashlib.shake_128().digest(_PROBES * WINDOW), np.uint8).reshape(-1, WINDOW) % len(BASES)
    windows[:, FLANK] = centre_of(mark)
    with np.errstate(all="ignore"):
        require(np.isfinite(scorer.logits(windows)).all(), "it gives scores that are not numbers")


@contextmanager
def _reading(folder: Path, part: str) -> Iterator[None]:
    """NumPy, ONNX Runtime and skops refuse a file with errors of many types."""
    try:
        yield
    except UserError, ImportError, PermissionError:
        raise
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise _damaged(folder, f"{part} has a wrong {place or 'content'} ({first['msg']})") from None
    except Exception as error:
        cause = " ".join(str(error).split())[:200]
        raise _damaged(folder, f"{part} cannot be read ({cause})") from None


def _damaged(folder: Path, cause: str) -> UserError:
    return UserError(f"The bundle {folder} is damaged: {cause}. Copy or export it again.")


def _files(folder: Path) -> list[str]:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_symlink() or not path.is_dir())
    return [path.relative_to(folder).as_posix() for path in paths]


def _sha256(path: Path) -> str:
    """Of a regular file. Anything else, such as a pipe, matches no checksum."""
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
