"""Run the named groups, or all, and rewrite their parts of reports/speed.md."""

import contextlib
import importlib
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import page, readme

GROUPS = (
    "scanning",
    "predicting",
    "training",
    "datasets",
    "interfaces",
    "classifiers",
    "pipeline",
    "converters",
    "comparing",
    "jobs",
    "stores",
    "sharing",
    "methylomes",
    "serving",
)


def main(
    groups: Annotated[list[str] | None, typer.Argument(help=f"Any of {', '.join(GROUPS)}; or readme alone.")] = None,
    keep: Annotated[Path | None, typer.Option(help="Work in this folder, and keep what is made there.")] = None,
) -> None:
    for name in groups or GROUPS:
        if name == "readme":
            continue
        module = importlib.import_module(f"benchmarks.{name}")
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(keep or scratch):
            rows = []
            for row in module.measure():
                print(*row.cells(), row.verdict(), sep=" | ", flush=True)
                rows.append(row)
        page.record(name, module.__doc__ or "", rows, GROUPS)
    readme.refresh()


typer.run(main)
