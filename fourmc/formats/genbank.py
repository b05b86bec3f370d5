"""The sequences of a GenBank file. Only the LOCUS, VERSION and ORIGIN sections matter to a scan."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fourmc.errors import UserError
from fourmc.formats.streams import name_of

_START = re.compile(rb"(\xef\xbb\xbf)?\s*LOCUS[ \t]+\S+[ \t][^\r\n]*\b(bp|aa)\b")
_LOCUS = re.compile(r"LOCUS\s+(?P<name_and_length>.*\d)\s+(?:bp|aa)\b(?P<rest>.*)")
_VERSION = re.compile(r"VERSION\s+([A-Z]{1,6}_?[A-Z]{0,6}\d+\.\d+)(?:\s|$)")
_REMEDY = "Repair it, or give the genome as FASTA."


class GenBankRecord(NamedTuple):
    name: str
    sequence: bytes
    circular: bool
    line: int


def is_genbank(start: bytes) -> bool:
    return bool(_START.match(start))


def read_genbank(path: Path, text: Iterable[str]) -> Iterator[GenBankRecord]:
    lines: list[str] = []
    for number, line in enumerate(map(str.rstrip, text), start=1):
        if not lines:
            first_line = number
        if line == "//" and lines:
            yield _parse(f"{name_of(path)}, line {first_line}", first_line, lines)
            lines = []
        elif line:
            lines.append(line)
    if lines:
        raise UserError(
            f"{name_of(path)}, line {first_line}: this GenBank record does not end with '//', so the file is "
            "truncated. Copy or download it again."
        )


def _parse(place: str, first_line: int, lines: list[str]) -> GenBankRecord:
    if not (locus := _LOCUS.match(lines[0].lstrip())):
        raise UserError(f"{place}: the LOCUS line needs a name and a length in bp. {_REMEDY}")
    origin = next((at for at, line in enumerate(lines) if line.startswith("ORIGIN")), len(lines))
    sequence = "".join(lines[origin + 1 :]).encode().translate(None, b" \t0123456789")
    if not sequence:
        raise UserError(f"{place}: the record has no sequence. Download it as 'GenBank (full)', or as FASTA.")
    # A long name runs into the length, as in Prokka's files, and only the sequence tells where it ends.
    stated = locus["name_and_length"]
    name = stated.removesuffix(str(len(sequence)))
    if name == stated or re.search(r"\s\d+$", name):
        raise UserError(
            f"{place}: the record has {len(sequence):,} bases, and its LOCUS line says otherwise. {_REMEDY}"
        )
    # NCBI's FASTA files, and so the calls made on them, name a sequence by its accession and version.
    versions = (found[1] for line in lines[:origin] if (found := _VERSION.match(line)))
    return GenBankRecord(next(versions, name), sequence, "circular" in locus["rest"].lower(), first_line)
