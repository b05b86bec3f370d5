"""Importing a user's file or module, and finding all the source that a class comes from."""

import ast
import importlib.util
import re
import signal
import site
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Self

import psutil

from fourmc.errors import UserError

_FILE_PREFIX = "fourmc_outside_"  # So that a file called keras.py or model.py replaces no module.
_SENT_TO_A_WORKER = "<dynamic-code>"  # What cloudpickle leaves of a file's name.
_INSTALLED = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
_IMPORTS_KERAS = re.compile(rb"^(?:import|from) (?:keras|tensorflow)\b", re.MULTILINE)


@contextmanager
def isolated(folder: Path, place: str) -> Iterator[set[str]]:
    """Import from `folder`, and then forget the user's modules, so that the next call reads any edit.

    It gives the names of the modules that had been imported before.
    """
    earlier = set(sys.modules)
    # Cached bytecode is told from its source by whole seconds, and so could outlive a quick edit.
    kept, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        with redirect_stdout(sys.stderr):
            yield earlier
    except (Exception, SystemExit) as error:
        if isinstance(error, UserError) or is_termination(error):
            raise
        raise UserError(f"{place} cannot be imported: {describe_error(error)}") from error
    finally:
        for name in set(sys.modules) - earlier:
            if _is_own(name, getattr(sys.modules[name], "__file__", None), place):
                del sys.modules[name]
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = kept


def import_place(place: str) -> ModuleType:
    """A file, or a module by its name."""
    if not place.endswith(".py"):
        return importlib.import_module(place)
    path = Path(place).resolve()
    if not path.is_file():
        raise UserError(f"{place} does not exist. Check the path in --arch.")
    if _IMPORTS_KERAS.search(path.read_bytes()):
        # Keras takes its backend, and TensorFlow its log level, from whoever imports them first.
        importlib.import_module("fourmc.training.neural.runtime")
    spec = importlib.util.spec_from_file_location(_FILE_PREFIX + path.stem.replace(".", "_"), path)
    assert spec
    assert spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@dataclass(frozen=True)
class Sources:
    """The user's own modules behind a class: those in its package, or not installed."""

    modules: dict[str, ModuleType]
    helpers: dict[str, ModuleType]  # Those that a function imports when it runs.

    @classmethod
    def of(cls, given: type) -> Self:
        found, package = cls({}, {}), given.__module__
        waiting = [(base.__module__, False) for base in given.__mro__]
        for name, is_helper in waiting:
            if module := _own_module(name, package):
                if name not in found.modules:
                    waiting += _imports_of(module)
                found.modules[name] = module
                if is_helper:
                    found.helpers[name] = module
        return found

    def files(self) -> dict[str, bytes]:
        files = {}
        for name, module in self.modules.items():
            is_named_by_file = name.startswith((_FILE_PREFIX, "__main__"))
            files[_path(module).name if is_named_by_file else f"{name}.py"] = _path(module).read_bytes()
        return dict(sorted(files.items()))

    def define(self, given: type, earlier: set[str]) -> bool:
        """Not if the class is of a notebook, a function made it, or a file has changed since an `earlier` import."""
        is_at_top = getattr(self.modules.get(given.__module__), given.__qualname__, None) is given
        edits = (_path(module).stat().st_mtime for name, module in self.modules.items() if name in earlier)
        return is_at_top and max(edits, default=0) < psutil.Process().create_time()


def describe_error(error: BaseException) -> str:
    """With the last line of the user's that it came through."""
    ours, place = ("<", *_INSTALLED, str(Path(__file__).parents[1])), ""
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename == _SENT_TO_A_WORKER:
            place = f"line {frame.lineno}: "
        elif not frame.filename.startswith(ours):
            place = f"{Path(frame.filename).name}, line {frame.lineno}: "
    return f"{place}{type(error).__name__}: {error}".rstrip(": ")


def is_termination(error: BaseException) -> bool:
    """The command line turns SIGTERM into an exit, in whatever code is running."""
    return isinstance(error, SystemExit) and error.code == 128 + signal.SIGTERM


def _own_module(name: str, package: str) -> ModuleType | None:
    """No other module is imported on the way. A name that is imported from a module may be no module itself."""
    if name in sys.modules:
        return sys.modules[name] if _is_own(name, getattr(sys.modules[name], "__file__", None), package) else None
    parent = name.rpartition(".")[0]
    if parent and not hasattr(sys.modules.get(parent), "__path__"):
        return None
    spec = importlib.util.find_spec(name)
    if spec and spec.origin is None:  # A folder without __init__.py, which may hold the user's modules.
        importlib.import_module(name)
    return importlib.import_module(name) if spec and _is_own(name, spec.origin, package) else None


def _is_own(name: str, file: str | None, package: str) -> bool:
    top = name.partition(".")[0]
    if top == "fourmc" or not file or not file.endswith(".py") or not Path(file).is_file():
        return False
    return (top == package.partition(".")[0] and not package.endswith(".py")) or not file.startswith(_INSTALLED)


def _imports_of(module: ModuleType) -> Iterator[tuple[str, bool]]:
    """Each name after those of its packages, and whether it is imported inside a function."""
    with suppress(SyntaxError, ImportError):  # The file has been edited since, which `define` tells.
        nodes = list(ast.walk(ast.parse(_path(module).read_bytes())))
        in_functions = {inner for node in nodes if isinstance(node, ast.FunctionDef) for inner in ast.walk(node)}
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                packages = []
                if isinstance(node, ast.ImportFrom):
                    packages = [importlib.util.resolve_name("." * node.level + (node.module or ""), module.__package__)]
                for alias in node.names:
                    parts = ".".join([*packages, alias.name]).split(".")
                    yield from ((".".join(parts[: end + 1]), node in in_functions) for end in range(len(parts)))


def _path(module: ModuleType) -> Path:
    return Path(str(module.__file__))
