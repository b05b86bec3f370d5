"""How a model is made from examples: its architecture, pooled data, negatives and ensemble."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field

from fourmc import defaults
from fourmc.data.dataset import Examples
from fourmc.evaluation.crossval import Folding
from fourmc.models.ensemble import EnsembleScorer, average_logits
from fourmc.models.scorer import Logits, Scorer
from fourmc.sequence import Windows
from fourmc.training.architecture import FitJob, Fitted, Settings
from fourmc.training.negatives import BOOTSTRAP_BINS, balanced_sets, thin_negatives
from fourmc.training.registry import settings_class

# Members of two ensembles with neighbouring seeds must not coincide.
_SEED_STRIDE = 1000


class Regimen(Folding):
    """The part of a recipe that every architecture shares."""

    ensemble: int = Field(1, ge=1, lt=_SEED_STRIDE)
    partners: dict[str, dict[str, Any]] = Field(default_factory=dict)  # Architectures to average in, with settings.
    bootstrap: bool = False
    negatives_per_positive: int = Field(defaults.NEGATIVES_PER_POSITIVE, ge=1)
    hard_share: float = Field(0.5, ge=0, le=1)
    seed: int = Field(defaults.SEED, ge=0, lt=2**31 // _SEED_STRIDE)

    def recipe(self, arch: str, settings: dict[str, Any]) -> "Recipe":
        """With every setting checked and spelt out."""
        resolved = settings_class(arch).parse(settings).model_dump()
        return Recipe(arch=arch, settings=resolved, **self.model_dump(include=set(Regimen.model_fields)))


class Recipe(Regimen):
    arch: str = defaults.ARCH
    settings: dict[str, Any] = Field(default_factory=dict)

    @property
    def label(self) -> str:
        """Such as `3 x convnet + gradient-boosting`."""
        members = f"{self.ensemble} x " * (self.ensemble > 1) + " + ".join([self.arch, *self.partners])
        return "bootstrapped " * self.bootstrap + members

    def resolved(self) -> "Recipe":
        return self.recipe(self.arch, self.settings)

    def architecture(self) -> Settings:
        return settings_class(self.arch).parse(self.settings)


@dataclass(frozen=True)
class _FittedEnsemble:
    members: Sequence[Fitted]

    def logits(self, windows: Windows) -> Logits:
        return average_logits([member.logits(windows) for member in self.members])

    def export(self) -> Scorer:
        return EnsembleScorer([member.export() for member in self.members])


def fit_recipe(recipe: Recipe, job: FitJob, pooled: Examples) -> Fitted:
    """Only the first member of an ensemble reports its epochs, and partners get no pooled data."""
    partners = [settings_class(arch).parse(settings) for arch, settings in recipe.partners.items()]
    lineup = [*[recipe.architecture()] * recipe.ensemble, *partners] * (BOOTSTRAP_BINS if recipe.bootstrap else 1)
    validation = job.validation and thin_negatives(job.validation, recipe.negatives_per_positive, 0, recipe.seed)
    members = []
    for number, settings in enumerate(lineup):
        seed = recipe.seed * _SEED_STRIDE + number
        *earlier, train = _stages(recipe, settings, job.train, pooled[:0] if settings in partners else pooled, seed)
        member = replace(job, train=train, earlier=tuple(earlier), validation=validation, seed=seed)
        members.append(settings.fit(replace(member, on_epoch=lambda epoch: None) if number else member))
    return members[0] if len(members) == 1 else _FittedEnsemble(members)


def _stages(recipe: Recipe, settings: Settings, train: Examples, pooled: Examples, seed: int) -> list[Examples]:
    """The sets to train through in turn. An architecture that cannot carry on training gets one."""
    stages = [Examples.join([pooled, train]), train] if len(pooled) else [train]
    if not settings.trains_in_stages:
        stages = stages[:1]
    stages = [thin_negatives(stage, recipe.negatives_per_positive, recipe.hard_share, seed) for stage in stages]
    if recipe.bootstrap:
        stages += balanced_sets(stages.pop(), seed)[: None if settings.trains_in_stages else 1]
    return stages
