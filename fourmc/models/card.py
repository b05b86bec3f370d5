"""The model card: everything about a model except its weights."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..errors import UserError, unknown
from ..sequence import MARK

METRICS = ("auc", "ap", "acc", "mcc", "f1", "precision", "recall", "specificity")
CAVEAT = (
    "A score measures resemblance to the training calls. SMRT sequencing overcalls 4mC, above all in animals and "
    "plants (O'Brown et al. 2019, PMC6547475)."
)

BackgroundKind = Literal["real", "simulated"]


class Record(BaseModel):
    """Immutable, and a misspelt field is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        """From a user's fields, with the first mistake as a `UserError`."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            mistake = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        name = ".".join(map(str, mistake["loc"]))
        if mistake["type"] == "extra_forbidden" and len(mistake["loc"]) == 1:
            raise unknown("setting", name, cls.model_fields)
        if mistake["type"] == "missing":
            raise UserError(f"The setting {name!r} is missing.")
        place = f"{name} = {mistake['input']!r}: " if name else ""
        raise UserError(f"{place}{mistake['msg'].removeprefix('Value error, ')}.")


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

    def describe(self, name: str) -> str:
        """One figure with its interval."""
        return "{:.3f} [{:.3f}, {:.3f}]".format(getattr(self, name), *self.intervals[name])


class Calibration(Record):
    """score = sigmoid(slope * logit + intercept). The slope is positive, so the ranking is the scorer's."""

    slope: float = 1.0
    intercept: float = 0.0


class Stringency(Record):
    """A named cut-off, with what it gave on the validation windows. A site is called at `score` or above."""

    score: float
    false_positive_rate: float  # That on a real genome, or else the higher of the negatives' and simulated DNA's.
    recall: float
    # Of the cytosines in the card's `background`. Cards written before it was measured have none.
    share_called: float | None = None
    enrichment: float | None = None  # How many times as likely a call is to be a site as a random cytosine is.


class ModelCard(Record):
    species: str
    arch: str
    settings: dict[str, Any]
    recipe: dict[str, Any] = {}  # How many models were averaged, and how negatives were drawn.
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
    background: BackgroundKind | None = None  # The DNA on which the cut-offs' `share_called` was measured.
    lineage: tuple[str, ...] = ()  # The networks that it started from or learned from, the earliest first.
    pretrained: bool = False  # Whether it owes anything to the base's corpus, which then cannot score it.
    mark: str = Field(MARK, pattern=r"^\w+$")
    caveat: str = CAVEAT

    @property
    def dataset(self) -> str:
        return next(iter(self.datasets))
