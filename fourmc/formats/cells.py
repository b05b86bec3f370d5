"""Writing tables. They are made as tab-separated text."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from fourmc.errors import UserError
from fourmc.formats.atomic import open_output

_COMPRESSED = (".gz", ".bgz", ".bz2", ".xz", ".zst")
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_SCORE_STARTS = np.array([f"\t{digits / 1000:.3f}" for digits in range(1001)], object)
_SCORE_ENDS = np.array([f"{digits:03}" for digits in range(1000)], object)
_ROW_ENDS = np.array([f"{digits:03}\t{call}\t\n" for call in ("false", "true") for digits in range(1000)], object)


def write_table(destination: Path | None, chunks: Iterable[bytes]) -> None:
    """Each chunk is whole rows. A file named as CSV gets commas."""
    suffix = content_suffix(destination)
    if suffix in (".xlsx", ".xls"):
        raise UserError(f"Cannot write {destination} as a workbook. Name it .csv or .tsv, which spreadsheets open.")
    with open_output(destination) as stream:
        stream.writelines(map(_with_commas, chunks) if suffix == ".csv" else chunks)


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _COMPRESSED


def content_suffix(path: Path | None) -> str:
    """The ending that says what a file holds: `.csv` for `Sites.CSV.gz`."""
    if path is None:
        return ""
    return (Path(path.stem) if is_compressed(path) else path).suffix.lower()


def under_header(header: str, batches: Iterable[str]) -> Iterator[bytes]:
    """The header waits for the first batch of rows, so that bad input leaves standard output empty."""
    batches = iter(batches)
    yield (header + next(batches, "")).encode()
    yield from map(str.encode, batches)


def text_cell(text: str) -> str:
    """A user's text as one cell of tab-separated output, which a spreadsheet will not run as a formula."""
    if text.startswith(_FORMULA_START):
        text = "'" + text
    if '"' in text or "\t" in text or "\n" in text or "\r" in text:
        text = '"' + text.replace('"', '""') + '"'
    return text


def text_cells(texts: Sequence[str]) -> Sequence[str]:
    """Nearly always nothing needs escaping, which a few searches of the joined text can show."""
    joined = "\0" + "\0".join(texts)
    plain = not any(mark in joined for mark in '"\t\n\r') and not any(
        start in joined and f"\0{start}" in joined for start in _FORMULA_START
    )
    return texts if plain else list(map(text_cell, texts))


def number_rows(numbers: np.ndarray) -> list[str]:
    """Each row as tab-separated text. Features take few distinct values, so each is formatted once."""
    values, places = np.unique(numbers, return_inverse=True)
    texts = np.array([f"{value:.7g}" for value in values.tolist()], object)
    return list(map("\t".join, texts[places].tolist()))


def score_texts(scores: np.ndarray) -> list[str]:
    """Each as a tab and six decimals."""
    thousandths, millionths = _halves(scores)
    return (_SCORE_STARTS[thousandths] + _SCORE_ENDS[millionths]).tolist()


def _halves(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Formatting a score would cost more than computing it, so its two halves are looked up."""
    return np.divmod(np.rint(scores * 1e6).astype(np.intp), 1000)


def prediction_rows(
    ids: Sequence[str], sequences: Sequence[str], scores: np.ndarray, calls: np.ndarray, notes: Mapping[int, str]
) -> str:
    """Id, sequence, score, call and note."""
    thousandths, millionths = _halves(np.nan_to_num(scores))
    sequences, pieces = text_cells(sequences), ["\t"] * (5 * len(ids))
    pieces[0::5], pieces[2::5] = text_cells(ids), map(str.upper, sequences)
    pieces[3::5], pieces[4::5] = _SCORE_STARTS[thousandths].tolist(), _ROW_ENDS[millionths + 1000 * calls].tolist()
    for row, note in notes.items():
        pieces[5 * row + 2 : 5 * row + 5] = sequences[row], "\t\t\t", text_cell(note) + "\n"
    return "".join(pieces)


def _with_commas(rows: bytes) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(csv.reader(io.StringIO(rows.decode(), newline=""), delimiter="\t"))
    return text.getvalue().encode()
