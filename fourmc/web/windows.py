"""Uploaded windows, with a row for each, as `fourmc predict` gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fourmc.errors import UserError
from fourmc.formats.cells import prediction_rows, under_header
from fourmc.formats.records import read_scorable
from fourmc.models.predictor import MOST_PER_REQUEST, Predictions, Predictor
from fourmc.web.queries import Page, PageQuery

_BYTES_PER_WINDOW = 180


@dataclass(frozen=True)
class ScoredWindows:
    ids: list[str]
    sequences: list[str]
    predictions: Predictions

    @classmethod
    def read(cls, path: Path, predictor: Predictor, stringency: str | None) -> ScoredWindows:
        ids: list[str] = []
        sequences: list[str] = []
        for batch in read_scorable(path, predictor.card.mark):
            ids += batch.ids
            sequences += batch.sequences
            if len(ids) > MOST_PER_REQUEST:
                raise UserError(f"{path} has over {MOST_PER_REQUEST:,} rows, which is the limit. Use `fourmc predict`.")
        return cls(ids, sequences, predictor.call(sequences, stringency))

    @property
    def size(self) -> int:
        return _BYTES_PER_WINDOW * len(self.ids)

    @property
    def endings(self) -> dict[str, str]:
        return {"tsv": ".tsv"}

    def summary(self) -> dict[str, Any]:
        skipped, called = len(self.predictions.notes), int(self.predictions.calls.sum())
        return {"kind": "windows", "scored": len(self.ids) - skipped, "called": called, "skipped": skipped}

    def page(self, query: PageQuery) -> Page:
        if query.sort == "strand" or query.contig is not None or query.position is not None:
            raise UserError("Windows have no contig, position or strand.")
        rows = self._by_score if query.sort == "score" else np.arange(len(self.ids))
        if query.descending:
            rows = rows[::-1]
        chosen = rows[query.start : query.start + query.size]
        return Page([self._record(row) for row in chosen.tolist()], query.start, len(rows))

    def text(self, kind: Literal["bed", "tsv"]) -> Iterator[bytes]:
        if kind == "bed":
            raise UserError("Windows have no place on a genome, so there is no BED file. Download the TSV file.")
        found = self.predictions
        rows = prediction_rows(self.ids, self.sequences, found.scores, found.calls, found.notes)
        return under_header("id\tsequence\tscore\tcall\tnote\n", [rows])

    @cached_property
    def _by_score(self) -> np.ndarray:
        """A window with no score counts as the lowest."""
        return np.argsort(np.nan_to_num(self.predictions.scores, nan=-1), kind="stable")

    def _record(self, row: int) -> dict[str, Any]:
        name, sequence = self.ids[row], self.sequences[row]
        if note := self.predictions.notes.get(row):
            return {"id": name, "sequence": sequence, "score": None, "call": None, "note": note}
        score, call = float(self.predictions.scores[row]), bool(self.predictions.calls[row])
        return {"id": name, "sequence": sequence.upper(), "score": score, "call": call, "note": ""}
