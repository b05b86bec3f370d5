"""Experiment files: tables of cells, and budgets that make them smaller."""

import itertools
import os
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import Field

from fourmc.data.catalogue import source_folder
from fourmc.errors import UserError, unknown
from fourmc.formats.streams import open_text
from fourmc.models.card import Record
from fourmc.workflows.jobs import Job

FULL = "full"
STEPS = {
    "audit": "evaluating:AuditJob",
    "cv": "validating:CrossValidateJob",
    "distil": "whole_loop:DistilJob",
    "evaluate": "evaluating:EvaluateJob",
    "explain": "explaining:ExplainJob",
    "pipeline": "whole_loop:PipelineJob",
    "search": "searching:SearchJob",
    "select": "validating:SelectJob",
    "train": "training:TrainJob",
}
# A wheel has the experiments inside the package, and a checkout beside it.
_BUNDLED = (Path(__file__).parents[1] / "experiments", Path(__file__).parents[2] / "experiments")
_ROW_NOTES = ("name", "published", "aim")

Fields = dict[str, Any]


class Table(Record):
    """Its cells are each of `rows` with each combination in `vary`. All start from `shared`."""

    title: str
    step: str
    note: str = ""
    view: Literal["table", "roc", "grid", "selection", "search", "audit", "baseline", "explanation"] = "table"
    show: tuple[str, ...] = ()  # Figures for the report, such as `test.mcc`. A row's `published` are in this order.
    shared: Fields = Field(default_factory=dict)
    vary: dict[str, list[Any]] = Field(default_factory=dict)
    rows: tuple[Fields, ...] = ({},)
    published: dict[str, Any] = Field(default_factory=dict)  # Figures that belong to no one row.
    budgets: dict[str, Fields | None] = Field(default_factory=dict)  # Changes to every cell; null skips the table.


@dataclass(frozen=True)
class Cell:
    labels: Fields  # What sets it apart in its table.
    notes: Fields
    fields: Fields


class Protocol(Record):
    title: str
    description: str = ""
    budgets: dict[str, str] = Field(default_factory=dict)  # What each one leaves out.
    imports: list[Fields] = Field(default_factory=list)
    tables: list[Table]

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with open_text(path) as text:
                return cls.parse(yaml.safe_load(text))
        except yaml.YAMLError as error:
            raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}.") from None
        except UserError as error:
            raise UserError(f"{path}: {error}") from None

    def check_budget(self, budget: str) -> None:
        for name in (budget, *(name for table in self.tables for name in table.budgets)):
            if name not in (FULL, *self.budgets):
                raise unknown("budget", name, (FULL, *self.budgets))


def find_protocol(name: Path) -> Path:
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
        yield Cell(labels | varied, {name: row[name] for name in _ROW_NOTES[1:] if name in row}, fields)


def job_class(step: str) -> type[Job]:
    if step not in STEPS:
        raise unknown("step", step, STEPS)
    found: type[Job] = pkgutil.resolve_name(f"fourmc.workflows.{STEPS[step]}")
    return found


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
