"""Datasets by name: the benchmarks, and those imported into a workspace."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fourmc.data.archive import read_archive, write_archive
from fourmc.data.catalogue import benchmarks, load_benchmark, source_folder
from fourmc.data.dataset import Dataset
from fourmc.data.species import canonical_species
from fourmc.errors import UserError, unknown
from fourmc.sequence import MARK

_NAME = re.compile(r"\w[\w.-]*")


@dataclass(frozen=True)
class DatasetEntry:
    name: str
    species: str
    positives: int
    negatives: int
    source: str


@dataclass(frozen=True)
class Library:
    folder: Path  # Of the imports.
    # What has been read so far. It goes along to a worker, which may not see this disk.
    loaded: dict[str, Dataset] = field(default_factory=dict)
    divided: dict[Any, Any] = field(default_factory=dict)  # Partitions, which take seconds for a methylome.

    def entries(self) -> list[DatasetEntry]:
        entries = []
        for name, files in benchmarks().items():
            counts = (sum(file.windows for file in files if kind in file.file) for kind in ("positive", "negative"))
            at_hand = all((source_folder() / file.relative_path).is_file() for file in files)
            source = "benchmark" if at_hand else "benchmark, not fetched"
            entries.append(DatasetEntry(name, name.split("/")[1], next(counts), next(counts), source))
        for name, path in self._imports().items():
            about, _ = read_archive(path, with_sets=False)
            entries.append(DatasetEntry(name, about["species"], about["positives"], about["negatives"], "imported"))
        return entries

    def resolve(self, name: str) -> str:
        """The dataset's own name, from any spelling of a benchmark's species."""
        source, slash, species = name.partition("/")
        resolved = f"{source.lower()}/{canonical_species(species)}" if slash else name
        known = {*benchmarks(), *self._imports(), *self.loaded}
        if resolved not in known:
            raise unknown("dataset", name, known)
        return resolved

    def load(self, name: str) -> Dataset:
        name = self.resolve(name)
        if name not in self.loaded:
            self.loaded[name] = load_benchmark(name) if name in benchmarks() else self._load_import(name)
        return self.loaded[name]

    def _load_import(self, name: str) -> Dataset:
        about, sets = read_archive(self._imports()[name])
        in_test = np.arange(len(sets["all"])) >= len(sets["all"]) - about["test_windows"]
        test, mark = in_test if about["test_windows"] else None, about.get("mark", MARK)
        species, credit, megabases = about["species"], about["credit"], about["megabases"]
        return Dataset(name, species, credit, sets["all"], test, megabases, mark, sets.get("training_only"))

    def holds_other(self, name: str, digest: str, species: str | None = None, mark: str | None = None) -> bool:
        """Whether the import of this name was replaced: it now has other windows, labels, species or mark."""
        if name not in self._imports():
            return False
        about, _ = read_archive(self._imports()[name], with_sets=False)
        same = about["digest"] == digest and species in (None, about["species"])
        return not (same and mark in (None, about.get("mark", MARK)))

    def __contains__(self, name: str) -> bool:
        return name in benchmarks() or name in self._imports()

    def check_name(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise UserError(f"{name!r} cannot name a dataset. Use letters, digits, dots, hyphens and underscores.")

    def add(self, dataset: Dataset, replace: bool = False) -> None:
        """A fixed test part must be the dataset's last rows."""
        self.check_name(dataset.name)
        sets = {"all": dataset.examples}
        if dataset.training_only:
            sets["training_only"] = dataset.training_only
        about = {
            "species": dataset.species,
            "credit": dataset.credit,
            "digest": dataset.digest,
            "megabases": dataset.megabases,
            "mark": dataset.mark,
            "test_windows": 0 if dataset.published_test is None else int(dataset.published_test.sum()),
            "positives": dataset.positives,
            "negatives": dataset.negatives,
        }
        if not replace and self.holds_other(dataset.name, dataset.digest, dataset.species, dataset.mark):
            raise UserError(
                f"The dataset {dataset.name!r} exists with other windows, species or mark. Rename, or add --replace."
            )
        self.folder.mkdir(parents=True, exist_ok=True)
        write_archive(self.folder / f"{dataset.name}.npz", about, sets)
        self.loaded[dataset.name] = dataset
        self.divided.clear()

    def _imports(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(self.folder.glob("*.npz"))}
