"""The command of every entry point in `MLproject`: `fourmc`, as if it were run where `mlflow run` was."""

import os
from pathlib import Path

import psutil

from fourmc.cli.main import main


def callers_folder() -> Path:
    """MLflow starts us through bash in the project's folder, which may be a temporary clone."""
    return Path(next(each for each in psutil.Process().parents() if each.name() != "bash").cwd())


if __name__ == "__main__":
    os.chdir(callers_folder())
    main()
