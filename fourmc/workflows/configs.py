"""The one place where a command's arguments become its configs, by name."""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from fourmc.options import (
    BASE,
    DataConfig,
    FitConfig,
    FoldConfig,
    ModelConfig,
    PipelineConfig,
    SearchConfig,
    SpaceConfig,
    TrainingConfig,
)

if TYPE_CHECKING:
    from fourmc.commands.pipeline import Stages

Arguments = Mapping[str, Any]  # A command's `locals()`.
Config = TypeVar("Config")


def build(config: type[Config], given: Arguments, **changes: Any) -> Config:
    """Each field takes the argument of its name, or keeps its default if that is missing or None."""
    kind: Any = config
    is_record = not dataclasses.is_dataclass(kind)
    names = kind.model_fields if is_record else [field.name for field in dataclasses.fields(kind)]
    values = {name: given[name] for name in names if given.get(name) is not None} | changes
    return kind.parse(values) if is_record else config(**values)


def with_archs(given: Arguments) -> dict[str, Any]:
    """With the classes that they name loaded."""
    from fourmc.training.outside import load_archs

    arch, partners, family = given.get("arch"), given.get("partners") or {}, given.get("family")
    archs = arch if isinstance(arch, tuple | list) else [arch] if arch else []
    loaded = load_archs([*archs, *partners, *(each for each in family or () if each not in ("none", BASE))])
    return {
        **given,
        "arch": tuple(loaded[each] for each in archs) if archs is arch else arch and loaded[arch],
        "partners": {loaded[each]: settings for each, settings in partners.items()},
        "family": family and tuple(loaded.get(each, each) for each in family),
    }


def fit_config(given: Arguments) -> FitConfig:
    return FitConfig(
        model=build(ModelConfig, given),
        training=build(TrainingConfig, given),
        folds=build(FoldConfig, given),
        init=given.get("init"),
    )


def pipeline_stages(given: Arguments, dataset: str) -> "Stages":
    """Every setting is checked, and no data is read."""
    from fourmc.commands.pipeline import Stages

    given = with_archs(given)
    return Stages(
        data=build(DataConfig, given, dataset=dataset),
        space=build(SpaceConfig, given),
        training=build(TrainingConfig, given, ensemble=1),  # A pipeline's `ensemble` is the number of picks.
        search=build(SearchConfig, given),
        after=build(PipelineConfig, given),
    )
