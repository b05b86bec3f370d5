"""Search, track, promote and serve models of DNA N4-methylcytosine (4mC) sites."""

import importlib
import os
from typing import Any

__version__ = "0.1.0"

# These libraries read their switches once, on import.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

# Each name is imported on first use, so that loading a model never pays for the training stack.
_API = {"UserError": "errors", "Encoder": "features.transformer", "load": "workflows.loading"}
__all__ = list(_API)


def __getattr__(name: str) -> Any:
    if name not in _API:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_API[name]}"), name)
