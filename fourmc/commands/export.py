"""`export`: write a model as a portable bundle."""

import logging
from pathlib import Path

from fourmc.data.seen import SEEN_FILE
from fourmc.errors import UserError
from fourmc.formats.atomic import atomic_path
from fourmc.models.bundle import holds_windows, save_bundle
from fourmc.tracking.loading import locate
from fourmc.tracking.partitions import PARTITION_FILE, fitted_on, seen_by
from fourmc.tracking.store import Store
from fourmc.tracking.versions import measured

_log = logging.getLogger(__name__)


def export(store: Store, model: str, folder: Path, with_data: bool) -> None:
    """The bundle goes with hashes of what the model has seen, which another workspace needs to compare it fairly."""
    if folder.exists():
        raise UserError(f"{folder} exists. Name a new folder.")
    location = locate(model)
    predictor = location.load()
    card = predictor.card
    if location.in_store:
        predictor = predictor.with_metrics(measured(store, location.stored(store), card))
    with atomic_path(folder) as partial:
        partial.mkdir()
        if with_data:
            if (partition := fitted_on(store, location, card)) is None:
                raise UserError(f"The windows of {model} are not here to export. Leave out --with-data.")
            partition.save(partial / PARTITION_FILE)
        elif seen := seen_by(store, location, card):
            seen.save(partial / SEEN_FILE)
        save_bundle(predictor, partial)
    if holds_windows(predictor.scorer) and not with_data:
        _log.warning("This %s model is made of some of its training windows, so the bundle shares those.", card.arch)
