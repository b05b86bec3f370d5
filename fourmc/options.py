"""The options that several commands share, and the configs that carry them.

An option is declared here once: its type, bounds and help in an alias, and its default in a config. A function in
`fourmc.workflows` offers it by listing it, and the CLI, experiment files and `mlflow run` are built from that function.
This module imports nothing heavy, so that `--help` is quick.
"""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Literal, NamedTuple

from annotated_types import Ge, Gt, Le, Lt

from fourmc.errors import UserError

# The members of two ensembles with neighbouring seeds must not coincide.
SEED_STRIDE = 1000
SEARCH_FOLDS = 3
BASE = "base"  # The shipped pretrained network.
FULL = "full"  # The budget of an experiment that leaves nothing out.


@dataclass(frozen=True, repr=False)
class Option:
    """How a parameter appears on the command line. A parameter without one is for Python alone."""

    help: str
    flags: tuple[str, ...] = ()  # Unless they follow from the parameter's name.
    metavar: str | None = None
    positional: bool = False
    cli_type: Any = None  # Where the command line takes less than Python does.
    as_text: bool = False  # Its NAME=VALUE values are not read as YAML, which takes 1:30 for a number.
    is_input: bool = False  # It names files, which no output of the command may replace.

    def __repr__(self) -> str:
        return repr(self.help)


def input_file(help: str, positional: bool = False) -> Option:
    return Option(help, positional=positional, cli_type=Path, is_input=True)


def output_path(help: str) -> Option:
    return Option(help, ("--output", "-o"), cli_type=Path)


File = str | PathLike[str]

Species = Annotated[str, Option("Such as C.elegans.")]
DATASET = Option("A benchmark such as li2020/E.coli, or the name of an import.")
Dataset = Annotated[str, DATASET]
DATASET_OR_TABLE = Option(DATASET.help, cli_type=str)  # Python can also give a DataFrame.
MODEL = Option("A species, shipped:SPECIES, a models:/ or runs:/ URI, or a bundle folder.", cli_type=str, is_input=True)
Model = Annotated[File, MODEL]
Output = Annotated[File | None, output_path("Standard output if left out.")]
ImageFormat = Literal["png", "svg", "pdf"]
Format = Annotated[ImageFormat, Option("Of the plots.")]
Stringency = Annotated[str | None, Option("balanced, low, medium, high or best-f1. The model has a default.")]

Jobs = Annotated[Annotated[int, Ge(1)] | None, Option("Processes to run at once. Default: one for each core.")]
Scheduler = Annotated[str | None, Option("Run on this Dask cluster.", metavar="ADDRESS")]
Rerun = Annotated[bool, Option("Run again although a finished run matches.")]
Test = Annotated[bool, Option("Score the test part. Turn it off while choosing settings.")]

SplitKind = Literal["overlap-aware", "random"]
Split = Annotated[SplitKind, Option("random leaks; it is for reproducing papers.")]
Pool = Annotated[tuple[str, ...], Option("Another dataset to pretrain on. May be repeated.")]


@dataclass(frozen=True)
class DataConfig:
    """Which windows a model learns from, and how they are divided."""

    dataset: Dataset
    split: Split = "overlap-aware"
    pool: Pool = ()


class OwnArch(str):
    """The name of a user's architecture, which carries its class by value, so that a worker needs none of its files.

    Only the name is ever stored.
    """

    class Code(NamedTuple):
        settings: type
        helpers: dict[str, ModuleType]  # The user's modules that its functions import.

    pickled: bytes
    files: dict[str, bytes]  # Its source.
    digest: str

    @cached_property
    def unpickled(self) -> Code:
        code: OwnArch.Code = pickle.loads(self.pickled)
        return code

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "unpickled"}


ArchName = OwnArch | str  # Checking an argument as `str` alone would take the class off the name.
Values = Mapping[str, Any]
ARCH_HELP = "An architecture or a classifier, or your own as FILE.py:Class or module:Class."
Arch = Annotated[ArchName | type, Option(ARCH_HELP)]
Settings = Annotated[Values | None, Option("Fix a setting. May be repeated.", ("--set",), "NAME=VALUE")]
Init = Annotated[str | None, Option("Fine-tune this network. `base` is the shipped one.", metavar="MODEL")]


@dataclass(frozen=True)
class ModelConfig:
    """An architecture, and those of its settings that are not left to their defaults."""

    arch: str = "convnet"
    settings: Values = field(default_factory=dict)


Ensemble = Annotated[int, Ge(1), Lt(SEED_STRIDE), Option("Average this many models.")]
Partners = Annotated[
    Mapping[ArchName, Values] | None,
    Option("Another architecture to average in, such as 'svm={c: 2}'. May be repeated.", metavar="ARCH=SETTINGS"),
]
Bootstrap = Annotated[bool, Option("Deep4mC's bootstrapping, for unbalanced data.")]
NegativesPerPositive = Annotated[int, Ge(1), Option("Train on at most this many negatives for each positive.")]
HardShare = Annotated[float, Ge(0), Le(1), Option("The share of those that are chosen for resembling positives.")]
TrainFraction = Annotated[float, Gt(0), Le(1), Option("Learn from this share of the training windows.")]
Seed = Annotated[
    int, Ge(0), Lt(2**31 // SEED_STRIDE), Option("Seeds the fit and the folds. The three parts of a dataset are fixed.")
]


@dataclass(frozen=True)
class TrainingConfig:
    """What applies to the fit of any architecture."""

    ensemble: Ensemble = 1
    partners: Mapping[str, Values] = field(default_factory=dict)
    bootstrap: Bootstrap = False
    negatives_per_positive: NegativesPerPositive = 50
    hard_share: HardShare = 0.5
    seed: Seed = 0
    train_fraction: TrainFraction = 1.0


Folds = Annotated[int, Ge(0), Option("Cross-validate with this many folds; 0 is none.")]
SearchFolds = Annotated[
    Annotated[int, Ge(0)] | None,
    Option(f"Folds for each trial; 0 is none. Default: {SEARCH_FOLDS}, or the study's own."),
]
Repeats = Annotated[int, Ge(1), Option("Repeat the folds, or with none make this many 80/20 splits.")]
FoldLimit = Annotated[Annotated[int, Ge(2)] | None, Option("Run only this many of the folds.")]
FoldSeed = Annotated[Annotated[int, Ge(0)] | None, Option("Seeds the folds, in place of --seed.")]


@dataclass(frozen=True)
class FoldConfig:
    """`folds` folds, `repeats` times over."""

    folds: Folds = 0
    repeats: Repeats = 1
    fold_limit: FoldLimit = None
    fold_seed: FoldSeed = None

    def __post_init__(self) -> None:
        if self.folds == 1:
            raise UserError("--folds is 1. Use 0 for no cross-validation, or 2 or more.")


@dataclass(frozen=True)
class FitConfig:
    """All that a model depends on besides its data."""

    model: ModelConfig = field(default_factory=ModelConfig)
    training: TrainingConfig = field(default_factory=TrainingConfig)
    folds: FoldConfig = field(default_factory=FoldConfig)
    init: Init = None  # It decides the architecture.
    source_digest: str = field(init=False)  # Of its `outside` architectures, so that a fingerprint takes them in.

    def __post_init__(self) -> None:
        object.__setattr__(self, "source_digest", ", ".join(each.digest for each in self.outside))

    @property
    def outside(self) -> list[OwnArch]:
        return [arch for arch in (self.model.arch, *self.training.partners) if isinstance(arch, OwnArch)]


Archs = Annotated[
    ArchName | type | tuple[ArchName | type, ...] | None,
    Option(f"{ARCH_HELP} Or base. May be repeated. Default: convnet, or the study's own.", cli_type=tuple[str, ...]),
]
Vary = Annotated[Mapping[str, tuple[Any, ...]] | None, Option("Vary only this. May be repeated.", metavar="NAME=A,B")]
Ranges = Annotated[
    Values | None,
    Option("Change one setting's range and keep the rest of the space.", metavar="NAME=LOW:HIGH[:log]", as_text=True),
]
Base = Annotated[
    str, Option("What the family `base` starts from: the shipped base, or a folder that `pretrain` wrote.")
]
SpaceFile = Annotated[File | None, input_file("A YAML file of the settings to vary, as --show-space prints it.")]


@dataclass(frozen=True)
class SpaceConfig:
    """What a user asks a search to vary. Left empty, it is the default architecture's own space."""

    arch: str | tuple[str, ...] | None = None
    settings: Values = field(default_factory=dict)
    vary: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    range: Values = field(default_factory=dict)
    space: SpaceFile = None
    base: Base = BASE


SamplerName = Literal["tpe", "hyperopt", "grid", "random"]
Sampler = Annotated[SamplerName, Option("Optuna's TPE, hyperopt's, or neither.")]
Trials = Annotated[int, Ge(0), Option("The study's total, counting trials that are already done.")]
Timeout = Annotated[
    Annotated[float, Gt(0)] | str | None,
    Option("Start no trial after this long, such as 90s, 30m or 2h.", cli_type=str),
]
Prune = Annotated[bool, Option("End weak trials early.")]
Study = Annotated[
    str | None, Option("A name, or the id of a search's run, by which to resume. The same command resumes without one.")
]


@dataclass(frozen=True)
class SearchConfig:
    """How trials are drawn and raced."""

    sampler: Sampler = "tpe"
    trials: Trials = 20
    timeout: Timeout = None
    prune: Prune = True
    study: Study = None
    folds: SearchFolds = None
    repeats: Repeats = FoldConfig.repeats
    fold_limit: FoldLimit = FoldConfig.fold_limit


Families = Annotated[
    tuple[ArchName, ...],
    Option("Search this architecture too, or base, or none. May be repeated.", cli_type=tuple[str, ...]),
]
Picks = Annotated[int, Ge(1), Le(100), Option("The most models that the final ensemble may pick.")]
Student = Annotated[
    Values | None, Option("Fix a setting of the lookup student. May be repeated.", metavar="NAME=VALUE")
]


@dataclass(frozen=True)
class PipelineConfig:
    """What the whole loop does after its search."""

    family: Families = ("svm", "gradient-boosting", BASE)
    ensemble: Picks = 8
    student: Values = field(default_factory=dict)
