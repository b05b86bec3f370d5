"""`data export`, and datasets that come and go as pandas tables. None of it opens a store."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from fourmc.data.frames import PARTS, exported_part, from_frame, to_frame
from fourmc.data.library import Library
from fourmc.data.partition import Partition, partition
from fourmc.errors import UserError
from fourmc.formats.atomic import open_output
from fourmc.formats.cells import content_suffix, write_table
from fourmc.options import SplitKind
from fourmc.sequence import decode
from fourmc.tracking.workspace import Workspace

_FASTA_ENDINGS = (".fa", ".fasta", ".fna", ".fas")
_ROWS_AT_ONCE = 1 << 16


def load_dataset(name: str, split: SplitKind) -> pd.DataFrame:
    return to_frame(_divided(name, split))


def dataset_name(library: Library, dataset: Any) -> str:
    """A table is imported first, under a name that its content gives it."""
    if isinstance(dataset, str):
        return dataset
    if not isinstance(dataset, pd.DataFrame):
        raise UserError(f"A dataset is a name or a DataFrame, not a {type(dataset).__name__}.")
    imported = from_frame(dataset)
    library.add(imported)
    Workspace.find().mark()
    return imported.name


def id_prefix(parts: Partition, part: str) -> str:
    """A window's id is this and its row, from 1. So an id from another dataset or split matches nothing."""
    return f"{part}_{parts.data_key[:6]}_"


def export_dataset(name: str, part: str, split: SplitKind, output: Path | None) -> int:
    """Returns the number of windows."""
    parts = _divided(name, split)
    names = PARTS if part == "all" else (part,)
    if content_suffix(output) in _FASTA_ENDINGS:
        with open_output(output) as stream:
            stream.writelines(_lines(parts, names, ">{0} label={2} split={3}\n{1}\n"))
    else:
        write_table(output, _table(parts, names))
    return sum(len(exported_part(parts, each)) for each in names)


def _divided(name: str, split: SplitKind) -> Partition:
    return partition(Library(Workspace.find().datasets).load(name), split)


def _table(parts: Partition, names: tuple[str, ...]) -> Iterator[bytes]:
    yield b"id\tsequence\tlabel\tsplit\n"
    yield from _lines(parts, names, "{}\t{}\t{}\t{}\n")


def _lines(parts: Partition, names: tuple[str, ...], layout: str) -> Iterator[bytes]:
    for name in names:
        examples, prefix = exported_part(parts, name), id_prefix(parts, name)
        for start in range(0, len(examples), _ROWS_AT_ONCE):
            batch = examples[start : start + _ROWS_AT_ONCE]
            rows = enumerate(zip(decode(batch.windows), batch.labels.tolist(), strict=True), start=start + 1)
            lines = (layout.format(f"{prefix}{row}", sequence, int(label), name) for row, (sequence, label) in rows)
            yield "".join(lines).encode()
