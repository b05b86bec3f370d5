"""The commands that judge, explain and report."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from annotated_types import Ge

from fourmc import options as o
from fourmc.arguments import command
from fourmc.errors import UserError
from fourmc.options import DataConfig, File, Option, TrainingConfig, input_file, output_path

if TYPE_CHECKING:
    from fourmc.commands.compare import Comparison
    from fourmc.commands.explain import Explanation
    from fourmc.commands.select import SelectionResult
    from fourmc.evaluation.result import Result

View = Literal["curves", "mutagenesis", "attributions", "attention", "umap"]
Metric = Literal["auc", "ap", "acc", "mcc", "f1", "precision", "recall", "specificity"]
KeepOverlap = Annotated[bool, Option("Keep the windows that overlap a model's training, as papers do.")]
_CUTOFF = "The score from which the tool calls a site. Default: 0.5 for probabilities, and 0 for log-odds."


@command
def evaluate(
    model: Annotated[File | None, o.MODEL] = None,
    dataset: Annotated[str | None, o.DATASET] = None,
    *,
    scores: Annotated[File | None, input_file("In place of a model, another tool's table of scores.")] = None,
    score_column: Annotated[str | None, Option("That table's column with the probability of methylation.")] = None,
    cutoff: Annotated[float | None, Option(_CUTOFF)] = None,
    keep_overlap: KeepOverlap = False,
    whole: Annotated[bool, Option("Use every window, not only the test part.")] = False,
    rerun: o.Rerun = False,
) -> "Result":
    """Score a model on a dataset's test part, beside the motif-only baseline.

    With `keep_overlap`, the figures without those windows are under "test_without_overlap".

    Example:
        >>> workflows.evaluate("E.coli", "lin2017/E.coli").metrics["test"].describe("auc")
    """
    from fourmc.commands.evaluate import evaluate, evaluate_scores
    from fourmc.evaluation.other_tools import ScoreFile
    from fourmc.tracking.session import open_session

    if dataset is None or (model is None) == (scores is None):
        raise UserError("Give --dataset, and either --model or --scores.")
    if scores is None and (score_column or cutoff is not None):
        raise UserError("--score-column and --cutoff are for a table of --scores. A model has its own cut-offs.")
    with open_session(rerun=rerun) as session:
        if scores is not None:
            return evaluate_scores(session, ScoreFile(Path(scores), score_column, cutoff), dataset, whole, keep_overlap)
        return evaluate(session, os.fspath(model or ""), dataset, whole, keep_overlap)


@command
def compare(
    models: Annotated[
        tuple[File, ...],
        Option("Runs' ids, models, or tables of scores.", positional=True, cli_type=tuple[str, ...], is_input=True),
    ],
    dataset: Annotated[str | None, Option("Compare on this dataset. Default: the models' own.")] = None,
    *,
    part: Annotated[
        Literal["test", "validation", "cv"] | None, Option("Default: cv for untested runs with folds, or else test.")
    ] = None,
    metric: Annotated[Metric | None, Option("Default: auc, or ap where positives are rare.")] = None,
    score_column: Annotated[tuple[str, ...], Option("A table's column of scores. Once, or once for each table.")] = (),
    cutoff: Annotated[tuple[float, ...], Option(f"{_CUTOFF} Once, or once for each table.")] = (),
    keep_overlap: KeepOverlap = False,
    output: Annotated[File | None, output_path("A folder for the tables, as CSV, and the plot.")] = None,
    format: o.Format = "png",
    rerun: o.Rerun = False,
) -> "Comparison":
    """Say whether models differ, on the windows that they share.

    Each pair gets its difference, a 95% interval and a p-value with Holm's correction. No champion changes.

    Example:
        >>> pair = workflows.compare([mine.run_id, "shipped:E.coli"], dataset="li2020/E.coli").pairs[0]
        >>> pair.difference, pair.interval, pair.p
    """
    from fourmc.commands.compare import compare, write_files
    from fourmc.tracking.session import open_session

    with open_session(rerun=rerun) as session:
        comparison = compare(
            session,
            [os.fspath(each) for each in models],
            dataset=dataset,
            part=part,
            metric=metric,
            overlap=keep_overlap,
            columns=score_column,
            cutoffs=cutoff,
        )
    if output:
        write_files(comparison, Path(output), format)
    return comparison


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
    arch: Annotated[str | type | None, Option("The model's class, if it is yours, for attention and UMAP.")] = None,
    format: o.Format = "png",
    rerun: o.Rerun = False,
) -> "Explanation":
    """Draw what a model has learnt: curves, attributions, attention, UMAP and mutagenesis.

    Example:
        >>> workflows.explain("E.coli", "li2020/E.coli", view=["curves"], output="explanations").position_importance
    """
    from fourmc.commands.explain import explain_dataset, explain_window, write_files
    from fourmc.tracking.session import open_session
    from fourmc.training.outside import load_arch

    if (dataset is None) == (window is None):
        raise UserError("Give either --dataset or --window.")
    with open_session(rerun=rerun) as session:
        if dataset:
            name = load_arch(arch) if arch else None
            explanation = explain_dataset(session, os.fspath(model), dataset, view, motifs, name, format)
        else:
            explanation = explain_window(session, os.fspath(model), window or "", format)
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
    from fourmc.tracking.session import open_session

    with open_session(jobs, scheduler, rerun) as session:
        return select(session, DataConfig(dataset, split), settings or {}, folds, seed)


@command
def report(
    output: Annotated[File, output_path("A folder.")] = "report",
    markdown: Annotated[bool, Option("Write Markdown and PNG files instead.")] = False,
    format: Annotated[
        o.ImageFormat | None, Option("Also write each plot in this format, and each table as CSV.")
    ] = None,
) -> Path:
    """Write one HTML page of everything in the store.

    It returns the page's path, or with `markdown` the folder's.

    Example:
        >>> workflows.report()
    """
    from fourmc.commands.report import write_report
    from fourmc.tracking.session import open_session

    with open_session() as session:
        return write_report(session.store, Path(output), markdown, image_format=format)
