"""Another tool's table of scores, matched to a dataset's windows."""

from pathlib import Path

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.errors import UserError
from fourmc.evaluation.paired import Scored
from fourmc.formats.score_tables import read_scores
from fourmc.sequence import decode


def score_from_table(path: Path, examples: Examples, prefix: str | None) -> Scored:
    """`prefix` starts the windows' ids. Scores from 0 to 1 are called at 0.5, and any others at 0."""
    table = read_scores(path)
    if table.by_sequence:
        keys = decode(examples.windows)
    elif prefix:
        keys = [f"{prefix}{row}" for row in range(1, len(examples) + 1)]
    else:
        raise UserError(f"{path} gives only ids, which belong to one part. Add a sequence column, or drop --whole.")
    scores = table.scores_of(keys)
    if len(set(examples.labels[~np.isnan(scores)])) < 2:
        raise UserError(
            f"{path} scores {np.sum(~np.isnan(scores)):,} of the {len(examples):,} windows, and not both kinds. "
            "`fourmc data export` writes the windows for a tool to score."
        )
    # Rows that match no window, such as a spreadsheet's total, have no say.
    is_probability = 0 <= np.nanmin(scores) <= np.nanmax(scores) <= 1
    return Scored(scores, [0.5 if is_probability else 0.0])
