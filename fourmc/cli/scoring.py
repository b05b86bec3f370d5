"""Commands that use a finished model."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from fourmc import defaults, workflows
from fourmc.cli.building import Call, Json, command
from fourmc.cli.display import print_json, say, scan_summary
from fourmc.cli.parsing import StrictCommand

app = typer.Typer()


@command(app, workflows.predict)
def predict(call: Call) -> None:
    say("{scored:,} windows scored, {called:,} called, {skipped:,} skipped".format_map(call()))


@command(app, workflows.scan)
def scan(call: Call, as_json: Json = False) -> None:
    to_stdout = str(call.keywords.get("output", "-")) == "-"
    if as_json and to_stdout:
        raise typer.BadParameter("--json takes standard output, so name the sites' file with --output.")
    with _progress_bar(call.keywords["fasta"], hidden=to_stdout and sys.stdout.isatty()) as advance:
        summary = call(on_progress=advance)
    say(scan_summary(summary))
    if as_json:
        print_json(summary)


@command(app, workflows.variants)
def variants(call: Call) -> None:
    say("\n".join(f"{count:,} {what}" for what, count in call().items()))


@command(app, workflows.encode)
def encode(call: Call) -> None:
    call()


@app.command(cls=StrictCommand)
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
