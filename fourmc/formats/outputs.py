"""The one guard that keeps an output from replacing an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from stat import S_ISDIR, S_ISREG

from fourmc.errors import UserError

_STDIN = 0
# By device and inode, which sees through links, other spellings and a shell's redirection.
_inputs: ContextVar[frozenset[tuple[int, int]]] = ContextVar("inputs", default=frozenset())


@contextmanager
def protecting(inputs: Iterable[str | os.PathLike[str]]) -> Iterator[None]:
    """Within this block, nothing is written over these files or into these bundles. `-` is standard input."""
    identities = {_identity(_STDIN if os.fspath(path) == "-" else Path(path)) for path in inputs}
    token = _inputs.set(_inputs.get() | {each for each in identities if each})
    try:
        yield
    finally:
        _inputs.reset(token)


def check_output(destination: Path) -> None:
    """Every write calls this. A long command also calls it first, so that it stops before the work."""
    # A folder may merely have a species' name. It is an input only if it is a bundle.
    bundles = (folder for folder in destination.resolve().parents if (folder / "bundle.json").exists())
    if _inputs.get() and any(_identity(path) in _inputs.get() for path in (destination, *bundles)):
        raise UserError(f"{destination} is the input as well. Name another output.")


def _identity(file: Path | int) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        status = os.stat(file)  # noqa: PTH116  It may be a descriptor.
        if S_ISREG(status.st_mode) or S_ISDIR(status.st_mode):
            return status.st_dev, status.st_ino
    return None
