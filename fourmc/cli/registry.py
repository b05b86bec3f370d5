"""Commands for the registry."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from fourmc import workflows
from fourmc.cli import options as o
from fourmc.cli.display import print_json, print_promotion, say, table

app = typer.Typer()


@app.command()
def promote(
    species: o.Species,
    dataset: Annotated[str | None, typer.Option(help="Let only its models challenge, on its windows.")] = None,
    version: Annotated[int | None, typer.Option(help="Roll back to this version, with no contest.")] = None,
    model: Annotated[str | None, typer.Option(help="Appoint this models:/ URI, with no contest.")] = None,
    as_json: o.Json = False,
) -> None:
    """Make the best model of a species its champion."""
    print_promotion(workflows.promote(**o.passed_on(locals())), as_json)


@app.command()
def models(as_json: o.Json = False) -> None:
    """List the registered and the shipped models."""
    rows = workflows.models()
    if as_json:
        print_json(rows)
        return
    lines = (
        [
            *map(row.get, ("species", "role", "arch", "dataset")),
            f"{row['test_auc']:.3f}",
            f"{row['test_ap']:.3f}",
            row["model"],
        ]
        for row in rows
    )
    print(table(["species", "role", "arch", "dataset", "test AUC", "test AP", "model"], lines))


@app.command()
def export(model: o.Model, output: Annotated[Path, typer.Option("--output", "-o", help="A new folder.")]) -> None:
    """Write a model as a portable bundle, with the windows it was fitted on."""
    workflows.export(model, output)
    say(f"Wrote {output}")


@app.command("import")
def import_model(
    bundle: Annotated[Path, typer.Argument(help="A folder that `export` wrote.")], as_json: o.Json = False
) -> None:
    """Register a bundle here, and let it compete for champion."""
    print_promotion(workflows.import_model(bundle), as_json)


@app.command()
def clean(yes: Annotated[bool, typer.Option("--yes", help="Remove them without asking.")] = False) -> None:
    """List the models of losing trials, and offer to remove them."""

    def confirm(losing: list[Any]) -> bool:
        if not losing:
            return False
        print(table(["trial", "model", "kB"], ([each.name, each.model_id, each.bytes // 1000] for each in losing)))
        return yes or (sys.stdin.isatty() and typer.confirm("Remove these models?", err=True))

    removed = workflows.clean(confirm)
    megabytes = sum(each.bytes for each in removed) / 1e6
    say(
        f"Removed {len(removed)} models, {megabytes:.1f} MB."
        if removed or yes
        else "Removed nothing. --yes removes what is listed."
    )
