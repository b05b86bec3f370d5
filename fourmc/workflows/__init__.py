"""The Python API. Each function is a command, with the same options; a mistake raises `fourmc.UserError`.

These signatures are also what the CLI, experiment files and `mlflow run` offer. Each function imports its command when
it is called, so that scoring never pays for MLflow or TensorFlow.
"""

from fourmc.workflows.analysis import compare, evaluate, explain, report, select
from fourmc.workflows.datasets import audit, export_dataset, import_dataset, methylome, motifs
from fourmc.workflows.experiments import run
from fourmc.workflows.fitting import cv, distil, pipeline, search, search_space, train
from fourmc.workflows.pretraining import other_species, pretrain, ship
from fourmc.workflows.registry import clean, export, import_model, models, promote
from fourmc.workflows.scoring import encode, predict, scan, variants

__all__ = [
    "audit",
    "clean",
    "compare",
    "cv",
    "distil",
    "encode",
    "evaluate",
    "explain",
    "export",
    "export_dataset",
    "import_dataset",
    "import_model",
    "methylome",
    "models",
    "motifs",
    "other_species",
    "pipeline",
    "predict",
    "pretrain",
    "promote",
    "report",
    "run",
    "scan",
    "search",
    "search_space",
    "select",
    "ship",
    "train",
    "variants",
]
