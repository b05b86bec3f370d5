"""From what a user gives as an architecture to its name in the registry. Nothing else imports a user's code.

Call these only on a user's own arguments, and never on a name from a card, a run or a study.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.metadata import entry_points
from pathlib import Path

from fourmc.errors import UserError, unknown
from fourmc.options import Values
from fourmc.training.importing import import_afresh
from fourmc.training.outside import Outside
from fourmc.training.registry import ARCHITECTURES, register, registered

ENTRY_POINTS = "fourmc.architectures"

_pinned: ContextVar[tuple[Outside, ...]] = ContextVar("pinned", default=())


def named(arch: str | type) -> str:
    """One of ours, `FILE.py:Class`, `module:Class`, an entry point's name, or a class."""
    if isinstance(arch, str) and arch in ARCHITECTURES:
        return arch
    if pinned := [each for each in _pinned.get() if each.name == arch]:
        register(pinned)
        return pinned[0].name
    name, settings = _find(arch)
    place = f"{getattr(settings, '__module__', '')}:{getattr(settings, '__name__', '')}"
    for ours, our_place in ARCHITECTURES.items():
        if place == f"fourmc.training.{our_place}":
            return ours
    # MLflow takes few other characters in the name of a parameter.
    outside = Outside(re.sub(r"[^\w.:-]", "_", name), settings)
    register([outside])
    return outside.name


def all_named(archs: Iterable[str | type]) -> dict[str | type, str]:
    """The name of each. Different code cannot share one."""
    names: dict[str | type, str] = {}
    digests: dict[str, str] = {}
    for arch in dict.fromkeys(archs):
        names[arch] = named(arch)
        for each in registered([names[arch]]):
            if digests.setdefault(each.name, each.digest) != each.digest:
                raise UserError(f"Two different architectures are called {each.name}. Rename one's file or class.")
    return names


def named_each(archs: str | type | tuple[str | type, ...] | None) -> tuple[str, ...] | None:
    if archs is None:
        return None
    return tuple(all_named([archs] if isinstance(archs, str | type) else archs).values())


def named_partners(partners: Mapping[str, Values] | None, *others: str | type | None) -> dict[str, Values]:
    """`others` are the command's other architectures."""
    partners = partners or {}
    names = all_named([*partners, *filter(None, others)]) if partners else {}
    return {names[arch]: settings for arch, settings in partners.items()}


@contextmanager
def pinning(outside: tuple[Outside, ...]) -> Iterator[None]:
    """In this block their names mean this very code, as they must on a worker that lacks the files."""
    token = _pinned.set(outside)
    try:
        yield
    finally:
        _pinned.reset(token)


def _find(arch: str | type) -> tuple[str, object]:
    if isinstance(arch, type):
        return f"{arch.__module__}:{arch.__name__}", arch
    if not isinstance(arch, str):
        raise UserError(f"An architecture is a name or a class, not a {type(arch).__name__}.")
    place, colon, name = arch.rpartition(":")
    if colon:
        return f"{Path(place).name}:{name}", _attribute(place, name)
    if arch.endswith(".py"):
        raise UserError(f"Name the class too, as in --arch {arch}:MyNetwork.")
    installed = {each.name: each for each in entry_points(group=ENTRY_POINTS)}
    if arch not in installed:
        raise unknown("architecture", arch, [*ARCHITECTURES, *installed])
    return arch, _attribute(installed[arch].module, installed[arch].attr)


def _attribute(place: str, name: str) -> object:
    module = import_afresh(place)
    if name not in vars(module):
        raise unknown(f"class in {place}", name, (key for key, each in vars(module).items() if isinstance(each, type)))
    return vars(module)[name]
