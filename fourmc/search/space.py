"""What a search may try."""

import itertools
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from optuna.trial import BaseTrial

from fourmc.errors import UserError, unknown
from fourmc.formats.yaml_file import read_yaml
from fourmc.options import BASE, ModelConfig, SpaceConfig
from fourmc.training.architecture import Dimension, FloatRange, IntRange, Settings
from fourmc.training.fine_tuning import FineTuning
from fourmc.training.registry import settings_class

Params = dict[str, Any]  # As Optuna keeps them: "arch", and each setting under "<arch>.<name>".
Dimensions = Mapping[str, Dimension]
Family = type[Settings] | type[FineTuning]

_MOST_COMBINATIONS = 100_000


@dataclass(frozen=True)
class Space:
    dimensions: dict[str, dict[str, Dimension]]  # By architecture.
    fixed: dict[str, dict[str, Any]]  # Every other setting.

    @classmethod
    def of(cls, config: SpaceConfig) -> Self:
        """Each architecture's own space with the user's changes. A setting applies where it exists."""
        classes = {arch: _family(arch) for arch in archs_of(config) or (ModelConfig.arch,)}
        whole = (_read_space(Path(config.space)) if config.space else {}) | dict(config.vary)
        known = {name for each in classes.values() for name in each.model_fields}
        for name in (*config.settings, *whole, *config.range):
            if name not in known:
                raise unknown("setting", name, known)
        for name in {*config.vary, *config.range} & set(config.settings):
            raise UserError(f"The setting {name!r} is both fixed and varied. Leave out one of the two.")
        dimensions, fixed = {}, {}
        for arch, settings in classes.items():
            offered = {**(whole or settings.space), **config.range}
            dimensions[arch] = {
                name: parse_dimension(settings, name, given)
                for name, given in offered.items()
                if name in settings.model_fields and name not in config.settings
            }
            held = {name: value for name, value in config.settings.items() if name in settings.model_fields}
            fixed[arch] = _checked(settings, held, dimensions[arch])
        return cls(dimensions, fixed)

    @classmethod
    def from_json(cls, stored: Mapping[str, Mapping[str, Any]], named: Sequence[str] = ()) -> Self:
        """`named` brings the classes of a user's own architectures."""
        loaded = {arch: arch for arch in named}
        stored = {loaded.get(arch, arch): parts for arch, parts in stored.items()}
        dimensions = {
            arch: {name: parse_dimension(_family(arch), name, each) for name, each in parts["varied"].items()}
            for arch, parts in stored.items()
        }
        return cls(dimensions, {arch: dict(parts["fixed"]) for arch, parts in stored.items()})

    def with_families(self, families: Sequence[str], vary: bool) -> Space:
        """Further architectures, each with its own space, or else held at its defaults."""
        dimensions = {arch: dict(_family(arch).space) if vary else {} for arch in families}
        fixed = {arch: _checked(_family(arch), {}, varied) for arch, varied in dimensions.items()}
        return Space(self.dimensions | dimensions, self.fixed | fixed)

    def to_json(self) -> dict[str, dict[str, Any]]:
        return {
            arch: {"varied": {name: _to_json(each) for name, each in varied.items()}, "fixed": self.fixed[arch]}
            for arch, varied in self.dimensions.items()
        }

    @property
    def size(self) -> int | None:
        """How many different trials there are, unless a setting is continuous."""
        every = [each for varied in self.dimensions.values() for each in varied.values()]
        if any(isinstance(each, FloatRange) for each in every):
            return None
        return sum(math.prod(len(_all_values(each)) for each in varied.values()) for varied in self.dimensions.values())

    def suggest(self, trial: BaseTrial) -> ModelConfig:
        name = trial.suggest_categorical("arch", [str(arch) for arch in self.dimensions])
        arch = next(arch for arch in self.dimensions if arch == name)
        varied = {name: _suggest(trial, f"{arch}.{name}", each) for name, each in self.dimensions[arch].items()}
        return ModelConfig(arch, self.fixed[arch] | varied)

    def defaults(self) -> Params | None:
        """Those of the first architecture, if the space holds them."""
        arch, varied = next(iter(self.dimensions.items()))
        params = self._params(arch, _family(arch)().model_dump())
        return params if len(params) > len(varied) else None

    def starts(self) -> list[Params]:
        """Each architecture's known good settings, as far as the space holds them. Its defaults come first."""
        defaults, further = [], []
        for arch, varied in self.dimensions.items():
            settings = _family(arch)
            defaults.append(self._params(arch, settings().model_dump()))
            for changes in settings.starts:
                if all(name in varied and _holds(varied[name], value) for name, value in changes.items()):
                    further.append(self._params(arch, settings().model_dump() | dict(changes)))
        return defaults + further

    def grid(self, seed: int) -> list[Params]:
        """Shuffled, so that a search which stops early has not held its slowest-changing settings still."""
        points = list(self._points(_grid_values))
        shuffled = [points[index] for index in np.random.default_rng(seed).permutation(len(points))]
        return sorted(
            shuffled, key=lambda params: len(params) > 1
        )  # An architecture with one point is sure of its turn.

    def every_point(self) -> Iterator[Params]:
        """Of a space that has a `size`."""
        return self._points(_all_values)

    def describe(self) -> dict[str, str]:
        """Each varied setting's choices or range, under its architecture's name and its own."""
        return {
            f"{arch}.{name}": describe_dimension(each)
            for arch, varied in self.dimensions.items()
            for name, each in varied.items()
        }

    def to_yaml(self) -> str:
        """For one architecture, this is a file that `--space` reads."""
        documents = []
        for arch, varied in self.dimensions.items():
            fixed = ", ".join(f"{name} {value}" for name, value in self.fixed[arch].items())
            lines = [f"{name}: {describe_dimension(each)}" for name, each in varied.items()]
            documents.append("\n".join([f"# {arch}, with these fixed: {fixed}", *lines, ""]))
        return "---\n".join(documents)

    def changes(self, own_spaces: Mapping[str, Dimensions] | None = None) -> dict[str, str]:
        """How it differs from the architectures' own spaces and defaults, by setting."""
        changes: dict[str, str] = {}
        for arch, varied in self.dimensions.items():
            defaults = _family(arch)().model_dump()
            own = (own_spaces or {}).get(arch, _family(arch).space)
            changed = {name: value for name, value in self.fixed[arch].items() if value != defaults.get(name)}
            changed |= {name: _to_json(each) for name, each in varied.items() if each != own.get(name)}
            if set(own) - set(varied) - set(changed):
                changed["the varied settings"] = sorted(varied)
            changes |= {name: json.dumps(value) for name, value in changed.items()}
        return changes

    def _params(self, arch: str, settings: Mapping[str, Any]) -> Params:
        varied = self.dimensions[arch]
        held = {f"{arch}.{name}": settings[name] for name in varied if _holds(varied[name], settings[name])}
        return {"arch": str(arch)} | held

    def _points(self, values_of: Any) -> Iterator[Params]:
        for arch, varied in self.dimensions.items():
            names = [f"{arch}.{name}" for name in varied]
            for values in itertools.product(*map(values_of, varied.values())):
                yield {"arch": str(arch)} | dict(zip(names, values, strict=True))


def _family(arch: str) -> Family:
    return FineTuning if arch == BASE else settings_class(arch)


def archs_of(config: SpaceConfig) -> tuple[str, ...]:
    """Those that the user named, which may be none."""
    return (config.arch,) if isinstance(config.arch, str) else tuple(config.arch or ())


def parse_dimension(settings: Family, name: str, given: Any) -> Dimension:
    """From a list of choices, `LOW:HIGH[:log]`, or a mapping with `low`, `high` and `log`."""
    if isinstance(given, FloatRange | IntRange):
        return given
    if isinstance(given, list | tuple):
        if not given or any(isinstance(each, list | dict) for each in given):
            raise UserError(f"The choices for {name} must be one or more numbers or words.")
        return tuple(dict.fromkeys(given))
    with suppress(ValueError, TypeError, KeyError):
        fields = _range_fields(given) if isinstance(given, str) else dict(given)
        low, high = float(fields.pop("low")), float(fields.pop("high"))
        is_whole = settings.model_fields[name].annotation in (int, int | None)
        if low < high < math.inf and (low > 0 or not fields.get("log")):
            return IntRange(math.ceil(low), math.floor(high), **fields) if is_whole else FloatRange(low, high, **fields)
    raise UserError(
        f"{name} = {given!r} is not a range. Write LOW:HIGH or LOW:HIGH:log, with LOW below HIGH and above 0 for log. "
        "In YAML, put it in quotation marks."
    )


def describe_dimension(dimension: Dimension) -> str:
    """As `parse_dimension` reads it back from YAML."""
    if isinstance(dimension, tuple):
        return json.dumps(dimension)
    scale = ":log" if dimension.log else ""
    return f'"{dimension.low:g}:{dimension.high:g}{scale}"'


def _range_fields(text: str) -> dict[str, Any]:
    low, high, *scale = text.split(":")
    if scale not in ([], ["log"]):
        raise ValueError(text)
    return {"low": low, "high": high, "log": bool(scale)}


def _read_space(path: Path) -> dict[str, Any]:
    """A lone number is refused later, since YAML reads an unquoted 16:32 as one."""
    content = read_yaml(path)
    if not isinstance(content, dict) or not content:
        raise UserError(f"{path} is not a search space. Write a line for each setting, such as `kernel: [3, 5]`.")
    return content


def _checked(settings: Family, held: dict[str, Any], varied: Dimensions) -> dict[str, Any]:
    """All the fixed settings. Any shape that cannot be built is refused now, so that no trial is spent on one."""
    extremes = [each if isinstance(each, tuple) else (each.low, each.high) for each in varied.values()]
    if math.prod(map(len, extremes)) > _MOST_COMBINATIONS:
        raise UserError(f"The space's choices must give at most {_MOST_COMBINATIONS:,} combinations.")
    for values in itertools.product(*extremes):
        parsed = settings.parse(held | dict(zip(varied, values, strict=True)))
    return parsed.model_dump(exclude=set(varied))


def _suggest(trial: BaseTrial, name: str, dimension: Dimension) -> Any:
    if isinstance(dimension, FloatRange):
        return trial.suggest_float(name, dimension.low, dimension.high, log=dimension.log)
    if isinstance(dimension, IntRange):
        return trial.suggest_int(name, dimension.low, dimension.high, log=dimension.log)
    return trial.suggest_categorical(name, dimension)


def _holds(dimension: Dimension, value: Any) -> bool:
    if isinstance(dimension, tuple):
        return value in dimension
    return value is not None and dimension.low <= value <= dimension.high


def _to_json(dimension: Dimension) -> Any:
    return list(dimension) if isinstance(dimension, tuple) else asdict(dimension)


def _all_values(dimension: Dimension) -> Sequence[Any]:
    return dimension if isinstance(dimension, tuple) else range(int(dimension.low), int(dimension.high) + 1)


def _grid_values(dimension: Dimension) -> Sequence[Any]:
    if isinstance(dimension, tuple):
        return dimension
    spaced = np.geomspace if dimension.log else np.linspace
    values = spaced(dimension.low, dimension.high, dimension.points)
    if isinstance(dimension, IntRange):
        return sorted({round(value) for value in values})
    return [float(f"{value:.6g}") for value in values]
