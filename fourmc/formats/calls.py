"""Modification calls: PacBio GFF3, modkit bedMethyl and plain BED, streamed as columns."""

import codecs
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from fourmc.errors import UserError
from fourmc.formats.genome import contig_name
from fourmc.formats.streams import open_bytes

CallFormat = Literal["gff", "bedmethyl", "bed"]

_BLOCK_BYTES = 1 << 24
_SAMPLED_ROWS = 10_000
_NOT_A_ROW = re.compile(rb"#|track\s|browser\s|chrom\s|$", re.IGNORECASE)
_COLUMNS_USED = {"gff": (0, 2, 3, 5, 6, 8), "bedmethyl": (0, 1, 3, 5, 9, 10), "bed": (0, 1, 2, 5)}


@dataclass(frozen=True)
class Calls:
    """Some rows of a file. Text columns are numbers into a list of names; a figure that a row lacks is NaN."""

    format: CallFormat
    contig_names: list[str]
    contigs: NDArray[np.int32]
    positions: NDArray[np.int64]  # 0-based.
    strands: NDArray[np.int8]  # 1, -1, or 0 where the row has none.
    code_names: list[str]  # A GFF type or a modkit code. Plain BED has the one code "".
    codes: NDArray[np.int32]
    score: NDArray[np.floating]
    identification_qv: NDArray[np.floating]
    coverage: NDArray[np.floating]
    fraction: NDArray[np.floating]


def read_calls(path: Path) -> Iterator[Calls]:
    layout: tuple[CallFormat, int] | None = None
    line = 1
    for block in _blocks(path):
        # Cleaning is slow, and most blocks of a large file need none.
        rows = _clean(block) if layout is None or b"#" in block else block
        if rows.strip():
            layout = layout or _layout(path, rows)
            try:
                calls = _parse(path, rows, *layout)
            except pa.ArrowInvalid:
                calls = _parse_untidy(path, block, line, *layout)
            yield calls
        line += block.count(b"\n")
    if layout is None:
        raise UserError(f"{path} has no rows. Give a PacBio GFF3, a modkit bedMethyl or a BED file of calls.")


def _blocks(path: Path) -> Iterator[bytes]:
    """Whole lines, up to the sequences that may end a GFF3 file."""
    with open_bytes(path) as stream:
        while block := stream.read(_BLOCK_BYTES):
            block, fasta, _ = (block.removeprefix(codecs.BOM_UTF8) + stream.readline()).partition(b"##FASTA")
            yield block if block.endswith(b"\n") else block + b"\n"
            if fasta:
                return


def _clean(block: bytes) -> bytes:
    rows = itertools.filterfalse(_NOT_A_ROW.match, map(bytes.rstrip, block.splitlines()))
    return b"".join((row if b"\t" in row else b"\t".join(row.split())) + b"\n" for row in rows)


def _layout(path: Path, rows: bytes) -> tuple[CallFormat, int]:
    row = rows[: rows.index(b"\n")]
    cells = row.split(b"\t")
    if len(cells) == 9 and cells[3].isdigit() and not cells[1].isdigit():
        return "gff", 9
    if len(cells) >= 3 and cells[1].isdigit() and cells[2].isdigit():
        # BED12 has as many columns as bedMethyl, but a list of block sizes in the eleventh.
        counts = b" ".join(cells[9:]).split()
        if len(counts) == 2 or len(counts) > 3:
            return "bedmethyl", len(cells)
        _refuse_levels(path, rows)
        return "bed", len(cells)
    raise UserError(
        f"{path} is not a PacBio GFF3, a modkit bedMethyl or a BED file: its first row is "
        f"{row[:60].decode(errors='replace')!r}. Check which file is the calls and which the genome."
    )


def _refuse_levels(path: Path, rows: bytes) -> None:
    """Every row of a plain BED is a call. A bedGraph or a table of levels has rows for unmethylated sites too."""
    lines = rows.splitlines()
    sample = (line.split(b"\t")[3:] for line in lines[:: 1 + len(lines) // _SAMPLED_ROWS])
    for number, cells in enumerate(zip(*sample, strict=False), start=4):
        with suppress(ValueError):
            values = np.array(cells, float)
            # Numbers in the column for names are ids only if they are whole and distinct.
            unlike_names = number == 4 and (len(np.unique(values)) < len(values) or (values % 1).any())
            if np.ptp(values) and (unlike_names or np.count_nonzero(values == 0) > 1):
                raise UserError(
                    f"{path}: column {number} looks like levels of methylation, but every row of a plain BED counts as "
                    "methylated. Give a bedMethyl file, or only the methylated rows with their first three columns."
                )


def _parse_untidy(path: Path, block: bytes, first_line: int, kind: CallFormat, width: int) -> Calls:
    """Parse a block once it is cleaned, or bisect it for the line at fault."""
    try:
        return _parse(path, _clean(block), kind, width)
    except pa.ArrowInvalid as error:
        cause = error
    lines = block.splitlines(keepends=True)
    while len(lines) > 1:
        half = len(lines) // 2
        try:
            if rows := _clean(b"".join(lines[:half])):
                _parse(path, rows, kind, width)
            lines, first_line = lines[half:], first_line + half
        except pa.ArrowInvalid as error:
            lines, cause = lines[:half], error
    raise UserError(f"{path}, line {first_line}: not a {kind} row ({str(cause)[:120]}). Repair or remove it.")


def _parse(path: Path, rows: bytes, kind: CallFormat, width: int) -> Calls:
    used = [str(column) for column in _COLUMNS_USED[kind] if column < width]
    table = csv.read_csv(
        pa.BufferReader(rows),
        csv.ReadOptions(column_names=[str(column) for column in range(width)]),
        csv.ParseOptions(delimiter="\t", quote_char=False),
        csv.ConvertOptions(include_columns=used, column_types=dict.fromkeys(used, pa.string())),
    )
    column = {int(name): table[name].combine_chunks() for name in used}
    absent: NDArray[np.floating] = np.full(len(table), np.nan, np.float32)
    score = identification_qv = coverage = fraction = absent
    if kind == "gff":
        positions, strands, codes = _integers(column[3]) - 1, column[6], column[2]
        score = _numbers(pc.if_else(pc.equal(column[5], "."), None, column[5]))
        identification_qv, coverage, fraction = (
            _numbers(pc.struct_field(pc.extract_regex(column[8], rf"(?:^|;)\s*{key}=(?P<value>[\d.]+)"), 0))
            for key in ("identificationQv", "coverage", "frac")
        )
    elif kind == "bedmethyl":
        positions, strands, codes = _integers(column[1]), column[5], column[3]
        if 10 not in column:
            counts = pc.split_pattern(column[9], " ", max_splits=2)
            column[9], column[10] = pc.list_element(counts, 0), pc.list_element(counts, 1)
        coverage, fraction = _numbers(column[9]), _numbers(column[10]) / 100
    else:
        positions, codes = _integers(column[1]), pa.repeat("", len(table))
        strands = column.get(5, pa.repeat(".", len(table)))
        _require_single_bases(path, column[0], positions, _integers(column[2]))
    contigs, codes = column[0].dictionary_encode(), codes.dictionary_encode()
    plus, minus = (pc.equal(strands, sign).to_numpy(zero_copy_only=False).astype(np.int8) for sign in "+-")
    return Calls(
        kind,
        [contig_name(name) for name in contigs.dictionary.to_pylist()],
        contigs.indices.to_numpy(),
        positions,
        plus - minus,
        [code.partition(",")[0] for code in codes.dictionary.to_pylist()],
        codes.indices.to_numpy(),
        score,
        identification_qv,
        coverage,
        fraction,
    )


def _require_single_bases(path: Path, contigs: pa.Array, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> None:
    for row in np.flatnonzero(ends - starts != 1)[:1].tolist():
        raise UserError(
            f"{path}: the interval {contigs[row]} {starts[row]} {ends[row]} is not one base long. "
            "In BED, a site starts at its position minus one and ends at its position."
        )


def _integers(column: pa.Array) -> NDArray[np.int64]:
    return column.cast(pa.int64()).to_numpy()


def _numbers(column: pa.Array) -> NDArray[np.float32]:
    return column.cast(pa.float32()).to_numpy(zero_copy_only=False)
