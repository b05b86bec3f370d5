"""The one place where a command's arguments become its configs, by name."""

import dataclasses
from collections.abc import Callable, Mapping
from functools import wraps
from typing import TYPE_CHECKING, Any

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


def build[Config](config: type[Config], given: Arguments, **changes: Any) -> Config:
    """Each field takes the argument of its name, or keeps its default if that is missing or None."""
    kind: Any = config
    is_record = not dataclasses.is_dataclass(kind)
    names = kind.model_fields if is_record else [field.name for field in dataclasses.fields(kind)]
    values = {name: given[name] for name in names if given.get(name) is not None} | changes
    return kind.parse(values) if is_record else config(**values)


def with_archs(given: Arguments, in_a_study: bool = False) -> dict[str, Any]:
    """With the classes that they name loaded. In a study, `base` is a family like any other."""
    from fourmc.training.outside import load_archs

    arch, partners, family = given.get("arch"), given.get("partners") or {}, given.get("family")
    archs = arch if isinstance(arch, tuple | list) else [arch] if arch else []
    loaded: dict[str | type, str] = {"none": "none", BASE: BASE} if in_a_study else {}
    loaded |= load_archs([*partners, *(each for each in (*archs, *(family or ())) if each not in loaded)])
    return {
        **given,
        "arch": tuple(loaded[each] for each in archs) if archs is arch else arch and loaded[arch],
        "partners": {loaded[each]: settings for each, settings in partners.items()},
        "family": family and tuple(loaded[each] for each in family),
    }


def taking_from_run[**P, R](train: Callable[P, R]) -> Callable[P, R]:
    """With `from_run`, the run gives every option that the caller has left out."""

    @wraps(train)
    def completed(*positional: P.args, **given: P.kwargs) -> R:
        if not given.get("from_run"):
            return train(*positional, **given)
        from fourmc.tracking.recipes import with_options_of_run
        from fourmc.tracking.session import open_session

        with open_session() as session:
            options = with_options_of_run(session.store, given)
        return train(*positional, **options)

    return completed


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

    given = with_archs(given, in_a_study=True)
    return Stages(
        data=build(DataConfig, given, dataset=dataset),
        space=build(SpaceConfig, given),
        training=build(TrainingConfig, given, ensemble=1),  # A pipeline's `ensemble` is the number of picks.
        search=build(SearchConfig, given),
        after=build(PipelineConfig, given),
    )
