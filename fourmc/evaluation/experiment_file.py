"""Experiment files: tables of cells, and budgets that make them smaller."""

import itertools
import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from fourmc.data.catalogue import source_folder
from fourmc.errors import UserError, unknown
from fourmc.formats.yaml_file import read_yaml
from fourmc.models.card import Record
from fourmc.options import FULL

# A wheel has the experiments inside the package, and a checkout beside it.
_BUNDLED = (Path(__file__).parents[1] / "experiments", Path(__file__).parents[2] / "experiments")
MOST_CELLS = 10_000
_ROW_NOTES = ("name", "published", "aim")

Fields = dict[str, Any]
View = Literal[
    "table",
    "roc",
    "grid",
    "selection",
    "search",
    "audit",
    "baseline",
    "explanation",
    "base",
    "shipped",
    "matrix",
    "curve",
    "seeds",
]


class Table(Record):
    """Its cells are each of `rows` with each combination in `vary`. All start from `shared`."""

    title: str
    step: str
    note: str = ""
    view: View = "table"
    show: tuple[str, ...] = ()  # Metrics for the report, such as `test.mcc`. A row's `published` are in this order.
    shared: Fields = Field(default_factory=dict)
    vary: dict[str, list[Any]] = Field(default_factory=dict)
    rows: tuple[Fields, ...] = ({},)
    published: dict[str, Any] = Field(default_factory=dict)  # Metrics that belong to no one row.
    budgets: dict[str, Fields | None] = Field(default_factory=dict)  # Changes to every cell; null skips the table.


@dataclass(frozen=True)
class Cell:
    labels: Fields  # What sets it apart in its table.
    notes: Fields
    step: str
    tuned: bool  # It takes the best settings of a search above.
    fields: Fields  # Its step's options.


class Experiment(Record):
    title: str
    description: str = ""
    budgets: dict[str, str] = Field(default_factory=dict)  # What each one leaves out.
    imports: list[Fields] = Field(default_factory=list)
    tables: list[Table]

    @classmethod
    def read(cls, path: Path) -> Self:
        content = read_yaml(path)
        try:
            experiment = cls.parse(content)
        except UserError as error:
            raise UserError(f"{path}: {error}") from None
        count = sum(len(table.rows) * math.prod(map(len, table.vary.values())) for table in experiment.tables)
        if count > MOST_CELLS:
            raise UserError(f"{path} has more cells than the limit of {MOST_CELLS:,}. Vary less, or use a search.")
        return experiment

    def with_arch(self, arch: str) -> Self:
        """In place of the one that a table's cells share."""
        if not any("arch" in table.shared for table in self.tables):
            raise UserError(f"No table of {self.title!r} has an `arch` under `shared`, so --arch would change nothing.")
        tables = [
            table.model_copy(update={"shared": table.shared | {"arch": arch}}) if "arch" in table.shared else table
            for table in self.tables
        ]
        return self.model_copy(update={"title": f"{self.title} ({Path(arch).name})", "tables": tables})

    def check_budget(self, budget: str) -> None:
        for name in (budget, *(name for table in self.tables for name in table.budgets)):
            if name not in (FULL, *self.budgets):
                raise unknown("budget", name, (FULL, *self.budgets))


def find_experiment(name: Path) -> Path:
    """A file, or else the bundled experiment of that name."""
    bundled = {path.stem: path for folder in _BUNDLED for path in folder.glob("*.yaml")}
    if name.is_file():
        return name
    if name.stem not in bundled or name.parent not in (Path(), Path("experiments")):
        raise unknown("experiment", str(name), bundled)
    return bundled[name.stem]


def cells(table: Table, budget: str) -> Iterator[Cell]:
    if (changes := table.budgets.get(budget, {})) is None:
        return
    for row, values in itertools.product(table.rows, itertools.product(*table.vary.values())):
        own = {name: value for name, value in row.items() if name not in _ROW_NOTES}
        varied = dict(zip(table.vary, values, strict=True))
        fields: Fields = {}
        for layer in (table.shared, own, varied, changes):
            _merge(fields, layer)
        labels = {"name": row["name"]} if "name" in row else own
        notes = {name: row[name] for name in _ROW_NOTES[1:] if name in row}
        step, tuned = fields.pop("step", table.step), fields.pop("tuned", False)
        yield Cell(labels | varied, notes, str(step), bool(tuned), fields)


def with_data_folder(fields: Fields) -> Fields:
    """`$DATA` stands for the mirror, or else the cache."""
    folder = os.fspath(source_folder())
    return {name: value.replace("$DATA", folder) if isinstance(value, str) else value for name, value in fields.items()}


def _merge(fields: Fields, layer: Mapping[str, Any]) -> None:
    """Mappings merge, and `settings.kernel: 5` is short for `settings: {kernel: 5}`."""
    for key, value in layer.items():
        name, dot, inner = key.partition(".")
        value = {inner: value} if dot else value
        fields[name] = fields.get(name, {}) | value if isinstance(value, dict) else value
