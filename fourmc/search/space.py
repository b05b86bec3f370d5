"""What a search may try."""

import itertools
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from optuna.trial import BaseTrial

from fourmc.errors import UserError, unknown
from fourmc.training.architecture import Dimension, Span
from fourmc.training.registry import settings_class

Params = dict[str, Any]  # As Optuna keeps them: "arch", and each setting under "<arch>.<name>".

_MOST_COMBINATIONS = 100_000


@dataclass(frozen=True)
class Space:
    dimensions: dict[str, dict[str, Dimension]]  # By architecture.
    fixed: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, archs: Sequence[str], fixed: Mapping[str, Any], varied: Mapping[str, Sequence[Any]]) -> Self:
        """Each architecture's own space, or only `varied` if that is given. A setting applies where it exists."""
        classes = {arch: settings_class(arch) for arch in archs}
        known = {name for each in classes.values() for name in each.model_fields}
        for name in (*fixed, *varied):
            if name not in known:
                raise unknown("setting", name, known)
        if math.prod(map(len, varied.values())) not in range(1, _MOST_COMBINATIONS + 1):
            raise UserError(f"--vary must give from 1 to {_MOST_COMBINATIONS:,} combinations.")
        dimensions, held = {}, {}
        for arch, settings in classes.items():
            held[arch] = {name: value for name, value in fixed.items() if name in settings.model_fields}
            offered = {name: tuple(values) for name, values in varied.items()} or settings.space
            dimensions[arch] = {
                name: dimension
                for name, dimension in offered.items()
                if name in settings.model_fields and name not in held[arch]
            }
            # Refuse now any shape that cannot be built, so that no trial is spent on one.
            choices = {name: each for name, each in dimensions[arch].items() if isinstance(each, tuple)}
            for values in itertools.product(*choices.values()):
                settings.parse(held[arch] | dict(zip(choices, values, strict=True)))
        return cls(dimensions, held)

    def suggest(self, trial: BaseTrial) -> tuple[str, dict[str, Any]]:
        arch = trial.suggest_categorical("arch", list(self.dimensions))
        return arch, self.fixed[arch] | {
            name: trial.suggest_float(f"{arch}.{name}", each.low, each.high, log=each.log)
            if isinstance(each, Span)
            else trial.suggest_categorical(f"{arch}.{name}", each)
            for name, each in self.dimensions[arch].items()
        }

    def starts(self) -> Iterator[Params]:
        """Each architecture's known good settings, as far as the space holds them."""
        for arch, dimensions in self.dimensions.items():
            good = settings_class(arch).parse(self.fixed[arch]).model_dump()
            yield {"arch": arch} | {
                f"{arch}.{name}": good[name]
                for name, each in dimensions.items()
                if isinstance(each, Span) or good[name] in each
            }

    def grid(self, seed: int) -> list[Params]:
        """Shuffled, so that a search which stops early has not held its slowest-changing settings still."""
        points = [
            {"arch": arch} | {f"{arch}.{name}": value for name, value in zip(dimensions, values, strict=True)}
            for arch, dimensions in self.dimensions.items()
            for values in itertools.product(*map(_grid_values, dimensions.values()))
        ]
        return [points[index] for index in np.random.default_rng(seed).permutation(len(points))]

    def describe(self) -> dict[str, str]:
        return {"architectures": ", ".join(self.dimensions)} | {
            f"{arch}.{name}": json.dumps(value, default=vars)
            for arch in self.dimensions
            for name, value in (settings_class(arch)().model_dump() | self.fixed[arch] | self.dimensions[arch]).items()
        }


def _grid_values(dimension: Dimension) -> Sequence[Any]:
    if not isinstance(dimension, Span):
        return dimension
    spaced = np.geomspace if dimension.log else np.linspace
    return [float(f"{value:.6g}") for value in spaced(dimension.low, dimension.high, dimension.points)]
