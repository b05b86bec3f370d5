"""An architecture from outside the package, in a form that can be logged, fingerprinted and sent to a worker."""

import hashlib
import inspect
import pickle
import sys
from contextlib import suppress
from dataclasses import fields
from types import ModuleType
from typing import Any, Self

import cloudpickle

from fourmc.errors import UserError
from fourmc.options import FoldConfig, TrainingConfig
from fourmc.training.architecture import Settings
from fourmc.training.importing import own_modules, runs_its_source, source_files

# A run logs these beside the settings.
_RESERVED = {
    *("arch", "dataset", "dataset_digest", "init", "lineage", "pool", "source_digest", "split", "trial"),
    *(field.name for config in (TrainingConfig, FoldConfig) for field in fields(config)),
}


class Outside:
    """The class travels by value, so a worker needs none of its files. Its pickle is never stored."""

    def __init__(self, name: str, settings: object) -> None:
        self.name = name
        self._settings: type[Settings] | None = _checked(name, settings)
        homes = [sys.modules.get(base.__module__) for base in self._settings.__mro__ if issubclass(base, Settings)]
        modules = list({each: None for home in homes if home for each in own_modules(home)})
        self._pickled = _by_value(name, self._settings, modules)
        self.files = source_files(modules) or _methods(self._settings)
        content = repr(self.files).encode()
        if not _is_defined_by_source(self._settings, modules):
            content += self._pickled
        self.digest = hashlib.sha256(content).hexdigest()[:16]

    @property
    def settings(self) -> type[Settings]:
        if self._settings is None:
            self._settings = pickle.loads(self._pickled)
        return self._settings

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_settings": None}

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        """This is what a fingerprint takes in."""
        return f"{self.name}@{self.digest}"


def _checked(name: str, settings: object) -> type[Settings]:
    if not isinstance(settings, type) or not issubclass(settings, Settings):
        raise UserError(f"{name} must be a subclass of fourmc.NetworkSettings or fourmc.ClassifierSettings.")
    if missing := sorted(settings.__abstractmethods__):
        raise UserError(f"{name} has no method `{missing[0]}`. Add one.")
    settings.model_rebuild()
    for setting, field in settings.model_fields.items():
        if field.is_required():
            raise UserError(f"The setting {setting!r} of {name} has no default. Give it one: a search starts there.")
        if setting in _RESERVED:
            raise UserError(f"The setting {setting!r} of {name} has the name of one of fourmc's options. Rename it.")
    if stray := sorted(settings.space.keys() - settings.model_fields.keys()):
        raise UserError(f"The space of {name} varies {stray[0]!r}, which is not one of its settings. Declare it.")
    return settings


def _by_value(name: str, settings: type[Settings], modules: list[ModuleType]) -> bytes:
    added = [module for module in modules if module.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(settings))
    except (TypeError, pickle.PicklingError) as error:
        raise UserError(f"{name} cannot be sent to a worker: {error}. Create that object inside `build`.") from error
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


def _is_defined_by_source(settings: type[Settings], modules: list[ModuleType]) -> bool:
    """A class of a notebook has no file, and one that a function makes also depends on that function's arguments."""
    home = sys.modules.get(settings.__module__)
    is_at_top = getattr(home, settings.__qualname__, None) is settings
    return home in modules and is_at_top and all(map(runs_its_source, modules))


def _methods(settings: type[Settings]) -> dict[str, bytes]:
    """All the source that a notebook gives."""
    texts = []
    for method in filter(inspect.isfunction, vars(settings).values()):
        with suppress(OSError):
            texts.append(inspect.getsource(method))
    return {f"{settings.__name__}.py": "\n".join([f"class {settings.__name__}:", *texts]).encode()}
