"""The commands that judge, explain and report."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from annotated_types import Ge

from fourmc import options as o
from fourmc.arguments import command
from fourmc.errors import UserError
from fourmc.options import DataConfig, File, Option, TrainingConfig, output_path

if TYPE_CHECKING:
    from fourmc.commands.explain import Explanation
    from fourmc.commands.result import Result
    from fourmc.commands.select import SelectionResult

View = Literal["curves", "mutagenesis", "attributions", "attention", "umap"]


@command
def evaluate(
    model: o.Model,
    dataset: o.Dataset,
    *,
    whole: Annotated[bool, Option("Use every window, not only the test part.")] = False,
    rerun: o.Rerun = False,
) -> "Result":
    """Score a model on a dataset's test part, beside the motif-only baseline.

    Example:
        >>> workflows.evaluate("E.coli", "lin2017/E.coli").metrics["test"].describe("auc")
    """
    from fourmc.commands.evaluate import evaluate
    from fourmc.commands.session import open_session

    with open_session(rerun=rerun) as session:
        return evaluate(session, os.fspath(model), dataset, whole)


@command
def explain(
    model: o.Model,
    dataset: Annotated[str | None, Option("Explain the model on this dataset's test part.")] = None,
    window: Annotated[str | None, Option("Or explain this one window, by mutagenesis.")] = None,
    output: Annotated[
        File | None, output_path("A folder for the plots. The command's default is explanations.")
    ] = None,
    *,
    view: Annotated[
        tuple[View, ...], Option("Draw only this view. May be repeated.", cli_type=tuple[str, ...])
    ] = get_args(View),
    motifs: Annotated[tuple[str, ...], Option("A motif to try out on the model. May be repeated.")] = (),
    rerun: o.Rerun = False,
) -> "Explanation":
    """Draw what a model has learnt: curves, attributions, attention, UMAP and mutagenesis.

    Example:
        >>> workflows.explain("E.coli", "li2020/E.coli", view=["curves"], output="explanations").position_importance
    """
    from fourmc.commands.explain import explain_dataset, explain_window, write_files
    from fourmc.commands.session import open_session

    if (dataset is None) == (window is None):
        raise UserError("Give either --dataset or --window.")
    with open_session(rerun=rerun) as session:
        if dataset:
            explanation = explain_dataset(session, os.fspath(model), dataset, view, motifs)
        else:
            explanation = explain_window(session, os.fspath(model), window or "")
        if output:
            write_files(session.store, explanation, Path(output))
        return explanation


@command
def select(
    dataset: o.Dataset,
    *,
    settings: o.Settings = None,
    folds: Annotated[int, Ge(2), Option("Cross-validate with this many folds.")] = 10,
    split: o.Split = DataConfig.split,
    seed: o.Seed = TrainingConfig.seed,
    rerun: o.Rerun = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
) -> "SelectionResult":
    """Study Deep4mC's feature selection and stacking.

    `settings` are those of the architecture `stack`.

    Example:
        >>> workflows.select("lin2017/E.coli", folds=4).chosen
    """
    from fourmc.commands.select import select
    from fourmc.commands.session import open_session

    with open_session(jobs, scheduler, rerun) as session:
        return select(session, DataConfig(dataset, split), settings or {}, folds, seed)


@command
def report(
    output: Annotated[File, output_path("A folder.")] = "report",
    markdown: Annotated[bool, Option("Write Markdown and PNG files instead.")] = False,
) -> Path:
    """Write one HTML page of everything in the store.

    It returns the page's path, or with `markdown` the folder's.

    Example:
        >>> workflows.report()
    """
    from fourmc.commands.report import write_report
    from fourmc.commands.session import open_session

    with open_session() as session:
        return write_report(session.store, Path(output), markdown)
