"""Importing datasets."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from fourmc import defaults
from fourmc.data.audit import count_repeats
from fourmc.data.dataset import Dataset, Examples
from fourmc.data.labelled import read_labelled
from fourmc.data.library import Library
from fourmc.data.methylome import CallFilter, read_methylome
from fourmc.data.motifs import Motif, find_motifs
from fourmc.data.partition import development_and_test
from fourmc.data.reference import Reference
from fourmc.data.species import canonical_species
from fourmc.errors import UserError
from fourmc.models.card import Record
from fourmc.tracking.workspace import Workspace

_SOURCES = ({"positives", "negatives"}, {"table"}, {"calls", "genome"}, {"base", "genome"})


def library() -> Library:
    return Library(Workspace.find().datasets)


@dataclass(frozen=True)
class Imported:
    dataset: Dataset
    dropped_rows: dict[str, int] = field(default_factory=dict)  # By reason.
    dropped_sites: dict[str, int] = field(default_factory=dict)
    motifs: list[Motif] = field(default_factory=list)


class Import(CallFilter, Record):
    name: str
    species: str
    positives: Path | None = None
    negatives: Path | None = None
    table: Path | None = None
    calls: Path | None = None
    genome: Path | None = None
    base: str | None = None  # A dataset, to which negatives from `genome` are added.
    genomic_negatives: float = Field(defaults.GENOMIC_NEGATIVES_PER_POSITIVE, gt=0)  # Per positive.
    credit: str | None = None
    skip_bad_windows: bool = False
    replace: bool = False

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if {name for names in _SOURCES for name in names if getattr(self, name)} not in _SOURCES:
            raise ValueError("Give --positives and --negatives, --table, --calls and --genome, or --base and --genome")
        return self

    def run(self, into: Library) -> Imported:
        into.check_name(self.name)
        canonical_species(self.species)
        if self.calls and self.genome:
            imported = self._methylome(self.calls, self.genome)
        elif self.base and self.genome:
            imported = self._with_genomic_negatives(into.load(self.base), self.genome)
        else:
            imported = self._windows()
        examples = imported.dataset.examples
        if examples.positives in (0, len(examples)):
            missing = "negative" if examples.positives else "positive"
            raise UserError(f"There is no {missing} window to import. A dataset needs both kinds.")
        into.add(imported.dataset, self.replace)
        return imported

    def _dataset(self, examples: Examples, credit: str, **more: Any) -> Dataset:
        return Dataset(self.name, canonical_species(self.species), self.credit or credit, examples, **more)

    def _windows(self) -> Imported:
        skipped: list[str] | None = [] if self.skip_bad_windows else None
        files = [
            (path, label)
            for path, label in ((self.table, None), (self.positives, True), (self.negatives, False))
            if path
        ]
        examples = Examples.join(read_labelled(path, label, skipped) for path, label in files)
        if 2 * count_repeats(examples)[1] > min(examples.positives, len(examples) - examples.positives):
            raise UserError("Most windows of one class are in the other too. Check the files and their labels.")
        credit = f"{self.name}, imported from {' and '.join(path.name for path, _ in files)}."
        return Imported(self._dataset(examples, credit, mark=self.mark), dict(Counter(skipped)))

    def _methylome(self, calls: Path, genome: Path) -> Imported:
        found = read_methylome(calls, genome, self)
        credit = f"{self.name}, imported from the {self.code} calls in {calls.name} on {genome.name}."
        dataset = self._dataset(found.examples, credit, megabases=found.megabases, mark=self.mark)
        return Imported(dataset, found.dropped_rows, found.dropped_sites, find_motifs(found.examples))

    def _with_genomic_negatives(self, base: Dataset, genome: Path) -> Imported:
        """The base's test part stays the test part, so that a model of either dataset can be tested on the other."""
        in_test = np.isin(np.arange(len(base.examples)), development_and_test(base, "overlap-aware")[1])
        development, test = base.examples[~in_test], base.examples[in_test]
        count = round(self.genomic_negatives * development.positives)
        negatives = Reference.read(genome).sample_negatives(count, base.examples[base.examples.labels])
        examples = Examples.join([development, negatives, test])
        credit = f"{base.credit} Further negatives are random cytosines of {genome.name}."
        last_rows = np.arange(len(examples)) >= len(examples) - len(test)
        return Imported(self._dataset(examples, credit, published_test=last_rows, mark=base.mark))


def import_dataset(name: str, species: str, **options: object) -> Imported:
    return Import.parse({"name": name, "species": species, **options}).run(library())
