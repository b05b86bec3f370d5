"""Datasets by name: the benchmarks, and the imports that the store holds.

The folder keeps a copy of what was imported in it. That saves a download, and serves for a name that the store lacks.
MLflow is imported only where an import is asked for.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from fourmc.data.catalogue import benchmark_named, benchmarks, load_benchmark, source_folder, species_of
from fourmc.data.dataset import Dataset
from fourmc.data.imports import Content, Summary, read_dataset, read_summary, write_dataset
from fourmc.errors import UserError, unknown
from fourmc.models.card import ModelCard
from fourmc.tracking.workspace import Workspace

if TYPE_CHECKING:
    from fourmc.tracking.datasets import DatasetVersion
    from fourmc.tracking.runs import Runs

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DatasetEntry:
    name: str
    species: str
    positives: int
    negatives: int
    source: str


@dataclass(frozen=True)
class Library:
    workspace: Workspace = field(default_factory=Workspace.find)
    # What has been read so far. It goes along to a worker, which may not see this disk.
    loaded: dict[str, Dataset] = field(default_factory=dict)
    divided: dict[Any, Any] = field(default_factory=dict)  # Partitions and genome samples, which take seconds.

    def entries(self) -> list[DatasetEntry]:
        entries = []
        for name, files in benchmarks().items():
            positives, negatives = sum(file.positives for file in files), sum(file.negatives for file in files)
            at_hand = all((source_folder() / file.relative_path).is_file() for file in files)
            source = "benchmark" if at_hand else "benchmark, not fetched"
            entries.append(DatasetEntry(name, species_of(name), positives, negatives, source))
        for name, (content, positives, negatives) in sorted(self._imports().items()):
            entries.append(DatasetEntry(name, content.species, positives, negatives, "imported"))
        return entries

    def resolve(self, name: str) -> str:
        """The dataset's own name, from any spelling of a benchmark's species."""
        resolved = benchmark_named(name)
        if resolved not in self:
            raise unknown("dataset", name, [*benchmarks(), *self._imports()])
        return resolved

    def load(self, name: str) -> Dataset:
        """The latest version."""
        name = self.resolve(name)
        if name not in self.loaded:
            self.loaded[name] = load_benchmark(name) if name in benchmarks() else self._load_import(name)
        return self.loaded[name]

    def __contains__(self, name: str) -> bool:
        return name in benchmarks() or name in self.loaded or bool(self._local(name) or self._history(name))

    def check_name(self, name: str) -> None:
        if not self.workspace.dataset_file(name):
            raise UserError(f"{name!r} cannot name a dataset. Use letters, digits, dots, hyphens and underscores.")

    def add(self, dataset: Dataset, replace: bool = False, extends: Dataset | None = None) -> int:
        """Returns its version. A taken name needs the same content, `replace`, or the version that this `extends`."""
        from fourmc.tracking.datasets import current, upload

        name, content = dataset.name, Content.of(dataset)
        self.check_name(name)
        with self.workspace.lock(f"dataset {name}"):
            history, local = self._history(name), self._local(name)
            earlier = current(history) or ([local.content] if local else [])
            allowed = (content, Content.of(extends or dataset))
            if earlier and earlier[-1] not in allowed and not replace:
                raise UserError(
                    f"The dataset {name!r} exists with other windows, species or mark. Rename, or add --append to add "
                    "to it, or --replace to declare it wrong."
                )
            number = history[-1].number if history else 0
            if not history or earlier[-1] != content:
                replaces = [each for each in earlier if each != content] if replace else []
                number = upload(self._runs, dataset, number + 1, replaces).number
            # A file that the store knows nothing of may be the only copy.
            if not local or local.content in (*earlier, *(each.content for each in history)):
                self._keep_copy(dataset)
        self.loaded[name] = dataset
        self.divided.clear()
        return number

    def name_of(self, dataset: Any) -> str:
        """A table is imported first, under a name that its content gives it."""
        if isinstance(dataset, str):
            return dataset
        from fourmc.data.frames import from_frame

        imported = from_frame(dataset)
        self.add(imported)
        return imported.name

    def replacements(self) -> Callable[[ModelCard], bool]:
        """Tells whether a model learnt from data that someone has since run `--replace` on."""
        from fourmc.tracking.datasets import current, histories

        replaced = {
            (name, content)
            for name, history in histories(self._runs).items()
            for content in {each for version in history for each in version.replaces} - set(current(history))
        }
        digests = {(name, content.digest) for name, content in replaced}

        def was_replaced(card: ModelCard) -> bool:
            (name, digest), *pooled = card.datasets.items()
            return (name, Content(digest, card.species, card.mark)) in replaced or not digests.isdisjoint(pooled)

        return was_replaced

    @property
    def _runs(self) -> Runs:
        from fourmc.tracking.runs import Runs

        return Runs(self.workspace)

    def _load_import(self, name: str) -> Dataset:
        history, local, path = self._history(name), self._local(name), self.workspace.dataset_file(name)
        if path and local and (not history or history[-1].content == local.content):
            return read_dataset(name, path)
        if local and all(each.content != local.content for each in history):
            _log.warning("%s is not the store's dataset of that name, which is the one in use.", path)
        return history[-1].download(self._runs)

    def _keep_copy(self, dataset: Dataset) -> None:
        path = self.workspace.dataset_file(dataset.name)
        assert path
        path.parent.mkdir(exist_ok=True)
        write_dataset(dataset, path)
        self.workspace.mark()

    def _local(self, name: str) -> Summary | None:
        path = self.workspace.dataset_file(name)
        return read_summary(path) if path and path.exists() else None

    def _history(self, name: str) -> list[DatasetVersion]:
        return self._histories(name).get(name, []) if self.workspace.dataset_file(name) else []

    def _histories(self, name: str | None = None) -> dict[str, list[DatasetVersion]]:
        if not self.workspace.has_store:
            return {}
        from fourmc.tracking.connection import store_errors
        from fourmc.tracking.datasets import histories

        with store_errors():
            return histories(self._runs, name)

    def _imports(self) -> dict[str, Summary]:
        stored = {name: history[-1].summary for name, history in self._histories().items()}
        files = (path for path in self.workspace.datasets.glob("*.npz") if path.stem not in stored)
        return {path.stem: read_summary(path) for path in files} | stored
