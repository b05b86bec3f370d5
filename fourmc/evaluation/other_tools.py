"""Another tool's table of scores, matched to a dataset's windows."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.errors import UserError
from fourmc.evaluation.paired import Scored
from fourmc.formats.score_tables import read_scores
from fourmc.sequence import decode

_ROUNDING = 1e-3  # By this much a probability may pass 0 or 1.
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ScoreFile:
    """A table, with whatever the user has said about it."""

    path: Path
    column: str | None = None
    cutoff: float | None = None


def score_from_table(file: ScoreFile, examples: Examples, prefix: str | None) -> Scored:
    """`prefix` starts the windows' ids."""
    path, table = file.path, read_scores(file.path, file.column)
    if table.by_sequence:
        keys = decode(examples.windows)
    elif prefix:
        keys = [f"{prefix}{row}" for row in range(1, len(examples) + 1)]
    else:
        raise UserError(f"{path} gives only ids, which belong to one part. Add a sequence column, or drop --whole.")
    scores = table.scores_of(keys)
    if len(set(examples.labels[np.isfinite(scores)])) < 2:
        raise UserError(
            f"{path} scores {np.sum(~np.isnan(scores)):,} of the {len(examples):,} windows, and not both kinds. "
            "`fourmc data export` writes the windows for a tool to score."
        )
    # Rows that match no window, such as a spreadsheet's total, have no say.
    levels = np.unique(scores[np.isfinite(scores)])
    cutoff = _usual_cutoff(path, levels) if file.cutoff is None else file.cutoff
    origin = f"the column {table.column!r} of {path.name}, called at {cutoff:g} or more"
    if len(levels) <= 2:
        origin += "; it holds only calls, so its AUC and AP understate the tool"
    _log.info("Scores: %s.", origin)
    return Scored(np.nan_to_num(scores, nan=np.nan), [cutoff], origin)


def _usual_cutoff(path: Path, levels: np.ndarray) -> float:
    """0.5 for probabilities and 0 for log-odds, provided that it divides the scores as a cut-off would."""
    cutoff = 0.5 if -_ROUNDING <= levels[0] <= levels[-1] <= 1 + _ROUNDING else 0.0
    # One value alone on a side of zero is more likely a code for a missing score.
    fewest = 1 if cutoff or len(levels) == 2 else 2
    if min(np.sum(levels < cutoff), np.sum(levels >= cutoff)) < fewest:
        raise UserError(
            f"The scores of {path} run from {levels[0]:g} to {levels[-1]:g}, so the tool's cut-off is neither 0.5 nor "
            "0. Give it with --cutoff, and leave a missing score empty."
        )
    return cutoff
