"""The one object that scores windows, for the CLI, Python, the servers and the scanner alike."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import unknown
from ..sequence import Windows, parse_windows
from .card import Calibration, ModelCard, Stringency
from .scorer import Logits, Scorer, sigmoid

if TYPE_CHECKING:
    import pandas as pd


def calibrated(logits: Logits, calibration: Calibration) -> NDArray[np.float64]:
    return sigmoid(calibration.slope * logits.astype(np.float64) + calibration.intercept)


@dataclass(frozen=True)
class Predictions:
    """One entry per input, in order. An input that cannot be scored has a NaN score, no call and a note."""

    scores: NDArray[np.float64]
    calls: NDArray[np.bool_]
    notes: dict[int, str]

    def records(self) -> list[dict[str, object]]:
        """The form that both REST interfaces return."""
        records: list[dict[str, object]] = [
            {"score": score, "call": call, "note": ""}
            for score, call in zip(self.scores.tolist(), self.calls.tolist(), strict=True)
        ]
        for index, note in self.notes.items():
            records[index] = {"score": None, "call": None, "note": note}
        return records


@dataclass(frozen=True)
class Predictor:
    scorer: Scorer
    card: ModelCard

    def score(self, windows: Windows) -> NDArray[np.float64]:
        """Calibrated scores from 0 to 1 for an (n, 41) array of base codes."""
        return calibrated(self.scorer.logits(windows), self.card.calibration)

    def stringency(self, name: str | None = None) -> Stringency:
        name = name or self.card.default_stringency
        if name not in self.card.stringencies:
            raise unknown("stringency", name, self.card.stringencies)
        return self.card.stringencies[name]

    def call(self, sequences: Iterable[object], stringency: str | None = None) -> Predictions:
        """Score and call windows given as text."""
        cutoff = self.stringency(stringency).score
        parsed = parse_windows(list(sequences))
        scores = np.full(len(parsed.usable), np.nan)
        scores[parsed.usable] = self.score(parsed.windows)
        return Predictions(scores, scores >= cutoff, parsed.notes)

    def predict(self, sequences: str | Iterable[object], stringency: str | None = None) -> "pd.DataFrame":
        """A row per window, with its `score`, `call` and `note`. A bad window has only the note."""
        import pandas as pd

        result = self.call([sequences] if isinstance(sequences, str) else sequences, stringency)
        notes = np.full(len(result.scores), "", object)
        notes[list(result.notes)] = list(result.notes.values())
        calls = pd.arrays.BooleanArray(result.calls, mask=np.isnan(result.scores))
        return pd.DataFrame({"score": result.scores, "call": calls, "note": notes})
