"""Writing scored sites: BED, GFF3, TSV, and a bedGraph or a bigWig for each strand."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import compress
from pathlib import Path
from typing import BinaryIO, Literal
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from fourmc.errors import UserError
from fourmc.formats.atomic import atomic_path, open_output
from fourmc.formats.bigwig import BigWigSpool
from fourmc.formats.cells import content_suffix, is_compressed, score_texts, text_cell, under_header, write_table
from fourmc.sequence import MARK, WINDOW, Windows, decode

TrackFormat = Literal["bed", "bedgraph", "bigwig", "gff3", "tsv"]
Escape = Callable[[str], str]

_BY_SUFFIX: dict[str, TrackFormat] = {
    ".bed": "bed",
    ".bedgraph": "bedgraph",
    ".bg": "bedgraph",
    ".bigwig": "bigwig",
    ".bw": "bigwig",
    ".csv": "tsv",
    ".gff": "gff3",
    ".gff3": "gff3",
    ".tsv": "tsv",
}
_GFF3_PUNCTUATION = ":^*$@!+?|"  # Its specification wants any other in a contig's name percent-encoded.
_STRANDS = {"plus": False, "minus": True}


@dataclass(frozen=True)
class Sites:
    contigs: list[str]
    positions: NDArray[np.int64]  # From 0, in forward coordinates on either strand.
    minus: NDArray[np.bool_]
    scores: NDArray[np.float64]
    windows: Windows
    mark: str = MARK

    def __getitem__(self, rows: NDArray[np.intp]) -> Sites:
        contigs = [self.contigs[row] for row in rows.tolist()]
        return Sites(contigs, self.positions[rows], self.minus[rows], self.scores[rows], self.windows[rows], self.mark)

    @classmethod
    def join(cls, parts: Sequence[Sites]) -> Sites:
        parts = parts or [
            cls([], np.empty(0, np.int64), np.empty(0, bool), np.empty(0), np.empty((0, WINDOW), np.uint8))
        ]
        positions, minus, scores, windows = (
            np.concatenate([vars(part)[name] for part in parts]) for name in ("positions", "minus", "scores", "windows")
        )
        return cls(
            [contig for part in parts for contig in part.contigs], positions, minus, scores, windows, parts[0].mark
        )

    def rows(self, escape: Escape = str) -> Iterator[tuple[str, int, bool, float]]:
        columns = (self.positions.tolist(), self.minus.tolist(), self.scores.tolist())
        return zip(self.escaped_contigs(escape), *columns, strict=True)

    def escaped_contigs(self, escape: Escape) -> Iterator[str]:
        names = {name: escape(name) for name in set(self.contigs)}
        return map(names.__getitem__, self.contigs)


def _bed(sites: Sites, escape: Escape) -> list[str]:
    middles = np.rint(1000 * sites.scores).astype(np.intp) + 1001 * sites.minus
    rows = zip(_text_rows(sites, escape), _bed_middles(sites.mark)[middles].tolist(), strict=True)
    return [f"{contig}\t{at}\t{at + 1}{middle}{score}\n" for (contig, at, _, score), middle in rows]


@cache
def _bed_middles(mark: str) -> np.ndarray:
    """Every name, score and strand that a row can have."""
    return np.array([f"\t{mark}\t{score}\t{strand}" for strand in "+-" for score in range(1001)], object)


def _gff3(sites: Sites, escape: Escape) -> list[str]:
    return [
        f"{contig}\tfourmc\tmodified_DNA_base\t{at + 1}\t{at + 1}{score}\t{'+-'[minus]}\t.\tName={sites.mark}\n"
        for contig, at, minus, score in _text_rows(sites, lambda name: escape(quote(name, safe=_GFF3_PUNCTUATION)))
    ]


def _tsv(sites: Sites, escape: Escape) -> list[str]:
    return [
        f"{contig}\t{at + 1}\t{'+-'[minus]}{score}\t{window}\n"
        for (contig, at, minus, score), window in zip(_text_rows(sites, escape), decode(sites.windows), strict=True)
    ]


def _text_rows(sites: Sites, escape: Escape = str) -> Iterator[tuple[str, int, bool, str]]:
    """As `Sites.rows`, with each score as a tab and its text."""
    columns = (sites.positions.tolist(), sites.minus.tolist(), score_texts(sites.scores))
    return zip(sites.escaped_contigs(escape), *columns, strict=True)


_TEXT: dict[str, tuple[str, Callable[[Sites, Escape], list[str]]]] = {
    "bed": ("", _bed),
    "gff3": ("##gff-version 3\n", _gff3),
    "tsv": ("contig\tposition\tstrand\tscore\tsequence\n", _tsv),
}


def track_text(batches: Iterable[Sites], kind: TrackFormat, for_spreadsheet: bool = False) -> Iterator[bytes]:
    """A browser must find a contig under its very name, so only a table guards against formulas."""
    header, lines = _TEXT[kind]
    escape = text_cell if for_spreadsheet or kind == "tsv" else str
    return under_header(header, ("".join(lines(sites, escape)) for sites in batches))


def write_track(
    batches: Iterable[Sites], output: Path | None, kind: TrackFormat | None, lengths: Mapping[str, int]
) -> list[Path]:
    """The format follows the file's name unless `kind` is given. `lengths` is read after the last batch."""
    named_kind = _BY_SUFFIX.get(content_suffix(output), "bed")
    kind = kind or named_kind
    if kind in _TEXT:
        write_table(output, track_text(batches, kind, for_spreadsheet=named_kind == "tsv"))
        return [output] if output else []
    if output is None or str(output) == "-":
        raise UserError(f"{kind} is written as one file for each strand. Name them with --output.")
    if kind == "bigwig" and not find_spec("pyBigWig"):
        raise UserError("bigWig needs pyBigWig. Install fourmc with its `bigwig` extra, or write bedGraph.")
    if kind == "bigwig" and is_compressed(output):
        raise UserError(f"A bigWig is compressed already, and browsers cannot open it as {output.suffix}. Name it .bw.")
    suffix = "".join(output.suffixes[-2:]) if is_compressed(output) else output.suffix
    paths = [output.with_name(f"{output.name.removesuffix(suffix)}.{strand}{suffix}") for strand in _STRANDS]
    with ExitStack() as stack:
        if kind == "bedgraph":
            _write_bedgraphs(batches, [stack.enter_context(open_output(path)) for path in paths])
        else:
            partials = [stack.enter_context(atomic_path(path)) for path in paths]
            spools = [BigWigSpool(stack.enter_context(tempfile.TemporaryFile(dir=path.parent))) for path in partials]
            _spool(batches, spools)
            for spool, path in zip(spools, partials, strict=True):
                spool.write(path, lengths)
    return paths


def _write_bedgraphs(batches: Iterable[Sites], streams: Iterable[BinaryIO]) -> None:
    for sites in batches:
        for wanted, stream in zip(_STRANDS.values(), streams, strict=True):
            lines = [
                f"{contig}\t{at}\t{at + 1}{score}\n"
                for contig, at, minus, score in _text_rows(sites)
                if minus == wanted
            ]
            stream.write("".join(lines).encode())


def _spool(batches: Iterable[Sites], spools: Iterable[BigWigSpool]) -> None:
    for sites in batches:
        for wanted, spool in zip(_STRANDS.values(), spools, strict=True):
            on_strand = sites.minus == wanted
            spool.add(compress(sites.contigs, on_strand.tolist()), sites.positions[on_strand], sites.scores[on_strand])
