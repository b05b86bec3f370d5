"""Modification calls: PacBio GFF3, modkit bedMethyl and plain BED, streamed as columns."""

import codecs
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from fourmc.errors import UserError
from fourmc.formats.genome import contig_name
from fourmc.formats.layouts import CallFormat, Layout, layout_of
from fourmc.formats.marks import UNNAMED, chemical_name, without_motif
from fourmc.formats.streams import open_bytes
from fourmc.sequence import AMBIGUOUS, BASES, FLANK, Codes

Figures = NDArray[np.floating]

_BLOCK_BYTES = 1 << 24
_FIRST_BLOCK_BYTES = 1 << 21  # That one is always cleaned, which is slow.
_LONGEST_LINE = 1 << 20
_NOT_A_ROW = re.compile(rb"#|track\s|browser\s|chrom\s|$", re.IGNORECASE)
_TEXT, _NUMBER = pa.string(), pa.float32()
_POSITION = pa.float64()  # R writes a round one as 1e+05.
_FIGURES = ("score", "identification_qv", "coverage", "fraction", "other_fraction")
_MODKIT_COUNTS = 9  # Other tools write fewer, in another order.
_ROUNDING = 0.01  # Of a percentage. A count may be rounded too, by one read.


@dataclass(frozen=True)
class Calls:
    """Some rows of a file. Text columns are numbers into a list of names; a figure that a row lacks is NaN."""

    format: CallFormat
    contig_names: list[str]
    contigs: NDArray[np.int32]
    positions: NDArray[np.int64]  # 0-based.
    strands: NDArray[np.int8]  # 1, -1, or 0 where the row has none.
    code_names: list[str]  # A GFF type, a modkit code, or the mark in a BED's name. A dot where a row names none.
    codes: NDArray[np.int32]
    score: Figures
    identification_qv: Figures
    coverage: Figures
    fraction: Figures
    other_fraction: Figures  # Of the reads that have some other mark, by modkit's N_other_mod.
    bases: Codes  # What a PacBio row's context has at the site, or else `AMBIGUOUS`.


def read_calls(path: Path) -> Iterator[Calls]:
    layout: Layout | None = None
    line = 1
    for block in _blocks(path):
        # Cleaning is slow, and most blocks of a large file need none.
        rows = _clean(block) if layout is None or b"#" in block or b'"' in block else block
        if rows.strip():
            layout = layout or layout_of(path, rows)
            try:
                calls = _parse(rows, layout)
            except ValueError:
                calls = _parse_untidy(path, block, line, layout)
            yield calls
        line += block.count(b"\n")
    if layout is None:
        raise UserError(f"{path} has no rows. Give a PacBio GFF3, a modkit bedMethyl or a BED file of calls.")


def _blocks(path: Path) -> Iterator[bytes]:
    """Whole lines, up to the sequences that may end a GFF3 file."""
    with open_bytes(path) as stream:
        size = _FIRST_BLOCK_BYTES
        while block := stream.read(size):
            size = _BLOCK_BYTES
            rest = stream.readline(_LONGEST_LINE)
            block, fasta, _ = (block.removeprefix(codecs.BOM_UTF8) + rest).partition(b"##FASTA")
            if len(rest) == _LONGEST_LINE and not fasta:
                raise UserError(f"{path} has a line of over a million letters. Check its line ends.")
            yield block if block.endswith(b"\n") else block + b"\n"
            if fasta:
                return


def _clean(block: bytes) -> bytes:
    lines = block.replace(b'"', b"").splitlines()  # R and spreadsheets put text in quotation marks.
    rows = itertools.filterfalse(_NOT_A_ROW.match, map(bytes.strip, lines))
    return b"".join((row if b"\t" in row else b"\t".join(row.split())) + b"\n" for row in rows)


def _parse_untidy(path: Path, block: bytes, first_line: int, layout: Layout) -> Calls:
    """Parse a block once it is cleaned, or bisect it for the line at fault."""
    try:
        return _parse(_clean(block), layout)
    except ValueError as error:
        cause = error
    lines = block.splitlines(keepends=True)
    while len(lines) > 1:
        half = len(lines) // 2
        try:
            if rows := _clean(b"".join(lines[:half])):
                _parse(rows, layout)
            lines, first_line = lines[half:], first_line + half
        except ValueError as error:
            lines, cause = lines[:half], error
    fault = f"not a {layout.format} row ({str(cause)[:120]})" if isinstance(cause, pa.ArrowInvalid) else cause
    raise UserError(f"{path}, line {first_line}: {fault}. Repair or remove it.")


def _parse(rows: bytes, layout: Layout) -> Calls:
    """A faulty row raises ValueError, as Arrow's own errors do."""
    return {"gff": _gff, "bedmethyl": _bedmethyl, "bed": _bed}[layout.format](rows, layout)


def _gff(rows: bytes, layout: Layout) -> Calls:
    column = _columns(rows, layout, {0: _TEXT, 2: _TEXT, 3: _POSITION, 5: _NUMBER, 6: _TEXT, 8: _TEXT})
    figures = {
        "score": _numbers(column[5]),
        "identification_qv": _attribute(column[8], "identificationQv"),
        "coverage": _attribute(column[8], "coverage"),
        "fraction": _attribute(column[8], "frac"),
    }
    _refuse(figures["coverage"] < 0, "a coverage below zero is impossible")
    _refuse((figures["fraction"] < 0) | (figures["fraction"] > 1), "a frac outside 0 to 1 is impossible")
    calls = _calls("gff", column[0], _positions(column[3]) - 1, column[6], column[2], figures)
    return replace(calls, bases=_central_bases(column[8]))


def _bedmethyl(rows: bytes, layout: Layout) -> Calls:
    wanted = range(9, 14 if layout.counts == _MODKIT_COUNTS else 11)
    types = {0: _TEXT, 1: _POSITION, 2: _POSITION, 3: _TEXT, 5: _TEXT}
    if layout.width > 10:
        column = _columns(rows, layout, types | dict.fromkeys(wanted, _NUMBER))
    else:
        column = _columns(rows, layout, types | {9: _TEXT})
        spaced = pc.split_pattern(column[9], " ", max_splits=len(wanted))
        column |= {number: pc.list_element(spaced, number - 9) for number in wanted}
    coverage, percent, *counts = (_numbers(column[number]) for number in wanted)
    fraction = percent / 100
    _refuse(~(coverage >= 0), "the coverage is missing or below zero, which is impossible")
    _refuse(~((fraction >= 0) & (fraction <= 1)) & (coverage > 0), "a percentage outside 0 to 100 is impossible")
    figures = {"coverage": coverage, "fraction": fraction}
    if counts:
        modified, unmodified, other = counts
        _refuse_impossible_counts(coverage, fraction, modified, unmodified)
        figures["other_fraction"] = other / np.maximum(coverage, 1)
    return _calls("bedmethyl", column[0], _single_bases(column[1], column[2]), column[5], column[3], figures)


def _refuse_impossible_counts(coverage: Figures, fraction: Figures, modified: Figures, unmodified: Figures) -> None:
    counted = modified + unmodified
    _refuse((modified < 0) | (unmodified < 0), "a count below zero is impossible")
    _refuse(counted > coverage, "it counts more reads than its coverage, which is impossible")
    # Converters that know only the percentage leave the counts at zero.
    disagrees = (counted > 0) & (np.abs(modified - fraction * coverage) > 1 + _ROUNDING * coverage)
    _refuse(disagrees, "its percentage is impossible for its count of modified reads and its coverage")


def _bed(rows: bytes, layout: Layout) -> Calls:
    column = _columns(rows, layout, {0: _TEXT, 1: _POSITION, 2: _POSITION, 3: _TEXT, 5: _TEXT})
    dots = pa.repeat(UNNAMED, len(column[0]))
    codes = dots
    if layout.names_marks:
        names = column[3].dictionary_encode()
        marks = [chemical_name(name) or without_motif(name) for name in names.dictionary.to_pylist()]
        codes = pa.array(marks).take(names.indices)
    return _calls("bed", column[0], _single_bases(column[1], column[2]), column.get(5, dots), codes, {})


def _columns(rows: bytes, layout: Layout, types: dict[int, pa.DataType]) -> dict[int, pa.Array]:
    """By their numbers from 0, for those that the layout has."""
    used = {str(number): kind for number, kind in types.items() if number < layout.width}
    table = csv.read_csv(
        pa.BufferReader(rows),
        csv.ReadOptions(column_names=[str(number) for number in range(layout.width)]),
        csv.ParseOptions(delimiter="\t", quote_char=False),
        csv.ConvertOptions(include_columns=list(used), column_types=used, null_values=["."]),
    )
    return {int(name): table[name].combine_chunks() for name in used}


def _calls(
    kind: CallFormat,
    contigs: pa.Array,
    positions: NDArray[np.int64],
    strands: pa.Array,
    codes: pa.Array,
    figures: dict[str, Figures],
) -> Calls:
    contigs, strands, codes = contigs.dictionary_encode(), strands.dictionary_encode(), codes.dictionary_encode()
    signs = [{"+": 1, "-": -1}.get(strand.strip(), 0) for strand in strands.dictionary.to_pylist()]
    code_names = [code.strip() for code in codes.dictionary.to_pylist()]
    if kind == "bedmethyl":
        code_names = list(map(without_motif, code_names))
    absent = np.full(len(positions), np.nan, np.float32)
    return Calls(
        kind,
        [contig_name(name) for name in contigs.dictionary.to_pylist()],
        contigs.indices.to_numpy(),
        positions,
        np.array(signs, np.int8)[strands.indices.to_numpy()],
        code_names,
        codes.indices.to_numpy(),
        bases=np.full(len(positions), AMBIGUOUS, np.uint8),
        **{name: figures.get(name, absent) for name in _FIGURES},
    )


def _single_bases(starts: pa.Array, ends: pa.Array) -> NDArray[np.int64]:
    positions = _positions(starts)
    _refuse(
        _positions(ends) - positions != 1,
        "the interval is not one base long. In BED, a site starts at its position minus one and ends at its position",
    )
    return positions


def _positions(column: pa.Array) -> NDArray[np.int64]:
    if column.null_count:
        raise ValueError("the position is missing")
    positions = column.to_numpy()
    _refuse(~(np.abs(positions) < 2**53) | (positions != np.floor(positions)), "the position is not a whole number")
    return positions.astype(np.int64)


def _central_bases(attributes: pa.Array) -> Codes:
    found = pc.extract_regex(attributes, rf"context=\w{{{FLANK}}}(?P<base>\w)\w{{{FLANK}}}\b")
    codes = pc.index_in(pc.struct_field(found, 0), pa.array(list(BASES)))
    return codes.fill_null(AMBIGUOUS).to_numpy().astype(np.uint8)


def _attribute(attributes: pa.Array, key: str) -> Figures:
    return _numbers(pc.struct_field(pc.extract_regex(attributes, rf"(?:^|;)\s*{key}=(?P<value>-?[\d.eE+-]+)"), 0))


def _numbers(column: pa.Array) -> Figures:
    return column.cast(_NUMBER).to_numpy(zero_copy_only=False)


def _refuse(faulty: NDArray[np.bool_], fault: str) -> None:
    if faulty.any():
        raise ValueError(fault)
