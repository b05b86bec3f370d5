"""Simulated input files of any size."""

from pathlib import Path

import numpy as np

from fourmc.sequence import decode
from tests.toys import random_windows

_LINE, _LINES_AT_ONCE = 100, 100_000


def write_genome(bases: int, contigs: int) -> Path:
    path, random = Path(f"genome-{bases}-{contigs}.fa"), np.random.default_rng(0)
    lines = bases // contigs // _LINE
    with path.open("wb") as file:
        for contig in range(contigs):
            file.write(b">contig%d\n" % contig)
            for start in range(0, lines, _LINES_AT_ONCE):
                codes = random.integers(4, size=(min(_LINES_AT_ONCE, lines - start), _LINE + 1), dtype=np.uint8)
                codes[:, -1] = 4
                file.write(codes.tobytes().translate(b"ACGT\n".ljust(256)))
    return path


def window_texts(count: int) -> list[str]:
    return decode(random_windows(count))


def write_windows(count: int, suffix: str = "fa") -> Path:
    header, row = {"fa": ("", ">site{}\n{}\n"), "csv": ("id,sequence\n", "site{},{}\n")}[suffix]
    path = Path(f"windows-{count}.{suffix}")
    path.write_text(header + "".join(row.format(*each) for each in enumerate(window_texts(count))))
    return path
