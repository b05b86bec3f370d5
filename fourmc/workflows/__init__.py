"""Joining computation to tracking. The names here are the Python API, and take the same options as the commands."""

import importlib
from typing import Any

_TRACKED = (
    "audit",
    "clean",
    "distil",
    "evaluate",
    "explain",
    "export",
    "import_model",
    "methylome",
    "models",
    "pipeline",
    "promote",
    "report",
    "run",
    "search",
    "select",
    "train",
)
# Each name is imported on first use, so that scoring never pays for MLflow.
_API = dict.fromkeys(_TRACKED, "api") | dict.fromkeys(("encode", "predict", "scan", "variants"), "scoring")
_API["import_dataset"] = "datasets"
__all__ = list(_API)


def __getattr__(name: str) -> Any:
    if name not in _API:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_API[name]}"), name)
