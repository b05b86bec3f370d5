"""Another tool's scores: a table with a score for each window, which it gives by its sequence or by its id."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourmc.errors import UserError
from fourmc.formats.labels import parse_label
from fourmc.formats.streams import name_of, open_text
from fourmc.formats.tables import HEADER_SEARCH_LINES, ID_NAMES, column_key, numbered_cells, with_row_names
from fourmc.formats.workbooks import is_workbook, sheet_rows

_SCORE_NAME = re.compile("score|prob|logit|pred|confidence")
_SEQUENCE_NAMES = ("sequence", "sequences", "seq", "window")
_MISSING = ("", "na", "nan", "n/a", "#n/a", "null", "none")
_SAMPLED_ROWS = 1000
_CHOOSE = "Name the one with the probability of methylation in --score-column."

Row = tuple[int, list[str]]  # With its line.


@dataclass(frozen=True)
class ScoreTable:
    keys: pa.Array  # Sequences in capitals, or ids.
    scores: np.ndarray
    by_sequence: bool
    column: str

    def scores_of(self, keys: Sequence[str]) -> np.ndarray:
        """A window that is listed twice has its mean score, and one that is absent NaN."""
        wanted = pa.array(keys, pa.string())
        # One pass of hashing numbers both sides.
        codes = pa.concat_arrays([wanted, self.keys]).dictionary_encode().indices.to_numpy()
        asked, listed = codes[: len(wanted)], codes[len(wanted) :]
        totals, counts = (np.bincount(listed, weights, len(wanted))[asked] for weights in (self.scores, None))
        return np.where(counts > 0, totals / np.maximum(counts, 1), np.nan)


def read_scores(path: Path, column: str | None = None) -> ScoreTable:
    """Without `column`, the table must leave no doubt about it. A row with no score is left out."""
    if is_workbook(path):
        return _parse(path, sheet_rows(path, _is_header, HEADER_SEARCH_LINES), column)
    with open_text(path) as text:
        top = list(itertools.islice(text, HEADER_SEARCH_LINES))
        delimiter = next((each for line in top for each in "\t,;" if _is_header(line.split(each))), "\t")
        return _parse(path, numbered_cells(path, itertools.chain(top, text), delimiter), column)


def _places(header: Sequence[str], names: Sequence[str]) -> list[int]:
    return [place for place, cell in enumerate(header) if column_key(cell) in names]


def _is_header(cells: Sequence[str]) -> bool:
    return sum(map(bool, cells)) > 1 and bool(_places(cells, (*_SEQUENCE_NAMES, *ID_NAMES)))


def _parse(path: Path, rows: Iterator[Row], column: str | None) -> ScoreTable:
    line, header = next((row for row in itertools.islice(rows, HEADER_SEARCH_LINES) if _is_header(row[1])), (0, []))
    if not header:
        raise _not_scores(path)
    where, sample = f"{name_of(path)}, line {line}", list(itertools.islice(rows, _SAMPLED_ROWS))
    header = with_row_names(header, [cells for _, cells in sample])
    key_places = _places(header, _SEQUENCE_NAMES) or _places(header, ID_NAMES)
    if len(key_places) > 1:
        first, second, *_ = (header[place] for place in key_places)
        raise UserError(f"{where}: both {first!r} and {second!r} could be meant. Rename one.")
    filled = [cells for _, cells in sample if len(cells) >= len(header) and cells != header]
    values = {place: {cells[place].strip() for cells in filled} for place in range(len(header))}
    del values[key_places[0]]
    place = _named_place(where, header, column) if column else _score_place(path, where, header, values)
    keys, scores = _columns(path, itertools.chain(sample, rows), header, key_places[0], place)
    by_sequence = bool(_places(header, _SEQUENCE_NAMES))
    trimmed, has_score = pc.utf8_trim_whitespace(pa.array(keys, pa.string())), ~np.isnan(scores)
    spelt = pc.ascii_upper(trimmed) if by_sequence else trimmed
    table = ScoreTable(spelt.filter(has_score), scores[has_score], by_sequence, header[place])
    _refuse_row_per_class(path, table)
    if not column and any(_is_calls(each) for at, each in values.items() if at != place):
        _refuse_confidence(path, table)
    return table


def _not_scores(path: Path) -> UserError:
    return UserError(f"{name_of(path)} is not a table of scores. It needs the columns 'score' and 'sequence' or 'id'.")


def _named_place(where: str, header: list[str], column: str) -> int:
    if len(places := _places(header, [column_key(column)])) != 1:
        raise UserError(f"{where}: there is no one column {column!r}. Choose from: {', '.join(header[:20])}.")
    return places[0]


def _score_place(path: Path, where: str, header: list[str], values: dict[int, set[str]]) -> int:
    """A column of 0/1 calls makes a tool look worse than its scores do, so it is used only where there is no other."""
    named = [place for place in values if _SCORE_NAME.search(column_key(header[place]))]
    graded = [place for place in named if not _is_calls(values[place])]
    fractions = [place for place in values if any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", x) for x in values[place])]
    if not named and not fractions:
        raise _not_scores(path)
    plain = [place for place in graded if column_key(header[place]) in ("score", "scores")]
    choices = plain or graded or sorted({*named, *fractions})
    if len(choices) > 1 or choices[0] not in named:
        names = " and ".join(repr(header[place]) for place in choices[:10])
        raise UserError(f"{where}: {names} could be meant as the scores. {_CHOOSE}")
    return choices[0]


def _is_calls(values: set[str]) -> bool:
    """Hugging Face's pipelines write LABEL_0 and LABEL_1."""
    return {parse_label(value.removeprefix("LABEL_")) for value in values if value} == {False, True}


def _refuse_confidence(path: Path, table: ScoreTable) -> None:
    if len(table.scores) and 0.5 <= table.scores.min() <= table.scores.max() <= 1:
        raise UserError(
            f"In {name_of(path)}, no {table.column!r} is under 0.5 although both classes are called, so it looks like "
            "the confidence in the predicted class. Give the probability of methylation, which is 1 less the "
            "confidence where the call is negative. If it is that already, name it in --score-column."
        )


def _refuse_row_per_class(path: Path, table: ScoreTable) -> None:
    codes = table.keys.dictionary_encode().indices.to_numpy()
    counts, totals = np.bincount(codes), np.bincount(codes, table.scores)
    if len(counts) and counts.min() > 1 and np.allclose(totals / counts, 0.5, atol=0.01):
        raise UserError(
            f"In {name_of(path)}, each window has two scores that add up to 1, so it has a row for each class. "
            "Keep only the rows with the probability of methylation."
        )


def _columns(
    path: Path, rows: Iterator[Row], header: list[str], at_key: int, at_score: int
) -> tuple[list[str], np.ndarray]:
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
