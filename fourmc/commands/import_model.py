"""`import`: register a bundle, and let it compete."""

from pathlib import Path

from fourmc.commands.promote import Promotion, promote
from fourmc.commands.versions import register
from fourmc.errors import UserError
from fourmc.evaluation.contest import scoring_rate
from fourmc.evaluation.metrics import ranking_score
from fourmc.tracking import results
from fourmc.tracking.loading import Location, shipped
from fourmc.tracking.models import log_model
from fourmc.tracking.partitions import keep_partition
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag


def import_model(store: Store, folder: Path) -> Promotion:
    if folder.is_file():
        raise UserError(f"{folder} is not a model bundle. To import windows or calls, use `fourmc data import`.")
    location = Location(str(folder), str(folder), folder)
    predictor = location.load()
    card = predictor.card
    if card.species in shipped() and shipped()[card.species].load().card == card:
        return promote(store, card.species)  # It is the shipped model, which takes part in every promotion.
    partition = location.fitted_on(store, card)
    if partition is None:
        raise UserError(f"{folder} has no record of its training windows, so it cannot be ranked. Use it with --model.")
    keep_partition(store, partition)
    with store.start("import", f"{card.arch} from {folder.name}", card.species) as run:
        results.log_partition(run, partition.info)
        run.log({"arch": card.arch, "bundle": folder.name})
        validation = partition.validation
        score = ranking_score(validation, predictor.score(validation.windows))
        rate = scoring_rate(predictor, validation.windows)
        metrics = {"score": score, "validation_score": score, "windows_per_second": rate}
        model = log_model(run, predictor, {Tag.PARTITION: partition.key}, metrics)
        results.log_metrics(run, card.metrics, model.id)
    with store.workspace.lock("registry"):
        register(store, model, predictor, partition, f"It was imported from the bundle {folder.name}.")
    return promote(store, card.species)
