"""Errors that a user can put right."""

import difflib
import re
from collections.abc import Iterable

_MOST_LISTED = 30


class UserError(Exception):
    """A mistake in the input or the set-up. The message names the file, the line, the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(without_credentials(message))


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@|(?<=password=)[^&\s]*", lambda found: "***" + "@" * ("@" in found[0]), text)


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    """The error for a name that is not among `known`, listing the near ones, or all where none is near."""
    names = sorted(known)
    near = difflib.get_close_matches(name, names, n=4)
    remedy = f"Did you mean {' or '.join(near)}?" if near else f"Choose from: {', '.join(names[:_MOST_LISTED])}."
    return UserError(f"Unknown {kind} {name!r}. {remedy if names else 'There is none yet.'}")
