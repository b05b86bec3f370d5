"""The `fourmc` command, and the one place where errors become exit codes."""

import atexit
import gc
import logging
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from fourmc import __version__, progress
from fourmc.cli import analysis, data, fitting, methylomes, registry, scoring
from fourmc.cli.parsing import take_debug
from fourmc.errors import UserError, without_credentials

app = typer.Typer(
    help="Find, keep and use the best model of DNA methylation sites (4mC, 6mA and other marks) for a species.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for commands in (scoring, fitting, methylomes, registry, analysis):
    app.add_typer(commands.app)
app.add_typer(data.app, name="data")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    # Imports make many objects that last. Searching them for cycles would be a third of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    log = logging.getLogger("fourmc")
    log.handlers, log.propagate = [_StandardError()], False
    # Epochs and folds are for someone who is watching.
    log.setLevel(logging.DEBUG if sys.stderr.isatty() else logging.INFO)
    given = list(sys.argv[1:] if arguments is None else arguments)
    debug = take_debug(given)
    try:
        with _unwinding_when_terminated(), progress.shown():
            app(given, prog_name="fourmc")
    except BrokenPipeError:
        sys.exit(128 + signal.SIGPIPE)
    except (UserError, OSError, MemoryError) as error:
        if debug:
            error.__suppress_context__ = False
            print(without_credentials("".join(traceback.format_exception(error))), file=sys.stderr)
        sys.exit(f"Error: {without_credentials(_message(error))}")


class _StandardError(logging.Handler):
    """Looks the stream up for each line, since a progress bar replaces it to keep lines above the bar."""

    def emit(self, record: logging.LogRecord) -> None:
        logging.StreamHandler().emit(record)


@contextmanager
def _unwinding_when_terminated() -> Iterator[None]:
    """Schedulers end a job with SIGTERM, which would otherwise leave partial files and running runs behind."""
    former = signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, former)


def _message(error: Exception) -> str:
    if isinstance(error, OSError):
        file = error.filename2 or error.filename  # Of a copy's two files, the one that is written.
        place = f"{file}: " if file else ""
        return f"{place}{error.strerror or error}. Nothing was left half-written."
    if isinstance(error, MemoryError):
        return "There was not enough memory. Use smaller settings, or fewer --jobs."
    return str(error)
