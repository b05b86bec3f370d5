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
_MISSING = (b"", b".", b"-", b"na", b"nan", b"n/a")
_LOW_FRACTION, _HIGH_FRACTION = 0.1, 0.7
_POSITION = re.compile(rb"\d+(\.\d+)?([eE]\+?\d+)?")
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
    if len(cells) == 9 and _POSITION.fullmatch(cells[3]) and not _POSITION.fullmatch(cells[1]):
        return Layout("gff", len(cells))
    if len(cells) < 3 or not all(map(_POSITION.fullmatch, cells[1:3])):
        raise _unknown_layout(path, row)
    # BED12 has as many columns as bedMethyl, but a list of block sizes in the eleventh.
    counts = len(b" ".join(cells[9:]).split())
    if counts == 2 or counts > 3:
        if _DUPLEX_PATTERN.fullmatch(cells[3]):
            raise UserError(
                f"{path} is from `modkit pileup-hemi`: its rows count patterns such as {cells[3].decode()!r} on both "
                "strands of a motif, not marks on single bases. Give the output of `modkit pileup`."
            )
        return Layout("bedmethyl", len(cells), counts)
    lines = rows.splitlines()
    names = {name.decode(errors="replace") for line in lines for name in line.split(b"\t", 4)[3:4]}
    _refuse_levels(path, lines[:: 1 + len(lines) // _SAMPLED_ROWS])
    return Layout("bed", len(cells), names_marks=are_marks(names))


def _unknown_layout(path: Path, row: bytes) -> UserError:
    if row.startswith(b"refName,"):
        return UserError(f"{path} is the table of kinetics from `ipdSummary --csv`. Give the file from its --gff.")
    if row.startswith(b"motifString"):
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
        given = [cell.rstrip(b"%").replace(b",", b".") for cell in cells if cell.lower() not in _MISSING]
        with suppress(ValueError):
            if _are_levels(np.array(given, float), in_name_column=number == 4):
                raise UserError(
                    f"{path}: column {number} looks like levels of methylation, but every row of a plain BED counts as "
                    "methylated. Give a bedMethyl file, or only the methylated rows with their first three columns."
                )


def _are_levels(values: np.ndarray, in_name_column: bool) -> bool:
    if len(set(values)) < 2:
        return False
    are_ids = len(set(values)) == len(values) and not (values % 1).any()
    has_zeros = np.count_nonzero(values == 0) > 1
    span_fractions = np.count_nonzero(values <= _LOW_FRACTION) > 1 and _HIGH_FRACTION <= values.max() <= 1
    return any([in_name_column and not are_ids, has_zeros, span_fractions])
