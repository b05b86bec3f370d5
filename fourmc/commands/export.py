"""`export`: write a model as a portable bundle."""

from pathlib import Path

from fourmc.commands.versions import measured
from fourmc.errors import UserError
from fourmc.formats.atomic import atomic_path
from fourmc.models.bundle import save_bundle
from fourmc.tracking.loading import locate
from fourmc.tracking.partitions import PARTITION_FILE
from fourmc.tracking.store import Store


def export(store: Store, model: str, folder: Path) -> None:
    """The bundle goes with its partition, which another workspace needs in order to compare it fairly."""
    if folder.exists():
        raise UserError(f"{folder} exists. Name a new folder.")
    location = locate(model)
    predictor = location.load()
    if location.in_store:
        predictor = predictor.with_metrics(measured(store, location.stored(store), predictor.card))
    with atomic_path(folder) as partial:
        if partition := location.fitted_on(store, predictor.card):
            partial.mkdir()
            partition.save(partial / PARTITION_FILE)
        save_bundle(predictor, partial)
