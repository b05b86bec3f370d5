"""Genomes in FASTA, streamed so that memory does not depend on the size of a contig."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from fourmc.errors import UserError
from fourmc.formats.records import fastq_error, refuse_protein
from fourmc.formats.streams import name_of, not_text, open_bytes
from fourmc.sequence import Codes, encode

BLOCK_BYTES = 1 << 20
_LONGEST_HEADER = 1 << 20
_WHITE_SPACE = b" \t\r\n"
_SEQUENCE_BYTES = b"ACGTURYSWKMBDHVNXacgturyswkmbdhvnx-*." + _WHITE_SPACE
_LINE_END = re.compile(rb"[\r\n]")


class Piece(NamedTuple):
    """A stretch of one contig. Every contig has at least one, which may be empty."""

    contig: str
    codes: Codes


def contig_name(header: str) -> str:
    """The header up to its first white space, as aligners and genome browsers read it."""
    return "".join(header.split(maxsplit=1)[:1])


def stream_genome(path: Path, block_bytes: int = BLOCK_BYTES) -> Iterator[Piece]:
    seen: set[str] = set()
    contig, line = "", 1
    with open_bytes(path) as stream:
        for is_header, data in _headers_and_sequence(path, stream, block_bytes):
            if is_header:
                contig = contig_name(data.decode(errors="backslashreplace"))
                if not contig or contig in seen:
                    cause = f"the contig name {contig!r} is used twice" if contig else "a header has no name"
                    raise UserError(f"{name_of(path)}, line {line}: {cause}. Give every contig a name of its own.")
                seen.add(contig)
                yield Piece(contig, encode(b""))
                continue
            if not seen and data.strip():
                raise _not_fasta(path, data)
            if strange := data.translate(None, _SEQUENCE_BYTES):
                refuse_protein(path, data[:1000].decode(errors="replace"))
                line += data.count(b"\n", 0, data.index(strange[:1]))
                raise UserError(
                    f"{name_of(path)}, line {line}: {chr(strange[0])!r} is not a base or an IUPAC code. Remove it."
                )
            line += data.count(b"\n")
            if seen:
                yield Piece(contig, encode(data.translate(None, _WHITE_SPACE)))
    if not seen:
        raise UserError(f"{name_of(path)} is empty. Give a FASTA file.")


def read_genome(path: Path) -> dict[str, Codes]:
    """Every contig, whole, by name."""
    pieces: dict[str, list[Codes]] = {}
    for piece in stream_genome(path):
        pieces.setdefault(piece.contig, []).append(piece.codes)
    return {contig: np.concatenate(pieces.pop(contig)) for contig in list(pieces)}


def _headers_and_sequence(path: Path, stream: BinaryIO, block_bytes: int) -> Iterator[tuple[bool, bytes]]:
    """Whole headers, and the raw text between them in blocks."""
    block = stream.read(max(block_bytes, len(codecs.BOM_UTF8) + 1)).removeprefix(codecs.BOM_UTF8)
    while block:
        start = 0
        while (header := block.find(b">", start)) >= 0:
            yield False, block[start:header]
            while not (end := _LINE_END.search(block, header)):
                if len(block) - header > _LONGEST_HEADER:
                    raise UserError(f"{name_of(path)} has a header of over a million letters. Check its line ends.")
                block += stream.read(block_bytes) or b"\n"
            yield True, block[header + 1 : end.start()]
            start = end.start()
        yield False, block[start:]
        block = stream.read(block_bytes)


def _not_fasta(path: Path, start: bytes) -> UserError:
    if start.lstrip().startswith(b"@"):
        return fastq_error(path)
    if b"\0" in start or start.startswith(codecs.BOM_UTF16):
        return not_text(path)
    if start.startswith(b"##gff") or re.match(rb"[^\t\n]+\t\d+\t\d+\s", start):
        return UserError(f"{name_of(path)} is a GFF or BED file, not a genome. Give a FASTA file in its place.")
    return UserError(
        f"{name_of(path)} does not start with a '>' header, so it is not FASTA. "
        "Put one above each sequence. For a table or a list of windows, use `fourmc predict`."
    )
