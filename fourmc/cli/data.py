"""Commands for datasets."""

from pathlib import Path
from typing import Annotated

import typer

from fourmc import defaults, workflows
from fourmc.cli import options as o
from fourmc.cli.display import print_import, print_json, say, table

app = typer.Typer(help="List, fetch, import and audit datasets.", no_args_is_help=True)

Dataset = Annotated[str, typer.Argument(help="A benchmark such as li2020/E.coli, or the name of an import.")]


@app.command("list")
def list_datasets(as_json: o.Json = False) -> None:
    """List the benchmarks and this workspace's imports."""
    from fourmc.workflows.datasets import library

    entries = [vars(entry) for entry in library().entries()]
    if as_json:
        print_json(entries)
    else:
        print(table(list(entries[0]), (list(entry.values()) for entry in entries)))


@app.command()
def fetch(dataset: Dataset) -> None:
    """Download a benchmark, and check it."""
    from fourmc.workflows.datasets import library

    fetched = library().load(dataset)
    print(f"{fetched.name}: {len(fetched.examples):,} windows, digest {fetched.digest}")


@app.command()
def audit(dataset: Dataset, as_json: o.Json = False) -> None:
    """Count duplicates and overlap, and show how much each kind of split leaks."""
    result = workflows.audit(dataset)
    if as_json:
        print_json(result.summary())
        return
    from fourmc.reporting.tables import audit_table

    counts = "{windows:,} windows, {positives:,} positive; {duplicates:,} duplicates, {conflicts:,} with both labels"
    splits = audit_table([result.model_dump()]).drop(columns=["dataset", "duplicates", "conflicts"])
    print(counts.format_map(result.details), splits.to_string(index=False), sep="\n")
    say("The lookup rule calls a window negative if it shares a 20-mer with a training negative. It should score 0.")


@app.command("import")
def import_dataset(
    name: o.ImportName,
    species: o.Species,
    positives: Annotated[Path | None, typer.Option(help="Methylated windows. Needs --negatives.")] = None,
    negatives: Annotated[Path | None, typer.Option(help="Unmethylated windows.")] = None,
    table: Annotated[Path | None, typer.Option(help="CSV, TSV or xlsx, with sequence and label columns.")] = None,
    calls: Annotated[Path | None, typer.Option(help="PacBio GFF3, bedMethyl or BED. Needs --genome.")] = None,
    genome: Annotated[Path | None, typer.Option(help="FASTA.")] = None,
    base: Annotated[str | None, typer.Option(help="A dataset, to be given more negatives from --genome.")] = None,
    genomic_negatives: Annotated[
        float, typer.Option(help="With --base: how many for each positive.")
    ] = defaults.GENOMIC_NEGATIVES_PER_POSITIVE,
    code: o.Code = defaults.CODE,
    min_score: o.MinScore = defaults.MIN_SCORE,
    min_identification_qv: o.MinIdentificationQv = defaults.MIN_IDENTIFICATION_QV,
    min_coverage: o.MinCoverage = defaults.MIN_COVERAGE,
    min_fraction: o.MinFraction = None,
    max_negative_fraction: o.MaxNegativeFraction = defaults.MAX_NEGATIVE_FRACTION,
    max_windows: o.MaxWindows = defaults.MAX_WINDOWS,
    credit: Annotated[str | None, typer.Option(help="A sentence on the data's source, for model cards.")] = None,
    skip_bad_windows: Annotated[
        bool, typer.Option("--skip-bad-windows", help="Count them instead of stopping.")
    ] = False,
    replace: o.Replace = False,
    as_json: o.Json = False,
) -> None:
    """Add labelled windows, or a genome with its modification calls."""
    print_import(workflows.import_dataset(**o.passed_on(locals())), as_json)


@app.command()
def simulate(folder: Path, seed: int = defaults.SEED) -> None:
    """Write a small simulated genome and calls, with planted motifs."""
    from fourmc.data.simulate import simulate_methylome

    print(*simulate_methylome(folder, seed=seed), sep="\n")
