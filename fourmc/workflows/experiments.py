"""Running an experiment file. A cell whose settings and data have a finished run is not run again."""

import logging
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import Timeout

from fourmc.data.library import Library
from fourmc.errors import UserError
from fourmc.parallel import INLINE, Workers
from fourmc.tracking import tags
from fourmc.tracking.store import Store
from fourmc.workflows.datasets import Import
from fourmc.workflows.jobs import Job, Result
from fourmc.workflows.protocols import FULL, Cell, Protocol, Table, cells, find_protocol, job_class, with_data_folder

RESULTS = "results.json"
_SAVE_EVERY_SECONDS = 20
_log = logging.getLogger(__name__)


def run_experiment(store: Store, file: Path, budget: str = FULL, workers: Workers = INLINE) -> dict[str, Any]:
    """Returns the tables with each cell's result, which is also what the experiment's run keeps."""
    path = find_protocol(file)
    protocol, name = Protocol.read(path), "".join(letter if letter.isalnum() else "-" for letter in path.stem)
    protocol.check_budget(budget)
    plans = [(table, list(cells(table, budget))) for table in protocol.tables]
    for table, planned in plans:
        for cell in planned:
            _job(path, table, cell, {})
    try:
        lock = store.workspace.lock(f"experiment {name}").acquire(timeout=0)
    except Timeout:
        raise UserError(f"The experiment {name} is running elsewhere. Wait for it to end.") from None
    with lock:
        for fields in protocol.imports:
            Import.parse(with_data_folder(fields)).run(store.library)
        labels = {tags.EXPERIMENT: name}
        store.end_interrupted(labels)
        with store.resume("experiment", name, name, labels) as run:
            record = protocol.model_dump(include={"title", "description"})
            record |= {"name": name, "budget": budget, "budget_note": protocol.budgets.get(budget, ""), "tables": []}
            for table, planned in plans:
                rows = [{"labels": cell.labels, **cell.notes, "result": None} for cell in planned]
                record["tables"] += [
                    table.model_dump(include={"title", "note", "view", "show", "published"}) | {"rows": rows}
                ]
            runner = _Runner(path, store.under(run, labels), workers)
            saved = time.monotonic()
            try:
                for (table, planned), kept in zip(plans, record["tables"], strict=True):
                    for row, result in zip(kept["rows"], runner.results(table, planned), strict=True):
                        row["result"] = result.model_dump(mode="json")
                        if row is kept["rows"][-1] or time.monotonic() > saved + _SAVE_EVERY_SECONDS:
                            run.log_json(RESULTS, record)
                            saved = time.monotonic()
            finally:
                run.log_json(RESULTS, record)
                store.end_interrupted(labels)
    return record


class _Runner:
    def __init__(self, path: Path, store: Store, workers: Workers) -> None:
        self._path, self._store, self._workers = path, store, workers
        self._best: dict[str, Result] = {}  # The latest search's or training's result, by dataset.

    def results(self, table: Table, planned: list[Cell]) -> Iterator[Result]:
        jobs = [_job(self._path, table, cell, self._best) for cell in planned]
        keys = [job.key(self._store) for job in jobs]
        # Identical cells run once. A lone cell keeps the workers for its own folds or trials.
        distinct = dict(zip(keys, jobs, strict=True))
        outer, inner = (INLINE, self._workers) if len(distinct) == 1 else (self._workers, INLINE)
        tasks = ((job, self._store_for(job)) for job in distinct.values())
        coming, done = outer.map(lambda task: task[0].once(task[1], inner), tasks), {}
        for number, (cell, key) in enumerate(zip(planned, keys, strict=True), start=1):
            if key not in done:
                done[key] = next(coming)
            if done[key].model:
                self._best[cell.fields["dataset"]] = done[key]
            _log.info("%s: %d of %d (%s)", table.title, number, len(jobs), ", ".join(map(str, cell.labels.values())))
            yield done[key]

    def _store_for(self, job: Job) -> Store:
        """With only the datasets that the job needs, since they travel to its worker."""
        needed = {dataset.name: dataset for dataset in job.datasets(self._store)}
        return replace(self._store, library=Library(self._store.library.folder, needed))


def _job(path: Path, table: Table, cell: Cell, earlier: dict[str, Result]) -> Job:
    """`model: $LAST` is the model of the last cell above on the same dataset, and `tuned: true` takes its settings."""
    fields, last = with_data_folder(cell.fields), earlier.get(cell.fields.get("dataset", ""))
    if fields.pop("tuned", False) and last:
        fields["settings"] = last.details["best"]["settings"] | fields.get("settings", {})
    if fields.get("model") == "$LAST" and last:
        fields["model"] = last.model
    try:
        return job_class(fields.pop("step", table.step)).parse(fields)
    except UserError as error:
        raise UserError(f"{path}, {table.title}: {error}") from None
