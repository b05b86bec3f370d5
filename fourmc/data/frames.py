"""Datasets as pandas tables, and back."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fourmc.data.dataset import Dataset, Examples
from fourmc.data.partition import Partition
from fourmc.data.species import canonical_species
from fourmc.errors import UserError
from fourmc.formats.labels import is_test_part, parse_label
from fourmc.formats.marks import mark_of
from fourmc.formats.tables import SPLIT_NAMES
from fourmc.sequence import Windows, centre_letter, decode, parse_windows, presumed_mark

PARTS = ("train", "validation", "test")
UNNAMED_SPECIES = "unnamed"


def exported_part(partition: Partition, name: str) -> Examples:
    """The training part takes in the positives of a sampled genome that only ever train."""
    part: Examples = getattr(partition, name)
    return Examples.join([part, partition.pooled]) if name == "train" else part


def to_frame(partition: Partition) -> pd.DataFrame:
    parts = [exported_part(partition, name) for name in PARTS]
    every = Examples.join(parts)
    names = np.repeat(PARTS, [len(part) for part in parts])
    frame = pd.DataFrame({"sequence": decode(every.windows), "label": every.labels.astype(int), "part": names})
    frame.attrs = {"species": partition.info.species, "mark": partition.info.mark}
    return frame


def from_frame(frame: pd.DataFrame) -> Dataset:
    """Named by its content. Rows whose `part` or `split` is test become its test part.

    Its mark is `frame.attrs["mark"]`, or else 6mA for windows centred on A and 4mC for those on C.
    """
    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"A dataset is a name or a DataFrame, not a {type(frame).__name__}.")
    sequences = _column(frame, "sequence").tolist()
    mark = mark_of(frame.attrs.get("mark") or presumed_mark(sequences))
    windows = windows_of(sequences, mark)
    labels = _parsed(_column(frame, "label"), partial(parse_label, mark=mark), "1/0, true/false or positive/negative")
    if labels.all() or not labels.any():
        raise UserError("The table needs both positive and negative windows.")
    in_test = np.zeros(len(frame), bool)
    if set(SPLIT_NAMES) & set(map(_key, frame.columns)):
        in_test = _parsed(_column(frame, *SPLIT_NAMES), is_test_part, "train, validation or test")
    if in_test.any() and not all(len(set(labels[side])) == 2 for side in (in_test, ~in_test)):
        raise UserError("The table's test rows and its other rows each need both positive and negative windows.")
    order = np.argsort(in_test, kind="stable")
    species = canonical_species(frame.attrs.get("species", UNNAMED_SPECIES))
    examples, test = Examples(windows, labels)[order], in_test[order] if in_test.any() else None
    dataset = Dataset("", species, "Windows given as a table.", examples, test, mark=mark)
    return replace(dataset, name=f"table-{species}-{dataset.digest[:8]}")


def windows_of(sequences: Any, mark: str | None = None) -> Windows:
    """From a list, a Series, an array, or a table with one column or one named `sequence`.

    They must be centred on the base of `mark`, or else all on the same one.
    """
    if isinstance(sequences, pd.DataFrame) and sequences.shape[1] > 1:
        sequences = _column(sequences, "sequence")
    texts = np.ravel(np.asarray(sequences, object)).tolist()
    mark = mark or presumed_mark(texts)
    parsed = parse_windows(texts, mark)
    for index, note in parsed.notes.items():
        raise UserError(
            f"Window {index + 1} cannot be used: {note}. Give 41 bases with {centre_letter(mark)} in the middle."
        )
    return parsed.windows


def _key(name: object) -> str:
    return str(name).strip().lower()


def _column(frame: pd.DataFrame, *names: str) -> pd.Series:
    places = [place for place, name in enumerate(frame.columns) if _key(name) in names]
    if len(places) != 1:
        wanted, found = " or ".join(map(repr, names)), ", ".join(map(str, frame.columns))
        raise UserError(f"The table needs one column named {wanted}. It has {found}.")
    return frame.iloc[:, places[0]]


def _parsed(column: pd.Series, parse: Any, allowed: str) -> np.ndarray:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    meanings = [parse(str(value).strip()) for value in values]
    if None in meanings:
        row = int(np.argmax(codes == meanings.index(None)))
        raise UserError(f"In row {row + 1} of the table, the {column.name} is {column.iloc[row]}. Write {allowed}.")
    return np.array(meanings, bool)[codes]
