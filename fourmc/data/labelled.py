"""Examples from files of windows."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.errors import UserError
from fourmc.formats.records import Record, read_batches
from fourmc.formats.streams import name_of
from fourmc.formats.tables import parse_label
from fourmc.sequence import Windows, parse_windows


def read_labelled(path: Path, label: bool | None = None, skipped: list[str] | None = None) -> Examples:
    """A file's windows, all with one `label`, or else with those of its label column.

    A bad window is an error, unless there is a `skipped` list to take the reasons.
    """
    parts = []
    for batch in read_batches(path):
        if label is None and batch[0].label is None:
            raise UserError(
                f"{name_of(path)} has no column named 'label'. Add one, or give --positives and --negatives."
            )
        labels = [parse_label(path, row.line, row.label or "") if label is None else label for row in batch]
        windows, usable = _windows(path, batch, skipped)
        parts.append(Examples(windows, np.array(labels)[usable]))
    return Examples.join(parts)


def _windows(path: Path, batch: Sequence[Record], skipped: list[str] | None) -> tuple[Windows, np.ndarray]:
    parsed = parse_windows([record.sequence for record in batch])
    for index, note in parsed.notes.items():
        if skipped is None:
            raise UserError(
                f"{name_of(path)}, line {batch[index].line}: {note}. Repair it, or import with --skip-bad-windows."
            )
        skipped.append(note)
    return parsed.windows, parsed.usable
