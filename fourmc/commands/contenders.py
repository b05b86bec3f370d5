"""Who takes part in a species' promotion, and on which windows they can fairly meet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fourmc.data.dataset import Examples, Labels
from fourmc.data.overlap import overlapping
from fourmc.data.partition import Partition
from fourmc.data.prior import seen_before
from fourmc.data.seen import seen_by_shipped
from fourmc.evaluation.contest import Contest, Entrant, hold_contest
from fourmc.models.card import ModelCard
from fourmc.models.predictor import Predictor
from fourmc.options import DataConfig
from fourmc.sequence import WINDOW
from fourmc.tracking.loading import Location
from fourmc.tracking.models import StoredModel, find_model, has_files, load_model
from fourmc.tracking.partitions import divide, fitted_on, was_replaced
from fourmc.tracking.scores import read_out_of_fold
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag

_LEAST_PER_CLASS = 10
_LEAST_SCORED_SHARE = 0.5  # Of the training part, by a fine-tune, which cannot score what its start has seen.


@dataclass(frozen=True, eq=False)
class Contender:
    name: str  # A logged model's id, or `shipped:SPECIES`.
    predictor: Predictor
    stored: StoredModel | None = None
    partition: Partition | None = None
    is_outdated: bool = False  # Its dataset has since been replaced, or is now divided otherwise.
    in_use: bool = False

    @property
    def card(self) -> ModelCard:
        return self.predictor.card

    @property
    def teacher(self) -> str | None:
        return self.card.teacher and self.card.teacher.removeprefix("models:/")


class Arena:
    """Loads each model and partition of one promotion once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._contenders: dict[str, Contender | None] = {}
        self._partitions: dict[str, Partition | None] = {}

    def contender(self, model: StoredModel) -> Contender | None:
        """Unless its files are gone."""
        if model.id not in self._contenders:
            self._contenders[model.id] = self._load(model) if has_files(self._store, model) else None
        return self._contenders[model.id]

    def shipped(self, location: Location) -> Contender:
        return Contender(location.name, location.load(), in_use=True)

    def judges(self, contenders: Sequence[Contender], dataset: str | None) -> Examples | None:
        """The validation windows of `dataset`, or else of the contenders' datasets, as they are now."""
        if dataset:
            return divide(self._store.library, DataConfig(dataset)).validation
        parts: dict[str, Examples] = {}
        # A dataset that this workspace lacks is known by its stored partitions, of which the newest model's counts.
        for each in sorted(contenders, key=self._started, reverse=True):
            if each.partition and (now := self._current(each.partition)):
                parts.setdefault(each.card.dataset, now.validation)
        if len(parts) < 2:
            return next(iter(parts.values()), None)
        joined = Examples.join(Examples(part.windows, part.labels) for part in parts.values())
        _, first = np.unique(joined.windows.view(f"V{WINDOW}").ravel(), return_index=True)
        return joined[np.sort(first)]

    def spoiled(self, contenders: Sequence[Contender], judges: Examples) -> Labels:
        """The windows that overlap what any of them was fitted on, or will be tested on."""
        found = np.zeros(len(judges), bool)
        if any(each.card.pretrained for each in contenders):
            found |= seen_by_shipped(judges.windows)
        for partition in {each.partition.key: each.partition for each in contenders if each.partition}.values():
            found |= seen_before(partition, judges.windows)
            if not np.array_equal(partition.validation.windows, judges.windows):
                parts = (partition.train, partition.pooled, partition.test)
                found |= overlapping(judges.windows, np.concatenate([part.windows for part in parts]))
        return found

    def contest(self, contenders: Sequence[Contender], judges: Examples) -> Contest | None:
        """On the windows that are fair to all, unless those are too few."""
        contenders = self._with_teachers(contenders)
        spoiled = self.spoiled(contenders, judges)
        fair = judges[~spoiled]
        if spoiled.any() and min(fair.positives, len(fair) - fair.positives) < _LEAST_PER_CLASS:
            return None
        entrants = [Entrant(each.name, each.predictor, each.in_use, each.teacher) for each in contenders]
        shared, training = self._out_of_fold(contenders, judges)
        entrants = [replace(each, out_of_fold=shared.get(each.name)) for each in entrants]
        return hold_contest(entrants, fair, training)

    def named(self, name: str, among: Sequence[Contender]) -> Contender:
        return next(each for each in self._with_teachers(among) if each.name == name)

    def _load(self, model: StoredModel) -> Contender:
        predictor = load_model(self._store, model)
        key = model.tags.get(Tag.PARTITION, "")
        if key not in self._partitions:
            self._partitions[key] = fitted_on(self._store, model, predictor.card)
        partition = self._partitions[key]
        is_outdated = Tag.SHIPPED not in model.tags and was_replaced(self._store.library, predictor.card)
        if partition and not is_outdated:
            now = self._current(partition)
            is_outdated = not now or not np.array_equal(now.validation.windows, partition.validation.windows)
        return Contender(model.id, predictor, model, partition, is_outdated)

    def _current(self, partition: Partition) -> Partition | None:
        """How its dataset is divided today, unless that is now of another species or mark."""
        info, library = partition.info, self._store.library
        if info.dataset not in library:
            return partition
        now = divide(library, DataConfig(info.dataset))
        return now if (now.info.species, now.info.mark) == (info.species, info.mark) else None

    def _started(self, contender: Contender) -> int:
        run = self._store.find_run(contender.stored.run_id) if contender.stored else None
        return run.info.start_time if run else 0

    def _with_teachers(self, contenders: Sequence[Contender]) -> list[Contender]:
        every = {each.name: each for each in contenders}
        for each in contenders:
            if each.partition and each.teacher and each.teacher not in every:
                model = find_model(self._store, each.teacher)
                if model and (teacher := self.contender(model)):
                    every[teacher.name] = teacher
        return list(every.values())

    def _out_of_fold(
        self, contenders: Sequence[Contender], judges: Examples
    ) -> tuple[dict[str, np.ndarray], Examples | None]:
        """The largest set of them with out-of-fold scores for one training part, and the windows that all scored."""
        groups: dict[str, tuple[dict[str, np.ndarray], Examples]] = {}
        for each in contenders:
            if not each.stored or not each.partition or each.is_outdated:
                continue
            # Another dataset's folds say nothing about the dataset that judges.
            if not overlapping(each.partition.validation.windows[:1], judges.windows).any():
                continue
            if held := read_out_of_fold(self._store, each.stored.run_id):
                rows, logits = held.by_row()
                train = each.partition.train
                if len(rows) >= len(train) * (_LEAST_SCORED_SHARE if each.card.lineage else 1):
                    by_row = np.full(len(train), np.nan, np.float32)
                    by_row[rows] = logits
                    groups.setdefault(each.partition.data_key, ({}, train))[0][each.name] = by_row
        if not groups:
            return {}, None
        scores, train = max(groups.values(), key=lambda group: len(group[0]))
        shared = np.flatnonzero(~np.isnan(list(scores.values())).any(axis=0))
        return {name: logits[shared] for name, logits in scores.items()}, train[shared]
