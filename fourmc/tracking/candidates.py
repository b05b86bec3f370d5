"""The models that take part in a species' promotion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from fourmc.data.dataset import Dataset
from fourmc.data.genomes import genome_files, load_genome_sample, site_windows
from fourmc.data.partition import Partition
from fourmc.data.species import catalogue_species
from fourmc.evaluation.metrics import metric_for
from fourmc.evaluation.promotion import Candidate, Genome, Validation
from fourmc.models.card import ModelCard
from fourmc.options import DataConfig
from fourmc.tracking.loading import Location
from fourmc.tracking.models import StoredModel, find_model, has_files, short_name
from fourmc.tracking.partitions import divide, own_data, seen_by
from fourmc.tracking.store import FINISHED, WITH_MODEL, Store
from fourmc.tracking.tags import Tag

_GENOME_WINDOWS = 40_000  # Benchmarks draw on the same stretches, so half of them may have been seen.
_NOT_LEAKY = "params.split != 'random'"  # Such a model's validation windows overlap its training.
# A score with out-of-fold windows and one without are not on one scale, so each kind has its own best.
_KINDS = (("metrics.cv_auc >= 0", "score"), ("params.folds = '0'", "validation_score"))


@dataclass(frozen=True, eq=False, kw_only=True)
class StoredCandidate(Candidate):
    location: Location
    model: StoredModel | None  # A shipped model is logged only once it is chosen.

    @property
    def card(self) -> ModelCard:
        return self.predictor.card

    @property
    def validation_score(self) -> float:
        metrics = self.card.metrics.get("validation")
        return getattr(metrics, metric_for(metrics.positives, metrics.windows)) if metrics else 0


def shortlist(
    store: Store, species: str, dataset: Dataset | None = None, besides: Sequence[StoredModel] = ()
) -> list[StoredModel]:
    """The best models of each of the species' partitions, and its imported bundles."""
    conditions = [f"params.dataset_digest = '{dataset.digest}'"] if dataset else []
    conditions += [f"tags.`{Tag.MODEL}` != '{model.id}'" for model in besides if model.id.startswith("m-")]
    partitions = store.runs({Tag.KIND: "partition", Tag.SPECIES: species}, deleted_too=True)
    keys = dict.fromkeys(run.data.tags[Tag.PARTITION] for run in partitions)
    found = list(_models(store, {Tag.KIND: "import", Tag.SPECIES: species}, conditions))
    for key in keys:
        for kind, metric in _KINDS:
            found += _best(store, {Tag.PARTITION: key}, [*conditions, kind], metric)
    return list(dict.fromkeys(found))


def best_student(store: Store, teacher: StoredModel) -> list[StoredModel]:
    """Empty if it has taught none."""
    return _best(store, {Tag.KIND: "distil"}, [f"params.teacher = '{teacher.uri}'"], "validation_score")


def stored_candidate(store: Store, model: StoredModel) -> StoredCandidate | None:
    """Unless its files are gone."""
    return candidate(store, Location.of(model)) if has_files(store, model) else None


def candidate(store: Store, location: Location) -> StoredCandidate:
    predictor = location.load(store)
    card = predictor.card
    model = location.stored(store) if location.in_store else None
    if model is None or Tag.SHIPPED in model.tags:
        name = f"the shipped model of {card.fourmc_version}"
    else:
        name = f"{card.arch} {short_name(model.id)}"
    validation = cache(partial(_own_validation, store, location, card))
    return StoredCandidate(name, predictor, seen_by(store, location, card), validation, location=location, model=model)


def dataset_validation(store: Store, dataset: Dataset) -> Validation:
    return _validation(store, divide(store.library, DataConfig(dataset.name)))


def _own_validation(store: Store, location: Location, card: ModelCard) -> Validation | None:
    partition = own_data(store, location, card)
    return _validation(store, partition) if partition else None


def _validation(store: Store, partition: Partition) -> Validation:
    info, kept = partition.info, store.library.divided
    species = catalogue_species(info.species)
    if species in genome_files() and (species, info.mark) not in kept:
        windows = site_windows(load_genome_sample(species).validation, info.mark)
        kept[species, info.mark] = Genome(np.random.default_rng(0).permutation(windows)[:_GENOME_WINDOWS])
    return Validation(info.dataset, partition.validation, kept.get((species, info.mark)))


def _best(store: Store, tags: dict[Tag, str], conditions: list[str], metric: str) -> list[StoredModel]:
    best = next(_models(store, tags, conditions, order=f"metrics.{metric} DESC", page=1), None)
    return [best] if best else []


def _models(store: Store, tags: dict[Tag, str], conditions: list[str], **options: str | int) -> Iterator[StoredModel]:
    for run in store.runs(tags, FINISHED, WITH_MODEL, _NOT_LEAKY, *conditions, **options):  # type: ignore[arg-type]
        if model := find_model(store, run.data.tags[Tag.MODEL]):
            yield model
