"""Tables as spreadsheets save them: any common delimiter or xlsx, titles above the header, empty rows."""

import csv
import itertools
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from fourmc.errors import UserError
from fourmc.formats.streams import name_of

HEADER_SEARCH_LINES = 50
_COLUMN_NAMES = {
    "sequence": ("sequence", "sequences", "seq", "window", "dna", "dnasequence"),
    "id": ("id", "name", "identifier", "sequenceid", "seqid"),
    "label": ("label", "labels", "class", "target", "methylated", "y"),
}
_ID_HEADER = re.compile(r"[ _.-](?i:id|name)$|[a-z]I[Dd]$")  # Such as "Site ID", where no column is plainly the id.
_LABELS = {
    **dict.fromkeys(("1", "true", "positive", "pos", "yes"), True),
    **dict.fromkeys(("0", "-1", "false", "negative", "neg", "no"), False),
}

Row = tuple[str, str, int, str | None]  # An id, a sequence, its line, and a label if there is such a column.


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def header_delimiter(lines: Sequence[str]) -> str | None:
    """The delimiter under which one of these lines is a header with a sequence column."""
    found = [
        (len(cells), delimiter)
        for delimiter in "\t,;"
        for cells in (line.split(delimiter) for line in lines)
        if any(_column_of(cell) == "sequence" for cell in cells)
    ]
    return max(found)[1] if found else None


def text_rows(path: Path, lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        yield from _under_header(path, ((reader.line_num, cells) for cells in reader))
    except csv.Error as error:
        raise UserError(f"{name_of(path)}, line {reader.line_num}: {error}. Check its quotation marks.") from None


def workbook_rows(path: Path) -> Iterator[Row]:
    """The rows of the one sheet that has a sequence column."""
    import openpyxl

    try:
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError):
        raise UserError(f"{path} is not a readable xlsx workbook. Save it again, as xlsx or CSV.") from None
    sheets = {
        sheet.title: [["" if cell is None else str(cell) for cell in row] for row in sheet.iter_rows(values_only=True)]
        for sheet in book.worksheets
    }
    book.close()
    usable = [name for name, rows in sheets.items() if any(map(_is_header, rows[:HEADER_SEARCH_LINES]))]
    if len(usable) > 1:
        raise UserError(f"{path} has sequences on several sheets ({', '.join(usable)}). Save one of them alone.")
    return _under_header(path, enumerate(sheets[usable[0]] if usable else [], start=1))


def no_header(path: Path) -> UserError:
    return UserError(
        f"{name_of(path)} has no column named 'sequence'. Give a table of windows with such a header, or FASTA."
    )


def parse_label(cell: str) -> bool | None:
    word = cell.lower()
    if word not in _LABELS:
        with suppress(ValueError):
            word = f"{float(word.replace(',', '.')):g}"  # A spreadsheet may write 1 as 1,00.
    return _LABELS.get(word)


def _column_of(cell: str) -> str | None:
    key = re.sub(r"[\W_]", "", cell[:40]).lower()
    return next((column for column, names in _COLUMN_NAMES.items() if key in names), None)


def _is_header(cells: Sequence[str]) -> bool:
    return any(_column_of(cell) == "sequence" for cell in cells)


def _under_header(path: Path, rows: Iterator[tuple[int, list[str]]]) -> Iterator[Row]:
    top = list(itertools.islice(rows, HEADER_SEARCH_LINES))
    headers = [index for index, (_, cells) in enumerate(top) if _is_header(cells)]
    if not headers:
        raise no_header(path)
    # A title may read "Sequences" too. The header is the fullest such row.
    first = max(headers, key=lambda index: sum(map(bool, top[index][1])))
    header_line, header = top[first]
    places: dict[str, int] = {}
    for place, cell in enumerate(header):
        column = _column_of(cell)
        if column in places and column != "id":
            raise UserError(
                f"{name_of(path)}, line {header_line}: both {header[places[column]]!r} and {cell!r} could be the "
                f"{column} column. Rename one."
            )
        if column:
            places.setdefault(column, place)
    for place, cell in enumerate(header):
        if _ID_HEADER.search(cell.strip()):
            places.setdefault("id", place)
    return _rows(itertools.chain(top[first + 1 :], rows), header, places)


def _rows(rows: Iterable[tuple[int, list[str]]], header: list[str], places: dict[str, int]) -> Iterator[Row]:
    at_id, at_sequence, at_label, count = places.get("id"), places["sequence"], places.get("label"), 0
    for line, cells in rows:
        if len(cells) < len(header):
            cells += [""] * (len(header) - len(cells))
        if ((sequence := cells[at_sequence].strip()) or "".join(cells).strip()) and cells != header:
            count += 1
            name = "" if at_id is None else cells[at_id].strip()
            yield name or str(count), sequence, line, None if at_label is None else cells[at_label].strip()
