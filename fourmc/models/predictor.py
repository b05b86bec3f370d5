"""The one object that scores windows, for the CLI, Python, the servers and the scanner alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError, unknown
from ..sequence import WINDOW, Windows, base_name, centre_letter, centre_of, how_to_name, parse_windows
from .card import Calibration, Metrics, ModelCard, Stringency
from .scorer import Logits, Scorer, sigmoid

if TYPE_CHECKING:
    import pandas as pd

MOST_PER_REQUEST = 1_000_000


def calibrated(logits: Logits, calibration: Calibration) -> NDArray[np.float64]:
    return sigmoid(calibration.slope * logits.astype(np.float64) + calibration.intercept)


@dataclass(frozen=True)
class Predictions:
    """One entry per input, in order. An input that cannot be scored has a NaN score, no call and a note."""

    scores: NDArray[np.float64]
    calls: NDArray[np.bool_]
    notes: dict[int, str]


@dataclass(frozen=True)
class Predictor:
    scorer: Scorer
    card: ModelCard

    def score(self, windows: Windows) -> NDArray[np.float64]:
        """Calibrated scores from 0 to 1 for an (n, 41) array of base codes."""
        return calibrated(self.scorer.logits(windows), self.card.calibration)

    def with_metrics(self, metrics: Mapping[str, Metrics]) -> "Predictor":
        return Predictor(self.scorer, self.card.model_copy(update={"metrics": {**self.card.metrics, **metrics}}))

    def stringency(self, name: str | None = None) -> Stringency:
        name = name or self.card.default_stringency
        if name not in self.card.stringencies:
            raise unknown("stringency", name, self.card.stringencies)
        return self.card.stringencies[name]

    def require_base(self, mark: str, name: str) -> None:
        """Refuse `name`, whose windows are of `mark`, unless they are centred on the base that this model scores."""
        if centre_of(mark) != centre_of(self.card.mark):
            raise UserError(
                f"{name} is centred on {base_name(mark)}s, and this model scores {base_name(self.card.mark)}s. "
                f"It needs a {mark} model. {how_to_name(mark)}"
            )

    def call(self, sequences: Iterable[object], stringency: str | None = None) -> Predictions:
        """Score and call windows given as text."""
        cutoff = self.stringency(stringency).score
        parsed = parse_windows(_as_list(sequences), self.card.mark)
        scores = np.full(len(parsed.usable), np.nan)
        scores[parsed.usable] = self.score(parsed.windows)
        return Predictions(scores, scores >= cutoff, parsed.notes)

    def answer(self, inputs: Sequence[object], stringency: str | None = None) -> list[dict[str, object]]:
        """The reply of both REST interfaces: a record per input. A request with no usable input is an error."""
        if len(inputs) > MOST_PER_REQUEST:
            raise UserError(
                f"{len(inputs):,} windows is past the limit of {MOST_PER_REQUEST:,}. Send several requests."
            )
        result = self.call(inputs, stringency)
        if len(result.notes) == len(inputs):
            cause = f"In the first, {result.notes[0]}." if inputs else "There are none."
            raise UserError(
                f"No input is a window of {WINDOW} bases with {centre_letter(self.card.mark)} in the middle. {cause}"
            )
        records: list[dict[str, object]] = [
            {"score": score, "call": call, "note": ""}
            for score, call in zip(result.scores.tolist(), result.calls.tolist(), strict=True)
        ]
        for index, note in result.notes.items():
            records[index] = {"score": None, "call": None, "note": note}
        return records

    def predict(self, sequences: str | Iterable[object], stringency: str | None = None) -> "pd.DataFrame":
        """Score windows, and return a row for each with its `score`, `call` and `note`.

        `sequences` is one window, a list, a Series, or a DataFrame with a `sequence` column. The index of a Series or a
        DataFrame is kept. A window that cannot be scored has only the note.

        Example:
            >>> sites["score"] = fourmc.load("E.coli").predict(sites)["score"]
        """
        import pandas as pd

        result = self.call(sequences, stringency)
        notes = np.full(len(result.scores), "", object)
        notes[list(result.notes)] = list(result.notes.values())
        calls = pd.arrays.BooleanArray(result.calls, mask=np.isnan(result.scores))
        index = sequences.index if isinstance(sequences, pd.Series | pd.DataFrame) else None
        return pd.DataFrame({"score": result.scores, "call": calls, "note": notes}, index)


def _as_list(sequences: Iterable[object]) -> list[object]:
    """Iterating over a table would give the names of its columns, and over a string its letters."""
    if isinstance(sequences, str):
        return [sequences]
    columns = getattr(sequences, "columns", None)
    if columns is None:
        return list(sequences.values() if isinstance(sequences, Mapping) else sequences)
    named = [name for name in columns if str(name).strip().lower() == "sequence"] or list(columns)
    if len(named) != 1:
        raise UserError(f"The table needs one column named 'sequence'. It has {', '.join(map(str, columns))}.")
    return list(sequences[named[0]])  # type: ignore[index]
