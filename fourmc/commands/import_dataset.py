"""`data import`: add labelled windows, or a genome with its calls."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from fourmc import defaults
from fourmc.data.appending import appended
from fourmc.data.audit import count_repeats
from fourmc.data.dataset import Dataset, Examples
from fourmc.data.labelled import read_labelled
from fourmc.data.methylome import CallFilter, Methylome, label_sites
from fourmc.data.motif_table import MotifTable
from fourmc.data.motifs import Motif
from fourmc.data.partition import development_and_test
from fourmc.data.reference import Reference
from fourmc.data.species import canonical_species
from fourmc.data.survey import Survey
from fourmc.errors import UserError
from fourmc.models.card import Record
from fourmc.sequence import base_name
from fourmc.tracking.library import Library

_SOURCES = (
    {"positives", "negatives"},
    {"positives", "negatives", "test_positives", "test_negatives"},
    {"table"},
    {"table", "test_table"},
    {"calls", "genome"},
    {"base", "genome"},
)


@dataclass(frozen=True)
class Imported:
    """The new dataset, what was left out of it, and the motifs that explain a methylome's calls."""

    dataset: Dataset
    dropped_rows: dict[str, int] = field(default_factory=dict)  # By reason.
    dropped_sites: dict[str, int] = field(default_factory=dict)
    motifs: list[Motif] = field(default_factory=list)
    methylome: Methylome | None = field(default=None, repr=False)  # Where in the genome each window lies.
    version: int = 1


class ImportConfig(CallFilter, Record):
    name: str
    species: str
    positives: Path | None = None
    negatives: Path | None = None
    test_positives: Path | None = None
    test_negatives: Path | None = None
    table: Path | None = None
    test_table: Path | None = None
    split_column: str | None = None
    crop: bool = False
    calls: tuple[Path, ...] = ()
    genome: Path | None = None
    base: str | None = None  # A dataset, to which negatives from `genome` are added.
    genomic_negatives: float = Field(defaults.GENOMIC_NEGATIVES_PER_POSITIVE, gt=0)  # Per positive.
    credit: str | None = None
    skip_bad_windows: bool = False
    replace: bool = False
    append: bool = False

    @field_validator("calls", mode="before")
    @classmethod
    def _one_or_several(cls, calls: Any) -> Any:
        return (calls,) if isinstance(calls, str | PathLike) else calls or ()

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.test_positives or self.test_negatives) and not (self.test_positives and self.test_negatives):
            raise ValueError("Give --test-positives and --test-negatives together")
        if {name for names in _SOURCES for name in names if getattr(self, name)} not in _SOURCES:
            raise ValueError("Give --positives and --negatives, --table, --calls and --genome, or --base and --genome")
        if self.replace and self.append:
            raise ValueError("Give --replace or --append, not both")
        if self.genome and (self.split_column or self.crop):
            raise ValueError("--split-column and --crop apply to files of windows, not to a genome")
        return self


def import_dataset(
    into: Library, config: ImportConfig, on_motifs: Callable[[MotifTable], object] | None = None
) -> Imported:
    """`on_motifs` gets a methylome's table before its labels are checked, so that a refusal does not hide it."""
    into.check_name(config.name)
    canonical_species(config.species)
    if config.calls and config.genome:
        survey = Survey.read(config.calls, config.genome, config)
        if on_motifs:
            on_motifs(survey.table)
        imported = _methylome(config, survey)
    elif config.base and config.genome:
        imported = _with_genomic_negatives(config, into.load(config.base), config.genome)
    else:
        imported = _windows(config)
    earlier = into.load(config.name) if config.append else None
    if earlier:
        dataset, left_out = appended(earlier, imported.dataset)
        imported = replace(imported, dataset=dataset, dropped_rows=imported.dropped_rows | left_out)
    examples = imported.dataset.examples
    if examples.positives in (0, len(examples)):
        missing = "negative" if examples.positives else "positive"
        skipped = "".join(f" {count:,} rows were skipped: {why}." for why, count in imported.dropped_rows.items())
        raise UserError(f"There is no {missing} window to import, and a dataset needs both kinds.{skipped[:500]}")
    return replace(imported, version=into.add(imported.dataset, config.replace, earlier))


def _dataset(config: ImportConfig, examples: Examples, credit: str, **more: Any) -> Dataset:
    return Dataset(config.name, canonical_species(config.species), config.credit or credit, examples, **more)


def _windows(config: ImportConfig) -> Imported:
    skipped: list[str] | None = [] if config.skip_bad_windows else None
    names, parts, tested = [], [], []
    mark = config.mark if config.code else None  # Else the first file decides.
    for path, label, is_test in (
        (config.table, None, False),
        (config.test_table, None, True),
        (config.positives, True, False),
        (config.negatives, False, False),
        (config.test_positives, True, True),
        (config.test_negatives, False, True),
    ):
        if path:
            found = read_labelled(path, label, skipped, config.split_column, config.crop, mark)
            mark = found.mark
            names.append(path.name)
            parts.append(found.examples)
            tested.append(found.in_test | is_test)
    examples, in_test = Examples.join(parts), np.concatenate(tested)
    if 2 * count_repeats(examples)[1] > min(examples.positives, len(examples) - examples.positives):
        raise UserError("Most windows of one class are in the other too. Check the files and their labels.")
    # One part of a published split, imported alone, is a dataset like any other.
    is_split = bool(config.split_column or config.test_positives or config.test_table) or 0 < in_test.sum() < len(
        in_test
    )
    published_test = None
    if is_split:
        _require_both_classes(examples[~in_test], "training")
        _require_both_classes(examples[in_test], "test")
        test_last = np.argsort(in_test, kind="stable")
        examples, published_test = examples[test_last], in_test[test_last]
    credit = f"{config.name}, imported from {' and '.join(names)}."
    dataset = _dataset(config, examples, credit, published_test=published_test, mark=mark)
    return Imported(dataset, dict(Counter(skipped)))


def _require_both_classes(part: Examples, name: str) -> None:
    if part.positives in (0, len(part)):
        missing = "negative" if part.positives else "positive"
        raise UserError(f"The split's {name} part has no {missing} window. Each part needs both kinds.")


def _methylome(config: ImportConfig, survey: Survey) -> Imported:
    found = label_sites(survey)
    rows = [row for row in survey.table.rows if row.mark == config.mark]
    files = " and ".join(path.name for path in config.calls)
    presumed = "presumed " * (config.mark not in survey.evidence.identified_marks)
    credit = f"{config.name}, imported from the {presumed}{config.mark} calls in {files} on {survey.genome.name}."
    training_only = found.training_only or None
    dataset = _dataset(
        config, found.examples, credit, megabases=found.megabases, mark=config.mark, training_only=training_only
    )
    motifs = [Motif(row.motif, row.position, row.sites - row.no_evidence, row.methylated) for row in rows]
    return Imported(dataset, found.dropped_rows, found.dropped_sites, motifs, found)


def _with_genomic_negatives(config: ImportConfig, base: Dataset, genome: Path) -> Imported:
    """The base's test part stays the test part, so that a model of either dataset can be tested on the other."""
    in_test = np.isin(np.arange(len(base.examples)), development_and_test(base, "overlap-aware")[1])
    development, test = base.examples[~in_test], base.examples[in_test]
    count = round(config.genomic_negatives * development.positives)
    negatives = Reference.read(genome).sample_negatives(count, base.examples[base.examples.labels])
    examples = Examples.join([development, negatives, test])
    credit = f"{base.credit} Further negatives are random {base_name(base.mark)}s of {genome.name}."
    last_rows = np.arange(len(examples)) >= len(examples) - len(test)
    return Imported(
        _dataset(config, examples, credit, published_test=last_rows, mark=base.mark, training_only=base.training_only)
    )
