"""The names that tools give to a modified base."""

import re

UNIDENTIFIED = "modified_base"  # PacBio's type for a signal that it did not attribute to a mark.
UNNAMED = "."

_MODKIT_CODES = {"21839": "4mC", "m": "5mC", "h": "5hmC", "f": "5fC", "c": "5caC", "a": "6mA"}
KNOWN_MARKS = tuple(_MODKIT_CODES.values())
# Both orders are in use, such as 4mC and m4C, alone or within a longer name such as m4C_17.
_CHEMICAL_NAME = re.compile(r"(?<![a-z\d])(?:([456])-?(hm|m|f|ca)|(hm|m|f|ca)([456]))([ac])(?![a-z\d])", re.IGNORECASE)


def mark_of(code: str) -> str:
    """The usual name, such as 4mC for `m4C` and `21839`. An unknown code stands for itself."""
    return _MODKIT_CODES.get(code) or chemical_name(code) or code


def chemical_name(text: str) -> str | None:
    """The mark that the text spells out. Several are joined by commas."""
    marks = set()
    for atom, group, group_first, atom_last, base in _CHEMICAL_NAME.findall(text):
        marks.add(f"{atom or atom_last}{(group or group_first).lower()}{base.upper()}")
    return ",".join(sorted(marks.intersection(KNOWN_MARKS))) or None


def without_motif(code: str) -> str:
    """modkit may follow a code with a motif and its offset, as in `m,CG,0`."""
    return code.partition(",")[0]


def are_marks(names: set[str]) -> bool:
    """Whether a column with these names says which mark each row has. One letter alone could be an id."""
    codes = set(map(without_motif, names)) - {UNNAMED}
    are_all_codes = bool(codes) and codes <= {*_MODKIT_CODES, UNIDENTIFIED}
    return are_all_codes or any(map(chemical_name, names))
