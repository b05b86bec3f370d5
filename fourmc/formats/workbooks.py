"""The cells of an xlsx workbook, as text."""

import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from fourmc.errors import UserError
from fourmc.formats.streams import require_file

MOST_WORKBOOK_BYTES = 500_000_000  # Unpacked. A full sheet of ids, windows and labels has about half as many.
_MOST_ROWS = 1 << 20  # Of any sheet, by the format.

IsHeader = Callable[[Sequence[str]], bool]


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def sheet_rows(path: Path, is_header: IsHeader, header_rows: int) -> Iterator[tuple[int, list[str]]]:
    """The filled rows, with their numbers, of the one sheet that has a header among its first rows."""
    import openpyxl

    require_file(path)
    try:
        _check_size(path)
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            widths = {sheet.title: _header_width(sheet, is_header, header_rows) for sheet in book.worksheets}
            usable = [title for title, width in widths.items() if width]
            if len(usable) > 1:
                raise UserError(f"{path} has sequences on several sheets ({', '.join(usable)}). Save one alone.")
            for title in usable:
                rows = book[title].iter_rows(max_row=_MOST_ROWS, max_col=widths[title], values_only=True)
                for number, row in enumerate(rows, start=1):
                    if row.count(None) < len(row):
                        yield number, _texts(row)
    except zipfile.BadZipFile, zlib.error, KeyError, ParseError, ValueError:
        raise UserError(f"{path} is not a readable xlsx workbook. Save it again, as xlsx or CSV.") from None


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_WORKBOOK_BYTES:
            raise UserError(f"{path} unpacks to over {MOST_WORKBOOK_BYTES // 10**6} MB, the limit. Save it as CSV.")


def _header_width(sheet: Any, is_header: IsHeader, header_rows: int) -> int:
    # A sheet's stated size takes in every cell that was ever formatted, which can be billions.
    sheet.reset_dimensions()
    top = map(_texts, sheet.iter_rows(max_row=header_rows, values_only=True))
    filled = [place for row in top if is_header(row) for place, text in enumerate(row, start=1) if text]
    return max(filled, default=0)


def _texts(row: Sequence[object]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in row]
