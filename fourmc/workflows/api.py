"""The tracked workflows, on the workspace of the current folder. `docs/reference.md` lists their options."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fourmc import defaults
from fourmc.data.catalogue import main_benchmark
from fourmc.data.species import canonical_species
from fourmc.errors import UserError
from fourmc.parallel import Workers, open_workers
from fourmc.tracking.store import Store, store_errors
from fourmc.workflows import housekeeping, promotion, training
from fourmc.workflows.jobs import Result
from fourmc.workflows.promotion import Promotion
from fourmc.workflows.protocols import FULL, job_class

if TYPE_CHECKING:
    from fourmc.workflows.own_methylome import MethylomeOutcome

File = str | PathLike[str]


@contextmanager
def _opened(jobs: int = 1, scheduler: str | None = None) -> Iterator[tuple[Store, Workers]]:
    with store_errors(), open_workers(jobs, scheduler) as workers:
        yield Store.open(), workers


def _step(name: str, jobs: int = defaults.JOBS, scheduler: str | None = None, **fields: Any) -> Result:
    job = job_class(name).parse(fields)
    with _opened(jobs, scheduler) as (store, workers):
        return job.run(store, workers)


def train(dataset: str, **options: Any) -> Result:
    return _step("train", dataset=dataset, **options)


def search(dataset: str, **options: Any) -> Result:
    return _step("search", dataset=dataset, **options)


def select(dataset: str, **options: Any) -> Result:
    return _step("select", dataset=dataset, **options)


def audit(dataset: str) -> Result:
    return _step("audit", dataset=dataset)


def evaluate(model: File, dataset: str, **options: Any) -> Result:
    return _step("evaluate", model=str(model), dataset=dataset, **options)


def explain(
    model: File, dataset: str | None = None, window: str | None = None, output: File | None = None, **options: Any
) -> Result:
    if (dataset is None) == (window is None):
        raise UserError("Give either --dataset or --window.")
    if window is None:
        return _step("explain", model=str(model), dataset=dataset, output=output, **options)
    from fourmc.workflows.explaining import explain_window

    with _opened() as (store, _):
        return explain_window(store, str(model), window, Path(output) if output else None)


def distil(teacher: str, settings: dict[str, Any] | None = None, seed: int = defaults.SEED) -> Result:
    with _opened() as (store, _):
        return training.distil(store, teacher, settings or {}, seed)


def pipeline(
    species: str = defaults.SPECIES,
    dataset: str | None = None,
    jobs: int = defaults.JOBS,
    scheduler: str | None = None,
    **options: Any,
) -> Promotion:
    from fourmc.workflows.whole_loop import PipelineJob

    job = PipelineJob.parse({"dataset": dataset or main_benchmark(canonical_species(species)), **options})
    with _opened(jobs, scheduler) as (store, workers):
        return job.promote(store, workers)


def methylome(
    name: str, species: str, calls: File, genome: File, jobs: int = defaults.JOBS, **options: Any
) -> "MethylomeOutcome":
    from fourmc.workflows.own_methylome import MethylomeJob

    job = MethylomeJob.parse({"name": name, "species": species, "calls": calls, "genome": genome, **options})
    with _opened(jobs) as (store, workers):
        return job.run_all(store, workers)


def promote(
    species: str, dataset: str | None = None, version: int | None = None, model: str | None = None
) -> Promotion:
    if sum(option is not None for option in (dataset, version, model)) > 1:
        raise UserError("Give only one of --dataset, --version and --model.")
    with _opened() as (store, _):
        if version is None and model is None:
            return promotion.promote(store, species, dataset)
        return promotion.appoint(store, species, version, model)


def run(file: File, budget: str = FULL, jobs: int = defaults.JOBS, scheduler: str | None = None) -> dict[str, Any]:
    from fourmc.workflows.experiments import run_experiment

    with _opened(jobs, scheduler) as (store, workers):
        return run_experiment(store, Path(file), budget, workers)


def models() -> list[dict[str, Any]]:
    with _opened() as (store, _):
        return housekeeping.list_models(store)


def export(model: str, output: File) -> None:
    with _opened() as (store, _):
        housekeeping.export_model(store, model, Path(output))


def import_model(bundle: File) -> Promotion:
    with _opened() as (store, _):
        return housekeeping.import_model(store, Path(bundle))


def clean(confirm: Callable[[list[housekeeping.Reclaimable]], bool]) -> list[housekeeping.Reclaimable]:
    """Show `confirm` the losing trials' models, and remove them if it agrees. Returns those removed."""
    with _opened() as (store, _):
        losing = housekeeping.losing_models(store)
        if not confirm(losing):
            return []
        housekeeping.remove_models(store, losing)
        return losing


def report(output: File = defaults.REPORT_FOLDER, markdown: bool = False) -> Path:
    from fourmc.workflows.reports import write_report

    with _opened() as (store, _):
        return write_report(store, Path(output), markdown)
