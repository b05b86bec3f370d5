"""Running a user's file or module, and finding all the source that a class comes from."""

import ast
import importlib
import importlib.util
import re
import site
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType

import psutil

from fourmc.errors import UserError

_OURS = "fourmc"
_FILE_PREFIX = "fourmc_outside_"  # So that a file called keras.py or model.py replaces no module.
_INSTALLED = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
_IMPORTS_KERAS = re.compile(rb"^(?:import|from) (?:keras|tensorflow)\b", re.MULTILINE)

# The modules that were imported here, with their source at that time.
_imported: dict[str, bytes] = {}


def import_afresh(place: str) -> ModuleType:
    """A file, or a module by its name. What an earlier call imported runs again, since it may have been edited."""
    for name in _imported:
        sys.modules.pop(name, None)
    _imported.clear()
    importlib.invalidate_caches()
    before = set(sys.modules)
    try:
        module = _import_file(Path(place)) if place.endswith(".py") else _import_module(place)
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"{place} cannot be imported: {_describe(error)}") from error
    for each in own_modules(module):
        if each.__name__ not in before or each.__name__.startswith(_FILE_PREFIX):
            _imported[each.__name__] = _read(each)
    return module


def own_modules(start: ModuleType) -> list[ModuleType]:
    """The module, and those that it imports which are the user's own: in its package, or not installed."""
    package = start.__name__.partition(".")[0]
    found, waiting = {}, [start]
    while waiting:
        module = waiting.pop()
        if module.__name__ not in found and _is_own(module, package):
            found[module.__name__] = module
            waiting += [sys.modules[name] for name in _imports_of(module) if name in sys.modules]
    return list(found.values())


def source_files(modules: list[ModuleType]) -> dict[str, bytes]:
    files = {}
    for module in modules:
        is_named_by_file = module.__name__.startswith((_FILE_PREFIX, "__main__"))
        files[_path(module).name if is_named_by_file else f"{module.__name__}.py"] = _read(module)
    return dict(sorted(files.items()))


def runs_its_source(module: ModuleType) -> bool:
    """False if its file may have been edited since it was imported."""
    if module.__name__ in _imported:
        return _imported[module.__name__] == _read(module)
    return _path(module).stat().st_mtime < psutil.Process().create_time()


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise UserError(f"{path} does not exist. Check the path in --arch.")
    source = path.read_bytes()
    if _IMPORTS_KERAS.search(source):
        # Keras takes its backend, and TensorFlow its log level, from whoever imports them first.
        importlib.import_module("fourmc.training.neural.runtime")
    name = _FILE_PREFIX + path.stem.replace(".", "_")
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path.resolve())
    with _importing_from(path.resolve().parent):
        exec(compile(source, module.__file__, "exec"), vars(module))
    return module


def _import_module(name: str) -> ModuleType:
    with _importing_from(Path.cwd()):
        return importlib.import_module(name)


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Cached bytecode is told from its source by whole seconds, and so could outlive a quick edit."""
    kept, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = kept


def _describe(error: Exception) -> str:
    frames = [each for each in traceback.extract_tb(error.__traceback__) if _is_users_file(each.filename)]
    place = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}: " if frames else ""
    return f"{place}{type(error).__name__}: {error}"


def _is_users_file(name: str) -> bool:
    return not name.startswith(("<", *_INSTALLED, str(Path(__file__).parents[1])))


def _is_own(module: ModuleType, package: str) -> bool:
    file, top = getattr(module, "__file__", None) or "", module.__name__.partition(".")[0]
    if top == _OURS or not file.endswith(".py") or not Path(file).is_file():
        return False
    return top == package or not file.startswith(_INSTALLED)


def _imports_of(module: ModuleType) -> Iterator[str]:
    with suppress(SyntaxError, ImportError):  # The file has been edited since, which `runs_its_source` tells.
        for node in ast.walk(ast.parse(_read(module))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), module.__package__)
                yield base
                yield from (f"{base}.{alias.name}" for alias in node.names)


def _path(module: ModuleType) -> Path:
    return Path(str(module.__file__))


def _read(module: ModuleType) -> bytes:
    return _path(module).read_bytes() if _path(module).is_file() else b""
