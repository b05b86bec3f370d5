"""What a study is a search of, and whether a command asks for that same search."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from pydantic import AliasChoices, Field

from fourmc.data.partition import Partition
from fourmc.fingerprint import code_version
from fourmc.models.card import Record
from fourmc.options import SEARCH_FOLDS, FoldConfig, ModelConfig, SearchConfig, SpaceConfig, TrainingConfig
from fourmc.search.space import Space, archs_of
from fourmc.training.registry import source_digests


@dataclass(frozen=True)
class Request:
    """A search as a command asks for it."""

    partition: Partition
    space: SpaceConfig
    training: TrainingConfig
    search: SearchConfig

    def options(self) -> dict[str, str]:
        """Those at their defaults are left out, so that an option added later matches every older study."""
        info = self.partition.info
        datasets = ", ".join(f"{name} (digest {digest})" for name, digest in info.datasets.items())
        folds = FoldConfig(repeats=self.search.repeats, fold_limit=self.search.fold_limit)
        given = {name: str(value) for name, value in (asdict(self.training) | asdict(folds)).items()}
        data = {"the dataset": datasets, "the split": info.split, "the sampler": self.search.sampler}
        return data | without_defaults(given)


def without_defaults(options: dict[str, str]) -> dict[str, str]:
    defaults = asdict(TrainingConfig()) | asdict(FoldConfig())
    return {name: value for name, value in options.items() if value != str(defaults[name])}


class Definition(Record):
    """Stored with a study."""

    name: str | None  # As the user gave it.
    species: str
    partition: str | None  # Its key. Study format 1 has none.
    options: dict[str, str]
    # How the space differed from its architectures' own, when the study began.
    changes: dict[str, str] = Field(validation_alias=AliasChoices("changes", "steering"))
    space: dict[str, dict[str, Any]]
    folds: int
    prune: bool
    has_default_archs: bool
    has_default_folds: bool
    code: str  # The version of the fitting code that last added a trial.

    @classmethod
    def of(cls, request: Request) -> Self:
        space, search = Space.of(request.space), request.search
        folds = SEARCH_FOLDS if search.folds is None else search.folds
        outside = source_digests([*space.dimensions, *request.training.partners])
        return cls(
            name=search.study,
            species=request.partition.info.species,
            partition=request.partition.key,
            options=request.options() | {f"the source of {name}": digest for name, digest in outside.items()},
            changes=space.changes(),
            space=space.to_json(),
            folds=folds,
            prune=search.prune,
            has_default_archs=list(space.dimensions) == [ModelConfig.arch],
            has_default_folds=folds == SEARCH_FOLDS,
            code=code_version(),
        )

    def matches(self, wanted: "Definition", request: Request) -> bool:
        """Whether a command that names no study means this one."""
        same_archs = self.has_default_archs if not archs_of(request.space) else list(self.space) == list(wanted.space)
        same_folds = self.has_default_folds if request.search.folds is None else self.folds == wanted.folds
        same_data = self.species == wanted.species and self.partition in (None, wanted.partition)
        same_search = (self.options, self.changes, self.prune) == (wanted.options, wanted.changes, wanted.prune)
        return self.name is None and same_archs and same_folds and same_data and same_search

    def difference(self, request: Request) -> str | None:
        """Why a command that names this study cannot resume it. What it leaves open is as the study has it."""
        asked = replace(request.space, arch=archs_of(request.space) or tuple(self.space))
        wanted = Definition.of(replace(request, space=asked))
        ours = self.options | {"the architectures": ", ".join(self.space)}
        theirs = wanted.options | {"the architectures": ", ".join(wanted.space)}
        if asked != SpaceConfig(arch=asked.arch):
            ours, theirs = ours | self.changes, theirs | wanted.changes
        if request.search.folds is not None:
            ours["folds"], theirs["folds"] = str(self.folds), str(wanted.folds)
        for name in ours | theirs:
            if ours.get(name) != theirs.get(name):
                return f"{name} was {ours.get(name, 'left out')}, and is now {theirs.get(name, 'left out')}"
        if self.partition not in (None, wanted.partition):
            return "the dataset's species, mark or division into parts has changed"
        return None
