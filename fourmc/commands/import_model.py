"""`import`: register a bundle, and let it compete."""

from pathlib import Path

from fourmc.commands.promote import Promotion, promote
from fourmc.data.species import Target
from fourmc.errors import UserError
from fourmc.evaluation.speed import scoring_rate
from fourmc.tracking import results
from fourmc.tracking.loading import Location, shipped
from fourmc.tracking.models import log_model
from fourmc.tracking.partitions import fitted_on, keep_partition, seen_by
from fourmc.tracking.registry import separate_marks
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag
from fourmc.tracking.versions import register


def import_model(store: Store, folder: Path) -> Promotion:
    if folder.is_file():
        raise UserError(f"{folder} is not a model bundle. To import windows or calls, use `fourmc data import`.")
    location = Location(str(folder), str(folder), folder)
    predictor = location.load()
    card = predictor.card
    target = Target(card.species, card.mark)
    if (ours := shipped().get(str(target))) and ours.load().card == card:
        return promote(store, target)  # It is the shipped model, which takes part in every promotion.
    if (seen := seen_by(store, location, card)) is None:
        raise UserError(f"{folder} has no record of its training windows, so it cannot be ranked. Use it with --model.")
    if partition := fitted_on(store, location, card):
        keep_partition(store, partition)
    with store.start("import", f"{card.arch} from {folder.name}", card.species) as run:
        results.log_datasets(run, card.datasets, "training")
        run.log({"arch": card.arch, "bundle": folder.name, "split": card.split})
        tags = {Tag.PARTITION: partition.key} if partition else {}
        speed = {"windows_per_second": scoring_rate(predictor)}
        model = log_model(run, predictor, tags, speed, None if partition else seen)
        results.log_metrics(run, card.metrics, model.id)
    with store.workspace.lock("registry"):
        separate_marks(store, card.species)
        register(store, model, predictor, f"It was imported from the bundle {folder.name}.")
    return promote(store, target)
