"""Another tool's scores: a table with a score for each window, which it gives by its sequence or by its id."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourmc.errors import UserError
from fourmc.formats.streams import name_of, open_text
from fourmc.formats.tables import HEADER_SEARCH_LINES, ID_NAMES, column_key, numbered_cells
from fourmc.formats.workbooks import is_workbook, sheet_rows

# Of each kind, the first group that has a column decides.
_SCORE_NAMES = (("score", "scores"), ("probability", "prob", "proba", "logit"), ("prediction", "pred", "ypred"))
_SEQUENCE_NAMES = ("sequence", "sequences", "seq", "window")
_KEY_NAMES = (_SEQUENCE_NAMES, ID_NAMES)
_MISSING = ("", "na", "nan", "n/a", "#n/a", "null", "none")

Rows = Iterator[tuple[int, list[str]]]  # Each with its line.


@dataclass(frozen=True)
class ScoreTable:
    keys: pa.Array  # Sequences in capitals, or ids.
    scores: np.ndarray
    by_sequence: bool

    def scores_of(self, keys: Sequence[str]) -> np.ndarray:
        """A window that is listed twice has its mean score, and one that is absent NaN."""
        wanted = pa.array(keys, pa.string())
        # One pass of hashing numbers both sides.
        codes = pa.concat_arrays([wanted, self.keys]).dictionary_encode().indices.to_numpy()
        asked, listed = codes[: len(wanted)], codes[len(wanted) :]
        totals, counts = (np.bincount(listed, weights, len(wanted))[asked] for weights in (self.scores, None))
        return np.where(counts > 0, totals / np.maximum(counts, 1), np.nan)


def read_scores(path: Path) -> ScoreTable:
    """A row with no score is left out."""
    if is_workbook(path):
        return _parse(path, sheet_rows(path, _is_header, HEADER_SEARCH_LINES))
    with open_text(path) as text:
        top = list(itertools.islice(text, HEADER_SEARCH_LINES))
        delimiter = next((each for line in top for each in "\t,;" if _is_header(line.split(each))), "\t")
        return _parse(path, numbered_cells(path, itertools.chain(top, text), delimiter))


def _places(header: Sequence[str], groups: Iterable[tuple[str, ...]]) -> list[int]:
    keys = list(map(column_key, header))
    found = ([place for place, key in enumerate(keys) if key in names] for names in groups)
    return next(filter(None, found), [])


def _is_header(cells: Sequence[str]) -> bool:
    return bool(_places(cells, _SCORE_NAMES) and _places(cells, _KEY_NAMES))


def _parse(path: Path, rows: Rows) -> ScoreTable:
    top = itertools.islice(rows, HEADER_SEARCH_LINES)
    line, header = next((row for row in top if _is_header(row[1])), (0, []))
    if not header:
        raise UserError(
            f"{name_of(path)} is not a table of scores. It needs the columns 'score' and 'sequence' or 'id'."
        )
    key_places, score_places = _places(header, _KEY_NAMES), _places(header, _SCORE_NAMES)
    for places in (key_places, score_places):
        if len(places) > 1:
            first, second = header[places[0]], header[places[1]]
            raise UserError(f"{name_of(path)}, line {line}: both {first!r} and {second!r} could be meant. Rename one.")
    keys, scores = _columns(path, rows, header, key_places[0], score_places[0])
    by_sequence = bool(_places(header, [_SEQUENCE_NAMES]))
    trimmed, has_score = pc.utf8_trim_whitespace(pa.array(keys, pa.string())), ~np.isnan(scores)
    spelt = pc.ascii_upper(trimmed) if by_sequence else trimmed
    return ScoreTable(spelt.filter(has_score), scores[has_score], by_sequence)


def _columns(path: Path, rows: Rows, header: list[str], at_key: int, at_score: int) -> tuple[list[str], np.ndarray]:
    keys, scores = [], []
    last, width = max(at_key, at_score), len(header)
    for line, cells in rows:
        if len(cells) > width and any(cells[width:]):
            raise UserError(
                f"{name_of(path)}, line {line}: there are more cells than the header has. Write decimals with a point."
            )
        if len(cells) > last and cells != header:
            keys.append(cells[at_key])
            try:
                scores.append(float(cells[at_score]))
            except ValueError:
                scores.append(_unusual_score(path, line, cells[at_score]))
    return keys, np.array(scores)


def _unusual_score(path: Path, line: int, cell: str) -> float:
    if cell.strip().lower() in _MISSING:
        return np.nan
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        raise UserError(f"{name_of(path)}, line {line}: the score is {cell[:30]!r}. Write a number.") from None
