"""Commands for datasets."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fourmc import workflows
from fourmc.cli.building import Call, Json, command
from fourmc.cli.display import print_import, print_json, say, table
from fourmc.cli.parsing import StrictCommand
from fourmc.options import DATASET

if TYPE_CHECKING:
    from fourmc.tracking.library import Library

app = typer.Typer(help="List, fetch, import, export and audit datasets.", no_args_is_help=True)


@app.command("list")
def list_datasets(as_json: Json = False) -> None:
    """List the benchmarks and this workspace's imports."""
    entries = [vars(entry) for entry in _library().entries()]
    if as_json:
        print_json(entries)
    else:
        print(table(list(entries[0]), (list(entry.values()) for entry in entries)))


@app.command()
def fetch(dataset: Annotated[str, typer.Argument(help=DATASET.help)]) -> None:
    """Download a benchmark, or an example methylome such as methylomes/mbovis, and check it."""
    if dataset.startswith("methylomes/"):
        from fourmc.data.example_methylomes import fetch_methylome

        print(*fetch_methylome(dataset), sep="\n")
        return
    fetched = _library().load(dataset)
    print(f"{fetched.name}: {len(fetched.examples):,} windows, digest {fetched.digest}")


@command(app, workflows.audit)
def audit(call: Call, as_json: Json = False) -> None:
    result = call()
    if as_json:
        print_json(result.summary())
        return
    from fourmc.reporting.tables import audit_table

    counts = "{windows:,} windows, {positives:,} positive; {duplicates:,} duplicates, {conflicts:,} with both labels"
    splits = audit_table([result.model_dump()]).drop(columns=["dataset", "duplicates", "conflicts"])
    print(counts.format_map(result.model_dump()), splits.to_string(index=False), sep="\n")
    say("The lookup rule calls a window negative if it shares a 20-mer with a training negative. It should score 0.")
    print(f"Base composition of the outer flanks alone scores an AUC of {result.composition.describe('auc')}.")
    rule = result.neighbour_rule
    print(f'The best single neighbouring base, "{rule.rule}", has a test accuracy of {rule.metrics.describe("acc")}.')
    for name, flanks in result.flanks.items():
        about = f"{flanks.gc:.0%} GC, and their commonest 3-mer is {flanks.spread:.1f} times as frequent as the rarest"
        print(f"The outer flanks of the {name} are {about}.")
        if flanks.looks_random:
            print(f"The {name} do not look like genomic DNA: they could be random bases, which inflates every figure.")


@command(app, workflows.import_dataset, "import")
def import_dataset(call: Call, as_json: Json = False) -> None:
    print_import(call(), as_json)


@command(app, workflows.export_dataset, "export")
def export_dataset(call: Call) -> None:
    say(f"Wrote {call():,} windows")


@app.command(cls=StrictCommand)
def simulate(folder: Path, seed: int = 0) -> None:
    """Write a small simulated genome and calls, with planted motifs."""
    from fourmc.data.simulate import simulate_methylome

    print(*simulate_methylome(folder, seed=seed), sep="\n")


def _library() -> "Library":
    from fourmc.tracking.library import Library

    return Library()
