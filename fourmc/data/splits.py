"""Dividing examples so that what is held out says something about new sequence."""

from collections.abc import Iterator

import numpy as np

from fourmc.data.dataset import Examples, Labels, Rows
from fourmc.data.overlap import overlap_groups, overlapping
from fourmc.errors import UserError
from fourmc.options import SplitKind

# No group exceeds a hundredth of the data, so that any fold can be balanced.
_LARGEST_GROUP_SHARE = 0.01
# A held-out part is about a tenth of the data, so this allows it groups of the same size.
_LARGEST_HELD_OUT_GROUP_SHARE = 0.1


def describe_split(examples: Examples, kind: SplitKind) -> str:
    return "genomic blocks" if kind == "overlap-aware" and examples.blocks is not None else kind


def split_kind(description: str) -> SplitKind:
    """The reverse of `describe_split`."""
    return "random" if description == "random" else "overlap-aware"


def hold_out(examples: Examples, share: float, kind: SplitKind, seed: int) -> tuple[Rows, Rows]:
    """The rows to fit on, and about `share` of the rows to hold out."""
    return _divide(examples, places(examples, kind, seed) < share, kind)


def k_folds(examples: Examples, folds: int, kind: SplitKind, seed: int) -> Iterator[tuple[Rows, Rows]]:
    """For each fold, the rows to fit on and the rows held out. Every row is held out once."""
    fold_of_row = (places(examples, kind, seed) * folds).astype(int)
    for fold in range(folds):
        yield _divide(examples, fold_of_row == fold, kind)


def rows_clear_of(examples: Examples, held_out: Labels, kind: SplitKind) -> Rows:
    """The rows that are not held out, less those that overlap a held-out one where the split minds that."""
    rest = np.flatnonzero(~held_out)
    if kind == "random":
        return rest
    return rest[~overlapping(examples.windows[rest], examples.windows[held_out])]


def held_out_groups(examples: Examples, kind: SplitKind) -> Rows:
    """A number from 0 for each held-out window, which is the same for the windows that the split keeps together."""
    return _groups(examples, kind, _LARGEST_HELD_OUT_GROUP_SHARE)


def _groups(examples: Examples, kind: SplitKind, largest_share: float) -> Rows:
    if kind == "random":
        return np.arange(len(examples))
    if examples.blocks is not None:
        return np.unique(examples.blocks, return_inverse=True)[1]
    return overlap_groups(examples.windows, max(1, int(largest_share * len(examples))))


def _divide(examples: Examples, held_out: Labels, kind: SplitKind) -> tuple[Rows, Rows]:
    sides = rows_clear_of(examples, held_out, kind), np.flatnonzero(held_out)
    if any(len(np.unique(examples.labels[rows])) < 2 for rows in sides):
        raise UserError(
            f"{examples.positives:,} positive and {len(examples) - examples.positives:,} negative windows are too "
            "few, or overlap too much, to put both kinds on each side of a split. Use more data or fewer folds."
        )
    return sides


def places(examples: Examples, kind: SplitKind, seed: int) -> np.ndarray:
    """A number in [0, 1) per row: the same within a group, and evenly spread within each class."""
    groups = _groups(examples, kind, _LARGEST_GROUP_SHARE)
    positives, sizes = np.bincount(groups, examples.labels), np.bincount(groups)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    found = np.empty(len(sizes))
    # Groups with a positive are spread by their positives, and the others by their size.
    for members, weights in ((positives > 0, positives), (positives == 0, sizes)):
        chosen = shuffled[members[shuffled]]
        found[chosen] = (np.cumsum(weights[chosen]) - weights[chosen] / 2) / weights[chosen].sum()
    return found[groups]
