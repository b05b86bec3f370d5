"""Loading the architectures that a user names. Never call this on a name from a card, a run or a study."""

import hashlib
import inspect
import pickle
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import fields
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

import cloudpickle

from fourmc.errors import UserError, unknown
from fourmc.options import FoldConfig, OwnArch, TrainingConfig
from fourmc.training.architecture import DivergedError, Settings
from fourmc.training.registry import ARCHITECTURES
from fourmc.training.user_code import Sources, describe_error, import_place, is_termination, isolated

ENTRY_POINTS = "fourmc.architectures"
# A run logs these beside the settings.
_RESERVED = {
    *("arch", "dataset", "dataset_digest", "dataset_version", "init", "lineage"),
    *("pool", "source_digest", "split", "trial"),
    *(field.name for config in (TrainingConfig, FoldConfig) for field in fields(config)),
}


def load_arch(arch: str | type) -> str:
    """The name of one of ours, or an `OwnArch` from `FILE.py:Class`, `module:Class`, an entry point or a class."""
    if isinstance(arch, OwnArch) or arch in ARCHITECTURES:
        return arch
    if isinstance(arch, type):
        with isolated(Path.cwd(), arch.__module__) as earlier:
            return _packed(f"{arch.__module__}:{arch.__name__}", arch, earlier)
    name, place, attribute = _located(arch)
    with isolated(Path(place).resolve().parent, place) as earlier:
        contents = vars(import_place(place))
        if attribute not in contents:
            raise unknown(f"class in {place}", attribute, (key for key in contents if isinstance(contents[key], type)))
        return _packed(name, contents[attribute], earlier)


def load_archs(archs: Iterable[str | type]) -> dict[str | type, str]:
    """Different code cannot share a name."""
    loaded = {arch: load_arch(arch) for arch in dict.fromkeys(archs)}
    digests: dict[str, str] = {}
    for each in loaded.values():
        if isinstance(each, OwnArch) and digests.setdefault(each, each.digest) != each.digest:
            raise UserError(f"Two different architectures are called {each}. Rename one's file or class.")
    return loaded


@contextmanager
def running(arch: str) -> Iterator[None]:
    """Around a user's code, which finds its helpers, prints to standard error, and can only fail with a message."""
    if not isinstance(arch, OwnArch):
        yield
        return
    added = {name: module for name, module in arch.unpickled.helpers.items() if name not in sys.modules}
    sys.modules.update(added)
    try:
        with redirect_stdout(sys.stderr):
            yield
    except UserError, DivergedError:
        raise
    except (Exception, SystemExit) as error:
        if is_termination(error):
            raise
        raise UserError(f"{arch} failed: {describe_error(error)}") from error
    finally:
        for name in added:
            del sys.modules[name]


def _located(arch: str) -> tuple[str, str, str]:
    """Its name in runs, its file or module, and its name there."""
    if not isinstance(arch, str):
        raise UserError(f"An architecture is a name or a class, not a {type(arch).__name__}.")
    place, colon, attribute = arch.rpartition(":")
    if colon:
        return f"{Path(place).name}:{attribute}", place, attribute
    if arch.endswith(".py"):
        raise UserError(f"Name the class too, as in --arch {arch}:MyNetwork.")
    installed = {each.name: each for each in entry_points(group=ENTRY_POINTS)}
    if arch not in installed:
        raise unknown("architecture", arch, [*ARCHITECTURES, *installed])
    return arch, installed[arch].module, installed[arch].attr


def _packed(name: str, given: object, earlier: set[str]) -> str:
    """`earlier` names the modules that had been imported before."""
    settings = _checked(name, given)
    for ours, place in ARCHITECTURES.items():
        if f"{settings.__module__}:{settings.__name__}" == f"fourmc.training.{place}":
            return ours
    sources = Sources.of(settings)
    arch = OwnArch(re.sub(r"[^\w.:-]", "_", name))  # MLflow takes few other characters in a parameter's name.
    arch.unpickled = OwnArch.Code(settings, sources.helpers)
    arch.pickled = _by_value(name, arch.unpickled, sources.modules.values())
    arch.files = sources.files() or _methods(settings)
    content = repr(arch.files).encode() + (b"" if sources.define(settings, earlier) else arch.pickled)
    arch.digest = hashlib.sha256(content).hexdigest()[:16]
    return arch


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


def _by_value(name: str, code: OwnArch.Code, modules: Iterable[ModuleType]) -> bytes:
    added = [module for module in modules if module.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(code))
    except (TypeError, pickle.PicklingError) as error:
        raise UserError(f"{name} cannot be sent to a worker: {error}. Create that object inside `build`.") from error
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


def _methods(settings: type[Settings]) -> dict[str, bytes]:
    """All the source that a notebook gives."""
    texts = []
    for method in filter(inspect.isfunction, vars(settings).values()):
        with suppress(OSError):
            texts.append(inspect.getsource(method))
    return {f"{settings.__name__}.py": "\n".join([f"class {settings.__name__}:", *texts]).encode()}
