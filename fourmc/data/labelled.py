"""Examples from files of windows."""

from pathlib import Path

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.errors import UserError
from fourmc.formats.records import read_batches
from fourmc.formats.streams import name_of
from fourmc.formats.tables import parse_label
from fourmc.sequence import parse_windows


def read_labelled(path: Path, label: bool | None = None, skipped: list[str] | None = None) -> Examples:
    """A file's windows, all with one `label`, or else with those of its label column.

    A bad window is an error, unless there is a `skipped` list to take the reasons.
    """
    parts = []
    for batch in read_batches(path):
        if label is None and batch.labels[0] is None:
            raise UserError(
                f"{name_of(path)} has no column named 'label'. Add one, or give --positives and --negatives."
            )
        labels = [_label(path, line, cell, label) for line, cell in zip(batch.lines, batch.labels, strict=True)]
        parsed = parse_windows(batch.sequences)
        for index, note in parsed.notes.items():
            if skipped is None:
                raise UserError(
                    f"{name_of(path)}, line {batch.lines[index]}: {note}. Repair it, or import with --skip-bad-windows."
                )
            skipped.append(note)
        parts.append(Examples(parsed.windows, np.array(labels)[parsed.usable]))
    return Examples.join(parts)


def _label(path: Path, line: int, cell: str | None, of_file: bool | None) -> bool:
    found = parse_label(cell) if cell else None
    label = found if of_file is None else of_file
    if label is not None and found in (None, label):
        return label
    remedy = (
        "Write 1/0, true/false or positive/negative." if found is None else "Give a table with both kinds as --table."
    )
    raise UserError(f"{name_of(path)}, line {line}: the label is {cell!r}. {remedy}")
