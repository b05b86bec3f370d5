"""Listing champions, moving them between workspaces, and reclaiming disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fourmc.errors import UserError
from fourmc.evaluation.contest import scoring_rate
from fourmc.evaluation.metrics import ranking_score
from fourmc.formats.atomic import atomic_path
from fourmc.models.bundle import load_card, save_bundle
from fourmc.tracking import registry, results, tags
from fourmc.tracking.models import PARTITION_FILE, delete_model, keep_partition, log_model, model_bytes
from fourmc.tracking.store import Store
from fourmc.workflows.loading import SHIPPED_PREFIX, Location, locate, shipped
from fourmc.workflows.promotion import Promotion, promote, register


def list_models(store: Store) -> list[dict[str, Any]]:
    """Every registered version, and then the shipped models."""
    rows: list[dict[str, Any]] = []
    if store.workspace.has_store:
        reigning = {version.uri for version in registry.champions(store)}
        for version in registry.versions(store):
            row = {"species": version.species, "model": version.uri, "role": "champion" * (version.uri in reigning)}
            row |= {name: version.labels[name] for name in ("arch", "dataset")}
            rows.append(row | {name: float(version.labels[name]) for name in ("test_auc", "test_ap")})
    for species, location in shipped().items():
        card = load_card(Path(str(location.folder)))
        row = {"species": species, "model": SHIPPED_PREFIX + species, "role": "shipped", "arch": card.arch}
        test = card.metrics["test"]
        rows.append(row | {"dataset": card.dataset, "test_auc": test.auc, "test_ap": test.ap})
    return rows


def export_model(store: Store, model: str, folder: Path) -> None:
    """The bundle goes with its partition, which another workspace needs in order to compare it fairly."""
    if folder.exists():
        raise UserError(f"{folder} exists. Name a new folder.")
    location = locate(model)
    predictor = location.load()
    if location.model_id:
        run = store.client.get_run(registry.candidate_of(store, location.model_id).run_id)
        predictor = predictor.with_metrics(results.read_figures(run))
    with atomic_path(folder) as partial:
        if partition := location.fitted_on():
            partial.mkdir()
            partition.save(partial / PARTITION_FILE)
        save_bundle(predictor, partial)


def import_model(store: Store, folder: Path) -> Promotion:
    """Register a bundle. It becomes champion by the usual rule."""
    if folder.is_file():
        raise UserError(f"{folder} is not a model bundle. To import windows or calls, use `fourmc data import`.")
    location = Location(str(folder), folder)
    predictor, partition = location.load(), location.fitted_on()
    if partition is None:
        raise UserError(f"{folder} has no record of its training windows, so it cannot be ranked. Use it with --model.")
    card = predictor.card
    keep_partition(store, partition)
    with store.start("import", f"{card.arch} from {folder.name}", card.species) as run:
        validation = partition.validation
        score = ranking_score(validation, predictor.score(validation.windows))
        metrics = {"validation_score": score, "windows_per_second": scoring_rate(predictor, validation.windows)}
        run.log(results.data_params(partition.origin) | card.settings | {"arch": card.arch}, metrics)
        results.log_figures(run, card.metrics)
        candidate = registry.candidate_of(store, log_model(run, predictor, partition.origin.key))
    with store.workspace.lock("registry"):
        register(store, candidate)
    return promote(store, card.species)


@dataclass(frozen=True)
class Reclaimable:
    model_id: str
    run_id: str
    name: str
    bytes: int


def losing_models(store: Store) -> list[Reclaimable]:
    """The models of trials that are not the best of their study, not registered, and not in line for promotion."""
    trials = list(store.runs({tags.KIND: "trial"}, f"tags.`{tags.MODEL}` LIKE 'm-%'", order="metrics.score ASC"))
    kept = registry.registered_ids(store) | {*{run.data.tags[tags.STUDY]: run.info.run_id for run in trials}.values()}
    for species in {run.data.tags[tags.SPECIES] for run in trials}:
        kept |= {candidate.run_id for candidate in registry.shortlist(store, species, None, size=1)}
    return [
        Reclaimable(
            model_id, run.info.run_id, f"{run.data.tags[tags.STUDY]} {run.info.run_name}", model_bytes(store, model_id)
        )
        for run in trials
        if not {(model_id := run.data.tags[tags.MODEL]), run.info.run_id} & kept
    ]


def remove_models(store: Store, models: list[Reclaimable]) -> None:
    """Their runs, with all their figures, stay."""
    with store.workspace.lock("registry"):
        registered = registry.registered_ids(store)
        for model in models:
            if model.model_id not in registered:
                store.client.delete_tag(model.run_id, tags.MODEL)
                delete_model(store, model.model_id)
