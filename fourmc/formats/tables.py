"""Tables as spreadsheets save them: any common delimiter or xlsx, titles above the header, empty rows."""

import csv
import itertools
import logging
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fourmc.errors import UserError
from fourmc.formats.labels import MARK_WORDS, Annotation, is_test_part
from fourmc.formats.streams import name_of
from fourmc.formats.workbooks import sheet_rows
from fourmc.sequence import WINDOW

HEADER_SEARCH_LINES = 50
SPLIT_NAMES = ("split", "part")
ID_NAMES = ("id", "name", "identifier", "sequenceid", "seqid")
_COLUMN_NAMES: dict[str, tuple[str, ...]] = {
    "sequence": ("sequence", "sequences", "seq", "window", "dna", "dnasequence"),
    "label": ("label", "labels", "class", "target", "methylated", "y"),
}
# These could mean something else, so they count only where no column has one of the names above.
_LOOSER_NAMES = {
    "sequence": ("text", "seqs", "fragment", "kmer", "context"),
    "label": (
        *(prefix + mark for mark in MARK_WORDS for prefix in ("is", "")),
        *("ismethylated", "methylation", "modified", "truth", "ytrue", "category"),
    ),
}
_SEQUENCE_NAMES = _COLUMN_NAMES["sequence"] + _LOOSER_NAMES["sequence"]
_WINDOW = re.compile(f"[ACGTNacgtn]{{{WINDOW}}}")
_ID_HEADER = re.compile(r"[ _.-](?i:id|name)$|[a-z]I[Dd]$")  # Such as "Site ID", where no column is plainly the id.
_log = logging.getLogger(__name__)

# An id, a sequence, its line, and what else it says: a table's annotation if that was asked for, or a FASTA header.
Row = tuple[str, str, int, Annotation | str | None]


class Annotate(NamedTuple):
    """Asks for each row's label and part."""

    split_column: str | None = None  # Unset: the column named split or part, if there is one.


def header_delimiter(lines: Sequence[str]) -> str | None:
    """The delimiter under which one of these lines is a header with a sequence column, or a row with a window."""
    found = [
        (len(cells), delimiter)
        for delimiter in "\t,;"
        for cells in (line.split(delimiter) for line in lines)
        if _is_header(cells) or _window_place(cells) is not None
    ]
    return max(found)[1] if found else None


def text_rows(path: Path, lines: Iterable[str], delimiter: str, annotate: Annotate | None) -> Iterator[Row]:
    return _under_header(path, numbered_cells(path, lines, delimiter), annotate)


def numbered_cells(path: Path, lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and cells."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise UserError(f"{name_of(path)}, line {reader.line_num}: {error}. Check its quotation marks.") from None


def workbook_rows(path: Path, annotate: Annotate | None) -> Iterator[Row]:
    return _under_header(path, sheet_rows(path, _is_header, HEADER_SEARCH_LINES), annotate)


def no_header(path: Path) -> UserError:
    return UserError(
        f"{name_of(path)} has no column named 'sequence'. Give a table of windows with such a header, or FASTA."
    )


def column_key(cell: str) -> str:
    """A header's cell without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", cell[:40]).lower()


def with_row_names(header: list[str], rows: Sequence[list[str]]) -> list[str]:
    """R's `write.table` starts each row with its name, and writes no header cell above those."""
    rows = [cells for cells in rows if any(cells)]
    is_one_wider = all(len(cells) == len(header) + 1 and cells[-1] for cells in rows)
    places = [place for place, cell in enumerate(header) if column_key(cell) in _SEQUENCE_NAMES]
    is_shifted = all(cells[0].isdigit() or _window_place(cells) in [at + 1 for at in places] for cells in rows)
    return ["", *header] if rows and is_one_wider and is_shifted else header


def _window_place(cells: Sequence[str]) -> int | None:
    """Of the one window in a row that holds more."""
    places = [place for place, cell in enumerate(cells) if _WINDOW.fullmatch(cell.strip().strip('"'))]
    return places[0] if len(places) == 1 and sum(bool(cell.strip()) for cell in cells) > 1 else None


def _name_by_content(top: list[tuple[int, list[str]]]) -> None:
    """Whatever the only column with windows is called, it is the sequence column."""
    for (_, above), (_, cells) in itertools.pairwise(top):
        if (place := _window_place(cells)) is not None:
            if len(above) == len(cells) and not re.fullmatch("[ACGTN]*", above[place].strip().upper()):
                above[place] = "sequence"
            return


def _is_header(cells: Sequence[str]) -> bool:
    return any(column_key(cell) in _SEQUENCE_NAMES for cell in cells if cell)


def _under_header(path: Path, rows: Iterator[tuple[int, list[str]]], annotate: Annotate | None) -> Iterator[Row]:
    top = list(itertools.islice(rows, HEADER_SEARCH_LINES))
    if not any(_is_header(cells) for _, cells in top):
        _name_by_content(top)
    headers = [index for index, (_, cells) in enumerate(top) if _is_header(cells)]
    if not headers:
        raise no_header(path)
    # A title may read "Sequences" too. The header is the fullest such row.
    first = max(headers, key=lambda index: sum(map(bool, top[index][1])))
    header_line, header = top[first]
    sample = [cells for _, cells in top[first + 1 :]]
    header = with_row_names(header, sample)
    places = _places(f"{name_of(path)}, line {header_line}", header, annotate)
    if annotate is not None and "split" not in places:
        _point_out_split(path, header, sample)
    return _rows(itertools.chain(top[first + 1 :], rows), header, places, annotated=annotate is not None)


def _places(where: str, header: list[str], annotate: Annotate | None) -> dict[str, int]:
    """The place of each column that is found."""
    keys = list(map(column_key, header))
    wanted = {"sequence": _COLUMN_NAMES["sequence"]}
    if annotate is not None:
        wanted |= {"label": _COLUMN_NAMES["label"], "split": _split_names(annotate)}
    places = {}
    for column, names in wanted.items():
        found = [place for place, key in enumerate(keys) if key in names]
        found = found or [place for place, key in enumerate(keys) if key in _LOOSER_NAMES.get(column, ())]
        if len(found) > 1:
            raise UserError(
                f"{where}: both {header[found[0]]!r} and {header[found[1]]!r} could be the {column} column. Rename one."
            )
        if found:
            places[column] = found[0]
    if annotate is not None and annotate.split_column and "split" not in places:
        raise UserError(
            f"{where}: there is no column {annotate.split_column!r}. Choose from: {', '.join(header[:20])}."
        )
    ids = [place for place, key in enumerate(keys) if key in ID_NAMES]
    ids += [place for place, cell in enumerate(header) if _ID_HEADER.search(cell.strip())]
    if ids:
        places["id"] = ids[0]
    return places


def _point_out_split(path: Path, header: list[str], rows: Sequence[list[str]]) -> None:
    """It is not used unasked, since renaming the column is how to have fourmc divide the windows."""
    for name, cells in zip(header, zip(*filter(any, rows), strict=False), strict=False):
        if all(is_test_part(cell.strip()) is not None for cell in cells):
            flag = f"--split-column {shlex.quote(name)}"
            _log.warning("The column %r of %s looks like a split, and is not used. %s would use it.", name, path, flag)


def _from_kmers(text: str) -> str:
    """DNABERT's tables spell a sequence as its overlapping k-mers."""
    kmers = text.split()
    overlap = all(len(after) > 1 and before[1:] == after[:-1] for before, after in itertools.pairwise(kmers))
    return kmers[0] + "".join(kmer[-1] for kmer in kmers[1:]) if overlap else text


def _split_names(annotate: Annotate) -> tuple[str, ...]:
    return (column_key(annotate.split_column),) if annotate.split_column else SPLIT_NAMES


def _rows(
    rows: Iterable[tuple[int, list[str]]], header: list[str], places: dict[str, int], annotated: bool
) -> Iterator[Row]:
    at_sequence = places["sequence"]
    at_id, at_label, at_part = map(places.get, ("id", "label", "split"))
    count, annotation = 0, None
    for line, cells in rows:
        if len(cells) < len(header):
            cells += [""] * (len(header) - len(cells))
        sequence = cells[at_sequence].strip()
        if " " in sequence:
            sequence = _from_kmers(sequence)
        if (sequence or "".join(cells).strip()) and cells != header:
            count += 1
            name = "" if at_id is None else cells[at_id].strip()
            if annotated:
                annotation = Annotation(_cell(cells, at_label), _cell(cells, at_part))
            yield name or str(count), sequence, line, annotation


def _cell(cells: list[str], place: int | None) -> str | None:
    return None if place is None else cells[place].strip()
