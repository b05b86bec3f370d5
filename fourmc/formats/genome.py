"""Genomes. FASTA is streamed, so that memory does not depend on the size of a contig."""

import codecs
import io
import itertools
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from fourmc.errors import UserError
from fourmc.formats import tables
from fourmc.formats.genbank import is_genbank, read_genbank
from fourmc.formats.records import fastq_error, refuse_protein
from fourmc.formats.streams import as_text, name_of, open_bytes
from fourmc.formats.workbooks import is_workbook
from fourmc.sequence import AMBIGUOUS, WINDOW, Codes, encode

BLOCK_BYTES = 1 << 20
_LONGEST_HEADER = 1 << 20
_WHITE_SPACE = b" \t\r\n"
_SEQUENCE_BYTES = b"ACGTURYSWKMBDHVNXacgturyswkmbdhvnx-*." + _WHITE_SPACE
_SUSPECT = b"\xff"  # Stands for U, and for what is no base at all, so that one pass both encodes and checks.
_CODE_OR_SUSPECT = b"".join(
    encode(letter).tobytes() if letter in _SEQUENCE_BYTES and letter not in b"Uu" else _SUSPECT
    for letter in (bytes([byte]) for byte in range(256))
)
_OPENING_BYTES = 1 << 13
_HEADER = re.compile(rb">[^\r\n]*")
_LINE_END = re.compile(rb"[\r\n]")


class Piece(NamedTuple):
    """A stretch of one contig. Every contig has at least one, which may be empty."""

    contig: str
    codes: Codes
    linear: bool = False  # Whether the file says so, which only GenBank can.


def contig_name(header: str) -> str:
    """The header up to its first white space, as aligners and genome browsers read it."""
    return "".join(header.split(maxsplit=1)[:1])


def stream_genome(path: Path, block_bytes: int = BLOCK_BYTES) -> Iterator[Piece]:
    """The contigs of a FASTA or GenBank file, or the sequences of a table, in order."""
    if is_workbook(path):
        yield from _table_pieces(path, tables.workbook_rows(path, None))
        return
    with open_bytes(path) as stream:
        top = stream.peek(1)[:_OPENING_BYTES]
        if is_genbank(top):
            yield from _genbank_pieces(path, stream)
        elif b">" not in top and (delimiter := tables.header_delimiter(top.decode(errors="replace").splitlines())):
            yield from _table_pieces(path, tables.text_rows(path, as_text(stream), delimiter, None))
        else:
            yield from _fasta_pieces(path, stream, block_bytes)


def read_genome(path: Path) -> dict[str, Codes]:
    """Every contig, whole, by name."""
    pieces: dict[str, list[Codes]] = {}
    for piece in stream_genome(path):
        pieces.setdefault(piece.contig, []).append(piece.codes)
    return {contig: np.concatenate(pieces.pop(contig)) for contig in list(pieces)}


def _genbank_pieces(path: Path, stream: BinaryIO) -> Iterator[Piece]:
    seen: set[str] = set()
    for record in read_genbank(path, as_text(stream)):
        contig = _new_contig(path, record.line, record.name, seen)
        _require_bases(path, record.line, record.sequence)
        yield Piece(contig, encode(record.sequence), linear=not record.circular)


def _table_pieces(path: Path, rows: Iterator[tables.Row]) -> Iterator[Piece]:
    top = list(itertools.islice(rows, tables.HEADER_SEARCH_LINES))
    if all(len(sequence) <= WINDOW for _, sequence, _, _ in top):
        raise UserError(f"{name_of(path)} is a table of windows, not a genome. To score them, use `fourmc predict`.")
    seen: set[str] = set()
    for name, sequence, line, _ in itertools.chain(top, rows):
        contig, bases = _new_contig(path, line, "_".join(name.split()), seen), sequence.encode()
        _require_bases(path, line, bases)
        yield Piece(contig, encode(bases.translate(None, _WHITE_SPACE)))


def _fasta_pieces(path: Path, stream: io.BufferedReader, block_bytes: int) -> Iterator[Piece]:
    seen: set[str] = set()
    contig, line = "", 1
    opening = _HEADER.sub(b"", stream.peek(1)[:_OPENING_BYTES])
    for is_header, data in _headers_and_sequence(path, stream, block_bytes):
        if is_header:
            contig = _new_contig(path, line, data.decode(errors="backslashreplace"), seen)
            yield Piece(contig, encode(b""))
            continue
        if not seen and data.strip():
            raise _not_fasta(path, data)
        codes = data.translate(_CODE_OR_SUSPECT, _WHITE_SPACE)
        if _SUSPECT in codes:
            _require_bases(path, line, data, opening)
            codes = codes.replace(_SUSPECT, bytes([AMBIGUOUS]))
        line += _line_ends(data)
        if seen:
            yield Piece(contig, np.frombuffer(codes, np.uint8))
    if not seen:
        raise UserError(f"{name_of(path)} is empty. Give a FASTA or GenBank file.")


def _line_ends(text: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def _new_contig(path: Path, line: int, header: str, seen: set[str]) -> str:
    contig = contig_name(header)
    if not contig or contig in seen:
        cause = f"the contig name {contig!r} is used twice" if contig else "a header has no name"
        raise UserError(f"{name_of(path)}, line {line}: {cause}. Give every contig a name of its own.")
    seen.add(contig)
    return contig


def _require_bases(path: Path, first_line: int, text: bytes, opening: bytes = b"") -> None:
    """`opening` is the file's first sequences, which can show it to be protein where one short peptide cannot."""
    if strange := text.translate(None, _SEQUENCE_BYTES)[:1]:
        for sample in (text[:1000], opening):
            refuse_protein(path, sample.decode(errors="replace"))
        line = first_line + text.count(b"\n", 0, text.index(strange))
        raise UserError(f"{name_of(path)}, line {line}: {chr(strange[0])!r} is not a base or an IUPAC code. Remove it.")
    if (b"U" in text or b"u" in text) and b"T" not in text.upper():
        line = first_line + text.count(b"\n", 0, text.upper().index(b"U"))
        raise UserError(
            f"{name_of(path)}, line {line}: the sequence has U and no T, so it is RNA, and fourmc models DNA. "
            "If it stands for DNA, convert it with `seqkit seq --rna2dna`."
        )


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
    if start.startswith(b"##fileformat=VCF"):
        return UserError(f"{name_of(path)} is a VCF file, not a genome. Give a FASTA file in its place.")
    if start.startswith(b"##gff") or re.match(rb"[^\t\n]+\t\d+\t\d+\s", start):
        return UserError(
            f"{name_of(path)} is a GFF or BED file, not a genome. Give a FASTA file in its place. If it ends with the "
            f"sequences, as Prokka's does, `sed '1,/^##FASTA/d' {shlex.quote(str(path))} > genome.fa` takes them out."
        )
    return UserError(
        f"{name_of(path)} does not start with a '>' header, so it is not FASTA, and it is not GenBank. "
        "Put one above each sequence. For a list of windows, use `fourmc predict`."
    )
