"""What each model was fitted on. It is kept in the store, because a dataset can be replaced."""

from fourmc.data.library import Library
from fourmc.data.partition import Partition, PartitionInfo, partition
from fourmc.data.splits import split_kind
from fourmc.errors import UserError
from fourmc.models.card import ModelCard
from fourmc.options import DataConfig
from fourmc.tracking.models import StoredModel
from fourmc.tracking.store import FINISHED, Store
from fourmc.tracking.tags import Tag

PARTITION_FILE = "partition.npz"


def divide(library: Library, data: DataConfig) -> Partition:
    names = tuple(map(library.resolve, (data.dataset, *data.pool)))
    if len(set(names)) < len(names):
        raise UserError(f"A dataset is named twice among {', '.join(names)}. Pool each once.")
    if (names, data.split) not in library.divided:
        own, *pooled = map(library.load, names)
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


def fitted_on(store: Store, model: StoredModel, card: ModelCard) -> Partition | None:
    """The model's partition, unless nothing is left that could tell. A shipped model has none."""
    if not (key := model.tags.get(Tag.PARTITION)):
        return None
    for run in store.runs({Tag.KIND: "partition", Tag.PARTITION: key}, FINISHED, deleted_too=True):
        if store.has_artifact(run.info.run_id, PARTITION_FILE):
            with store.downloaded(run.info.run_id, PARTITION_FILE) as path:
                return Partition.load(path)
    if not all(name in store.library for name in card.datasets):
        return None
    dataset, *pool = card.datasets
    again = divide(store.library, DataConfig(dataset, split_kind(card.split), tuple(pool)))
    return again if again.key == key else None


def was_replaced(library: Library, of: PartitionInfo | ModelCard) -> bool:
    """Whether any of the datasets now has other windows or labels, or the first another species or mark."""
    pooled = list(of.datasets.items())[1:]
    return library.holds_other(of.dataset, of.datasets[of.dataset], of.species, of.mark) or any(
        library.holds_other(name, digest) for name, digest in pooled
    )
