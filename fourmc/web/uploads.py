"""Telling what was pasted or uploaded: windows, which are scored as `predict` does, or sequences to scan."""

import re
import shlex
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from fourmc.errors import UserError
from fourmc.formats.genbank import is_genbank
from fourmc.formats.genome import read_genome
from fourmc.formats.records import read_batches
from fourmc.formats.streams import open_bytes
from fourmc.formats.tables import HEADER_SEARCH_LINES, header_delimiter
from fourmc.sequence import WINDOW

MOST_BYTES = 32_000_000  # Uncompressed. The largest bacterial genomes have about half as many bases.

_LONGEST_SLIP = WINDOW + 4  # A window with a few bases too many is still meant as a window.
_TOP_BYTES = 1 << 14
_FASTA_START = re.compile(rb"(\xef\xbb\xbf)?\s*+([#;][^\r\n]*+\s*+)*+>")
_ONLY_LETTERS = re.compile(rb"(?:\xef\xbb\xbf)?\s*+([A-Za-z][A-Za-z \r\n]*+)")


class TooLargeError(UserError):
    def __init__(self) -> None:
        super().__init__(f"The input is past the limit of {MOST_BYTES // 10**6} MB, uncompressed. Use `fourmc scan`.")


class Upload(NamedTuple):
    path: Path
    has_windows: bool


@contextmanager
def opened_upload(content: bytes, name: str | None) -> Iterator[Upload]:
    """The content as a file. An error in the block speaks of it by the user's own name for it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        path.write_bytes(content)
        try:
            if _is_workbook(path):
                path = path.rename(path.with_suffix(".xlsx"))
                yield Upload(path, has_windows=True)
            else:
                yield Upload(path, _unpack_text(path))
        except TooLargeError:
            raise
        except UserError as error:
            # A message starts with the file, and may go on to a command that converts it.
            message = re.sub(f"^{re.escape(str(path))}", lambda _: name or "The input", str(error))
            raise UserError(message.replace(shlex.quote(str(path)), shlex.quote(name or "FILE"))) from None


def _is_workbook(path: Path) -> bool:
    """Workbooks, Word files and zip archives all start alike."""
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
    except zipfile.BadZipFile:
        return False
    if "word/document.xml" in sizes:
        raise UserError(f"{path} is a Word file. Paste its sequences, or save it as plain text.")
    if "xl/workbook.xml" not in sizes:
        return False
    if sum(sizes.values()) > MOST_BYTES:
        raise TooLargeError
    return True


def _unpack_text(path: Path) -> bool:
    """Decompress the file in place, and say whether it holds windows."""
    with open_bytes(path) as stream:
        content = stream.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise TooLargeError
    path.write_bytes(content)
    top = content[:_TOP_BYTES]
    if is_genbank(top):
        return False
    if _FASTA_START.match(top):
        return _mostly_windows(path)
    top_lines = top.decode(errors="replace").splitlines()[:HEADER_SEARCH_LINES]
    bare = _ONLY_LETTERS.fullmatch(content)
    if not bare or header_delimiter(top_lines) or _mostly_windows(path):
        return True
    _add_header(path, bare[1].strip())
    return False


def _mostly_windows(path: Path) -> bool:
    # What the reader of windows refuses is left to the reader of genomes, which takes it or says why not.
    with suppress(UserError):
        lengths = [len(sequence) for sequence in next(read_batches(path)).sequences]
        short = sum(length <= _LONGEST_SLIP for length in lengths)
        return WINDOW in lengths and short > len(lengths) / 2
    return False


def _add_header(path: Path, letters: bytes) -> None:
    """One line needs no header. Several could be one sequence or many, and joining many would invent sites."""
    path.write_bytes(b">1\r" + letters)  # Only a line feed counts as a line, so errors keep the user's line numbers.
    if line_end := re.search(rb"[\r\n]", letters):
        read_genome(path)  # For protein or RNA, a header would be the wrong advice.
        raise UserError(
            f"{path} has no '>' header, and its first line has {line_end.start():,} letters, where a window has "
            f"{WINDOW}. If this is one sequence over several lines, put a line such as '>name' above it. "
            "If each line is a sequence, put one above each."
        )
