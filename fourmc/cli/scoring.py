"""Commands that use a finished model."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from fourmc import defaults, workflows
from fourmc.cli import options as o
from fourmc.cli.display import print_json, say, scan_summary

app = typer.Typer()

Windows = Annotated[Path, typer.Argument(help="FASTA, a table or one window per line; - for standard input.")]
Format = Literal["bed", "bedgraph", "bigwig", "gff3", "tsv"]


@app.command()
def predict(file: Windows, model: o.Model, output: o.Output = None, stringency: o.Stringency = None) -> None:
    """Score 41-base windows that have a C in the middle."""
    counts = workflows.predict(file, model, output, stringency)
    say("{scored:,} windows scored, {called:,} called, {skipped:,} skipped".format_map(counts))


@app.command()
def scan(
    fasta: Annotated[Path, typer.Argument(help="Plain or compressed; - for standard input.")],
    model: o.Model,
    output: o.Output = None,
    format: Annotated[Format | None, typer.Option(help="By default, as the output's name ends, or BED.")] = None,
    stringency: o.Stringency = None,
    min_score: Annotated[float | None, typer.Option(help="A cut-off from 0 to 1, instead of a stringency.")] = None,
    circular: Annotated[bool, typer.Option("--circular", help="Join each contig's ends.")] = False,
    region: Annotated[str | None, typer.Option(help="NAME or NAME:FIRST-LAST, counted from 1.")] = None,
    scheduler: o.Scheduler = None,
    as_json: o.Json = False,
) -> None:
    """Score every cytosine on both strands of a genome."""
    options = o.passed_on(locals())
    if as_json and output is None:
        raise typer.BadParameter("--json takes standard output, so name the sites' file with --output.")
    with _progress_bar(fasta, hidden=output is None and sys.stdout.isatty()) as advance:
        summary = workflows.scan(**options, on_progress=advance)
    say(scan_summary(summary))
    if as_json:
        print_json(summary)


@app.command()
def variants(
    vcf: Annotated[Path, typer.Argument(help="Plain or compressed.")],
    genome: Annotated[Path, typer.Option(help="The reference, in FASTA.")],
    model: o.Model,
    output: o.Output = None,
    stringency: o.Stringency = None,
) -> None:
    """Predict how single-base variants change nearby sites."""
    counts = workflows.variants(**o.passed_on(locals()))
    say("\n".join(f"{count:,} {what}" for what, count in counts.items()))


@app.command()
def encode(
    file: Windows,
    encoding: Annotated[list[str], typer.Option(help="Such as ncp or binary+enac. May be repeated.")],
    output: o.Output = None,
) -> None:
    """Write windows as a table of features."""
    workflows.encode(file, "+".join(encoding), output)


@app.command()
def web(
    host: Annotated[str, typer.Option(help="The page has no login, so think before opening it up.")] = defaults.HOST,
    port: int = defaults.PORT,
) -> None:
    """Serve the prediction page and its JSON API."""
    from fourmc.web.server import serve

    serve(host, port)


@contextmanager
def _progress_bar(fasta: Path, hidden: bool) -> Iterator[Callable[[int], object]]:
    if hidden or not sys.stderr.isatty():
        yield lambda bases: None
        return
    from rich import progress
    from rich.console import Console

    # A plain file has about a base to the byte. Of any other, the length is unknown until its end.
    total = fasta.stat().st_size if fasta.is_file() and fasta.suffix not in (".gz", ".bgz") else None
    columns = (progress.BarColumn(), progress.TextColumn("{task.completed:,} bases"), progress.TimeElapsedColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)
        yield lambda bases: bar.update(task, completed=bases)
