"""The digest by which finished work is found again."""

import hashlib
import json
import re
from dataclasses import asdict, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

from fourmc import __version__

_PACKAGE = Path(__file__).parent
# The code that can change any model or metric. A command's own module, and what else it names, count for it alone.
_FITTING_CODE = (
    "sequence.py",
    "data",
    "evaluation",
    "features",
    "models",
    "search",
    "training",
    "tracking/fine_tune.py",
)
_COMMENT = re.compile(r"(^|\s)\s*# .*$", re.MULTILINE)


def fingerprint(*content: Any) -> str:
    """Of the fitting code and of `content`: a partition's key, resolved configs, and anything that JSON can hold."""
    return digest(code_version(), *content)


def digest(*content: Any) -> str:
    text = json.dumps(content, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


@cache
def code_version() -> str:
    """The release and a digest of the source, since a checkout changes between releases."""
    return f"{__version__}+{source_digest(*_FITTING_CODE)[:12]}"


@cache
def source_digest(*names: str) -> str:
    """Of these files and folders of the package, less their comments."""
    paths = [_PACKAGE / name for name in names]
    files = [file for path in paths for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path])]
    return digest([_COMMENT.sub("", file.read_text(encoding="utf-8")).strip() for file in files])


def _plain(value: Any) -> Any:
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else str(value)
