"""Files of windows: FASTA, one bare sequence per line, or a table."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fourmc.errors import UserError
from fourmc.formats import tables
from fourmc.formats.labels import Annotation
from fourmc.formats.streams import name_of, open_text
from fourmc.formats.workbooks import is_workbook
from fourmc.sequence import WINDOW, base_name, centre_letter, how_to_name, parse_windows, presumed_mark

_BATCH = 1 << 13
# A file with a sequence this long is taken for a genome, and refused before the rest is read.
_GENOME_LENGTH = 1000
_PROTEIN_LETTERS = re.compile("[EFILPQefilpq]")


class Batch(NamedTuple):
    """Some records, as columns. A sequence need not be a valid window."""

    ids: Sequence[str]
    sequences: Sequence[str]
    lines: Sequence[int]
    annotations: Sequence[Annotation | str | None]  # From a table if they were asked for, or the FASTA headers.


def read_batches(
    path: Path, size: int = _BATCH, annotate: tables.Annotate | None = None, longest: int = _GENOME_LENGTH
) -> Iterator[Batch]:
    records = _records(path, annotate, longest)
    batch = list(itertools.islice(records, size))
    if not batch:
        raise UserError(f"{name_of(path)} has no sequences. Give a FASTA file, a table, or one sequence per line.")
    refuse_protein(path, "".join(record[1] for record in batch[:20]))
    while batch:
        yield Batch(*zip(*batch, strict=True))
        batch = list(itertools.islice(records, size))


def read_scorable(path: Path, mark: str | None, size: int = _BATCH) -> Iterator[Batch]:
    """As `read_batches`, but a file with no usable window of `mark`, or of the one it seems to have, is an error."""
    batches, first_fault = read_batches(path, size), ""
    for batch in batches:
        mark = mark or presumed_mark(batch.sequences)
        notes = parse_windows(batch.sequences, mark).notes
        if len(notes) < len(batch.sequences):
            yield batch
            yield from batches
            return
        first_fault = first_fault or _no_window(path, batch, notes[0], mark)
        if len(batch.sequences) == size:  # A shorter one is the last, and its rows are not worth writing.
            yield batch
    raise UserError(first_fault)


def _no_window(path: Path, batch: Batch, note: str, mark: str) -> str:
    return (
        f"{name_of(path)} has no window of {WINDOW} bases with {centre_letter(mark)} in the middle: "
        f"on line {batch.lines[0]}, {note}. {_remedy(batch.sequences[0], mark)}"
    )


def _remedy(sequence: str, mark: str) -> str:
    its_mark = presumed_mark([sequence])
    if not parse_windows([sequence], its_mark).notes:
        return how_to_name(its_mark)
    if "U" in sequence.upper() and "T" not in sequence.upper():
        return "This is RNA, and fourmc models DNA."
    if len(sequence) > WINDOW:
        return f"To score every {base_name(mark)} of longer sequences, use `fourmc scan`."
    return "Check the file."


def refuse_protein(path: Path, letters: str) -> None:
    """These six letters are no IUPAC nucleotide codes, and make up a third of a typical protein."""
    if len(_PROTEIN_LETTERS.findall(letters)) > max(4, len(letters) / 8):
        raise UserError(f"{name_of(path)} holds protein or other text, not DNA. Give nucleotide sequences.")


def fastq_error(path: Path) -> UserError:
    return UserError(f"{name_of(path)} is FASTQ. Convert it with `seqtk seq -a`, or assemble the reads and scan that.")


def _records(path: Path, annotate: tables.Annotate | None, longest: int) -> Iterator[tables.Row]:
    if is_workbook(path):
        yield from tables.workbook_rows(path, annotate)
        return
    with open_text(path) as text:
        top = list(itertools.islice(text, tables.HEADER_SEARCH_LINES))
        content = [line.strip() for line in top if line.strip() and not line.startswith(("#", ";"))]
        lines = itertools.chain(top, text)
        if content and content[0].startswith(">"):
            yield from _fasta_records(path, lines, longest)
        elif len(content) > 2 and content[0].startswith("@") and content[2].startswith("+"):
            raise fastq_error(path)
        elif content and content[0].startswith("LOCUS "):
            raise UserError(f"{name_of(path)} is GenBank, not a file of windows. To score it, use `fourmc scan`.")
        elif delimiter := tables.header_delimiter(top):
            yield from tables.text_rows(path, lines, delimiter, annotate)
        elif any(line.startswith(">") for line in content):
            raise UserError(f"{name_of(path)}: {content[0][:30]!r} stands before the first '>' header. Remove it.")
        elif content and all(re.search(r"\w[\t,;]+\s*\S", line[:_GENOME_LENGTH]) for line in content[-2:]):
            raise tables.no_header(path)
        else:
            yield from _bare_records(path, lines, longest)


def _bare_records(path: Path, lines: Iterable[str], longest: int) -> Iterator[tables.Row]:
    filled = ((line, text) for line, text in enumerate(map(str.strip, lines), start=1) if text and text[0] != "#")
    sequences = ((line, each) for line, text in filled for each in (_side_by_side(text) if " " in text else [text]))
    for number, (line, text) in enumerate(sequences, start=1):
        if len(text) > longest:
            raise _genome_error(path, line, text)
        yield str(number), text, line, None


def _side_by_side(text: str) -> list[str]:
    """Joined, windows on one line would make sites that are in none of them."""
    words = text.split()
    return words if WINDOW in map(len, words) and all(map(str.isalpha, words)) else [text]


def _fasta_records(path: Path, lines: Iterable[str], longest: int) -> Iterator[tables.Row]:
    name, header, sequence, start, count = "", "", "", 0, 0
    for line, text in enumerate(map(str.strip, lines), start=1):
        first = text[:1]
        if first == ">":
            if count:
                yield name, sequence, start, header
            count += 1
            header = text[1:]
            words = header.split(None, 1)
            name, sequence, start = words[0] if words else str(count), "", line
        elif first not in "#;":
            sequence += text if " " not in text else text.replace(" ", "")
            if len(sequence) > longest:
                raise _genome_error(path, start, sequence)
    yield name, sequence, start, header


def _genome_error(path: Path, line: int, sequence: str) -> UserError:
    refuse_protein(path, sequence[:_GENOME_LENGTH])
    return UserError(
        f"{name_of(path)}, line {line}: this is a long sequence, not a window of {WINDOW} bases. "
        "To score every site in it, use `fourmc scan`."
    )
