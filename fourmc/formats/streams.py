"""Opening input: plain or compressed files, and standard input."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from lzma import LZMAError
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from isal import igzip, igzip_lib
from xopen import xopen

from fourmc.errors import UserError

STDIN = Path("-")
_DAMAGE: tuple[Any, ...] = (EOFError, zlib.error, gzip.BadGzipFile, igzip.BadGzipFile, igzip_lib.IsalError, LZMAError)
_BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """The decompressed content. Damage that the block meets while reading becomes a `UserError`."""
    if path != STDIN and (path.is_dir() or not path.exists()):
        raise UserError(f"{path} {'is a folder, not a file' if path.is_dir() else 'does not exist'}. Check the path.")
    try:
        if path.is_file():
            _check_bgzip_end(path)
        with xopen(sys.stdin.buffer if path == STDIN else path, "rb", threads=0) as stream:
            yield stream
    except _DAMAGE as error:
        raise UserError(f"{name_of(path)} is truncated or damaged ({error}). Copy or download it again.") from None


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """UTF-8 text with any line ending. A byte from another encoding stays visible, as an escape."""
    with open_bytes(path) as stream:
        yield io.TextIOWrapper(stream, encoding="utf-8-sig", errors="backslashreplace")


def not_text(path: Path) -> UserError:
    return UserError(f"{name_of(path)} is binary or UTF-16, not plain text. Save it as UTF-8 text.")


def _check_bgzip_end(path: Path) -> None:
    """Cut between two blocks, a bgzip file is still valid gzip. Only its missing last block gives it away."""
    with path.open("rb") as raw:
        start = raw.read(len(_BGZIP_END))
        if start[:4] == _BGZIP_END[:4] and start[12:14] == b"BC":
            raw.seek(-len(start), os.SEEK_END)
            if raw.read() != _BGZIP_END:
                raise EOFError("bgzip's end-of-file block is missing")
