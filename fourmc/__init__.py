"""Search, track, promote and serve models of DNA methylation sites: 4mC, 6mA and other marks."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from fourmc.errors import UserError

if TYPE_CHECKING:
    from fourmc.features.transformer import Encoder
    from fourmc.tracking.loading import load
    from fourmc.training.architecture import FloatRange, IntRange
    from fourmc.training.classical.classifiers import ClassifierSettings
    from fourmc.training.estimator import Classifier, OverlapKFold
    from fourmc.training.neural.network import NetworkSettings
    from fourmc.workflows.datasets import load_dataset

__version__ = "0.3.0"
__all__ = [
    "Classifier",
    "ClassifierSettings",
    "Encoder",
    "FloatRange",
    "IntRange",
    "NetworkSettings",
    "OverlapKFold",
    "UserError",
    "load",
    "load_dataset",
]

# These libraries read their switches once, on import.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "CRITICAL")  # It logs a traceback for each error that it raises.
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# MLflow would retry a dead server for four minutes. A search can resume, so it is better to stop and say so.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "1")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")

# Each name is imported on first use, so that loading a model never pays for the training stack.
_MODULES = {
    "Classifier": "training.estimator",
    "ClassifierSettings": "training.classical.classifiers",
    "Encoder": "features.transformer",
    "FloatRange": "training.architecture",
    "IntRange": "training.architecture",
    "NetworkSettings": "training.neural.network",
    "OverlapKFold": "training.estimator",
    "load": "tracking.loading",
    "load_dataset": "workflows.datasets",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
