"""Output that appears whole or not at all."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fourmc.errors import UserError
from fourmc.formats import bgzf
from fourmc.formats.outputs import check_output


@contextmanager
def atomic_path(destination: Path) -> Iterator[Path]:
    """A path at which to create a file or a folder. It takes the destination's place if the block succeeds.

    A folder replaces a folder whole, so the caller must know that the old one is its own.
    """
    if not destination.parent.is_dir():
        raise UserError(f"Cannot write {destination}: the folder {destination.parent} does not exist. Create it first.")
    check_output(destination)
    target = destination.resolve()
    # Beside the destination, because a rename is atomic only within one file system.
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
    try:
        yield scratch / destination.name
        if target.is_dir() and (scratch / destination.name).is_dir():
            target.replace(scratch / f"former-{destination.name}")
        (scratch / destination.name).replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def open_output(destination: Path | None) -> Iterator[BinaryIO]:
    """A file, compressed as its name says, or standard output for `None` and `-`."""
    from xopen import xopen

    if destination is None or str(destination) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif destination.exists() and not destination.is_file():
        # A pipe or a device such as /dev/null must be written to, never replaced.
        with destination.open("wb") as stream:
            yield stream
    else:
        with atomic_path(destination) as path:
            opened = bgzf.open_bgzf(path) if path.suffix.lower() in bgzf.SUFFIXES else xopen(path, "wb")
            with opened as stream:
                yield stream
