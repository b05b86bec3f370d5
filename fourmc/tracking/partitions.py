"""What each model was fitted on. It is kept in the store, because a dataset can be replaced."""

from pathlib import Path

from fourmc.data.partition import Partition, partition
from fourmc.data.seen import SEEN_FILE, Seen, seen_by_shipped
from fourmc.data.splits import split_kind
from fourmc.errors import UserError
from fourmc.models.card import ModelCard
from fourmc.options import DataConfig
from fourmc.tracking.library import Library
from fourmc.tracking.loading import Location
from fourmc.tracking.models import bundle_file
from fourmc.tracking.store import FINISHED, Store
from fourmc.tracking.tags import Tag

PARTITION_FILE = "partition.npz"


def divide(library: Library, data: DataConfig) -> Partition:
    names = tuple(map(library.resolve, (data.dataset, *data.pool)))
    if len(set(names)) < len(names):
        raise UserError(f"A dataset is named twice among {', '.join(names)}. Pool each once.")
    if (names, data.split) not in library.divided:
        own, *pooled = map(library.load, names)
        for other in pooled:
            if other.mark != own.mark:
                raise UserError(f"{other.name} is of {other.mark}, and {own.name} of {own.mark}. Pool only one mark.")
        library.divided[names, data.split] = partition(own, data.split, pooled)
    found: Partition = library.divided[names, data.split]
    return found


def keep_partition(store: Store, parts: Partition) -> None:
    info = parts.info
    tags = {Tag.SPECIES: info.species, Tag.PARTITION: parts.key}
    with store.workspace.lock(parts.key):
        if not any(store.runs({Tag.KIND: "partition", **tags}, FINISHED)):
            with store.at_top().restart("partition", info.dataset, "partitions", tags) as run:
                run.log({"dataset": info.dataset, "split": info.split})
                with run.artifacts() as folder:
                    parts.save(folder / PARTITION_FILE)


def seen_by(store: Store, location: Location, card: ModelCard) -> Seen | None:
    """What the model has seen, unless nothing is left that could tell."""
    if own := fitted_on(store, location, card):
        return own.seen
    if location.in_store:
        with bundle_file(store, location.stored(store), SEEN_FILE) as path:
            return _recorded(path, card)
    return _recorded(Path(str(location.folder), SEEN_FILE), card)


def fitted_on(store: Store, location: Location, card: ModelCard) -> Partition | None:
    """The model's own partition. A shipped model has none, and a bundle only if it came with its data."""
    if not location.in_store:
        return _bundled(Path(str(location.folder), PARTITION_FILE), card)
    if not (key := location.stored(store).tags.get(Tag.PARTITION)):
        return None
    if found := stored_partition(store, key):
        return found
    again = _divided_again(store.library, card)
    return again if again and again.key == key else None


def own_data(store: Store, location: Location, card: ModelCard) -> Partition | None:
    """Its partition, or else the parts of a dataset here that has the very content of its own."""
    if own := fitted_on(store, location, card):
        return own
    seen = seen_by(store, location, card)
    if not seen or not _is_here(store.library, card.dataset, card):
        return None
    parts = divide(store.library, DataConfig(card.dataset))
    return parts.starting_from([*card.lineage, location.name], seen.fitted, card.pretrained)


def stored_partition(store: Store, key: str) -> Partition | None:
    if key not in store.library.divided:
        runs = store.runs({Tag.KIND: "partition", Tag.PARTITION: key}, FINISHED, deleted_too=True)
        kept = (run.info.run_id for run in runs if store.has_artifact(run.info.run_id, PARTITION_FILE))
        if not (run_id := next(kept, None)):
            return None
        with store.downloaded(run_id, PARTITION_FILE) as path:
            store.library.divided[key] = Partition.load(path)
    found: Partition = store.library.divided[key]
    return found


def _bundled(path: Path, card: ModelCard) -> Partition | None:
    if not path.exists():
        return None
    found = Partition.load(path)
    if (found.info.species, found.info.mark, found.info.datasets) != (card.species, card.mark, card.datasets):
        raise UserError(f"{path} holds the windows of another model. Export the model again.")
    return found


def _recorded(path: Path, card: ModelCard) -> Seen | None:
    if path.exists():
        return Seen.load(path)
    is_shipped = card.pretrained and (card.arch, card.teacher, len(card.lineage)) == ("lookup", None, 1)
    return Seen(seen_by_shipped(card.fourmc_version)) if is_shipped else None


def _divided_again(library: Library, card: ModelCard) -> Partition | None:
    if not all(_is_here(library, name, card) for name in card.datasets):
        return None
    dataset, *pool = card.datasets
    return divide(library, DataConfig(dataset, split_kind(card.split), tuple(pool)))


def _is_here(library: Library, name: str, card: ModelCard) -> bool:
    return name in library and library.load(name).digest == card.datasets[name]
