"""Adding a batch of windows to a dataset, so that a model of the earlier version can still be compared fairly."""

from dataclasses import replace

import numpy as np

from fourmc.data.dataset import Dataset, Examples
from fourmc.data.overlap import overlapping
from fourmc.data.partition import HELD_OUT_SHARE, three_parts
from fourmc.data.splits import places
from fourmc.errors import UserError
from fourmc.sequence import WINDOW

_TRAIN, _VALIDATION, _TEST = range(3)


def appended(earlier: Dataset, batch: Dataset) -> tuple[Dataset, dict[str, int]]:
    """The earlier windows keep their parts. It also counts, by reason, the batch's windows that were left out."""
    if (earlier.species, earlier.mark) != (batch.species, batch.mark):
        raise UserError(
            f"{earlier.name} is of {earlier.mark} in {earlier.species}, and these windows are of {batch.mark} in "
            f"{batch.species}. Correct --species or --code, or import them under another name."
        )
    if earlier.examples.blocks is not None or batch.examples.blocks is not None:
        raise UserError("--append is for files of windows. For a methylome, give every --calls file with --replace.")
    old, new = earlier.examples, batch.examples
    is_known = np.isin(_keys(new), _keys(old))
    is_same = np.isin(_keys(new[new.labels]), _keys(old[old.labels])).sum()
    is_same += np.isin(_keys(new[~new.labels]), _keys(old[~old.labels])).sum()
    reasons = {"already in the dataset": is_same, "in the dataset with the other label": is_known.sum() - is_same}
    left_out = {reason: int(count) for reason, count in reasons.items() if count}
    if is_known.all():
        return earlier, left_out
    rows = three_parts(earlier)
    old_parts = np.full(len(old), _TRAIN)
    old_parts[rows[_VALIDATION]], old_parts[rows[_TEST]] = _VALIDATION, _TEST
    new_parts = _parts_of(batch, [old[each] for each in rows])
    parts = np.concatenate([old_parts, new_parts[~is_known]])
    order = np.argsort(parts, kind="stable")
    return replace(
        earlier,
        credit=f"{earlier.credit} {batch.credit}",
        examples=Examples.join([old, new[~is_known]])[order],
        published_test=parts[order] == _TEST,
        fixed_validation=parts[order] == _VALIDATION,
    ), left_out


def _parts_of(batch: Dataset, earlier_parts: list[Examples]) -> np.ndarray:
    """A window follows the part that it overlaps. One that overlaps two goes to training, which then drops it."""
    place = places(batch.examples, "overlap-aware", seed=0)
    is_test = place >= 1 - HELD_OUT_SHARE if batch.published_test is None else batch.published_test
    parts = np.select([is_test, place < HELD_OUT_SHARE], [_TEST, _VALIDATION], _TRAIN)
    overlaps = np.array([overlapping(batch.examples.windows, part.windows) for part in earlier_parts])
    return np.select([overlaps.sum(axis=0) > 1, overlaps.any(axis=0)], [_TRAIN, overlaps.argmax(axis=0)], parts)


def _keys(examples: Examples) -> np.ndarray:
    return np.ascontiguousarray(examples.windows).view(f"V{WINDOW}").ravel()
