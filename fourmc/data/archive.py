"""Examples on disk: one .npz file with a format version, a description and any number of named sets."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.data.hashes import HashedWindows
from fourmc.errors import UserError
from fourmc.formats.atomic import atomic_path
from fourmc.sequence import WINDOW, Windows

ARCHIVE_FORMAT = 2
_BIT_SHIFTS = np.array([0, 2, 4, 6], np.uint8)


class Archive(NamedTuple):
    description: dict[str, Any]
    sets: Mapping[str, Examples]
    hashed: tuple[HashedWindows, ...] = ()


def write_archive(path: Path, archive: Archive) -> None:
    header = {"format": ARCHIVE_FORMAT, "sets": list(archive.sets), **archive.description}
    arrays: dict[str, Any] = {"header": json.dumps(header), **HashedWindows.pack("hashed", archive.hashed)}
    for name, examples in archive.sets.items():
        arrays |= {f"{name}.windows": _pack(examples.windows), f"{name}.labels": examples.labels}
        if examples.blocks is not None:
            arrays[f"{name}.blocks"] = examples.blocks
    with atomic_path(path) as partial:
        np.savez(partial, **arrays)


def read_archive(path: Path, with_sets: bool = True) -> Archive:
    try:
        with np.load(path) as arrays:
            description = json.loads(arrays["header"].item())
            if description.pop("format") > ARCHIVE_FORMAT:
                raise UserError(f"{path} was written by a newer fourmc. Upgrade fourmc.")
            names = description.pop("sets")
            sets = {name: _examples(name, arrays) for name in (names if with_sets else [])}
            return Archive(description, sets, HashedWindows.unpack("hashed", arrays))
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError) as error:
        raise UserError(f"{path} is damaged ({error}). Import or copy it again.") from None


def _examples(name: str, arrays: Mapping[str, np.ndarray]) -> Examples:
    examples = Examples(_unpack(arrays[f"{name}.windows"]), arrays[f"{name}.labels"], arrays.get(f"{name}.blocks"))
    if examples.windows.shape != (len(examples), WINDOW) or examples.labels.dtype != bool:
        raise ValueError(f"its {name} windows and labels do not match")
    return examples


def _pack(windows: Windows) -> np.ndarray:
    """Four bases to a byte."""
    packed = windows[:, ::4].copy()
    for offset in (1, 2, 3):
        packed[:, :-1] |= windows[:, offset::4] << _BIT_SHIFTS[offset]
    return packed


def _unpack(packed: np.ndarray) -> Windows:
    bases = packed[:, :, None] >> _BIT_SHIFTS & 3
    return np.ascontiguousarray(bases.reshape(len(packed), 4 * packed.shape[1])[:, :WINDOW])
