"""How tables and FASTA headers say what class a window has, and which part of a published split it is in."""

import re
from contextlib import suppress
from typing import NamedTuple

from fourmc.sequence import MARK

MARK_WORDS = ("4mc", "5mc", "5hmc", "6ma")
_LABELS = {
    **dict.fromkeys(("1", "true", "positive", "pos", "yes", "methylated"), True),
    **dict.fromkeys(("0", "-1", "false", "negative", "neg", "no", "unmethylated"), False),
    **{f"non{dash}{mark}": False for mark in MARK_WORDS for dash in ("", "-")},
}
# Whether each is the test part. A published validation part chooses models, as the training part does.
_PARTS = {
    **dict.fromkeys(("train", "training", "validation", "valid", "val", "dev"), False),
    **dict.fromkeys(("test", "testing", "independent", "holdout"), True),
}
_FIELD_GAP = re.compile(r"[|\s,;]+")
_KEY = re.compile(r"^(?:label|class|split)[=:]")
_CLASS_IN_NAME = re.compile(r"^(p|pos|n|neg)[_-]?\d+$|^([+-])sample|(?:^|_)(positive|negative)(?![a-z])")
# In a header, -1 is more often a strand. A mark is the name of the whole dataset.
_NO_LABEL_IN_A_HEADER = ("-1", "no")


class Annotation(NamedTuple):
    """The cells of a table's row. None where it has no such column."""

    label: str | None
    part: str | None


def parse_label(cell: str, mark: str = MARK) -> bool | None:
    """A positive may be labelled with its mark. Another mark is no label."""
    word = cell.lower()
    if word == mark.lower():
        return True
    if word not in _LABELS:
        with suppress(ValueError):
            word = f"{float(word.replace(',', '.')):g}"  # A spreadsheet may write 1 as 1,00.
    return _LABELS.get(word)


def is_test_part(cell: str) -> bool | None:
    return _PARTS.get(cell.lower())


def header_annotation(header: str) -> Annotation:
    """From a FASTA header such as `s1|1|training`, `s1 label=0` or `P_17`. One that says both classes has no label."""
    name, *fields = _FIELD_GAP.split(header.strip().lower())
    fields = [_KEY.sub("", field) for field in fields or [name]]
    labels = {_LABELS[field] for field in fields if field in _LABELS and field not in _NO_LABEL_IN_A_HEADER}
    if found := _CLASS_IN_NAME.search(name):
        word = next(filter(None, found.groups()))
        labels.add(word.startswith(("p", "+")))
    part = next((field for field in fields if field in _PARTS), None)
    return Annotation(str(labels.pop()) if len(labels) == 1 else None, part)
