"""Writing BGZF: gzip in small blocks, which any gzip reader takes and tabix can index (SAM specification, 4.1)."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from isal import isal_zlib

SUFFIXES = (".gz", ".bgz")
END_BLOCK = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")

_HEADER = END_BLOCK[:16]  # The block's size follows.
_BLOCK_CONTENT = 0xFF00  # As in htslib, so that even data that does not compress fits a block of 64 KiB.
_RAW_DEFLATE = -15


class _Blocks(io.RawIOBase):
    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        content = data[:_BLOCK_CONTENT]
        deflated = isal_zlib.compress(content, wbits=_RAW_DEFLATE)
        trailer = struct.pack("<II", isal_zlib.crc32(content), len(content))
        size = len(_HEADER) + 2 + len(deflated) + len(trailer)
        self._file.write(_HEADER + struct.pack("<H", size - 1) + deflated + trailer)
        return len(content)


@contextmanager
def open_bgzf(path: Path) -> Iterator[BinaryIO]:
    with path.open("wb") as file:
        with io.BufferedWriter(_Blocks(file), _BLOCK_CONTENT) as stream:
            yield stream
        file.write(END_BLOCK)
