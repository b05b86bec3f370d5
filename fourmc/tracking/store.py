"""A workspace's store: its runs and its datasets."""

from dataclasses import dataclass
from typing import Self

from fourmc.tracking.library import Library
from fourmc.tracking.runs import FINISHED, WITH_MODEL, MlflowRun, Run, Runs
from fourmc.tracking.workspace import Workspace

__all__ = ["FINISHED", "WITH_MODEL", "MlflowRun", "Run", "Store"]


@dataclass(frozen=True, kw_only=True)
class Store(Runs):
    """It can be sent to a worker."""

    library: Library

    @classmethod
    def open(cls) -> Self:
        workspace = Workspace.find()
        store = cls(workspace, library=Library(workspace))
        if project_run := store.project_run():
            store.show_as_training(project_run.experiment_id)
            return store.under(project_run)
        return store
