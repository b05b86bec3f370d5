"""Opening input: plain or compressed files, and standard input."""

import gzip
import io
import os
import shlex
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from lzma import LZMAError
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

from isal import igzip, igzip_lib
from xopen import xopen

from fourmc.errors import UserError
from fourmc.formats.bgzf import END_BLOCK
from fourmc.formats.foreign import foreign_format

STDIN = Path("-")
_SIGNATURE_BYTES = 1000
_DAMAGE: tuple[Any, ...] = (EOFError, zlib.error, gzip.BadGzipFile, igzip.BadGzipFile, igzip_lib.IsalError, LZMAError)


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """The decompressed content. Another format, or damage that the block meets while reading, is a `UserError`."""
    require_file(path)
    try:
        if path.is_file():
            _check_bgzip_end(path)
        # Given no name, xopen goes by the content, which is right even where the name's ending is not.
        with _open_nameless(path) as raw, xopen(raw, "rb", threads=0) as opened:
            stream = cast(io.BufferedReader, opened)
            if advice := foreign_format(stream.peek(_SIGNATURE_BYTES)[:_SIGNATURE_BYTES]):
                raise UserError(f"{name_of(path)} is {advice.replace('FILE', shlex.quote(str(path)))}.")
            yield stream
    except _DAMAGE as error:
        raise UserError(f"{name_of(path)} is truncated or damaged ({error}). Copy or download it again.") from None


def require_file(path: Path) -> None:
    if path != STDIN and (path.is_dir() or not path.exists()):
        raise UserError(f"{path} {'is a folder, not a file' if path.is_dir() else 'does not exist'}. Check the path.")


def _open_nameless(path: Path) -> AbstractContextManager[BinaryIO]:
    if path == STDIN:
        return nullcontext(sys.stdin.buffer)
    return os.fdopen(os.open(path, os.O_RDONLY), "rb")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """UTF-8 text with any line ending. A byte from another encoding stays visible, as an escape."""
    with open_bytes(path) as stream:
        yield as_text(stream)


def as_text(stream: BinaryIO) -> TextIO:
    return io.TextIOWrapper(stream, encoding="utf-8-sig", errors="backslashreplace")


def _check_bgzip_end(path: Path) -> None:
    """Cut between two blocks, a bgzip file is still valid gzip. Only its missing last block gives it away."""
    with path.open("rb") as raw:
        start = raw.read(len(END_BLOCK))
        if start[:4] == END_BLOCK[:4] and start[12:14] == b"BC":
            raw.seek(-len(start), os.SEEK_END)
            if raw.read() != END_BLOCK:
                raise EOFError("bgzip's end-of-file block is missing")
