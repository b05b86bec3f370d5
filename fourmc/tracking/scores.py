"""A fit's score for each held-out window, as an artifact of its run."""

import numpy as np
import pandas as pd

from fourmc.data.dataset import Examples, Rows
from fourmc.data.partition import Partition
from fourmc.evaluation.crossval import CrossValidation
from fourmc.evaluation.held_out import OutOfFold
from fourmc.evaluation.metrics import Scores
from fourmc.models.predictor import calibrated
from fourmc.sequence import decode
from fourmc.tracking.store import Run, Store
from fourmc.training.trainer import Trained

SCORES_FILE = "scores.parquet"


def log_scores(run: Run, trained: Trained, partition: Partition, with_test: bool) -> None:
    """A window is given by its part and its row there. The windows themselves are kept once, with the partition."""
    rows = np.flatnonzero(~partition.inherited.overlaps(partition.validation.windows))
    tables = [_table("validation", partition.validation, trained.validation_scores, rows)]
    if with_test:
        rows = np.flatnonzero(~partition.inherited.overlaps(partition.test.windows))
        tables.append(_table("test", partition.test, trained.predictor.score(partition.test.windows[rows]), rows))
    if held := trained.out_of_fold:
        scores = calibrated(held.logits, trained.predictor.card.calibration)
        table = _table("train", partition.train, scores, held.rows)
        tables.append(table.assign(fold=held.folds.astype(np.int32), logit=held.logits))
    _log(run, tables)


def log_fold_scores(run: Run, cv: CrossValidation, examples: Examples) -> None:
    """A cross-validation of a whole dataset keeps no partition and no model, so its windows and cut-offs go here."""
    tables = [
        _table("cv", examples, fold.scores, rows).assign(
            fold=np.int32(number), threshold=fold.threshold, sequence=decode(examples.windows[rows])
        )
        for number, (rows, fold) in enumerate(cv.held_out, start=1)
    ]
    _log(run, tables)


def read_part(store: Store, run_id: str, part: str) -> pd.DataFrame | None:
    """Unless the run has no scores of that part, or is gone."""
    if not store.find_run(run_id) or not store.has_artifact(run_id, SCORES_FILE):
        return None
    with store.downloaded(run_id, SCORES_FILE) as path:
        table = pd.read_parquet(path, filters=[("part", "==", part)])
    return None if table.empty else table


def read_out_of_fold(store: Store, run_id: str) -> OutOfFold | None:
    """Unless the model had no folds, or its run is gone."""
    if (table := read_part(store, run_id, "train")) is None:
        return None
    return OutOfFold(
        table["row"].to_numpy(np.intp), table["fold"].to_numpy(np.intp), table["logit"].to_numpy(np.float32)
    )


def _table(part: str, examples: Examples, scores: Scores, rows: Rows) -> pd.DataFrame:
    columns = {"row": rows.astype(np.int32), "fold": np.int32(0), "label": examples.labels[rows], "score": scores}
    return pd.DataFrame({"part": part} | columns)


def _log(run: Run, tables: list[pd.DataFrame]) -> None:
    with run.artifacts() as folder:
        pd.concat(tables).to_parquet(folder / SCORES_FILE, index=False, compression="zstd")
