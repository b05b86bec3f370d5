"""Scanning pasted or uploaded sequences, with the result kept in memory for browsing."""

import codecs
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fourmc.errors import UserError
from fourmc.formats.genbank import is_genbank
from fourmc.formats.genome import Piece, stream_genome
from fourmc.formats.records import Batch, read_batches
from fourmc.formats.streams import open_bytes
from fourmc.formats.tracks import Sites
from fourmc.models.predictor import Predictor
from fourmc.parallel import open_threads
from fourmc.scan.scanner import Scan
from fourmc.sequence import WINDOW, decode, encode

MOST_BYTES = 32_000_000  # Uncompressed. The largest bacterial genomes have about half as many bases.
SortKey = Literal["position", "score", "strand"]

_BINS = 400
_DRAWN_CONTIGS = 200


class TooLargeError(UserError):
    def __init__(self) -> None:
        super().__init__(f"The input is past the limit of {MOST_BYTES // 10**6} MB, uncompressed. Use `fourmc scan`.")


@dataclass(frozen=True)
class ScannedUpload:
    scan: Scan
    sites: Sites

    def page(self, sort: SortKey, descending: bool, start: int, size: int) -> list[dict[str, Any]]:
        keys = {"position": np.arange(len(self.sites.scores)), "score": self.sites.scores, "strand": self.sites.minus}
        order = np.argsort(keys[sort], kind="stable")[:: -1 if descending else 1]
        chosen = self.sites[order[start : start + size]]
        return [
            {"contig": contig, "position": at + 1, "strand": "+-"[minus], "score": score, "sequence": window}
            for (contig, at, minus, score), window in zip(chosen.rows(str), decode(chosen.windows), strict=True)
        ]

    @cached_property
    def tracks(self) -> list[dict[str, Any]]:
        """For the longest contigs, the calls on each strand in equal bins."""
        lengths, counts = self.scan.lengths, Counter(self.sites.contigs)
        ends = dict(zip(counts, np.cumsum(list(counts.values())).tolist(), strict=True))
        tracks = []
        for contig in sorted(lengths, key=lengths.__getitem__, reverse=True)[:_DRAWN_CONTIGS]:
            rows = slice(ends.get(contig, 0) - counts[contig], ends.get(contig, 0))
            length, minus = max(1, lengths[contig]), self.sites.minus[rows]
            bins = self.sites.positions[rows] * min(_BINS, length) // length
            on_plus, on_minus = (
                np.bincount(bins[side], minlength=min(_BINS, length)).tolist() for side in (~minus, minus)
            )
            tracks.append({"contig": contig, "length": lengths[contig], "plus": on_plus, "minus": on_minus})
        return tracks


def scan_upload(content: bytes, predictor: Predictor, stringency: str | None, circular: bool) -> ScannedUpload:
    scan = Scan(predictor, predictor.stringency(stringency).score, circular)
    with tempfile.TemporaryDirectory() as folder, open_threads() as workers:
        path = Path(folder, "input.xlsx" if content.startswith(b"PK\3\4") else "input")
        try:
            _unpack(content, path)
            return ScannedUpload(scan, Sites.join(list(scan.sites(_pieces(path), workers))))
        except TooLargeError:
            raise
        except UserError as error:
            raise UserError(str(error).replace(str(path), "The input")) from None


def _unpack(content: bytes, path: Path) -> None:
    path.write_bytes(content)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as workbook:
            size = sum(member.file_size for member in workbook.infolist())
    else:
        with open_bytes(path) as stream:
            content = stream.read(MOST_BYTES + 1)
        # One pasted sequence needs no header.
        size = path.write_bytes(b">1\n" + content if content.strip().isalpha() else content)
    if size > MOST_BYTES:
        raise TooLargeError


def _pieces(path: Path) -> Iterator[Piece]:
    """A FASTA or GenBank file's contigs, or any file of windows that `predict` reads."""
    with path.open("rb") as stream:
        start = stream.read(1000)
    is_genome = is_genbank(start) or start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b">")
    try:
        windows = [pair for batch in read_batches(path) for pair in _whole_windows(path, batch)]
    except UserError:
        if not is_genome:
            raise
        yield from stream_genome(path)
        return
    taken: set[str] = set()
    for row, (name, sequence) in enumerate(windows, start=1):
        # Windows often share an id, but contigs cannot.
        name = "_".join(name.split())
        while name in taken:
            name += f".{row}"
        taken.add(name)
        yield Piece(name, encode(sequence.encode("ascii", "replace")))


def _whole_windows(path: Path, batch: Batch) -> Iterator[tuple[str, str]]:
    for name, sequence, line in zip(batch.ids, batch.sequences, batch.lines, strict=True):
        if len(sequence) != WINDOW:
            raise UserError(
                f"{path}, line {line}: the length is {len(sequence)}, not {WINDOW}. Repair the window, or give longer "
                "sequences as FASTA, each under a '>' header."
            )
        yield name, sequence
