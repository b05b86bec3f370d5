"""`data export`: a dataset's parts as a file or a table."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from fourmc.data.frames import PARTS, exported_part, to_frame
from fourmc.data.partition import Partition, partition
from fourmc.formats.atomic import open_output
from fourmc.formats.cells import content_suffix, write_table
from fourmc.options import SplitKind
from fourmc.sequence import decode
from fourmc.tracking.library import Library

_FASTA_ENDINGS = (".fa", ".fasta", ".fna", ".fas")
_ROWS_AT_ONCE = 1 << 16


def load_dataset(name: str, split: SplitKind) -> pd.DataFrame:
    return to_frame(_divided(name, split))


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
    return partition(Library().load(name), split)


def _table(parts: Partition, names: tuple[str, ...]) -> Iterator[bytes]:
    yield b"id\tsequence\tlabel\tsplit\n"
    yield from _lines(parts, names, "{}\t{}\t{}\t{}\n")


def _lines(parts: Partition, names: tuple[str, ...], layout: str) -> Iterator[bytes]:
    for name in names:
        examples, prefix = exported_part(parts, name), parts.id_prefix(name)
        for start in range(0, len(examples), _ROWS_AT_ONCE):
            batch = examples[start : start + _ROWS_AT_ONCE]
            rows = enumerate(zip(decode(batch.windows), batch.labels.tolist(), strict=True), start=start + 1)
            lines = (layout.format(f"{prefix}{row}", sequence, int(label), name) for row, (sequence, label) in rows)
            yield "".join(lines).encode()
