"""What a study is a search of, and whether a command asks for that same search."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from fourmc.data.partition import Partition
from fourmc.fingerprint import digest
from fourmc.models.card import Record
from fourmc.options import BASE, SEARCH_FOLDS, FoldConfig, ModelConfig, SearchConfig, SpaceConfig, TrainingConfig
from fourmc.search.space import Space, archs_of
from fourmc.training.fine_tuning import base_name
from fourmc.training.registry import source_digests

STUDY_FORMAT = 3


@dataclass(frozen=True)
class Request:
    """A search as a command asks for it."""

    partition: Partition
    space: SpaceConfig
    training: TrainingConfig
    search: SearchConfig
    families: tuple[str, ...] = ()  # A pipeline's further architectures, which keep their own spaces.


class Definition(Record):
    """It is stored with the search's run."""

    format: int = STUDY_FORMAT
    key: str  # The same for the same command, in any release.
    partition: str | None  # Its key. The first release kept none.
    options: dict[str, str]
    changes: dict[str, str]  # How the space differed from its architectures' own, when the study began.
    space: dict[str, dict[str, Any]]
    families: tuple[str, ...] = ()
    folds: int

    @classmethod
    def of(cls, request: Request) -> Self:
        search, info = request.search, request.partition.info
        asked = Space.of(request.space)
        families = tuple(each for each in request.families if each not in asked.dimensions)
        # A grid would be multiplied by every family's own.
        space = asked.with_families(families, vary=search.sampler != "grid")
        sources = source_digests([*space.dimensions, *request.training.partners])
        if BASE in space.dimensions:
            sources["the base"] = base_name(request.space.base)
        repeated = FoldConfig(repeats=search.repeats, fold_limit=search.fold_limit)
        options = {
            "the dataset": ", ".join(f"{name} (digest {content})" for name, content in info.datasets.items()),
            "the split": info.split,
            "the sampler": search.sampler,
            **without_defaults(asdict(request.training) | asdict(repeated)),
            **{f"the source of {name}": source for name, source in sources.items()},
        }
        archs = None if list(asked.dimensions) == [ModelConfig.arch] else list(asked.dimensions)
        folds = SEARCH_FOLDS if search.folds is None else search.folds
        chosen_folds = None if folds == SEARCH_FOLDS else folds
        return cls(
            key=digest(info.species, options, asked.changes(), archs, chosen_folds, search.prune, families),
            partition=request.partition.key,
            options=options,
            changes=asked.changes(),
            space=space.to_json(),
            families=families,
            folds=folds,
        )

    def difference(self, request: Request) -> str | None:
        """Why the command cannot resume this study. What it leaves open is as the study has it."""
        archs = tuple(arch for arch in self.space if arch not in self.families)
        asked = replace(request.space, arch=archs_of(request.space) or archs)
        families = self.families and (request.families or self.families)
        wanted = Definition.of(replace(request, space=asked, families=families))
        ours = {"the architectures": ", ".join(self.space)} | self.options
        theirs = {"the architectures": ", ".join(wanted.space)} | wanted.options
        if asked != SpaceConfig(arch=asked.arch, base=asked.base):
            ours, theirs = ours | self.changes, theirs | wanted.changes
        if request.search.folds is not None:
            ours["folds"], theirs["folds"] = str(self.folds), str(wanted.folds)
        for name in ours | theirs:
            if ours.get(name) != theirs.get(name):
                return f"{name} was {ours.get(name, 'left out')}, and is now {theirs.get(name, 'left out')}"
        if self.partition not in (None, wanted.partition):
            return "the dataset's species, mark or division into parts has changed"
        return None


def without_defaults(options: Mapping[str, object]) -> dict[str, str]:
    """So that an option which is added later matches every older study."""
    defaults = asdict(TrainingConfig()) | asdict(FoldConfig())
    return {name: str(value) for name, value in options.items() if str(value) != str(defaults[name])}
