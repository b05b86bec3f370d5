"""The sequences of a GenBank file."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fourmc.errors import UserError
from fourmc.formats.streams import name_of

_START = re.compile(rb"(\xef\xbb\xbf)?\s*LOCUS[ \t]+\S+[ \t][^\r\n]*\b(bp|aa)\b")
_REMEDY = "Repair it, or give the genome as FASTA."


class GenBankRecord(NamedTuple):
    name: str
    sequence: bytes
    circular: bool
    line: int


def is_genbank(start: bytes) -> bool:
    return bool(_START.match(start))


def read_genbank(path: Path, text: Iterable[str]) -> Iterator[GenBankRecord]:
    # The library passes over a last record that is cut short, so it is given one whole record at a time.
    lines: list[str] = []
    for number, line in enumerate(map(str.rstrip, text), start=1):
        if not lines:
            first_line = number
        if line:
            lines.append(line)
        if line == "//":
            yield _parse(path, first_line, lines)
            lines = []
    if lines:
        raise UserError(
            f"{name_of(path)}, line {first_line}: this GenBank record does not end with '//', so the file is "
            "truncated. Copy or download it again."
        )


def _parse(path: Path, first_line: int, lines: list[str]) -> GenBankRecord:
    import gb_io

    place = f"{name_of(path)}, line {first_line}"
    try:
        (record,) = gb_io.load(io.BytesIO("\n".join([*lines, ""]).encode()))
    except (RuntimeError, ValueError) as error:
        raise UserError(f"{place}: this is not a GenBank record ({str(error)[:120]!r}). {_REMEDY}") from None
    if record.name is None:
        raise UserError(f"{place}: the LOCUS line needs a name, a space and a length in bp. {_REMEDY}")
    if not record.sequence:
        raise UserError(f"{place}: {record.name} has no sequence. Download it as 'GenBank (full)', or as FASTA.")
    # NCBI's FASTA files, and so the calls made on them, name a sequence by its version. Editors write a dot there.
    name = record.name if record.version in (None, "", ".") else str(record.version)
    return GenBankRecord(name, bytes(record.sequence), record.circular, first_line)
