"""`run`: an experiment file. A cell that has a finished run with its fingerprint is not run again."""

import logging
import operator
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from fourmc import progress
from fourmc.arguments import check_arguments
from fourmc.errors import UserError, unknown
from fourmc.evaluation.experiment_file import Cell, Experiment, Fields, Table, cells, find_experiment, with_data_folder
from fourmc.evaluation.result import Result
from fourmc.fingerprint import digest
from fourmc.options import BASE, ModelConfig
from fourmc.parallel import INLINE
from fourmc.tracking.lease import check_lease, driving
from fourmc.tracking.library import Library
from fourmc.tracking.runs import other_owner
from fourmc.tracking.session import Session
from fourmc.tracking.store import Run, Store
from fourmc.tracking.tags import Tag
from fourmc.training.outside import load_archs

RESULTS_FILE = "results.json"
LAST = "$LAST"
TRAINED_ON = "trained_on"
_SAVE_EVERY_SECONDS = 20
_log = logging.getLogger(__name__)

Steps = Mapping[str, Callable[..., Any]]  # The public functions, by the names that a file gives them.
Call = tuple[Callable[..., Any], Fields]


class ExperimentResult(TypedDict):
    """What the experiment's run keeps. Each of `tables` has its title, note, view, show, published and rows."""

    name: str
    title: str
    description: str
    budget: str
    budget_note: str
    tables: list[Fields]


def run_experiment(
    session: Session, file: Path, budget: str, steps: Steps, arch: str | None = None
) -> ExperimentResult:
    path = find_experiment(file)
    experiment = Experiment.read(path)
    if arch:
        experiment = experiment.with_arch(arch)
    stem = f"{path.stem} {Path(arch).name}" if arch else path.stem
    name = "".join(letter if letter.isalnum() else "-" for letter in stem)
    plans = plan(path, experiment, budget, steps)
    names = load_archs(arch for _, planned in plans for cell in planned for arch in _archs(cell.fields))
    store, tags = session.store, {Tag.EXPERIMENT: name}
    run = _experiment_run(store, name, digest(experiment.model_dump(mode="json")))
    with driving(session, run):
        with session.active():
            for fields in experiment.imports:
                steps["import"](**with_data_folder(fields))
        record = _empty_record(name, experiment, budget, plans)
        runner = _Runner(session.under(run, tags), steps, names)
        saved = time.monotonic()
        try:
            for (table, planned), kept in zip(plans, record["tables"], strict=True):
                coming = progress.track(runner.results(table, planned), table.title, len(planned))
                for row, result in zip(kept["rows"], coming, strict=True):
                    row["result"] = result.model_dump(mode="json")
                    if row is kept["rows"][-1] or time.monotonic() > saved + _SAVE_EVERY_SECONDS:
                        run.log_json(RESULTS_FILE, record)
                        saved = time.monotonic()
        finally:
            run.log_json(RESULTS_FILE, record)
            store.end_interrupted(tags)
    return record


def _experiment_run(store: Store, name: str, content: str) -> Run:
    """A name has one run, and so one page in the report. Anyone may carry it on, and only its owner may change it."""
    tags = {Tag.EXPERIMENT: name}
    with store.workspace.lock("experiment runs"):
        earlier = next(store.runs({Tag.KIND: "experiment", **tags}), None)
        run = store.handle(earlier) if earlier else store.start("experiment", name, name, tags)
    if earlier and earlier.data.tags.get(Tag.FINGERPRINT, content) != content and (owner := other_owner(earlier)):
        raise UserError(f"{owner} has another experiment called {name} in this store. Give your file another name.")
    check_lease(run)
    run.log(tags={Tag.FINGERPRINT: content})
    return run


def plan(path: Path, experiment: Experiment, budget: str, steps: Steps) -> list[tuple[Table, list[Cell]]]:
    """Every table's cells, checked before any of them runs."""
    experiment.check_budget(budget)
    plans = [(table, list(cells(table, budget))) for table in experiment.tables]
    done: set[tuple[str, str]] = set()
    for table, planned in plans:
        for cell in planned:
            try:
                _check(cell, steps, done)
            except UserError as error:
                raise UserError(f"{path}, {table.title}: {error}") from None
        done |= {(cell.step, str(cell.fields.get("dataset"))) for cell in planned}
    return plans


def _check(cell: Cell, steps: Steps, done: set[tuple[str, str]]) -> None:
    dataset = str(cell.fields.get("dataset"))
    for function, fields in _calls(cell, _with_last(cell.fields), steps):
        check_arguments(function, fields)
    if cell.tuned and ("search", dataset) not in done:
        raise UserError(f"A cell is `tuned`, but no table above it searches {dataset} in this budget.")
    trained_on = str(cell.fields.get(TRAINED_ON, dataset))
    if _with_last(cell.fields).get("model") == LAST and not any(each == trained_on for _, each in done):
        raise UserError(f"A cell's model is {LAST}, but no table above it fits {trained_on} in this budget.")


def _with_last(fields: Fields) -> Fields:
    """`trained_on` stands for the last model of that dataset."""
    if TRAINED_ON not in fields:
        return fields
    return {"model": LAST} | {name: value for name, value in fields.items() if name != TRAINED_ON}


def _archs(fields: Fields) -> list[str]:
    given = (fields.get(name) or [] for name in ("arch", "partners", "family"))
    return [
        arch for each in given for arch in ([each] if isinstance(each, str) else each) if arch not in ("none", BASE)
    ]


def _loaded(fields: Fields, names: Mapping[Any, str]) -> Fields:
    """With each architecture loaded, since a worker may lack its file."""
    fields = dict(fields)
    if arch := fields.get("arch"):
        fields["arch"] = names.get(arch, arch) if isinstance(arch, str) else [names.get(each, each) for each in arch]
    if partners := fields.get("partners"):
        fields["partners"] = {names[each]: settings for each, settings in partners.items()}
    if family := fields.get("family"):
        fields["family"] = [names.get(each, each) for each in family]
    return fields


def _calls(cell: Cell, fields: Fields, steps: Steps) -> list[Call]:
    """A `distil` cell that names no teacher first trains one, and `student` holds the student's settings."""
    if cell.step not in steps or cell.step == "import":
        raise unknown("step", cell.step, set(steps) - {"import"})
    if cell.step != "distil" or "teacher" in fields:
        return [(steps[cell.step], fields)]
    teachers = {name: value for name, value in fields.items() if name not in ("student", "bundles")}
    students = {name: value for name, value in fields.items() if name in ("seed", "test", "bundles")}
    return [
        (steps["train"], teachers),
        (steps["distil"], students | {"teacher": LAST, "settings": fields.get("student")}),
    ]


def _empty_record(
    name: str, experiment: Experiment, budget: str, plans: list[tuple[Table, list[Cell]]]
) -> ExperimentResult:
    tables = []
    for table, planned in plans:
        rows = [{"labels": cell.labels, **cell.notes, "result": None} for cell in planned]
        tables.append(table.model_dump(include={"title", "note", "view", "show", "published"}) | {"rows": rows})
    return ExperimentResult(
        name=name,
        title=experiment.title,
        description=experiment.description,
        budget=budget,
        budget_note=experiment.budgets.get(budget, ""),
        tables=tables,
    )


class _Runner:
    def __init__(self, session: Session, steps: Steps, names: Mapping[Any, str]) -> None:
        self._session = session
        self._names = names
        self._steps = steps
        self._models: dict[str, str] = {}  # The last model of each dataset.
        self._searches: dict[str, list[Any]] = {}  # Each dataset's searches, in order.

    def results(self, table: Table, planned: list[Cell]) -> Iterator[Result]:
        calls = [_calls(cell, self._completed(cell), self._steps) for cell in planned]
        keys = [digest(cell.step, [fields for _, fields in each]) for cell, each in zip(planned, calls, strict=True)]
        distinct = dict(zip(keys, calls, strict=True))
        # A lone cell keeps the workers for its own folds or trials.
        workers = self._session.workers.for_tasks(len(distinct))
        session = self._session if workers is INLINE else replace(self._session, workers=INLINE)
        tasks = (partial(_run_calls, _sendable(session, each), each) for each in distinct.values())
        coming, done = workers.map(operator.call, tasks), {}
        for number, (cell, key) in enumerate(zip(planned, keys, strict=True), start=1):
            if key not in done:
                done[key] = next(coming)
            self._remember(cell, done[key])
            _log.info("%s: %d of %d (%s)", table.title, number, len(planned), ", ".join(map(str, cell.labels.values())))
            yield done[key]

    def _completed(self, cell: Cell) -> Fields:
        """With what it takes from the tables above."""
        fields = _loaded(with_data_folder(_with_last(cell.fields)), self._names)
        dataset = str(fields.get("dataset"))
        if fields.get("model") == LAST:
            trained_on = str(cell.fields.get(TRAINED_ON, dataset))
            if trained_on not in self._models:
                raise UserError(f"A cell's model is {LAST}, but no cell above it made a model of {trained_on}.")
            fields["model"] = self._models[trained_on]
        if cell.tuned:
            best = self._best(dataset, fields.get("arch"))
            start = {"init": BASE, "arch": None} if best.arch == BASE else {"arch": best.arch}
            fields |= start | {"settings": {**best.settings, **fields.get("settings", {})}}
            if cell.step == "cv":
                fields["searched_before"] = True
        return fields

    def _best(self, dataset: str, arch: str | None) -> ModelConfig:
        """Of the last search that completed a trial of the architecture."""
        for search in reversed(self._searches[dataset]):
            completed = [each for each in search.trials if each.state == "complete" and arch in (None, each.arch)]
            if completed:
                best = max(completed, key=lambda each: each.score)
                loaded = {name: name for name in self._names.values()}
                return ModelConfig(loaded.get(best.arch, best.arch), best.settings)
        raise UserError(
            f"A cell of {arch} is `tuned`, but no search above it completed a trial of {arch} on {dataset}."
        )

    def _remember(self, cell: Cell, result: Result) -> None:
        dataset = str(cell.fields.get("dataset"))
        if result.model and cell.step != "evaluate":
            self._models[dataset] = result.model
        if cell.step == "search":
            self._searches.setdefault(dataset, []).append(result)


def _sendable(session: Session, calls: list[Call]) -> Session:
    """With only the datasets that the cell needs, since they travel to its worker."""
    library = session.store.library
    names = [name for _, fields in calls for name in (fields.get("dataset"), *fields.get("pool", ())) if name]
    needed = {dataset.name: dataset for dataset in map(library.load, names)}
    return replace(session, store=replace(session.store, library=Library(library.workspace, needed)))


def _run_calls(session: Session, calls: list[Call]) -> Result:
    """The last one's result."""
    results: list[Result] = []
    with session.active():
        for function, fields in calls:
            taught = {"teacher": results[-1].model} if results else {}
            results.append(function(**fields | taught))
    return results[-1]
