"""`predict`: score a file of windows."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from fourmc.formats.cells import prediction_rows, under_header, write_table
from fourmc.formats.records import read_scorable
from fourmc.models.predictor import Predictor


class PredictionCounts(TypedDict):
    scored: int
    called: int
    skipped: int


def predict(file: Path, predictor: Predictor, output: Path | None, stringency: str | None) -> PredictionCounts:
    counts = PredictionCounts(scored=0, called=0, skipped=0)

    def rows() -> Iterator[str]:
        for batch in read_scorable(file, predictor.card.mark):
            result = predictor.call(batch.sequences, stringency)
            counts["scored"] += len(batch.ids) - len(result.notes)
            counts["called"] += int(result.calls.sum())
            counts["skipped"] += len(result.notes)
            yield prediction_rows(batch.ids, batch.sequences, result.scores, result.calls, result.notes)

    write_table(output, under_header("id\tsequence\tscore\tcall\tnote\n", rows()))
    return counts
