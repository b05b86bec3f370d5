"""Commands that judge, explain and report."""

from pathlib import Path
from typing import Annotated

import typer

from fourmc import defaults, workflows
from fourmc.cli import options as o
from fourmc.cli.display import print_json, print_result, say

app = typer.Typer()


@app.command()
def evaluate(
    model: o.Model,
    dataset: o.Dataset,
    whole: Annotated[bool, typer.Option("--whole", help="Use every window, not only the test part.")] = False,
    as_json: o.Json = False,
) -> None:
    """Score a model on a dataset's test part, beside the motif-only baseline."""
    print_result(workflows.evaluate(**o.passed_on(locals())), as_json)


@app.command()
def explain(
    model: o.Model,
    dataset: Annotated[str | None, typer.Option(help="Explain the model on this dataset's test part.")] = None,
    window: Annotated[str | None, typer.Option(help="Or explain this one window, by mutagenesis.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", file_okay=False, help="A folder for the figures.")] = Path(
        "explanations"
    ),
    view: Annotated[list[str] | None, typer.Option(help="Draw only this view. May be repeated.")] = None,
    as_json: o.Json = False,
) -> None:
    """Draw what a model has learnt: curves, attributions, attention, UMAP and mutagenesis."""
    details = workflows.explain(**o.passed_on(locals())).details
    for view_name, reason in details["left_out"].items():
        say(f"No {view_name}: {reason}")
    say(f"Wrote {', '.join(details['figures'])} to {output}")
    if as_json:
        print_json(details)


@app.command()
def run(
    file: Annotated[Path, typer.Argument(help="A YAML file, or the name of a bundled experiment.")],
    budget: Annotated[str | None, typer.Option(help="A smaller version that the file defines.")] = None,
    jobs: o.Jobs = defaults.JOBS,
    scheduler: o.Scheduler = None,
    as_json: o.Json = False,
) -> None:
    """Run an experiment, skipping the cells that are done."""
    record = workflows.run(**o.passed_on(locals()))
    if as_json:
        print_json(record)
        return
    from fourmc.reporting.tables import results_table

    for table in record["tables"]:
        if table["rows"]:
            print(f"{table['title']}\n{results_table(table).to_string(index=False)}\n")
    say("`fourmc report` draws these results.")


@app.command()
def report(
    output: Annotated[Path, typer.Option("--output", "-o", file_okay=False, help="A folder.")] = Path(
        defaults.REPORT_FOLDER
    ),
    markdown: Annotated[bool, typer.Option("--markdown", help="Write Markdown and PNG files instead.")] = False,
) -> None:
    """Write one HTML page of everything in the store."""
    print(workflows.report(output, markdown))
