"""The model card: everything about a model except its weights."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, computed_field, model_validator

from ..errors import UserError, unknown
from ..sequence import MARK

METRICS = ("auc", "ap", "acc", "mcc", "f1", "precision", "recall", "specificity")
CAVEAT = "A score measures resemblance to the training calls."
_OVERCALLED_BY_SMRT = ("4mC", "6mA")

BackgroundKind = Literal["real", "simulated", "methylome"]
Share = Annotated[float, Field(ge=0, le=1)]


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

    @model_validator(mode="after")
    def _has_its_intervals(self) -> Self:
        if missing := set(METRICS) - set(self.intervals):
            raise ValueError(f"the interval of {min(missing)} is missing")
        return self

    def describe(self, name: str) -> str:
        """One figure with its interval."""
        return "{:.3f} [{:.3f}, {:.3f}]".format(getattr(self, name), *self.intervals[name])


class Calibration(Record):
    """score = sigmoid(slope * logit + intercept). The slope is positive, so the ranking is the scorer's."""

    slope: FiniteFloat = Field(1.0, gt=0)
    intercept: FiniteFloat = 0.0


class CallCounts(Record):
    """What a cut-off gave on known sites, and on a sample of a genome's bases."""

    found: int
    sites: int
    called: int
    bases: int


class Stringency(Record):
    """A named cut-off, with what it gave on the validation windows. A site is called at `score` or above."""

    score: FiniteFloat = Field(ge=0)
    false_positive_rate: Share  # That on a real genome, or else the higher of the negatives' and simulated DNA's.
    recall: Share
    # Of the mark's base in the card's `background`. Cards written before it was measured have none.
    share_called: Share | None = None
    counts: CallCounts | None = None
    # How many times as likely a call is to be a site as a random base is. None where the counts are too small.
    enrichment: FiniteFloat | None = Field(None, ge=0)
    enrichment_interval: tuple[FiniteFloat, FiniteFloat] | None = None


class CalledMotif(Record):
    """A motif's training windows, and how many of its sites the default cut-off calls."""

    pattern: str  # With the modified base in brackets.
    sites: int
    non_sites: int
    called: int

    def describe(self) -> str:
        return (
            f"The motif {self.pattern} has {self.sites:,} sites and {self.non_sites:,} other windows in the training "
            f"data. The default cut-off calls {self.called:,} of those sites."
        )


class OtherSpecies(Record):
    """The AUCs that the other shipped models of its mark have on a model's test part."""

    own_auc: Share
    median_auc: Share
    nearest: str  # The species whose model is best on the validation part.
    nearest_auc: Share

    @property
    def own_share(self) -> float:
        """The share of the model's lead over chance that the nearest other model lacks."""
        gap = self.own_auc - max(self.nearest_auc, 0.5)
        return gap / (self.own_auc - 0.5) if gap > 0 else 0

    def describe(self, mark: str) -> str:
        return (
            f"This model predicts where SMRT sequencing calls {mark}, which need not be where the DNA is methylated. "
            f"On its test part it has an AUC of {self.own_auc:.3f}, and the model of {self.nearest} has "
            f"{self.nearest_auc:.3f}. So about {self.own_share:.0%} of its lead over chance is this species' own. "
            "The rest is a context that species share, which may be where SMRT miscalls."
        )


class ModelCard(Record):
    species: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")  # It becomes part of file names.
    arch: str
    settings: dict[str, Any]
    recipe: dict[str, Any] = {}  # How many models were averaged, and how negatives were drawn.
    # Name to digest; the first is the one that was split, the others were pooled.
    datasets: dict[str, str] = Field(min_length=1)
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
    genome_recall: Share | None = None  # Of the validation sites, while 1% of a held-out genome's bases are called.
    motifs: tuple[CalledMotif, ...] = ()  # A shipped model lists those that its training data shows.
    other_species: OtherSpecies | None = None  # Measured for a shipped model.

    @model_validator(mode="before")
    @classmethod
    def _without_its_words(cls, fields: Any) -> Any:
        """They are written for those who read the file, and always made anew from the facts."""
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if name not in cls.model_computed_fields}

    @model_validator(mode="after")
    def _offers_its_default(self) -> Self:
        if self.default_stringency not in self.stringencies:
            raise ValueError("the default stringency is not among the stringencies")
        return self

    @computed_field  # type: ignore[prop-decorator]
    @property
    def caveat(self) -> str:
        if self.mark not in _OVERCALLED_BY_SMRT:
            return CAVEAT
        return f"{CAVEAT} SMRT sequencing overcalls {self.mark}, in bacteria too (O'Brown et al. 2019, PMC6547475)."

    @computed_field  # type: ignore[prop-decorator]
    @property
    def notes(self) -> list[str]:
        """What a shipped model predicts, and how much of that is its species' own."""
        notes = [self.other_species.describe(self.mark)] if self.other_species else []
        return notes + [motif.describe() for motif in self.motifs]

    @property
    def dataset(self) -> str:
        return next(iter(self.datasets))
