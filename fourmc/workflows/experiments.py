"""The command that runs the others from a file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fourmc import options as o
from fourmc.arguments import command
from fourmc.options import FULL, File, Option, input_file
from fourmc.workflows import analysis, datasets, fitting, pretraining

if TYPE_CHECKING:
    from fourmc.commands.run import ExperimentResult, Steps

STEPS: "Steps" = {
    "audit": datasets.audit,
    "cv": fitting.cv,
    "distil": fitting.distil,
    "evaluate": analysis.evaluate,
    "explain": analysis.explain,
    "import": datasets.import_dataset,
    "other-species": pretraining.other_species,
    "pipeline": fitting.pipeline,
    "pretrain": pretraining.pretrain,
    "search": fitting.search,
    "select": analysis.select,
    "ship": pretraining.ship,
    "train": fitting.train,
}


@command
def run(
    file: Annotated[File, input_file("A YAML file, or the name of a bundled experiment.", positional=True)],
    budget: Annotated[str, Option("A smaller version that the file defines.")] = FULL,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    *,
    arch: Annotated[str | None, Option("Fit this architecture in place of the one that a table shares.")] = None,
    rerun: o.Rerun = False,
) -> "ExperimentResult":
    """Run an experiment, skipping the cells that are done.

    It returns the tables with each cell's result, which is also what the experiment's run keeps.

    Example:
        >>> workflows.run("deep4mc-grid", budget="small")["tables"][0]["rows"][0]["result"]["metrics"]
    """
    from fourmc.commands.run import run_experiment
    from fourmc.tracking.session import open_session

    with open_session(jobs, scheduler, rerun) as session:
        return run_experiment(session, Path(file), budget, STEPS, arch)
