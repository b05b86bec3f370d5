"""Chapters of text, tables and plots, written as one HTML page or as Markdown files."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import pandas as pd

from fourmc.formats.atomic import atomic_path
from fourmc.formats.cells import text_cell, write_table
from fourmc.reporting.plot import Plot

_NUMBER = r"[+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
_WITH_INTERVAL = rf"^({_NUMBER}) \[({_NUMBER}), ({_NUMBER})\]$"
_GROUPED = r"\d{1,3}(,\d{3})+"


@dataclass(frozen=True)
class Heading:
    text: str


type Block = Heading | str | pd.DataFrame | Plot


@dataclass(frozen=True)
class Chapter:
    name: str  # For its file and its anchor.
    title: str
    blocks: list[Block] = field(default_factory=list)


def _for_reading(block: Block) -> Block:
    """A page leaves out a table's empty columns. Its CSV file keeps them, for programs."""
    return block.loc[:, (block != "").any()] if isinstance(block, pd.DataFrame) else block


def write_html(chapters: Sequence[Chapter], path: Path) -> None:
    """Self-contained: the plots are inside the page."""
    environment = jinja2.Environment(loader=jinja2.PackageLoader("fourmc.reporting", "."), autoescape=True)
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["for_reading"] = _for_reading
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    with atomic_path(path) as partial:
        partial.write_text(environment.get_template("report.html").render(chapters=chapters), encoding="utf-8")


def write_markdown(chapters: Sequence[Chapter], folder: Path) -> None:
    """A file per chapter. The files of chapters that are absent from this store stay as they are."""
    (folder / "figures").mkdir(exist_ok=True)
    for chapter in chapters:
        parts = [f"# {_plain(chapter.title)}", "<!-- Written by `fourmc report --markdown`. Do not edit. -->"]
        plots = 0
        for stale in (folder / "figures").glob(f"{chapter.name}-[0-9]*.png"):
            if re.fullmatch(r"\d+-[a-z]+", stale.stem.removeprefix(f"{chapter.name}-")):
                stale.unlink()
        for block in map(_for_reading, chapter.blocks):
            if isinstance(block, Plot):
                plots += 1
                link = f"figures/{chapter.name}-{plots}-{block.name}.png"
                block.save(folder / link)
                parts.append(f"![{block.name}]({link})\n\n{_plain(block.caption)}")
            elif isinstance(block, pd.DataFrame):
                rows = [block.columns, ["---"] * block.shape[1], *block.to_numpy()]
                parts.append("\n".join("| " + " | ".join(_plain(str(cell)) for cell in row) + " |" for row in rows))
            else:
                parts.append(f"## {_plain(block.text)}" if isinstance(block, Heading) else _plain(block))
        with atomic_path(folder / f"{chapter.name}.md") as partial:
            partial.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def write_parts(chapters: Sequence[Chapter], folder: Path, image_format: str) -> None:
    """Each plot and each table as a file of its own, numbered within its chapter."""
    for name in ("figures", "tables"):
        (folder / name).mkdir(exist_ok=True)
    for chapter in chapters:
        plots = [block for block in chapter.blocks if isinstance(block, Plot)]
        for number, plot in enumerate(plots, start=1):
            plot.save(folder / f"figures/{chapter.name}-{number}-{plot.name}.{image_format}")
        tables = [block for block in chapter.blocks if isinstance(block, pd.DataFrame)]
        for number, table in enumerate(tables, start=1):
            write_csv(table, folder / f"tables/{chapter.name}-{number}.csv")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """A figure with its interval becomes three columns of numbers."""
    columns: dict[str, pd.Series] = {}
    for name, cells in table.map(str).items():
        figure, low, high = (column for _, column in cells.str.extract(_WITH_INTERVAL).items())
        columns[str(name)] = figure.fillna(cells)
        if figure.notna().any():
            columns |= {f"{name} low": low.fillna(""), f"{name} high": high.fillna("")}
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    write_table(path, (("\t".join(map(_csv_cell, row)) + "\n").encode() for row in rows))


def _csv_cell(text: str) -> str:
    if re.fullmatch(_GROUPED, text):
        return text.replace(",", "")
    return text if re.fullmatch(_NUMBER, text) else text_cell(text)


def _plain(text: str) -> str:
    """Users' names and titles must not become tags, links or table cells."""
    return re.sub(r"[<|*\\`]|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))
