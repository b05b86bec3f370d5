"""`encode`: write windows as a table of features."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fourmc.features.encodings import column_names, encode_windows
from fourmc.formats.cells import number_rows, text_cell, text_cells, under_header, write_table
from fourmc.formats.records import read_scorable
from fourmc.sequence import parse_windows, presumed_mark

_CELLS_AT_ONCE = 1 << 21


def encode(file: Path, encoding: str, output: Path | None) -> None:
    """A window that cannot be encoded has only its id and a note. The first windows decide the central base."""
    columns = column_names(encoding)

    def rows() -> Iterator[str]:
        mark = None
        for batch in read_scorable(file, mark, math.ceil(_CELLS_AT_ONCE / len(columns))):
            mark = mark or presumed_mark(batch.sequences)
            parsed, ids = parse_windows(batch.sequences, mark), text_cells(batch.ids)
            cells = np.full(len(ids), "\t" * (len(columns) - 1), object)
            cells[parsed.usable] = number_rows(encode_windows(parsed.windows, encoding))
            lines = (f"{ids[row]}\t{text}\t{text_cell(parsed.notes.get(row, ''))}\n" for row, text in enumerate(cells))
            yield "".join(lines)

    write_table(output, under_header("\t".join(["id", *columns, "note\n"]), rows()))
