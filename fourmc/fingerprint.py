"""The digest by which finished work is found again."""

import hashlib
import json
from dataclasses import asdict, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

from fourmc import __version__

_PACKAGE = Path(__file__).parent
# The code that can change a model or a metric. A change anywhere else leaves finished work valid.
_FITTING_CODE = ("sequence.py", "data", "evaluation", "features", "interpret", "models", "search", "training")


def fingerprint(*content: Any) -> str:
    """Of the fitting code and of `content`: a partition's key, resolved configs, and anything that JSON can hold."""
    return digest(code_version(), *content)


def digest(*content: Any) -> str:
    text = json.dumps(content, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


@cache
def code_version() -> str:
    """The release and a digest of the source, since a checkout changes between releases."""
    paths = [_PACKAGE / name for name in _FITTING_CODE]
    files = [file for path in paths for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path])]
    return f"{__version__}+{digest([file.read_text(encoding='utf-8') for file in files])[:12]}"


def _plain(value: Any) -> Any:
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else str(value)
