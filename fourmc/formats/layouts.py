"""Telling the kinds of call file apart by their first rows."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from fourmc.errors import UserError
from fourmc.formats.marks import are_marks

CallFormat = Literal["gff", "bedmethyl", "bed"]

_SAMPLED_ROWS = 10_000
_DUPLEX_PATTERN = re.compile(rb"[^,]+,[^,]+,[ACGT]")  # Such as 21839,-,C. A motif's name ends in a number instead.


class Layout(NamedTuple):
    format: CallFormat
    width: int  # In tab-separated cells.
    counts: int = 0  # How many figures a bedMethyl row has from its tenth on. Older ones have spaces between them.
    names_marks: bool = False  # Whether a BED's fourth column says which mark each row has.


def layout_of(path: Path, rows: bytes) -> Layout:
    """`rows` are tab-separated, with no header or comment."""
    row = rows[: rows.index(b"\n")]
    cells = row.split(b"\t")
    if len(cells) == 9 and cells[3].isdigit() and not cells[1].isdigit():
        return Layout("gff", len(cells))
    if len(cells) < 3 or not cells[1].isdigit() or not cells[2].isdigit():
        raise _unknown_layout(path, row)
    # BED12 has as many columns as bedMethyl, but a list of block sizes in the eleventh.
    counts = len(b" ".join(cells[9:]).split())
    if counts == 2 or counts > 3:
        if _DUPLEX_PATTERN.fullmatch(cells[3]):
            raise UserError(
                f"{path} is from `modkit pileup-hemi`: its rows count patterns such as {cells[3].decode()!r} on both "
                "strands of a motif, not marks on single cytosines. Give the output of `modkit pileup`."
            )
        return Layout("bedmethyl", len(cells), counts)
    lines = rows.splitlines()
    names = {name.decode(errors="replace") for line in lines for name in line.split(b"\t", 4)[3:4]}
    names_marks = bool(names) and are_marks(names)
    _refuse_levels(path, lines[:: 1 + len(lines) // _SAMPLED_ROWS])
    return Layout("bed", len(cells), names_marks=names_marks)


def _unknown_layout(path: Path, row: bytes) -> UserError:
    if row.startswith(b"refName,"):
        return UserError(f"{path} is the table of kinetics from `ipdSummary --csv`. Give the file from its --gff.")
    if row.lstrip(b'"').startswith(b"motifString"):
        return UserError(f"{path} is PacBio's summary of motifs, which has no sites. Give motifs.gff or basemods.gff.")
    if row.startswith(b"read_id\t"):
        return UserError(f"{path} has a row for each read, from `modkit extract`. Give the output of `modkit pileup`.")
    return UserError(
        f"{path} is not a PacBio GFF3, a modkit bedMethyl or a BED file: its first row is "
        f"{row[:60].decode(errors='replace')!r}. Check which file is the calls and which the genome, "
        "and that tabs divide the columns."
    )


def _refuse_levels(path: Path, lines: list[bytes]) -> None:
    """Every row of a plain BED is a call. A bedGraph or a table of levels has rows for unmethylated sites too."""
    sample = (line.split(b"\t")[3:] for line in lines)
    for number, cells in enumerate(zip(*sample, strict=False), start=4):
        with suppress(ValueError):
            values = np.array([cell.rstrip(b"%").replace(b",", b".") for cell in cells], float)
            # Numbers in the column for names are ids only if they are whole and distinct.
            unlike_names = number == 4 and (len(np.unique(values)) < len(values) or (values % 1).any())
            if np.ptp(values) and (unlike_names or np.count_nonzero(values == 0) > 1):
                raise UserError(
                    f"{path}: column {number} looks like levels of methylation, but every row of a plain BED counts as "
                    "methylated. Give a bedMethyl file, or only the methylated rows with their first three columns."
                )
