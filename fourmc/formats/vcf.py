"""The variants of a VCF file."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fourmc.errors import UserError
from fourmc.formats.streams import name_of, open_text


class Variant(NamedTuple):
    contig: str
    position: int  # From 0.
    id: str
    reference: str
    alternative: str
    line: int


def read_variants(path: Path) -> Iterator[Variant]:
    """One for each alternative allele."""
    line = 0
    with open_text(path) as text:
        for line, row in enumerate(text, start=1):
            cells = row.split(maxsplit=5)
            if not cells or cells[0].startswith("#"):
                continue
            if len(cells) < 5 or not cells[1].isdecimal() or not cells[3].isalpha():
                raise UserError(f"{name_of(path)}, line {line}: not a VCF row. It needs CHROM, POS, ID, REF and ALT.")
            for alternative in cells[4].upper().split(","):
                yield Variant(cells[0], int(cells[1]) - 1, cells[2], cells[3].upper(), alternative, line)
    if not line:
        raise UserError(f"{name_of(path)} is empty, without even a VCF header. Make it again.")
