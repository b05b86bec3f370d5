"""Examples from files of windows."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fourmc.data.dataset import Examples, Labels
from fourmc.errors import UserError
from fourmc.formats.labels import Annotation, header_annotation, is_test_part, parse_label
from fourmc.formats.records import Batch, read_batches
from fourmc.formats.streams import name_of
from fourmc.formats.tables import Annotate
from fourmc.sequence import FLANK, MARK, WINDOW, centre_letter, centre_of, parse_windows, presumed_mark

LONGEST_TO_CROP = 10_001
_SAMPLED_RECORDS = 50
_NOTHING = Annotation(None, None)


class Labelled(NamedTuple):
    examples: Examples
    in_test: Labels  # The windows that the file puts in its test part, if it names parts.
    mark: str


def read_labelled(
    path: Path,
    label: bool | None = None,
    skipped: list[str] | None = None,
    split_column: str | None = None,
    crop: bool = False,
    mark: str | None = MARK,
) -> Labelled:
    """A file's windows, all with one `label`, or else with those of its label column or FASTA headers.

    A bad window is an error, unless there is a `skipped` list to take the reasons. `crop` keeps the central 41 bases of
    longer windows. They must be centred on the base of `mark`; with None, the file's windows decide the mark.
    """
    parts, in_test = [], []
    for batch in read_batches(path, annotate=Annotate(split_column), longest=LONGEST_TO_CROP):
        if split_column and not isinstance(batch.annotations[0], Annotation):
            raise UserError(f"{name_of(path)} is not a table, so it has no {split_column!r}. Drop --split-column.")
        mark = mark or presumed_mark(batch.sequences)
        _refuse_other_base(path, batch.sequences, mark)
        parsed = parse_windows(list(map(_cropped, batch.sequences)) if crop else batch.sequences, mark)
        for index, note in parsed.notes.items():
            if skipped is None:
                remedy = _remedy(batch.sequences[index], mark)
                raise UserError(f"{name_of(path)}, line {batch.lines[index]}: {note}. {remedy}")
            skipped.append(note)
        labels, tested = _labels_and_parts(path, batch, label, mark)
        parts.append(Examples(parsed.windows, labels[parsed.usable]))
        in_test.append(tested[parsed.usable])
    return Labelled(Examples.join(parts), np.concatenate(in_test), mark or MARK)


def _cropped(sequence: str) -> str:
    if not _can_be_cropped(sequence):
        return sequence
    centre = len(sequence) // 2
    return sequence[centre - FLANK : centre + FLANK + 1]


def _can_be_cropped(sequence: str) -> bool:
    return WINDOW < len(sequence) <= LONGEST_TO_CROP and len(sequence) % 2 == 1 and sequence.isalpha()


def _remedy(sequence: str, mark: str) -> str:
    if _can_be_cropped(sequence) and not parse_windows([_cropped(sequence)], mark).notes:
        return f"To keep the {WINDOW} bases around its central {centre_letter(mark)}, import with --crop."
    return "Repair it, or import with --skip-bad-windows."


def _refuse_other_base(path: Path, sequences: Sequence[str], mark: str) -> None:
    """A whole file of another mark is a mistake, which `--skip-bad-windows` must not hide."""
    sample = _sample(sequences)
    found = presumed_mark(sample)
    centres = {sequence[len(sequence) // 2 :][:1].upper() for sequence in sample}
    if len(sample) > 1 and centres == {centre_letter(found)} and centre_of(found) != centre_of(mark):
        raise UserError(
            f"The windows of {name_of(path)} are centred on {centre_letter(found)}, as those of {found} are. "
            f"Windows of {mark} have {centre_letter(mark)} in the middle. Check the file and the mark."
        )


def _labels_and_parts(path: Path, batch: Batch, of_file: bool | None, mark: str) -> tuple[Labels, Labels]:
    annotations = batch.annotations
    if of_file is not None and not _says_more(annotations):
        return np.full(len(annotations), of_file), np.zeros(len(annotations), bool)
    labels, in_test = [], []
    for line, raw in zip(batch.lines, annotations, strict=True):
        annotation = _annotation(raw)
        if annotation.label is None and of_file is None:
            raise _no_label(path, line, raw)
        labels.append(_label(path, line, annotation.label, of_file, mark))
        in_test.append(annotation.part is not None and _in_test(path, line, annotation.part))
    return np.array(labels), np.array(in_test)


def _says_more(annotations: Sequence[Annotation | str | None]) -> bool:
    """Whether a file of one class has labels or parts to heed. Its FASTA headers may only be numbered, from 0 or 1."""
    if isinstance(annotations[0], Annotation):
        return annotations[0] != _NOTHING
    sample = list(map(_annotation, _sample(annotations)))
    labels = {annotation.label for annotation in sample}
    has_both_labels = labels == {"True", "False"}
    return has_both_labels or all(annotation.part for annotation in sample)


def _annotation(raw: Annotation | str | None) -> Annotation:
    return header_annotation(raw) if isinstance(raw, str) else raw or _NOTHING


def _sample[Item](items: Sequence[Item]) -> Sequence[Item]:
    return items[:: 1 + len(items) // _SAMPLED_RECORDS]


def _no_label(path: Path, line: int, raw: Annotation | str | None) -> UserError:
    if isinstance(raw, str):
        return UserError(
            f"{name_of(path)}, line {line}: the header {raw[:60]!r} does not give one label. "
            "Write headers such as '>site|1' and '>site|0', or give --positives and --negatives."
        )
    return UserError(f"{name_of(path)} has no column named 'label'. Add one, or give --positives and --negatives.")


def _label(path: Path, line: int, cell: str | None, of_file: bool | None, mark: str) -> bool:
    found = parse_label(cell, mark) if cell else None
    label = found if of_file is None else of_file
    if label is not None and found in (None, label):
        return label
    remedy = "Write 1/0, true/false or positive/negative." if found is None else "Give a file of both kinds as --table."
    raise UserError(f"{name_of(path)}, line {line}: the label is {cell!r}. {remedy}")


def _in_test(path: Path, line: int, part: str) -> bool:
    in_test = is_test_part(part)
    if in_test is None:
        raise UserError(
            f"{name_of(path)}, line {line}: the split is {part!r}. Write train, validation or test. "
            "To have fourmc divide the windows, rename the column."
        )
    return in_test
