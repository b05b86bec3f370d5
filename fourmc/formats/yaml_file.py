"""Reading YAML within limits. A few lines of aliases can stand for billions of values."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from fourmc.errors import UserError
from fourmc.formats.streams import open_text

MOST_LETTERS, MOST_VALUES, MOST_LEVELS = 1_000_000, 100_000, 30


@dataclass
class _Extent:
    """Of a value, with its aliases spelt out."""

    values: int = 1
    letters: int = 0
    levels: int = 0
    anchor: str | None = None


def read_yaml(path: Path) -> Any:
    with open_text(path) as stream:
        text = stream.read(MOST_LETTERS + 1)
    if len(text) > MOST_LETTERS:
        raise UserError(f"{path} has over {MOST_LETTERS:,} letters, which is the limit for YAML. Divide it.")
    try:
        return parse_yaml(text, str(path))
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}.") from None


def parse_yaml(text: str, source: str) -> Any:
    _check_extent(text, source)
    return yaml.safe_load(text)


def _check_extent(text: str, source: str) -> None:
    """The parser's events come one at a time, with no recursion and no copying."""
    anchored: dict[str | None, _Extent] = {}
    open_values = [_Extent()]
    for event in yaml.parse(text):
        if isinstance(event, yaml.CollectionStartEvent):
            open_values.append(_Extent(levels=1, anchor=event.anchor))
            ended = _Extent(values=0)
        elif isinstance(event, yaml.CollectionEndEvent):
            ended = open_values.pop()
        elif isinstance(event, yaml.ScalarEvent):
            ended = _Extent(letters=len(event.value), anchor=event.anchor)
        elif isinstance(event, yaml.AliasEvent):
            holds_itself = any(each.anchor == event.anchor for each in open_values)
            ended = _Extent(levels=MOST_LEVELS + 1) if holds_itself else anchored.get(event.anchor, _Extent())
        else:
            continue
        anchored[ended.anchor] = ended
        parent = open_values[-1]
        parent.values += ended.values
        parent.letters += ended.letters
        parent.levels = max(parent.levels, ended.levels + 1)
        for amount, limit, unit in (
            (parent.values, MOST_VALUES, "values"),
            (parent.letters, MOST_LETTERS, "letters"),
            (len(open_values) - 1 + ended.levels, MOST_LEVELS, "levels of nesting"),
        ):
            if amount > limit:
                raise UserError(
                    f"{source}, line {event.start_mark.line + 1}: with its aliases spelt out, this passes the limit of "
                    f"{limit:,} {unit}. Simplify it."
                )
