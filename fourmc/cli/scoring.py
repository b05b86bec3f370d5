"""Commands that use a finished model."""

import sys
from contextlib import nullcontext
from typing import Annotated

import typer

from fourmc import defaults, progress, workflows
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
    with progress.hidden() if to_stdout and sys.stdout.isatty() else nullcontext():
        summary = call()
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
