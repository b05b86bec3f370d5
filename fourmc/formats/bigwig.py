"""Writing one score for each of some bases as a bigWig."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from fourmc.errors import UserError

# The library finds each contig by going through them all, so its time grows with the square of their number.
MOST_CONTIGS = 65_535

_ENTRY = np.dtype([("position", np.uint32), ("score", np.float32)])
_ENTRIES_AT_ONCE = 1 << 18
_MAGIC = b"\x26\xfc\x8f\x88"


class BigWigSpool:
    """A bigWig starts with the contigs' lengths, which a stream gives only at its end, so entries wait in a file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._counts = Counter[str]()

    def add(self, contigs: Iterable[str], positions: NDArray[np.int64], scores: NDArray[np.float64]) -> None:
        """Each contig's entries must come together, in order of position."""
        self._counts.update(contigs)
        if len(self._counts) > MOST_CONTIGS:
            raise UserError(
                f"There are sites on over {MOST_CONTIGS:,} contigs, which is the limit for bigWig. "
                "Name the output .bedgraph.gz, and index it with tabix."
            )
        self._file.write(np.rec.fromarrays([positions, scores], _ENTRY).tobytes())

    def write(self, path: Path, lengths: Mapping[str, int]) -> None:
        import pyBigWig

        if not self._counts:
            # The format cannot be empty, so a track with no call has a zero on its first base.
            self.add([max(lengths, key=lengths.__getitem__)], np.zeros(1, np.int64), np.zeros(1))
        firsts = dict(zip(self._counts, accumulate(self._counts.values(), initial=0), strict=False))
        with pyBigWig.open(str(path), "w") as track:
            # Browsers find a contig by binary search, and the library keeps the order that it is given.
            track.addHeader([(contig, max(1, lengths[contig])) for contig in sorted(self._counts)])
            for contig, count in sorted(self._counts.items()):
                self._file.seek(firsts[contig] * _ENTRY.itemsize)
                for done in range(0, count, _ENTRIES_AT_ONCE):
                    size = min(_ENTRIES_AT_ONCE, count - done) * _ENTRY.itemsize
                    entries = np.frombuffer(self._file.read(size), _ENTRY)
                    track.addEntries(contig, entries["position"].tolist(), values=entries["score"].tolist(), span=1)
        _check_finished(path)


def _check_finished(path: Path) -> None:
    """The library raises nothing if it fails while closing a file. A whole bigWig ends as it starts."""
    with path.open("rb") as file:
        file.seek(-min(len(_MAGIC), path.stat().st_size), os.SEEK_END)
        if file.read() != _MAGIC:
            raise UserError("The bigWig could not be written whole. Check that the disk is not full.")
