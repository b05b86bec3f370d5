"""The model card: everything about a model except its weights."""

from typing import Any

from pydantic import BaseModel, ConfigDict

METRICS = ("auc", "ap", "acc", "mcc", "f1", "precision", "recall", "specificity")
CAVEAT = (
    "A score measures resemblance to the training calls. SMRT sequencing overcalls 4mC, above all in animals and "
    "plants (O'Brown et al. 2019, PMC6547475)."
)


class Record(BaseModel):
    """Immutable, and a misspelt field is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Metrics(Record):
    """Figures on one set of windows, with their 95% intervals."""

    auc: float
    ap: float
    acc: float
    mcc: float
    f1: float
    precision: float
    recall: float
    specificity: float
    intervals: dict[str, tuple[float, float]]
    threshold: float
    windows: int
    positives: int
    split: str

    def values(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in METRICS}


class Calibration(Record):
    """score = sigmoid(slope * logit + intercept). The slope is positive, so the ranking is the scorer's."""

    slope: float = 1.0
    intercept: float = 0.0


class Stringency(Record):
    """A named cut-off, with what it gave on the validation windows. A site is called at `score` or above."""

    score: float
    false_positive_rate: float
    recall: float


class ModelCard(Record):
    species: str
    arch: str
    settings: dict[str, Any]
    datasets: dict[str, str]  # Name to digest; the first is the one that was split, the others were pooled.
    credit: str
    split: str
    seed: int
    fourmc_version: str
    calibration: Calibration
    stringencies: dict[str, Stringency]
    default_stringency: str
    metrics: dict[str, Metrics]  # Under "validation", and "cv" and "test" where they were measured.
    teacher: str | None = None
    caveat: str = CAVEAT
